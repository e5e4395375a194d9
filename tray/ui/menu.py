"""What the tray's menu holds."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Protocol

from tray.announce.quiet import next_morning
from tray.language import _, ngettext, number, time_of_day
from tray.model import Health
from tray.service.overview import MENU_NOTICES, Overview, StatusLine, status_lines
from tray.store.marking import Mark, Undoable
from tray.store.records import StoredNotice
from tray.text import one_line
from tray.ui.backend import Backend
from tray.ui.tray_icon import MenuItem, quit_item

_SEPARATOR = MenuItem()


class Navigator(Protocol):
    def explain(self, line: StatusLine) -> None: ...
    def open_notice(self, notice: StoredNotice) -> None: ...
    def show_notices(self, *, unread_only: bool = False) -> None: ...
    def show_settings(self) -> None: ...
    def show_add_feed(self) -> None: ...
    def show_pause(self) -> None: ...


def menu_items(
    overview: Overview, now: datetime, backend: Backend, go: Navigator
) -> list[MenuItem]:
    return _joined(
        [*_status(overview, now, backend, go)],
        [*_incidents(overview, go)],
        [*_unread(overview, go)],
        [*_commands(overview, backend)],
        [*_pauses(overview, now, backend, go)],
        [MenuItem(_("Notices…"), go.show_notices), *_application(go)],
    )


def window_items(
    overview: Overview, now: datetime, backend: Backend, go: Navigator
) -> list[MenuItem]:
    """The same for the window, which is all that there is with no tray, less the notices."""
    return _joined(
        [*_status(overview, now, backend, go)],
        [*_commands(overview, backend)],
        [*_pauses(overview, now, backend, go)],
        _application(go),
    )


def _joined(*sections: list[MenuItem]) -> list[MenuItem]:
    return [item for section in sections if section for item in (_SEPARATOR, *section)][1:]


def _status(
    overview: Overview, now: datetime, backend: Backend, go: Navigator
) -> Iterator[MenuItem]:
    unwell = {feed.name: feed.health for feed in overview.feeds if feed.health > Health.PENDING}
    for line in status_lines(overview, now):
        icon = unwell.get(line.feed or "", "")
        yield MenuItem(one_line(line.text, 120), partial(go.explain, line), icon)
    if any(feed.can_unlock for feed in overview.feeds):
        yield MenuItem(_("Unlock the keyring…"), backend.unlock_keyring)


def _incidents(overview: Overview, go: Navigator) -> Iterator[MenuItem]:
    for notice in overview.incidents[:MENU_NOTICES]:
        words = _("Ongoing: {incident}").format(incident=_named(notice))
        yield MenuItem(words, partial(go.open_notice, notice), notice.urgency)
    if (more := len(overview.incidents) - MENU_NOTICES) > 0:
        words = ngettext("{count} more ongoing…", "{count} more ongoing…", more)
        yield MenuItem(words.format(count=number(more)), go.show_notices)


def _unread(overview: Overview, go: Navigator) -> Iterator[MenuItem]:
    listed_above = {notice.ref for notice in overview.incidents[:MENU_NOTICES]}
    for notice in overview.newest:
        if notice.ref not in listed_above:
            yield MenuItem(_named(notice), partial(go.open_notice, notice), notice.urgency)
    if more := overview.unread - len(overview.newest):
        words = ngettext("{count} more…", "{count} more…", more).format(count=number(more))
        yield MenuItem(words, partial(go.show_notices, unread_only=True))


def _named(notice: StoredNotice) -> str:
    return f"{one_line(notice.source, 30)}: {one_line(notice.title, 70)}"


def _commands(overview: Overview, backend: Backend) -> Iterator[MenuItem]:
    yield MenuItem(_("Check now"), backend.check_now)
    yield MenuItem(_("Mark all as read"), backend.mark_all_read if overview.unread else None)
    if overview.undoable:
        yield MenuItem(_undo_words(overview.undoable), backend.undo)


def _undo_words(undoable: Undoable) -> str:
    mark, count = undoable
    if mark is Mark.READ:
        words = ngettext(
            "Undo marking {count} notice as read", "Undo marking {count} notices as read", count
        )
    elif mark is Mark.UNREAD:
        words = ngettext(
            "Undo marking {count} notice as unread", "Undo marking {count} notices as unread", count
        )
    else:
        words = ngettext("Undo snoozing {count} notice", "Undo snoozing {count} notices", count)
    return words.format(count=number(count))


def _pauses(
    overview: Overview, now: datetime, backend: Backend, go: Navigator
) -> Iterator[MenuItem]:
    if overview.pause:
        yield MenuItem(_("Resume"), backend.resume)
    else:
        hour = timedelta(hours=1)
        yield MenuItem(_("Pause for 1 hour"), partial(backend.pause, lambda start: start + hour))
        morning = next_morning(now)
        is_today = morning.date() == now.astimezone().date()
        pattern = _("Pause until {time}") if is_today else _("Pause until {time} tomorrow")
        words = pattern.format(time=time_of_day(morning))
        yield MenuItem(words, partial(backend.pause, next_morning))
    yield MenuItem(_("Pause…"), go.show_pause)


def _application(go: Navigator) -> list[MenuItem]:
    return [
        MenuItem(_("Add feed…"), go.show_add_feed),
        MenuItem(_("Settings…"), go.show_settings),
        quit_item(),
    ]
