#!/usr/bin/env bash
# Runs a command on GNOME Shell (Wayland, nested in Xvfb, on private buses) in a throw-away home,
# to look at the product. Inside, `xdotool` clicks and types, and `import -window root x.png` takes
# a screenshot. The tray icon is at 1210,16; the clock at 640,16 opens the notification list.
# Dark mode: gsettings set org.gnome.desktop.interface color-scheme prefer-dark
#   usage: [TRAY=no] [SCALE=2] [SESSION=x11] gnome.sh COMMAND [ARG...]
#          TRAY=no leaves the AppIndicator extension off; SCALE multiplies the positions above
#   needs: xvfb dbus xdotool imagemagick gjs gnome-shell gnome-shell-extension-appindicator
#          libgl1-mesa-dri libglib2.0-bin librsvg2-common adwaita-icon-theme fonts-cantarell
#          xdg-desktop-portal xdg-desktop-portal-gtk
# shellcheck source=tests/smoke/desktops/common.sh
. "$(dirname "$0")/common.sh"
export XDG_CURRENT_DESKTOP=GNOME
mkdir -p "$XDG_DATA_HOME/gnome-shell"
touch "$XDG_DATA_HOME/gnome-shell/lock-warning-shown"
gsettings set org.gnome.shell welcome-dialog-last-shown-version 999
gsettings set org.gnome.desktop.interface enable-animations false
gsettings set org.gnome.desktop.interface scaling-factor "$scale"
gsettings set org.gnome.desktop.session idle-delay 0
[[ ${TRAY:-} == no ]] || gsettings set org.gnome.shell enabled-extensions "['ubuntu-appindicators@ubuntu.com']"

if [[ ${SESSION:-} == x11 ]]; then
  export XDG_SESSION_TYPE=x11
  start gnome-shell --x11 --sm-disable
else
  MUTTER_DEBUG_DUMMY_MODE_SPECS=$size MUTTER_DEBUG_DUMMY_MONITOR_SCALES=$scale \
    start gnome-shell --nested --wayland --no-x11 --wayland-display=wayland-0 --sm-disable
  export XDG_SESSION_TYPE=wayland WAYLAND_DISPLAY=wayland-0
fi
await grep -q 'GNOME Shell started' "$root/log"
start gjs /usr/share/gnome-shell/org.gnome.Shell.Notifications
start /usr/libexec/xdg-desktop-portal-gtk # the portals tell programs of dark mode
await owned org.freedesktop.impl.portal.desktop.gtk
start /usr/libexec/xdg-desktop-portal
await owned org.freedesktop.portal.Desktop
await owned org.freedesktop.Notifications
[[ ${TRAY:-} == no ]] || await owned org.kde.StatusNotifierWatcher
xdotool mousemove $((640 * scale)) $((600 * scale)) key Escape # leaves the overview
"$@"
