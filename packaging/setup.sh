# shellcheck shell=bash
# shellcheck disable=SC2034  # the lists of packages are for the scripts that source this
# Sourced by the scripts beside it: installs what they need, and says so.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

say() { echo "notice-tray: $*" >&2; }

runtime_packages=(
  ca-certificates python3 python3-venv xdg-utils
  libdbus-1-3 libegl1 libfontconfig1 libgl1 libglib2.0-0 libx11-xcb1 libxkbcommon-x11-0
  libxcb-{cursor0,icccm4,image0,keysyms1,randr0,render-util0,render0,shape0,shm0,sync1,util1,xfixes0,xkb1}
  libwayland-{client0,cursor0,egl1}
)
desktop_packages=(dbus dunst fonts-dejavu-core xfce4-panel xvfb)
test_packages=(
  appstream desktop-file-utils flatpak gettext git gnome-keyring libglib2.0-bin locales man-db
  pacman-package-manager rpm shellcheck systemd weston x11-utils zchunk zstd
)

# Installs the named Debian packages that are missing. Other systems are left alone: there
# `notice-tray doctor` names any missing library, and the tests name any missing program.
install_system_packages() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || return 0
  local package missing=() as_root=()
  for package in "$@"; do
    # Newer releases add t64 to some library names.
    dpkg-query -W -f '${db:Status-Status}\n' "$package" "${package}t64" 2>/dev/null |
      grep -x installed >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "installing system packages: ${missing[*]}"
  # Going on without them is worth a try: the commands need none of Qt's libraries.
  {
    "${as_root[@]}" apt-get update -qq &&
      "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}"
  } >&2 || say "that failed; ask an administrator to run: apt-get install ${missing[*]}"
}

# Puts uv on PATH, installing it inside the checkout if the system has none.
find_uv() {
  PATH=$PATH:$root/.tools/bin
  command -v uv >/dev/null && return
  if ! command -v python3 >/dev/null; then
    say "python3 is missing: install Python 3.11 or later"
    exit 1
  fi
  say "installing uv into .tools"
  python3 -m venv "$root/.tools"
  "$root/.tools/bin/pip" install --quiet uv >&2
}

# Brings .venv in line with uv.lock. The arguments go to `uv sync`.
install_python_packages() {
  find_uv
  if [[ ! -d $root/.venv ]]; then
    say "installing the locked Python packages into .venv"
    set -- --compile-bytecode "$@"
  fi
  UV_PROJECT_ENVIRONMENT=$root/.venv uv sync --quiet --frozen --project "$root" "$@" >&2
}
