# shellcheck shell=bash
# Shared by the desktops here: a throw-away home, private buses and Xvfb, all ended on exit.
set -euo pipefail
root=$(mktemp -d) pids=() scale=${SCALE:-1}
size=$((1280 * scale))x$((800 * scale))
finish() {
  for ((i = ${#pids[@]} - 1; i >= 0; i--)); do kill "${pids[i]}" || true; wait "${pids[i]}" || true; done 2>/dev/null
  rm -rf "$root"
}
trap finish EXIT
start() { "$@" >>"$root/log" 2>&1 & pids+=($!); }
await() {
  for _ in $(seq 600); do "$@" >/dev/null 2>&1 && return; sleep 0.1; done
  echo "${0##*/}: gave up on: $*" >&2; cat "$root/log" >&2; exit 1
}
owned() { dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetNameOwner "string:$1"; }
bus() {
  cat >"$root/$1.conf" <<X
<busconfig><type>session</type><listen>unix:path=$root/$1</listen><policy context="default">
<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>
X
  start dbus-daemon --nofork --config-file="$root/$1.conf"
  await test -S "$root/$1"
}

unset WAYLAND_DISPLAY QT_QPA_PLATFORM LANGUAGE LC_ALL HTTPS_PROXY
export HOME=$root XDG_CONFIG_HOME=$root/config XDG_DATA_HOME=$root/data XDG_STATE_HOME=$root/state \
  XDG_CACHE_HOME=$root/cache XDG_RUNTIME_DIR=$root LANG=C.UTF-8 NO_AT_BRIDGE=1 GSETTINGS_BACKEND=keyfile \
  DBUS_SESSION_BUS_ADDRESS=unix:path=$root/bus DBUS_SYSTEM_BUS_ADDRESS=unix:path=$root/system-bus \
  LIBGL_ALWAYS_SOFTWARE=1 https_proxy=closed://127.0.0.1 no_proxy=127.0.0.1 # nothing leaves loopback
mkdir -p "$XDG_CONFIG_HOME" "$XDG_DATA_HOME/applications"

start Xvfb -displayfd 3 -screen 0 "${size}x24" -nolisten tcp -noreset 3>"$root/display"
bus bus
bus system-bus
await test -s "$root/display"
DISPLAY=:$(<"$root/display"); export DISPLAY
