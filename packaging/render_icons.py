"""Draws the PNG icons and the manual's pictures of each state again, from resources/icons."""

from pathlib import Path

from PySide6.QtGui import QGuiApplication

from tray.machine.status import DangerLevel
from tray.model.notices import AttentionLevel, Health
from tray.ui.icons import UNWATCHED, IconState, bundled_icon, state_image

ROOT = Path(__file__).parent.parent
application = QGuiApplication(["render", "-platform", "offscreen"])

for size in (48, 128):
    path = ROOT / f"packaging/icons/hicolor/{size}x{size}/apps/notice-tray.png"
    bundled_icon("notice-tray").pixmap(size).save(str(path))

states = {attention: IconState(attention) for attention in (*AttentionLevel, UNWATCHED)}
for health in (Health.WAITING, Health.RETRYING, Health.FAILED):
    states[health] = IconState(health=health)
for danger in (DangerLevel.UNKNOWN, DangerLevel.VULNERABLE, DangerLevel.EXPLOITED):
    states[danger] = IconState(danger=danger)
states["incident"] = IconState(has_incident=True)
states["paused"] = IconState(paused=True)
states["combined"] = IconState(AttentionLevel.UNREAD, Health.RETRYING, True, DangerLevel.VULNERABLE)
for name, state in states.items():
    state_image(state, 32).save(str(ROOT / f"docs/images/icon-{name}.png"))
