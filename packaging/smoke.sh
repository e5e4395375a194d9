#!/usr/bin/env bash
# Runs a short test of the tray on each real desktop that is installed, and skips the others.
# Run packaging/test.sh once first. Each launcher in tests/smoke/desktops names its packages.
#   usage: packaging/smoke.sh [gnome|plasma|sway]...
set -eu
cd "$(dirname "${BASH_SOURCE[0]}")/.."

declare -A programs=(
  [gnome]="gnome-shell gjs gsettings /usr/libexec/xdg-desktop-portal-gtk"
  [plasma]="plasmashell kwin_x11 kded5"
  [sway]="sway waybar mako"
)
(($#)) || set -- gnome plasma sway

status=0
for desktop; do
  if [[ -z ${programs[$desktop]:-} ]]; then
    echo "smoke.sh: unknown desktop $desktop: choose from ${!programs[*]}" >&2
    exit 2
  fi
  for program in ${programs[$desktop]} Xvfb dbus-daemon xdotool; do
    if ! command -v "$program" >/dev/null; then
      echo "$desktop: skipped, $program is not installed"
      continue 2
    fi
  done
  if "tests/smoke/desktops/$desktop.sh" .venv/bin/python -m tests.smoke; then
    echo "$desktop: passed"
  else
    echo "$desktop: FAILED"
    status=1
  fi
done
exit $status
