"""Draws the icon from its SVG layers: attention, with marks for danger, a pause, health and
an incident.

States are taken as plain strings, since loading the model's enums would delay the first icon.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from tray import RESOURCES

SIZES = (16, 22, 24, 32, 48, 64)
UNWATCHED = "unwatched"  # in place of an AttentionLevel, while no feed is watched
_MARKED = ("unknown", "vulnerable", "paused", "waiting", "retrying", "failed")
_ALARM_RED = "#e5332a"
_MIDDLE_GREY = 3 * 128


@cache
def bundled_icon(name: str) -> QIcon:
    """Returns the bundled SVG icon of this name, or an empty icon for an empty name."""
    return QIcon(str(RESOURCES / f"icons/{name}.svg")) if name else QIcon()


class IconState(NamedTuple):
    """Everything that decides how the tray icon looks."""

    attention: str = "none"
    health: str = "pending"
    paused: bool = False
    danger: str = "none"
    has_incident: bool = False
    is_monochrome: bool = False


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
            svg = (RESOURCES / f"icons/{layer}.svg").read_text()
            svg = _in_black_and_white(svg) if state.is_monochrome else svg
            QSvgRenderer(svg.encode()).render(painter)
    return image


def _in_black_and_white(svg: str) -> str:
    """Returns the SVG with each colour turned to black or white.

    Every shape keeps an outline in the other shade, and so shows on any panel.
    """
    if _ALARM_RED in svg:  # make the red shape white, and the white sign on it black
        svg = svg.replace('"#fff"', '"#000000"').replace(_ALARM_RED, "#fff")

    def shade(colour: re.Match[str]) -> str:
        return "#fff" if sum(bytes.fromhex(colour[1])) > _MIDDLE_GREY else "#000"

    return re.sub(r"#([0-9a-f]{6})", shade, svg)
