#!/usr/bin/env bash
# Runs a command on Sway (Wayland, nested in Xvfb, on private buses) with waybar and mako, in a
# throw-away home. Inside, `xdotool` clicks and types, and `import -window root x.png` takes a
# screenshot. The tray icon is at 1262,15.
#   usage: [WAYBAR=config.json] sway.sh COMMAND [ARG...]
#   needs: xvfb dbus xdotool imagemagick sway waybar mako-notifier fonts-dejavu-core
# shellcheck source=tests/smoke/desktops/common.sh
. "$(dirname "$0")/common.sh"
export XDG_CURRENT_DESKTOP=sway XDG_SESSION_TYPE=wayland
mkdir "$root/sway"
printf 'xwayland disable\noutput * mode --custom %s scale %s\n' "$size" "$scale" >"$root/sway/config"
echo '{"height": 32, "modules-right": ["tray"]}' >"$root/waybar.json"
user=()
if ((EUID == 0)); then # Sway refuses to run as root
  chmod o+x "$root" && chown nobody "$root/sway"
  user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
fi

XDG_RUNTIME_DIR=$root/sway WLR_BACKENDS=x11 WLR_RENDERER=pixman start "${user[@]}" sway --config "$root/sway/config"
export WAYLAND_DISPLAY=wayland-1
await test -S "$root/sway/$WAYLAND_DISPLAY"
ln -s "sway/$WAYLAND_DISPLAY" "$root"
start waybar --config "${WAYBAR:-$root/waybar.json}"
start mako
await owned org.freedesktop.Notifications
[[ -n ${WAYBAR:-} ]] || await owned org.kde.StatusNotifierWatcher
"$@"
