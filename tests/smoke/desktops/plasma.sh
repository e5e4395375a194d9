#!/usr/bin/env bash
# Runs a command on KDE Plasma (X11, in Xvfb, on private buses) in a throw-away home, to look at the
# product. Inside, `xdotool` clicks and types, and `import -window root x.png` takes a screenshot.
#   usage: [DARK=yes] plasma.sh COMMAND [ARG...]
#   needs: xvfb dbus xdotool imagemagick plasma-desktop plasma-workspace kwin-x11 kactivitymanagerd
#          breeze-icon-theme qml-module-qtquick-controls2 libgl1-mesa-dri
# shellcheck source=tests/smoke/desktops/common.sh
. "$(dirname "$0")/common.sh"
export XDG_CURRENT_DESKTOP=KDE KDE_FULL_SESSION=true KDE_SESSION_VERSION=5 XDG_SESSION_TYPE=x11
[[ ${DARK:-} == yes ]] && scheme=BreezeDark || scheme=BreezeLight
cp "/usr/share/color-schemes/$scheme.colors" "$XDG_CONFIG_HOME/kdeglobals"
printf '[Compositing]\nEnabled=false\n' >"$XDG_CONFIG_HOME/kwinrc"

start kwin_x11
start /usr/lib/*/libexec/kactivitymanagerd
start kded5
await owned org.kde.ActivityManager
await owned org.kde.kded5
dbus-send --session --print-reply --dest=org.kde.kded5 /kded org.kde.kded5.loadModule string:statusnotifierwatcher >/dev/null
QT_QUICK_BACKEND=software start plasmashell
await owned org.kde.StatusNotifierWatcher
await owned org.freedesktop.Notifications
"$@"
