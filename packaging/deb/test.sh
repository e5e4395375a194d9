#!/usr/bin/env bash
# Runs the tests on Debian 13's own libraries, which it installs. Run it on Debian 13.
#   usage: packaging/deb/test.sh [PYTEST ARGS]
set -eu
# shellcheck source=packaging/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../setup.sh"

mapfile -t libraries < <(grep -oE '(python3|qt6)-[a-z0-9.-]+' "$root/packaging/deb/control")
install_system_packages "${runtime_packages[@]}" "${desktop_packages[@]}" "${test_packages[@]}" \
  "${libraries[@]}" python3-{feedparser,hypothesis,pyside6.qttest,pytest-xdist,pytestqt,trustme}

# The tests start the command that is beside their Python, so an empty environment holds that.
environment=$(mktemp -d)
trap 'rm -rf "$environment"' EXIT
/usr/bin/python3 -m venv --without-pip --system-site-packages "$environment"
site=$(echo "$environment"/lib/*/site-packages)
python3 "$root/packaging/libraries.py" "$site" inotify-simple univers
echo "$root" >"$site/notice-tray.pth"
printf '#!%s\nfrom tray.__main__ import main\n\nmain()\n' "$environment/bin/python" |
  install -m 755 /dev/stdin "$environment/bin/notice-tray"

cd "$root"
# Debian's older pytest, pytest-qt and Hypothesis each give a warning about themselves.
export PYTEST_ADDOPTS='-W ignore::pytest.PytestConfigWarning -W "ignore:Failed to disconnect"
  -W "ignore:It looks like"'
# The tests that install the product with uv would not run on these libraries.
PYTEST_QT_API=pyside6 "$environment/bin/python" -m pytest --numprocesses "$(($(nproc) * 2))" \
  --ignore tests/packaging/test_installed.py "$@"
