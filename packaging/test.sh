#!/usr/bin/env bash
# Runs the linters and every test, installing what they need first.
#   usage: packaging/test.sh [PYTEST ARGS]
set -eu
# shellcheck source=packaging/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

test_packages=(
  appstream dbus desktop-file-utils dunst fonts-dejavu-core git gnome-keyring man-db shellcheck
  systemd weston xfce4-panel xvfb
)
install_system_packages "${runtime_packages[@]}" "${test_packages[@]}"
install_python_packages

cd "$root"
PATH=$root/.venv/bin:$PATH
ruff check .
ruff format --check .
mypy
lint-imports
pytest "$@"
