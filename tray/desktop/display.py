"""Explains, in one line, why Qt can't open a window. Run as a module, it prints that line."""

import ctypes
import os
import socket
from importlib.util import find_spec
from pathlib import Path

from tray.i18n.language import _


def unreachable_display() -> str | None:
    """Returns a sentence if the display does not answer, or None. Only a local one is tried."""
    sockets: list[str] = []
    if wayland := os.environ.get("WAYLAND_DISPLAY"):
        sockets.append(os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), wayland))
    if (x11 := os.environ.get("DISPLAY", "")).startswith(":"):
        path = f"/tmp/.X11-unix/X{x11[1:].partition('.')[0]}"
        sockets += [path, f"\0{path}"]
    elif x11:
        return None
    for path in sockets:
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(path[:107]) == 0:
                return None
    return _("the display {name} does not answer").format(name=wayland or x11) if sockets else None


def missing_library() -> str | None:
    """Returns advice if Qt or a library that it needs is missing, or None.

    Qt's own hint always blames libxcb-cursor0, so this asks the loader, which names the real one.
    """
    qt = find_spec("PySide6")
    if qt is None or qt.origin is None:
        return _("PySide6 is not installed: install notice-tray again")
    plugins = Path(qt.origin).parent / "Qt/plugins/platforms"
    platform = "wayland" if os.environ.get("WAYLAND_DISPLAY") else "xcb"
    try:
        for plugin in plugins.glob(f"libq{platform}*.so"):
            ctypes.CDLL(str(plugin))
    except OSError as error:
        return library_advice(error)
    return None


def library_advice(error: Exception) -> str:
    library = str(error).partition(": ")[0]
    return _("Qt can't load {library}: install the system package that provides it").format(
        library=library
    )


if __name__ == "__main__":
    print(missing_library() or "", end="")
