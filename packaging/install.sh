#!/usr/bin/env bash
# Installs notice-tray under $DESTDIR$PREFIX (default /usr/local), in a private virtual
# environment with the locked dependencies. --data-only leaves the program to a package manager.
# --uninstall removes what was installed, and none of the user's settings or notices.
#   usage: [DESTDIR=DIR] [PREFIX=DIR] packaging/install.sh [--data-only | --uninstall]
set -eu
# shellcheck source=packaging/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"

prefix=${PREFIX:-/usr/local}
target=${DESTDIR:-}$prefix
mode=$*
if [[ ! $mode =~ ^(|--data-only|--uninstall)$ || ! $prefix =~ ^/[[:alnum:]_./+-]*$ ]]; then
  say "usage: install.sh [--data-only | --uninstall], with an absolute PREFIX with no space or quote"
  exit 2
fi
umask 022
cd "$root/packaging"

install_program() {
  local environment=$target/lib/notice-tray
  find_uv
  python3 -m venv --clear --without-pip "$environment"
  local install=(uv pip install --quiet --python "$environment" --link-mode copy --compile-bytecode)
  uv export --quiet --frozen --no-dev --no-emit-project --project "$root" | "${install[@]}" -r -
  "${install[@]}" --no-deps "$root"
  # The generated scripts name DESTDIR, so ours takes their place.
  find "$environment/bin" -mindepth 1 ! -name 'python*' -delete
  printf '#!%s\nfrom tray.__main__ import main\n\nmain()\n' "$prefix/lib/notice-tray/bin/python" |
    install -D -m 755 /dev/stdin "$target/bin/notice-tray"
}

put() {
  if [[ $mode == --uninstall ]]; then rm -f "$target/$2"; else install -D -m 644 "$1" "$target/$2"; fi
}

case $mode in
"") install_program ;;
--uninstall) rm -rf "$target/lib/notice-tray" "$target/bin/notice-tray" ;;
esac
for icon in icons/hicolor/*/apps/*; do put "$icon" "share/$icon"; done
put notice-tray.desktop share/applications/notice-tray.desktop
put app.notice_tray.NoticeTray.metainfo.xml share/metainfo/app.notice_tray.NoticeTray.metainfo.xml
put notice-tray.1 share/man/man1/notice-tray.1
put completions/notice-tray.bash share/bash-completion/completions/notice-tray
put completions/notice-tray.fish share/fish/vendor_completions.d/notice-tray.fish
put completions/notice-tray.zsh share/zsh/site-functions/_notice-tray
# systemd looks in lib under the system's prefixes, and in share under a user's.
case $prefix in */.local) units=share ;; *) units=lib ;; esac
for unit in notice-tray.service notice-tray-watch.service; do
  sed "s|=/usr/bin/|=$prefix/bin/|" "$unit" | put /dev/stdin "$units/systemd/user/$unit"
done
if [[ $mode == --uninstall ]]; then say "removed from $target"; else say "installed under $target"; fi
