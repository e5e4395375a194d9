#!/usr/bin/env bash
# Builds dist/notice-tray_VERSION_all.deb for Debian 13. It needs dpkg-deb and Python 3.11.
#   usage: [DEBEMAIL='Name <address>'] packaging/deb/build.sh [FOLDER]
set -eu
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
output=${1:-$root/dist}
version=$(sed -n 's/^__version__ = "\(.*\)"/\1/p' "$root/tray/__init__.py")
day=$(sed -n "s/.*<release version=\"$version\" date=\"\(.*\)\".*/\1/p" "$root"/packaging/*.xml)
maintainer=${DEBEMAIL:-'The notice-tray contributors <nobody@notice-tray.invalid>'}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022
chmod 755 "$stage"

"$root/packaging/stage.sh" "$stage" inotify-simple univers
cd "$stage"
gzip -9n usr/share/man/man1/notice-tray.1
mv usr/share/zsh/{site-functions,vendor-completions}

doc=usr/share/doc/notice-tray
mkdir -p $doc DEBIAN
cp -r "$root/README.md" "$root/docs" $doc
gzip -9n <"$root/CHANGELOG.md" >$doc/NEWS.gz
printf 'notice-tray (%s) trixie; urgency=medium\n\n  * See NEWS.gz.\n\n -- %s  %s\n' \
  "$version" "$maintainer" "$(date -uRd "$day")" | gzip -9n >$doc/changelog.gz
cat "$root/LICENSE" - >$doc/copyright <<'END'

The package includes inotify_simple (BSD-2-Clause) and parts of univers (MIT
and Apache-2.0, see /usr/share/common-licenses/Apache-2.0). Their notices are
in /usr/share/notice-tray/licenses and beside their files.
END

size=$(du -sk --apparent-size . | cut -f1)
# A built package must have its dependencies on one line.
sed -z 's/,\n /, /g' "$root/packaging/deb/control" |
  sed "1a Version: $version\nMaintainer: $maintainer\nInstalled-Size: $size" >DEBIAN/control
echo /etc/xdg/autostart/notice-tray.desktop >DEBIAN/conffiles
find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums
install -m 755 "$root"/packaging/deb/{postinst,prerm} DEBIAN

cd "$OLDPWD"
mkdir -p "$output"
dpkg-deb --root-owner-group --build "$stage" "$output"
