"""What the tray's menu holds."""

from datetime import datetime, timedelta
from functools import partial
from typing import Protocol

from tray.announce.quiet import tomorrow_morning
from tray.service.overview import Overview, status_lines
from tray.store.records import StoredNotice
from tray.text import one_line
from tray.ui.backend import Backend
from tray.ui.tray_icon import QUIT, MenuItem

_SEPARATOR = MenuItem()


class Navigator(Protocol):
    def open_notice(self, notice: StoredNotice) -> None: ...
    def show_notices(self, *, unread_only: bool = False) -> None: ...
    def show_settings(self) -> None: ...
    def show_add_feed(self) -> None: ...


def menu_items(
    overview: Overview, now: datetime, backend: Backend, go: Navigator
) -> list[MenuItem]:
    items = [MenuItem(one_line(line.text, 120)) for line in status_lines(overview, now)]
    if any(feed.can_unlock for feed in overview.feeds):
        items.append(MenuItem("Unlock the keyring…", backend.unlock_keyring))
    if overview.newest:
        items.append(_SEPARATOR)
    items += [
        MenuItem(one_line(notice.title, 70), partial(go.open_notice, notice), notice.severity)
        for notice in overview.newest
    ]
    if more := overview.unread - len(overview.newest):
        items.append(MenuItem(f"{more:,} more…", partial(go.show_notices, unread_only=True)))
    items += [
        _SEPARATOR,
        MenuItem("Check now", backend.check_now),
        MenuItem("Mark all as read", backend.mark_all_read if overview.unread else None),
    ]
    if overview.pause:
        items.append(MenuItem("Resume", backend.resume))
    else:
        items += [
            MenuItem("Pause for 1 hour", partial(backend.pause, lambda t: t + timedelta(hours=1))),
            MenuItem("Pause until 08:00 tomorrow", partial(backend.pause, tomorrow_morning)),
        ]
    return [
        *items,
        _SEPARATOR,
        MenuItem("Notices…", go.show_notices),
        MenuItem("Add feed…", go.show_add_feed),
        MenuItem("Settings…", go.show_settings),
        QUIT,
    ]
