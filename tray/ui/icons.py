"""Draws the icon from its SVG layers: attention, with marks for danger, a pause, health and
an incident.

States are taken as plain strings, since loading the model's enums would delay the first icon.
"""

from functools import cache, lru_cache
from typing import NamedTuple

from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from tray import RESOURCES

SIZES = (16, 22, 24, 32, 48, 64)
UNWATCHED = "unwatched"  # in place of an Attention, while no feed is watched
_MARKED = ("unknown", "vulnerable", "paused", "waiting", "retrying", "failed")


@cache
def bundled_icon(name: str) -> QIcon:
    """An empty name gives no icon."""
    return QIcon(str(RESOURCES / f"icons/{name}.svg")) if name else QIcon()


class IconState(NamedTuple):
    attention: str = "none"
    health: str = "pending"
    paused: bool = False
    danger: str = "none"
    has_incident: bool = False


@lru_cache(maxsize=4)
def state_icon(state: IconState) -> QIcon:
    icon = QIcon()
    for size in SIZES:
        icon.addPixmap(QPixmap.fromImage(state_image(state, size)))
    return icon


def state_image(state: IconState, size: int) -> QImage:
    base = state.danger if state.danger == "exploited" else state.attention
    marks = (state.danger, "paused" if state.paused else "", state.health)
    layers = [f"attention-{base}", *(f"mark-{mark}" for mark in marks if mark in _MARKED)]
    if state.has_incident:
        layers.append("mark-incident")
    # Not fill(): that makes PySide build every enum of the Qt namespace, 40 ms before the icon.
    clear = bytes(size * size * 4)
    image = QImage(clear, size, size, QImage.Format.Format_ARGB32_Premultiplied).copy()
    with QPainter(image) as painter:
        for layer in layers:
            QSvgRenderer(str(RESOURCES / f"icons/{layer}.svg")).render(painter)
    return image
