"""Works out the health and the next check of each feed and each of the machine's sources."""

from datetime import datetime, timedelta

from tray.config.settings import Feed
from tray.feeds.results import expiry_problem, gap_warnings, pace_of
from tray.fetch.urls import redact
from tray.i18n.problem import Problem, several
from tray.model.checks import host_of
from tray.model.health import FeedStatus
from tray.model.notices import Health
from tray.model.schedule import CheckIntervals, due_at
from tray.profile.profile import Profile
from tray.store.records import FeedState, MachineSourceState

AnyState = FeedState | MachineSourceState
_CLOCK_SLACK = timedelta(seconds=1)


def pace_for(profile: Profile, state: AnyState) -> CheckIntervals:
    if isinstance(state, MachineSourceState):
        return CheckIntervals.around(profile.settings.interval)
    return pace_of(
        state, profile.settings.interval_of(profile.feeds[state.name], state.content.genre)
    )


class StatusCache:
    """Caches the feeds' statuses, of which there can be thousands, until they may have changed."""

    def __init__(self) -> None:
        self._inputs: tuple[object, object] = (None, None)
        self._last_look: datetime | None = None
        self._known: dict[str, tuple[AnyState, FeedStatus]] = {}

    def statuses(self, profile: Profile) -> list[FeedStatus]:
        now = profile.clock()
        retry_afters = profile.store.deadlines.retry_afters(now)
        clock_went_back = self._last_look and now < self._last_look - _CLOCK_SLACK
        if (
            clock_went_back
            or self._inputs[0] is not profile.feeds
            or self._inputs[1] != retry_afters
        ):
            self._known = {}
        self._inputs, self._last_look, statuses = (profile.feeds, retry_afters), now, []
        for feed, state in profile.checks():
            known = self._known.get(feed.name)
            may_expire = isinstance(state, FeedState) and state.content.expires
            if known is None or known[0] is not state or may_expire:
                known = self._known[feed.name] = state, _status(profile, feed, state, retry_afters)
            statuses.append(known[1])
        return statuses


def feed_statuses(profile: Profile) -> list[FeedStatus]:
    return StatusCache().statuses(profile)


def _status(
    profile: Profile, feed: Feed, state: AnyState, retry_afters: dict[str, datetime]
) -> FeedStatus:
    now, schedule, local = profile.clock(), state.schedule, state.local
    next_check = due_at(schedule, pace_for(profile, state), now)
    if retry_afters and next_check:
        from tray.service.sources import source_of  # the readers, which `status` rarely needs

        until = retry_afters.get(host_of(source_of(profile, state).address()) or "")
        next_check = max(next_check, until or next_check)
    if isinstance(state, FeedState):
        title, expired = state.label, expiry_problem(state.content.expires, now)
        cautions = tuple(gap_warnings(state.history, schedule.last_success))
        warnings = state.content.warnings
    else:
        title, expired, cautions = "", None, ()
        warnings = state.evidence.warnings if state.evidence else ()
    health = Health.FAILED if expired else max(schedule.health, local.scan_health)
    problem = several(filter(None, (schedule.problem, expired, local.scan_problem)))
    if not feed.enabled:
        health, problem, next_check = Health.WAITING, Problem("disabled"), None
    return FeedStatus(
        name=feed.name,
        title=title or feed.name,
        url=redact(feed.url),
        kind=feed.kind,
        group=feed.group,
        enabled=feed.enabled,
        health=health,
        problem=problem,
        cautions=cautions,
        warnings=tuple(dict.fromkeys((*cautions, *warnings))),
        last_success=schedule.last_success,
        due_at=next_check,
        rescan_at=local.rescan_at if feed.is_built_in else None,
        needs_secret=feed.enabled and schedule.needs_secret,
    )
