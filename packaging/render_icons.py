"""Draws the PNG icons and the manual's pictures of each state again, from resources/icons."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication

from tray.model import Attention, Health
from tray.ui.icons import bundled_icon, state_image

ROOT = Path(__file__).parent.parent
application = QGuiApplication(["render", "-platform", "offscreen"])

for size in (48, 128):
    path = ROOT / f"packaging/icons/hicolor/{size}x{size}/apps/notice-tray.png"
    bundled_icon("notice-tray").pixmap(size).save(str(path))

states = {attention: (attention, Health.OK, False) for attention in Attention}
for health in (Health.WAITING, Health.RETRYING, Health.FAILED):
    states[health] = (Attention.NONE, health, False)
states["paused"] = (Attention.NONE, Health.OK, True)
states["combined"] = (Attention.UNREAD, Health.RETRYING, True)
for name, state in states.items():
    state_image(*state, 32).save(str(ROOT / f"docs/images/icon-{name}.png"))
