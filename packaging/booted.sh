#!/usr/bin/env bash
# Runs tests/booted in a booted Debian 13, which it builds first. It needs root and debootstrap.
#   usage: packaging/booted.sh [PYTEST ARGS]
set -eu
# shellcheck source=packaging/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

install_system_packages debootstrap
install_python_packages --group dev
guest=$root/packaging/booted/debian.sh
"$guest" stop
[[ -x ${GUEST_DIR:-/var/tmp/notice-tray-guest}/root/usr/sbin/sshd ]] ||
  "$guest" build fwupd openssh-server needrestart squashfs-tools
"$guest" install "$root"
"$guest" boot
trap '"$guest" stop' EXIT
cd "$root"
.venv/bin/pytest --override-ini addopts=--import-mode=importlib tests/booted "$@"
