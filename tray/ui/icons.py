"""Draws the icon from its SVG layers: attention, with a mark for health and one for a pause.

States are taken as plain strings, since loading the model's enums would delay the first icon.
"""

from functools import cache, lru_cache

from PySide6.QtGui import QIcon, QImage, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from tray.bundled import RESOURCES

SIZES = (16, 22, 24, 32, 48, 64)
UNWATCHED = "unwatched"  # in place of an Attention, while no feed is watched
_MARKED = ("waiting", "retrying", "failed")


@cache
def bundled_icon(name: str) -> QIcon:
    """An empty name gives no icon."""
    return QIcon(str(RESOURCES / f"icons/{name}.svg")) if name else QIcon()


@lru_cache(maxsize=4)
def state_icon(attention: str, health: str, paused: bool) -> QIcon:
    icon = QIcon()
    for size in SIZES:
        icon.addPixmap(QPixmap.fromImage(state_image(attention, health, paused, size)))
    return icon


def state_image(attention: str, health: str, paused: bool, size: int) -> QImage:
    layers = [f"attention-{attention}", "mark-paused" if paused else ""]
    layers.append(f"mark-{health}" if health in _MARKED else "")
    # Not fill(): that makes PySide build every enum of the Qt namespace, 40 ms before the icon.
    clear = bytes(size * size * 4)
    image = QImage(clear, size, size, QImage.Format.Format_ARGB32_Premultiplied).copy()
    with QPainter(image) as painter:
        for layer in filter(None, layers):
            QSvgRenderer(str(RESOURCES / f"icons/{layer}.svg")).render(painter)
    return image
