"""Explains, in one line, why Qt can't open a window."""

import os
import socket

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


def library_advice(error: Exception) -> str:
    library = str(error).partition(": ")[0]
    return _("Qt can't load {library}: install the system package that provides it").format(
        library=library
    )
