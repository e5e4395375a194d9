"""Keeps to one tray per session by owning a name on the session bus. Loads no Qt."""

import os
from enum import StrEnum

from jeepney import DBusAddress, DBusErrorResponse, MessageType, new_method_call
from jeepney.bus_messages import DBusNameFlags, message_bus
from jeepney.io.blocking import DBusConnection, open_dbus_connection

TRAY_NAME = "app.notice_tray.NoticeTray"
DEMO_NAME = "app.notice_tray.Demo"
ADDRESS_PATH = "/app/notice_tray/NoticeTray"
WATCHER_NAME = "org.kde.StatusNotifierWatcher"
NOTIFICATIONS_NAME = "org.freedesktop.Notifications"
SECRETS_NAME = "org.freedesktop.secrets"
_TIMEOUT = 5
_PRIMARY_OWNER = 1


class TrayCommand(StrEnum):
    """The methods of a running tray. Each takes an activation token, which may be empty."""

    SHOW_NOTICES = "ShowNotices"
    SHOW_SETTINGS = "ShowSettings"
    QUIT = "Quit"


def has_display() -> bool:
    return any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")))


def connect() -> DBusConnection | None:
    try:
        return open_dbus_connection()
    except (KeyError, OSError, RuntimeError, ValueError, DBusErrorResponse):
        return None


def claim(connection: DBusConnection, name: str) -> bool:
    request = message_bus.RequestName(name, DBusNameFlags.do_not_queue)
    return bool(connection.send_and_get_reply(request).body == (_PRIMARY_OWNER,))


def has_owner(connection: DBusConnection, name: str) -> bool:
    return bool(connection.send_and_get_reply(message_bus.NameHasOwner(name)).body == (True,))


def is_available(connection: DBusConnection, name: str) -> bool:
    """Returns whether a service is running, or can be started by the bus on demand."""
    activatable = connection.send_and_get_reply(message_bus.ListActivatableNames()).body[0]
    return name in activatable or has_owner(connection, name)


def send(connection: DBusConnection, name: str, command: TrayCommand) -> bool:
    """Sends a command to the tray that owns `name`, and returns whether that tray took it."""
    address = DBusAddress(ADDRESS_PATH, name, TRAY_NAME)
    # Older launchers, such as GNOME 43's, give the token only under its name on X11.
    token = os.environ.get("XDG_ACTIVATION_TOKEN") or os.environ.get("DESKTOP_STARTUP_ID", "")
    call = new_method_call(address, command, "s", (token,))
    try:
        reply = connection.send_and_get_reply(call, timeout=_TIMEOUT)
    except OSError:
        return False
    return bool(reply.header.message_type is MessageType.method_return)


def send_to_running(command: TrayCommand) -> bool:
    connection = connect()
    if connection is None:
        return False
    with connection:
        return any(send(connection, name, command) for name in (TRAY_NAME, DEMO_NAME))
