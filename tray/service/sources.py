"""The feeds and the machine's sources as one list: what reads each, and how each is doing."""

import ipaddress
from dataclasses import dataclass
from datetime import datetime, timedelta

from tray.config.settings import Feed
from tray.feeds.results import expiry_problem, gap_warnings, pace_of
from tray.feeds.sources import NewsSource, SecretStore, WebSource
from tray.fetch.urls import https_origin, redact
from tray.i18n.problem import Problem, several
from tray.machine.source import MachineSource
from tray.model.checks import Source, host_of
from tray.model.health import FeedStatus
from tray.model.notices import Health, SourceKind
from tray.model.schedule import Pace, due_at, is_rescan_due
from tray.profile.profile import Profile
from tray.service.overlay import judge_if_packages_changed
from tray.store.records import FeedState, MachineSourceState


@dataclass(frozen=True)
class Network:
    """The defaults are also what an unknown state counts as."""

    online: bool = True
    metered: bool = False


def reason_to_wait(url: str | None, network: Network, *, skip_metered: bool) -> Problem | None:
    origin = https_origin(url or "")
    if origin is None or _is_loopback(origin.host):
        return None
    if not network.online:
        return Problem("offline")
    return Problem("metered") if network.metered and skip_metered else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


AnyState = FeedState | MachineSourceState
_CLOCK_SLACK = timedelta(seconds=1)


def source_of(profile: Profile, state: AnyState, secrets: SecretStore | None = None) -> Source:
    """`secrets` is needed only to read a private feed."""

    def secret_of(private: Feed) -> str:
        assert secrets
        return secrets.get(private)

    if isinstance(state, MachineSourceState):
        return MachineSource(profile, state)
    if state.kind is SourceKind.PORTAGE_NEWS:
        return NewsSource(profile.settings.system_root)
    return WebSource(profile.feeds[state.name], state, secret_of)


def pace_for(profile: Profile, state: AnyState) -> Pace:
    if isinstance(state, MachineSourceState):
        return Pace.around(profile.settings.interval)
    return pace_of(
        state, profile.settings.interval_of(profile.feeds[state.name], state.content.genre)
    )


def catch_up(profile: Profile, *, asked: bool = False) -> list[str]:
    """Judges again if packages changed, and names the sources whose local files did.

    Comparing a few timestamps once a tick needs no watches to renew after a rename, and caps the
    scans that a long upgrade can cause. A scan that failed is due again after its backoff, or at
    once if the user has `asked`.
    """
    judge_if_packages_changed(profile)
    changed = []
    for state in (state for feed, state in profile.checks() if feed.is_built_in):
        source, local = source_of(profile, state), state.local
        has_evidence = isinstance(state, MachineSourceState) and state.evidence
        has_begun = state.schedule.last_attempt or has_evidence or not source.address()
        is_due = local.rescan_at and (asked or is_rescan_due(local, profile.clock()))
        stamp = source.stamp() if has_begun else None
        if stamp is not None and (is_due or stamp != local.stamp):
            changed.append(state.name)
    return changed


class StatusCache:
    """Works a feed's status out again only if it may have changed, as there can be thousands."""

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
