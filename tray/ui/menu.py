"""Builds the items of the tray's menu."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Protocol

from tray.announce.quiet import next_morning
from tray.base.text import one_line
from tray.i18n.language import _, counted, time_of_day
from tray.model.notices import Health
from tray.service.overview import Overview, StatusLine, notice_words, status_lines
from tray.store.marking import Mark, UndoRecord
from tray.store.records import StoredNotice
from tray.ui.backend import Backend
from tray.ui.tray_icon import MenuItem, quit_item

# GNOME has the tallest lines: 18 fit in 768 pixels, and it opens the submenu's three among them.
MOST_LINES = 18
_USUAL_LINES = 15
_FEWEST_NOTICES = 3
_SEPARATOR = MenuItem()


class Navigator(Protocol):
    """Opens the windows and links that menu items lead to."""

    def explain(self, line: StatusLine) -> None: ...
    def open_notice(self, notice: StoredNotice) -> None: ...
    def show_notices(self, *, unread_only: bool = False) -> None: ...
    def show_settings(self) -> None: ...
    def show_add_feed(self) -> None: ...
    def show_pause(self) -> None: ...


def menu_items(
    overview: Overview, now: datetime, backend: Backend, go: Navigator
) -> list[MenuItem]:
    """Returns the tray's menu. Notices get the lines that the status and commands leave free."""
    commands = [*_commands(overview, backend), _pauses(now, backend, go)]
    application = [MenuItem(_("Notices…"), go.show_notices), *_application(go)]
    fixed = len(commands) + len(application)
    status = [*_status(overview, now, go)][: MOST_LINES - fixed - _FEWEST_NOTICES]
    room = max(_USUAL_LINES - fixed - len(status), _FEWEST_NOTICES)
    return _joined(status, _notices(overview, room, go), commands, application)


def window_items(
    overview: Overview, now: datetime, backend: Backend, go: Navigator
) -> list[MenuItem]:
    """Returns the window's menu, which is the tray's menu without the notices.

    On a desktop with no tray, this is the only menu.
    """
    return _joined(
        [*_status(overview, now, go)],
        [*_commands(overview, backend), _pauses(now, backend, go)],
        _application(go),
    )


def _joined(*sections: list[MenuItem]) -> list[MenuItem]:
    return [item for section in sections if section for item in (_SEPARATOR, *section)][1:]


def _status(overview: Overview, now: datetime, go: Navigator) -> Iterator[MenuItem]:
    unwell = {feed.name: feed.health for feed in overview.feeds if feed.health > Health.PENDING}
    for line in status_lines(overview, now):
        icon = unwell.get(line.feed or "", "")
        yield MenuItem(one_line(line.text, 120), partial(go.explain, line), icon)


def _notices(overview: Overview, room: int, go: Navigator) -> list[MenuItem]:
    """Returns the items for ongoing incidents, read or not, and then the newest unread notices."""
    notices = list({n.ref: n for n in (*overview.incidents, *overview.newest)}.values())
    total = overview.unread_news + sum(n.read or bool(n.snoozed_until) for n in overview.incidents)
    shown = notices[: room - (total > room)]
    items = [MenuItem(notice_words(n), partial(go.open_notice, n), n.urgency) for n in shown]
    if (more := total - len(shown)) > 0:
        words = counted("{count} more…", "{count} more…", more)
        unread_only = len(overview.incidents) <= len(shown)
        items.append(MenuItem(words, partial(go.show_notices, unread_only=unread_only)))
    return items


def _commands(overview: Overview, backend: Backend) -> Iterator[MenuItem]:
    if any(feed.can_unlock for feed in overview.feeds):
        yield MenuItem(_("Unlock the keyring…"), backend.unlock_keyring)
    if overview.machine.can_update:
        yield MenuItem(_("Update now…"), backend.update_now)
    yield MenuItem(_("Check now"), backend.check_now)
    yield MenuItem(_("Mark all as read"), backend.mark_all_read if overview.unread else None)
    if overview.undoable:
        yield MenuItem(undo_words(overview.undoable).replace("&", ""), backend.undo)
    if overview.is_paused:
        yield MenuItem(_("Resume"), backend.resume)


def undo_words(undoable: UndoRecord) -> str:
    mark, count = undoable
    if mark is Mark.SNOOZED:
        return counted("Un&do snoozing {count} notice", "Un&do snoozing {count} notices", count)
    if mark is Mark.READ:
        return counted(
            "Un&do marking {count} notice as read", "Un&do marking {count} notices as read", count
        )
    return counted(
        "Un&do marking {count} notice as unread", "Un&do marking {count} notices as unread", count
    )


def _pauses(now: datetime, backend: Backend, go: Navigator) -> MenuItem:
    morning = next_morning(now)
    is_today = morning.date() == now.astimezone().date()
    pattern = _("Pause until {time}") if is_today else _("Pause until {time} tomorrow")
    choices = (
        MenuItem(
            _("Pause for 1 hour"), partial(backend.pause, lambda start: start + timedelta(hours=1))
        ),
        MenuItem(pattern.format(time=time_of_day(morning)), partial(backend.pause, next_morning)),
        MenuItem(_("Pause…"), go.show_pause),
    )
    return MenuItem(_("Pause notifications"), children=choices)


def _application(go: Navigator) -> list[MenuItem]:
    return [
        MenuItem(_("Add feed…"), go.show_add_feed),
        MenuItem(_("Settings…"), go.show_settings),
        quit_item(),
    ]
