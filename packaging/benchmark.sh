#!/usr/bin/env bash
# Runs the benchmarks, installing what they need first.
#   usage: packaging/benchmark.sh [NAME...]
set -eu
# shellcheck source=packaging/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_system_packages "${runtime_packages[@]}" "${desktop_packages[@]}" newsboat \
  debsecan dnf flatpak openscap-scanner pacman-package-manager rpm
install_python_packages --group dev

cd "$root"
exec .venv/bin/python -m tests.benchmarks "$@"
