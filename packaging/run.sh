#!/usr/bin/env bash
# Runs notice-tray from this checkout, installing what it needs first.
#   usage: packaging/run.sh [ARGS]
set -eu
# shellcheck source=packaging/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_system_packages "${runtime_packages[@]}"
install_python_packages --no-dev --inexact
exec "$root/.venv/bin/notice-tray" "$@"
