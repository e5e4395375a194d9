"""The environment that keeps a run away from the user's files, desktop and network."""

import os


def isolated_environment(home, ca_file):
    dropped = ("XDG_", "WAYLAND_", "DISPLAY", "LC_", "LANGUAGE", "NOTICE_TRAY_", "BENTOO_", "SSL_")
    dropped += ("PYTHONDONTWRITEBYTECODE",)  # or every start would compile the product again
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(dropped) and not name.lower().endswith("_proxy")
    }
    return kept | {
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "TZ": "UTC",
        "XDG_CONFIG_HOME": str(home / "config"),
        "XDG_CONFIG_DIRS": str(home / "system-config"),
        "XDG_STATE_HOME": str(home / "state"),
        "XDG_DATA_HOME": str(home / "data"),
        "XDG_CACHE_HOME": str(home / "cache"),
        "DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/no-bus",
        "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={home}/no-bus",
        "QT_QPA_PLATFORM": "offscreen",
        "NO_AT_BRIDGE": "1",
        "GSETTINGS_BACKEND": "memory",
        "SSL_CERT_FILE": str(ca_file),
        # A proxy that can't be used fails every request that isn't for loopback, before any
        # connection or name lookup. The default feed and the presets are real sites.
        "https_proxy": "closed://127.0.0.1",
        "no_proxy": "127.0.0.0/8,localhost",
    }
