"""How things stand, as values and in words."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tray.check.schedule import due_at, expiry_problem
from tray.config.settings import Feed, Settings
from tray.errors import KEYRING_LOCKED
from tray.fetch.urls import redact
from tray.model import Attention, Health, Severity
from tray.profile.profile import Profile
from tray.sources.web import address_of, host_of
from tray.store.records import FeedState, Selection, StoredNotice
from tray.text import counted

MENU_NOTICES = 10
_MOST_FEEDS = 4


@dataclass(frozen=True)
class FeedStatus:
    """`next_check` is None when the feed is halted or disabled."""

    name: str
    url: str
    enabled: bool
    health: Health
    error: str | None
    warnings: tuple[str, ...]
    last_success: datetime | None
    next_check: datetime | None
    needs_secret: bool

    @property
    def can_unlock(self) -> bool:
        return self.needs_secret and self.error == KEYRING_LOCKED


@dataclass(frozen=True)
class Overview:
    """All that the tray shows. `problems` are those of the config and the store."""

    feeds: tuple[FeedStatus, ...] = ()
    unread: int = 0
    attention: Attention = Attention.NONE
    newest: tuple[StoredNotice, ...] = ()
    paused_until: datetime | None = None
    problems: tuple[str, ...] = ()
    checking: frozenset[str] = frozenset()
    settings: Settings | None = None

    @property
    def health(self) -> Health:
        if self.problems:
            return Health.FAILED
        healths = (feed.health for feed in self.feeds if feed.enabled)
        return max(healths, key=lambda health: health.rank, default=Health.OK)


def feed_statuses(profile: Profile) -> list[FeedStatus]:
    now = profile.clock()
    holds = profile.store.deadlines.holds(now)
    return [
        _status(feed, state, profile.settings.interval_of(feed), holds, now)
        for feed, state in profile.states()
    ]


def due_feeds(profile: Profile) -> set[str]:
    statuses, now = feed_statuses(profile), profile.clock()
    return {feed.name for feed in statuses if feed.next_check and feed.next_check <= now}


def overview_of(profile: Profile) -> Overview:
    counts = profile.store.notices.unread_counts()
    attention = Attention.UNREAD if counts else Attention.NONE
    return Overview(
        feeds=tuple(feed_statuses(profile)),
        unread=sum(counts.values()),
        attention=Attention.CRITICAL if Severity.CRITICAL in counts else attention,
        newest=tuple(profile.store.notices.select(Selection(unread_only=True, limit=MENU_NOTICES))),
        paused_until=profile.store.deadlines.paused_until(profile.clock()),
        settings=profile.settings,
    )


def _status(
    feed: Feed, state: FeedState, interval: timedelta, holds: dict[str, datetime], now: datetime
) -> FeedStatus:
    health, error = state.health, state.error
    next_check = due_at(state, interval, now)
    if next_check and (hold := holds.get(host_of(address_of(feed, state)) or "")):
        next_check = max(next_check, hold)
    for problem in filter(None, (expiry_problem(state.expires, now), state.package_error)):
        health = Health.FAILED
        error = problem if error in (None, problem) else f"{error}; {problem}"
    if not feed.enabled:
        health, error, next_check = Health.WAITING, "disabled", None
    return FeedStatus(
        name=feed.name,
        url=redact(feed.url),
        enabled=feed.enabled,
        health=health,
        error=error,
        warnings=tuple(state.warnings.splitlines()),
        last_success=state.last_success,
        next_check=next_check,
        needs_secret=feed.enabled and state.needs_secret,
    )


def clock_time(moment: datetime, now: datetime) -> str:
    """Local time that reads after a verb: "at 14:32", "tomorrow at 08:00", "on 3 Jan at 09:10"."""
    local = moment.astimezone()
    days = (local.date() - now.astimezone().date()).days
    day = {0: "", 1: "tomorrow ", -1: "yesterday "}.get(days, f"on {local.day} {local:%b} ")
    return f"{day}at {local:%H:%M}"


def until_words(moment: datetime, now: datetime) -> str:
    return "until " + clock_time(moment, now).removeprefix("at ").removeprefix("on ")


def health_words(feed: FeedStatus, now: datetime) -> str:
    """What is the matter, and what happens next."""
    if feed.health is Health.PENDING:
        return "not checked yet"
    if feed.health is Health.OK:
        return f"ok, checked {clock_time(feed.last_success or now, now)}"
    if feed.health is Health.WAITING:
        return f"waiting: {feed.error}" if feed.enabled else "disabled"
    problem = f"{feed.error}{'' if str(feed.error).endswith('?') else ','}"
    if feed.next_check is None:
        return f"{problem} stopped until you check or edit it"
    when = "now" if feed.next_check <= now else clock_time(feed.next_check, now)
    return f"{problem} {'retrying' if feed.health is Health.RETRYING else 'trying again'} {when}"


def status_lines(overview: Overview, now: datetime) -> list[str]:
    """The summary for the tooltip and the top of the menu, with the worst feeds first."""
    lines = [counted(overview.unread, "unread notice") if overview.unread else "No unread notices"]
    if overview.paused_until:
        lines.append(f"Paused {until_words(overview.paused_until, now)}")
    lines += overview.problems
    feeds = [feed for feed in overview.feeds if feed.enabled]
    unwell = [feed for feed in feeds if feed.health is not Health.OK]
    shown = sorted(unwell, key=lambda feed: -feed.health.rank) if len(feeds) > 1 else feeds
    lines += [f"{feed.name}: {health_words(feed, now)}" for feed in shown[:_MOST_FEEDS]]
    if len(shown) > _MOST_FEEDS:
        lines.append(f"{counted(len(shown) - _MOST_FEEDS, 'more feed')} not ok")
    if not shown and not overview.problems and overview.settings:
        lines.append(f"All {len(feeds)} feeds are ok" if feeds else "No feeds are being watched")
    return lines
