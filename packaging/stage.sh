#!/usr/bin/env bash
# Lays out the files of a distribution's package, which runs on that distribution's libraries.
# Each LIBRARY is one that it lacks, and is downloaded into a private folder.
#   usage: packaging/stage.sh DESTDIR [LIBRARY...]
set -eu
packaging=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
mkdir -p "$1"
stage=$(realpath "$1")
shift
private=$stage/usr/share/notice-tray
umask 022

DESTDIR=$stage PREFIX=/usr "$packaging/install.sh" --data-only
mkdir -p "$private"
tar -C "$packaging/.." --exclude=__pycache__ --exclude='*.po' --exclude='*.pot' -c tray resources |
  tar -C "$private" --no-same-owner --no-same-permissions -x
python3 "$packaging/libraries.py" "$private" "$@"

# With -I, nothing that the user has installed with pip takes the place of a patched library.
install -D -m 755 /dev/stdin "$stage/usr/bin/notice-tray" <<'END'
#!/usr/bin/python3 -I
import sys

sys.path.insert(0, "/usr/share/notice-tray")

from tray.__main__ import main

main()
END
sed -e 's|^Exec=.*|Exec=/usr/bin/notice-tray --at-login\nTryExec=/usr/bin/notice-tray|' \
  -e 's|^StartupNotify=.*|StartupNotify=false|' "$packaging/notice-tray.desktop" |
  install -D -m 644 /dev/stdin "$stage/etc/xdg/autostart/notice-tray.desktop"
