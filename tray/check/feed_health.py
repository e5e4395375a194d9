"""How each feed is doing, as values and in words."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Self

from tray.check.gaps import gap_warnings
from tray.check.schedule import due_at, expiry_problem
from tray.check.storing import host_of
from tray.config.settings import Feed
from tray.fetch.urls import redact
from tray.i18n.language import _
from tray.i18n.problem import Problem, several
from tray.model.labels import at_time, feed_label
from tray.model.notices import Health, SourceKind
from tray.profile.profile import Profile
from tray.sources.catalog import source_of
from tray.store.records import FeedState

_CLOCK_SLACK = timedelta(seconds=1)


@dataclass(frozen=True)
class FeedStatus:
    """`due_at` is None when it is halted or disabled."""

    name: str
    title: str
    url: str
    kind: SourceKind
    group: str
    enabled: bool
    health: Health
    problem: Problem | None
    cautions: tuple[Problem, ...]  # signs that something may have been missed
    warnings: tuple[Problem, ...]  # those, and what was wrong in its last document
    last_success: datetime | None
    due_at: datetime | None
    rescan_at: datetime | None
    needs_secret: bool

    @property
    def label(self) -> str:
        return feed_label(self.kind, self.title)

    @property
    def can_unlock(self) -> bool:
        return self.needs_secret and self.problem == Problem("keyring-locked")

    def is_due(self, now: datetime) -> bool:
        return bool(self.due_at and self.due_at <= now)

    @property
    def next_check(self) -> datetime | None:
        return min(filter(None, (self.due_at, self.rescan_at)), default=None)

    def with_cautions(self, cautions: tuple[Problem, ...]) -> Self:
        cautions = tuple(each for each in cautions if each != self.problem)
        return replace(self, cautions=cautions, warnings=(*cautions, *self.warnings))


class StatusCache:
    """Works a feed's status out again only if it may have changed, as there can be thousands."""

    def __init__(self) -> None:
        self._basis: tuple[object, object] = (None, None)
        self._last_look: datetime | None = None
        self._pairs: list[tuple[Feed, FeedState]] = []
        self._statuses: list[FeedStatus] = []
        self._ageing: set[int] = set()  # the positions of those that change with time alone

    def statuses(self, profile: Profile) -> list[FeedStatus]:
        now, pairs = profile.clock(), profile.states()
        retry_afters = profile.store.deadlines.retry_afters(now)
        is_new = self._basis[0] is not profile.feeds or len(pairs) != len(self._pairs)
        clock_went_back = self._last_look and now < self._last_look - _CLOCK_SLACK
        outdated = set(self._ageing)
        if is_new or clock_went_back or self._basis[1] != retry_afters:
            self._statuses = [_status(profile, *pair, retry_afters, now) for pair in pairs]
            self._ageing = {n for n, (_feed, state) in enumerate(pairs) if _ages(state)}
            outdated.clear()
        elif pairs is not self._pairs:
            outdated.update(n for n, pair in enumerate(pairs) if pair[1] is not self._pairs[n][1])
        for position in outdated:
            self._statuses[position] = _status(profile, *pairs[position], retry_afters, now)
            if _ages(pairs[position][1]):
                self._ageing.add(position)
        self._basis, self._last_look, self._pairs = (profile.feeds, retry_afters), now, pairs
        return list(self._statuses)


def _ages(state: FeedState) -> bool:
    return bool(state.content.expires)


def feed_statuses(profile: Profile) -> list[FeedStatus]:
    return StatusCache().statuses(profile)


def _status(
    profile: Profile, feed: Feed, state: FeedState, retry_afters: dict[str, datetime], now: datetime
) -> FeedStatus:
    next_check = due_at(state, profile.settings.interval_of(feed, state.content.genre), now)
    if retry_afters and next_check:
        until = retry_afters.get(host_of(source_of(profile, feed).address(state)) or "")
        next_check = max(next_check, until or next_check)
    expired, local = expiry_problem(state.content.expires, now), state.local
    health = Health.FAILED if expired else max(state.schedule.health, local.scan_health)
    problem = several(filter(None, (state.schedule.problem, expired, local.scan_problem)))
    if not feed.enabled:
        health, problem, next_check = Health.WAITING, Problem("disabled"), None
    cautions = tuple(gap_warnings(state.history, state.schedule.last_success))
    return FeedStatus(
        name=feed.name,
        title=state.label or feed.name,
        url=redact(feed.url),
        kind=feed.kind,
        group=feed.group,
        enabled=feed.enabled,
        health=health,
        problem=problem,
        cautions=cautions,
        warnings=tuple(dict.fromkeys((*cautions, *state.content.warnings))),
        last_success=state.schedule.last_success,
        due_at=next_check,
        rescan_at=local.rescan_at if feed.is_built_in else None,
        needs_secret=feed.enabled and state.schedule.needs_secret,
    )


def health_words(feed: FeedStatus, now: datetime) -> str:
    """What is the matter, and what happens next."""
    if feed.health is Health.OK:
        return _("last checked {when}").format(when=at_time(feed.last_success or now, now))
    if feed.health is Health.WAITING and feed.enabled:
        return _("waiting: {detail}").format(detail=health_detail(feed, now))
    return health_detail(feed, now)


def health_detail(feed: FeedStatus, now: datetime) -> str:
    """The same, for a place that already names the health."""
    problem = feed.problem.words if feed.problem else ""
    if feed.health is Health.PENDING:
        return _("not checked yet")
    if feed.health is Health.OK:
        return _("checked {when}").format(when=at_time(feed.last_success or now, now))
    if feed.health is Health.WAITING:
        return problem
    if feed.next_check is None:
        outlook = _("stopped until you check or edit it")
    else:
        when = _("now") if feed.next_check <= now else at_time(feed.next_check, now)
        is_retrying = feed.health is Health.RETRYING
        outlook = (_("retrying {when}") if is_retrying else _("trying again {when}")).format(
            when=when
        )
    return f"{problem}{'' if problem.endswith('?') else ','} {outlook}"
