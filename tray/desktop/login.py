"""What every start has to know of the user's session. It loads no D-Bus library."""

import os
from urllib.parse import quote

AT_LOGIN = "--at-login"  # the option with which a second start does nothing


def find_session_bus() -> None:
    """Under cron and some user units, nothing names the user's bus.

    It is named in the environment, where the keyring, Qt and child processes look too.
    """
    folder = os.environ.get("XDG_RUNTIME_DIR")
    is_named = os.environ.get("DBUS_SESSION_BUS_ADDRESS")
    if folder and not is_named and os.path.exists(socket := os.path.join(folder, "bus")):
        os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={quote(os.fsencode(socket))}"
