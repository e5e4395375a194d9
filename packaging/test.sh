#!/usr/bin/env bash
# Runs the linters and every test, installing what they need first.
#   usage: packaging/test.sh [PYTEST ARGS]
set -eu
# shellcheck source=packaging/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_system_packages "${runtime_packages[@]}" "${desktop_packages[@]}" "${test_packages[@]}"
install_python_packages --group dev

cd "$root"
PATH=$root/.venv/bin:$PATH
ruff check .
ruff format --check .
mypy
lint-imports
# Many tests wait for a desktop, so twice as many workers as cores keep those busy.
pytest --numprocesses "$(($(nproc) * 2))" "$@"
