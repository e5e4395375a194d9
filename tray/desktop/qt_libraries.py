"""Finds a library that Qt can't load. Run as a module, it prints the advice."""

import ctypes
import os
from importlib.util import find_spec
from pathlib import Path

from tray.desktop.display import library_advice
from tray.i18n.language import _


def missing_library() -> str | None:
    """Returns advice if Qt or a library that it needs is missing, or None.

    Qt's own hint always blames libxcb-cursor0, so this asks the loader, which names the real one.
    """
    if find_spec("PySide6") is None:
        return _("PySide6 is not installed: install notice-tray again")
    platform = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    try:
        from PySide6.QtCore import QLibraryInfo  # it may itself lack a library

        plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms")
        for plugin in plugins.glob(f"libq{platform}*.so"):
            ctypes.CDLL(str(plugin))
    except (ImportError, OSError) as error:
        return library_advice(error)
    return None


if __name__ == "__main__":
    print(missing_library() or "", end="")
