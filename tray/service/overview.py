"""All that a front end shows at a glance, as values and in words."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from tray.announce.quiet import quiet_hours_end
from tray.base.text import one_line
from tray.config.settings import Settings
from tray.formats.incidents import without_state
from tray.i18n.language import _, counted
from tray.i18n.problem import Problem
from tray.machine.concerns import concerns_of
from tray.machine.status import DangerLevel, MachineStatus, stored_status
from tray.machine.status_words import concern_title, verdict_words
from tray.machine.verdict import ROUTINE
from tray.model.concerns import ConcernKind
from tray.model.health import FeedStatus, health_words
from tray.model.labels import and_more, label, until_time
from tray.model.notices import AttentionLevel, Health
from tray.profile.profile import Profile
from tray.service.machine_status import status_of
from tray.service.statuses import StatusCache
from tray.store.marking import UndoRecord
from tray.store.records import NoticeFilter, Pause, StoredNotice

MENU_NOTICES = 10
_MOST_FEEDS = 3
_BESIDES_VERDICT = (
    ConcernKind.UNFINISHED,
    ConcernKind.BUSY,
    ConcernKind.UPDATER,
    ConcernKind.RELEASE_END,
)
_MOST_INCIDENTS = 3


@dataclass(frozen=True)
class Overview:
    """A snapshot of all that a front end shows at a glance.

    `problems` are those of the config and the store. `incidents` are the ongoing ones. This
    machine's advisories count as `unread`, but are not among the `newest`. `generation` differs
    whenever anything stored may have changed.
    """

    feeds: tuple[FeedStatus, ...] = ()
    unread: int = 0
    unread_advisories: int = 0
    attention: AttentionLevel = AttentionLevel.NONE
    newest: tuple[StoredNotice, ...] = ()
    incidents: tuple[StoredNotice, ...] = ()
    machine: MachineStatus = field(default_factory=MachineStatus)
    undoable: UndoRecord | None = None
    next_wake: datetime | None = None
    pause: Pause | None = None
    quiet_until: datetime | None = None
    problems: tuple[Problem, ...] = ()
    checking: frozenset[str] = frozenset()
    is_restart_due: bool = False  # of notice-tray itself, which was upgraded
    settings: Settings | None = None
    generation: object = field(default=None, repr=False)

    @property
    def health(self) -> Health:
        if self.problems:
            return Health.FAILED
        return max({feed.health for feed in self.feeds if feed.enabled}, default=Health.OK)

    @property
    def unread_news(self) -> int:
        return self.unread - self.unread_advisories

    @property
    def is_paused(self) -> bool:
        return bool(self.pause or self.quiet_until)

    @property
    def danger(self) -> DangerLevel:
        """Returns the level of danger that the icon shows for this machine.

        A doubt that the running check is about to settle is ignored, so the icon does not flicker.
        """
        machine, doubts = self.machine, {doubt.code for doubt in self.machine.verdict.doubts}
        kinds = {each.kind for each in concerns_of(machine)}
        if ConcernKind.EXPLOITED in kinds:
            return DangerLevel.EXPLOITED
        if kinds & {ConcernKind.FIX, ConcernKind.RESTART}:
            return DangerLevel.VULNERABLE
        if kinds & {ConcernKind.UNFINISHED, ConcernKind.BUSY, ConcernKind.UPDATER}:
            return DangerLevel.UNKNOWN
        doubts -= set() if ConcernKind.ROUTINE in kinds else set(ROUTINE)
        under_way = (feed for feed in self.feeds if feed.name in self.checking)
        if doubts and any(feed.kind.lists_advisories for feed in under_way):
            doubts -= {"scan-pending", "advisories-unread"}
        return DangerLevel.UNKNOWN if machine.is_watched and doubts else DangerLevel.NONE

    @property
    def is_idle(self) -> bool:
        """Whether there are feeds, but nothing to see and nothing wrong."""
        has_news = self.unread or self.incidents or self.danger is not DangerLevel.NONE
        return bool(self.feeds) and not has_news and self.health <= Health.PENDING


class OverviewCache:
    """Builds overviews, reading from the store again only what may have changed."""

    def __init__(self) -> None:
        self.feed_statuses = StatusCache()
        self._stored = Overview()

    def machine(self, profile: Profile) -> MachineStatus:
        if (generation := (profile.store, profile.store.generation)) != self._stored.generation:
            self._stored = replace(_of_store(profile), generation=generation)
        return status_of(profile, self._stored.machine)

    def overview(self, profile: Profile) -> Overview:
        store, now, machine = profile.store, profile.clock(), self.machine(profile)
        # Neither a restart nor a routine update says anything about the health of the checks.
        doubts = tuple(
            each
            for each in machine.verdict.doubts
            if each.code not in ROUTINE and each != machine.restarts.problem
        )
        return replace(
            self._stored,
            feeds=tuple(
                feed.with_cautions(doubts) if feed.kind.lists_advisories else feed
                for feed in self.feed_statuses.statuses(profile)
            ),
            machine=machine,
            pause=store.deadlines.paused(now),
            quiet_until=quiet_hours_end(store, profile.settings.quiet_hours, now),
            settings=profile.settings,
        )


def _of_store(profile: Profile) -> Overview:
    store = profile.store
    wakes = (store.marking.next_wake(), store.acceptances.next_end())
    unread, critical, of_machine = store.notices.count_unread()
    attention = AttentionLevel.UNREAD if unread else AttentionLevel.NONE
    return Overview(
        unread=unread,
        unread_advisories=of_machine,
        attention=AttentionLevel.CRITICAL if critical else attention,
        newest=tuple(
            store.notices.select(
                NoticeFilter(unread_only=True, limit=MENU_NOTICES, without_machine=True)
            )
        ),
        incidents=tuple(
            sorted(store.notices.open_incidents(), key=lambda n: n.severity, reverse=True)
        ),
        machine=stored_status(profile),
        undoable=store.marking.last(),
        next_wake=min(filter(None, wakes), default=None),
    )


class StatusTopic(Enum):
    """The part of the interface that a status line is about."""

    NOTICES = auto()
    MACHINE = auto()
    HEALTH = auto()
    SETTINGS = auto()


class StatusLine(NamedTuple):
    """One line of the status summary. `subject` and `feed` say where to find out more."""

    text: str
    subject: StatusTopic
    feed: str | None = None


def unread_words(count: int) -> str:
    return counted("{count} unread notice", "{count} unread notices", count)


def pause_words(overview: Overview, now: datetime) -> str | None:
    if pause := overview.pause:
        pattern = _("Paused {until}, critical notices too") if pause.total else _("Paused {until}")
        return pattern.format(until=until_time(pause.until, now))
    if overview.quiet_until:
        return _("Quiet hours {until}").format(until=until_time(overview.quiet_until, now))
    return None


def status_lines(overview: Overview, now: datetime) -> list[StatusLine]:
    """Returns the summary for the tooltip and the top of the menu, with the worst feeds first."""
    lines = []
    if overview.unread_news or not overview.unread:  # the machine's own line tells of the rest
        unread = unread_words(overview.unread_news) if overview.unread else _("No unread notices")
        lines.append(StatusLine(unread, StatusTopic.NOTICES))
    if overview.machine.is_watched or overview.danger is not DangerLevel.NONE:
        words = f"{_('This machine')}: {verdict_words(overview.machine)}"
        lines.append(StatusLine(words, StatusTopic.MACHINE))
        besides = (each for each in concerns_of(overview.machine) if each.kind in _BESIDES_VERDICT)
        lines += (
            StatusLine(title, StatusTopic.MACHINE)
            for title in dict.fromkeys(map(concern_title, besides))
        )
    if paused := pause_words(overview, now):
        lines.append(
            StatusLine(paused, StatusTopic.NOTICES if overview.pause else StatusTopic.SETTINGS)
        )
    lines += [StatusLine(problem.words, StatusTopic.HEALTH) for problem in overview.problems]
    return [*lines, *_health_lines(overview, now)]


def _health_lines(overview: Overview, now: datetime) -> Iterator[StatusLine]:
    """Yields the lines that say whether the feeds can be checked.

    They speak of checking, so that nobody takes them for the state of a watched service.
    """
    feeds = [feed for feed in overview.feeds if feed.enabled]
    unwell = [feed for feed in feeds if feed.health is not Health.OK]
    unwell.sort(key=lambda feed: feed.health, reverse=True)
    is_alone = len(feeds) == 1 and not feeds[0].kind.lists_advisories
    shown = feeds if is_alone else unwell[: _MOST_FEEDS - (len(unwell) > _MOST_FEEDS)]
    for feed in shown:
        name = _("This machine's advisories") if feed.kind.lists_advisories else feed.label
        yield StatusLine(f"{name}: {health_words(feed, now)}", StatusTopic.HEALTH, feed.name)
    if (more := len(unwell) - len(shown)) > 0:
        words = counted(
            "{count} more feed can't be checked", "{count} more feeds can't be checked", more
        )
        yield StatusLine(words, StatusTopic.HEALTH)
    if not (shown or overview.problems) and overview.settings:
        words = counted(
            "Checking works for {count} feed", "Checking works for all {count} feeds", len(feeds)
        )
        nothing = StatusLine(_("No feeds are being watched"), StatusTopic.SETTINGS)
        yield (StatusLine(words, StatusTopic.HEALTH) if feeds else nothing)


def tooltip_lines(overview: Overview, now: datetime) -> list[str]:
    ongoing = [notice_words(notice) for notice in overview.incidents[:_MOST_INCIDENTS]]
    if (more := len(overview.incidents) - len(ongoing)) > 0:
        ongoing.append(and_more(more))
    return [*ongoing, *(line.text for line in status_lines(overview, now))]


def notice_words(notice: StoredNotice) -> str:
    """Returns one short line for the notice, which for an incident begins with its state."""
    title = without_state(notice.title) if notice.state else notice.title
    named = f"{one_line(notice.shown_source, 30)}: {one_line(title, 70)}"
    return f"{label(notice.state)}: {named}" if notice.state else named
