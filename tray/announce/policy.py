"""Decides which notifications to show. Does no I/O."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from tray.announce.machine_popups import (
    MachineView,
    concerns_popup,
    exploited_popup,
    package_popup,
    packages_popup,
)
from tray.announce.popups import Popup, PopupTopic, summary_popup, topic_popup
from tray.config.settings import Feed, Settings
from tray.machine.summaries import is_overdue
from tray.model.concerns import Concern, ConcernKind
from tray.model.notices import AnnounceReason, IncidentState, NoticeType, Severity
from tray.store.records import Pause, StoredNotice

MOST_ORDINARY = 3
MOST_CRITICAL = 5
_PACKAGE_NEWS = (AnnounceReason.NEW, AnnounceReason.REOPENED, AnnounceReason.FIXABLE)


@dataclass(frozen=True)
class NotificationPlan:
    """Lists the notifications to show, and the notices that get none now.

    `silenced` notices stay unread, but will never pop up. `deferred` ones wait until a pause ends.
    """

    popups: list[Popup] = field(default_factory=list)
    silenced: list[StoredNotice] = field(default_factory=list)
    deferred: list[StoredNotice] = field(default_factory=list)


def plan_announcements(
    pending: Sequence[StoredNotice],
    settings: Settings,
    feeds: Mapping[str, Feed],
    pause: Pause | None = None,
    told_elsewhere: Container[int] = (),
    machine: MachineView | None = None,
) -> NotificationPlan:
    """Decides which pending notices pop up, which are silenced and which wait out a pause.

    `pending` is newest first. `told_elsewhere` has the refs of the notices whose advisory the user
    has already been told of.
    """
    plan, machine = NotificationPlan(), machine or MachineView()
    pending = [each for each in pending if each.feed in feeds and feeds[each.feed].enabled]
    audible: list[StoredNotice] = []
    for notice in pending:
        is_muted = (
            notice.silent or not feeds[notice.feed].notify or _has_muted_type(notice, settings)
        )
        is_asked_for = notice.cause is AnnounceReason.REMINDER
        (plan.silenced if is_muted and not is_asked_for else audible).append(notice)
    repeats = _repeats(audible, feeds, told_elsewhere)
    plan.silenced.extend(notice for notice in audible if notice.ref in repeats)
    audible = [notice for notice in audible if notice.ref not in repeats]

    first_scan = [notice for notice in audible if notice.is_from_first_scan]
    later = [notice for notice in audible if not notice.is_from_first_scan]
    exploited = [notice for notice in later if _tells_of_exploit(notice)]
    # One update ends the other flaws of an exploited package too, so they need no notification.
    named = {package for notice in exploited for package in notice.packages}
    exploited += [
        n for n in later if n.packages and named.issuperset(n.packages) and not n.exploited
    ]
    told = {notice.ref for notice in exploited}
    topics = list(_topics([notice for notice in later if notice.ref not in told], feeds))
    if first_scan and _gets_through(first_scan + exploited, pause):
        plan.popups.append(packages_popup(first_scan + exploited, machine, whole=True))
    elif exploited and _gets_through(exploited, pause):
        plan.popups.append(exploited_popup(exploited, machine))
    passing = []
    for topic in topics:
        if _gets_through(topic.notices, pause):
            passing.append(topic)
        else:
            plan.deferred.extend(notice for notice in topic.notices if not notice.deferred)
    plan.popups.extend(_batch(passing, machine))
    plan.popups[:] = [_as_set(popup, settings) for popup in plan.popups]
    return plan


def plan_concerns(
    due: Sequence[Concern],
    notices: Iterable[StoredNotice],
    machine: MachineView,
    settings: Settings,
    pause: Pause | None,
    now: datetime,
) -> Popup | None:
    """Returns the notification for the concerns that are due, or None if there is none to show.

    `notices` are all the current notices about packages. During a pause, a concern gets through
    only if its notices would.
    """
    is_asked_for = any(e.kind is ConcernKind.FIX and e.telling and e.telling.tell_at for e in due)
    sources = [each for each in machine.sources() if any(b.has_fix for b in each.binaries)]
    exploited = {each.name for each in sources if each.threat.exploited_since}
    overdue = {
        each.name
        for each in sources
        if is_overdue(each, settings.advisories_announce, now, soon=is_asked_for)
    }
    daily, weekly = list[StoredNotice](), list[StoredNotice]()
    for notice in notices:
        if notice.exploited and exploited.intersection(notice.packages):
            daily.append(notice)
        elif overdue.intersection(notice.packages) and not (notice.silent or notice.snoozed_until):
            weekly.append(replace(notice, packages=tuple(overdue.intersection(notice.packages))))
    of_kind = {ConcernKind.EXPLOITED: daily, ConcernKind.FIX: weekly}
    told = [each for each in due if _gets_through(of_kind.get(each.kind, ()), pause)]
    if not any(each.is_due(now) for each in told):  # none is due in its own right
        return None
    popup = concerns_popup(told, [n for each in told for n in of_kind.get(each.kind, ())], machine)
    return popup and _as_set(popup, settings)


def _as_set(popup: Popup, settings: Settings) -> Popup:
    return (
        replace(popup, urgency=min(popup.urgency, Severity.WARNING))
        if settings.downgrade_critical
        else popup
    )


def _has_muted_type(notice: StoredNotice, settings: Settings) -> bool:
    """Returns whether the user has muted this notice's type.

    Muting `news` spares an open incident and its end, which have that type only for want of a
    better one.
    """
    is_incident = notice.state is IncidentState.OPEN or notice.cause is AnnounceReason.RESOLVED
    return notice.type in settings.mute and not (is_incident and notice.type is NoticeType.NEWS)


def _tells_of_exploit(notice: StoredNotice) -> bool:
    return (
        bool(notice.exploited and notice.packages) and notice.cause is not AnnounceReason.REMINDER
    )


def _repeats(
    notices: Sequence[StoredNotice], feeds: Mapping[str, Feed], told_elsewhere: Container[int]
) -> set[int]:
    """Returns the refs of the notices that would announce an advisory a second time.

    Of two notices of one advisory, the one that was checked against this machine is preferred.
    """
    scan_has_news = any(
        n.cause is AnnounceReason.FIRST_SCAN and n.ref not in told_elsewhere for n in notices
    )
    repeats, carriers = set(), dict[str, StoredNotice]()
    for notice in sorted(notices, key=lambda notice: not feeds[notice.feed].kind.lists_advisories):
        if notice.advisory and notice.cause in (AnnounceReason.NEW, AnnounceReason.FIRST_SCAN):
            first = carriers.setdefault(notice.advisory, notice)
            is_second = first.feed != notice.feed and first.urgency >= notice.urgency
            is_counted = (
                notice.cause is AnnounceReason.FIRST_SCAN and scan_has_news
            )  # to give a true total
            if (is_second or notice.ref in told_elsewhere) and not (is_counted or notice.exploited):
                repeats.add(notice.ref)
    return repeats


def _topics(notices: Sequence[StoredNotice], feeds: Mapping[str, Feed]) -> Iterator[PopupTopic]:
    """Groups notices into topics, each of which gets at most one notification.

    Advisories that share a package, directly or through other advisories, are one topic.
    """
    by_package: list[tuple[set[str], list[StoredNotice]]] = []
    for notice in notices:
        packages = set(notice.packages)
        is_news = notice.cause in _PACKAGE_NEWS and feeds[notice.feed].kind.lists_advisories
        if not (packages and is_news):
            yield PopupTopic((notice,))
            continue
        joined = [group for group in by_package if group[0] & packages]
        by_package = [group for group in by_package if not group[0] & packages]
        earlier = [each for _, members in joined for each in members]
        by_package.append((packages.union(*(names for names, _ in joined)), [*earlier, notice]))
    yield from (PopupTopic(tuple(members), tuple(sorted(names))) for names, members in by_package)


def _gets_through(notices: Sequence[StoredNotice], pause: Pause | None) -> bool:
    if pause is None or pause.total:
        return pause is None
    return any(
        n.is_urgent or (n.urgency is Severity.CRITICAL and n.type is NoticeType.SECURITY)
        for n in notices
    )


def _batch(topics: Sequence[PopupTopic], machine: MachineView) -> Iterator[Popup]:
    """Yields the notifications for these topics, with a summary where there are too many.

    An open incident always has its own notification. So has its end, unless a pause held that back.
    """

    def single(topic: PopupTopic) -> Popup:
        return package_popup(topic, machine) if topic.packages else topic_popup(topic)

    def summary(group: Sequence[PopupTopic]) -> Popup:
        if all(topic.packages for topic in group):
            return packages_popup([notice for topic in group for notice in topic.notices], machine)
        return summary_popup(group)

    incidents, deferred, critical, ordinary = (list[PopupTopic]() for _ in range(4))
    for topic in sorted(topics, key=lambda topic: topic.urgency, reverse=True):
        first, has_waited = topic.notices[0], any(notice.deferred for notice in topic.notices)
        if first.state is IncidentState.OPEN or (
            first.cause is AnnounceReason.RESOLVED and not has_waited
        ):
            incidents.append(topic)
        elif has_waited:
            deferred.append(topic)
        else:
            (critical if topic.urgency is Severity.CRITICAL else ordinary).append(topic)
    yield from map(single, critical[:MOST_CRITICAL])
    if rest := critical[MOST_CRITICAL:]:
        yield summary_popup(rest, after_others=True)
    yield from map(single, incidents)
    over = [topic for topic in ordinary if topic.notices[0].state is IncidentState.RESOLVED]
    news = [topic for topic in ordinary if topic.notices[0].state is not IncidentState.RESOLVED]
    for group, most_singly in ((deferred, 1), (over, MOST_ORDINARY), (news, MOST_ORDINARY)):
        yield from [summary(group)] if len(group) > most_singly else map(single, group)
