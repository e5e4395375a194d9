"""Finds the session bus and names the login option, for every start. Loads no D-Bus library."""

import os
from urllib.parse import quote

AT_LOGIN = "--at-login"  # the option with which a second start does nothing


def find_session_bus() -> None:
    """Sets DBUS_SESSION_BUS_ADDRESS to the user's bus if it is unset, as under cron or some units.

    The keyring, Qt and child processes all look for the bus in that variable.
    """
    folder = os.environ.get("XDG_RUNTIME_DIR")
    is_named = os.environ.get("DBUS_SESSION_BUS_ADDRESS")
    if folder and not is_named and os.path.exists(socket := os.path.join(folder, "bus")):
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={quote(os.fsencode(socket))}"
