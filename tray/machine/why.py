"""Where this machine stands on one CVE, advisory or package, also if nothing is open about it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from tray.base.child import Cancellable, in_child
from tray.base.errors import UnreadableError, UserError
from tray.i18n.problem import Problem
from tray.machine.accepting import Gap, acceptable_gaps, all_gaps, spelt
from tray.machine.inputs import CurrentStamps
from tray.machine.inventories import ReadOnce
from tray.machine.packages import AffectedPackage, Section, assess, summed_up
from tray.machine.summaries import context_of
from tray.machine.target import ScanTarget
from tray.model.findings import Unjudged
from tray.profile.profile import Profile
from tray.systems.interface import DataFileStats, Mention, Publisher, same_name


class Stance(StrEnum):
    """The values appear in JSON. The first that fits any of the packages is that of the whole."""

    AFFECTED = "affected"
    UNFIXED = "unfixed"
    ACCEPTED = "accepted"
    UNKNOWN = "unknown"
    FIXED = "fixed"
    NOT_INSTALLED = "not-installed"


class PackageStance(NamedTuple):
    """`affected` is set if the package has findings about the name."""

    stance: Stance
    mention: Mention
    title: str = ""
    affected: AffectedPackage | None = None


class Answer(NamedTuple):
    """`doubts` say why the stance is unknown, unless the data simply does not have the name."""

    name: str
    packages: Sequence[PackageStance]
    doubts: Sequence[Problem] = ()

    @property
    def stance(self) -> Stance:
        found = {each.stance for each in self.packages} | (
            {Stance.UNKNOWN} if self.doubts else set()
        )
        return next((each for each in Stance if each in found), Stance.UNKNOWN)


class _Data(NamedTuple):
    publishers: Sequence[Publisher]
    current: CurrentStamps


_STANCES = {
    Section.OPEN: Stance.AFFECTED,
    Section.ACCEPTED: Stance.ACCEPTED,
    Section.UNFIXED: Stance.UNFIXED,
}


def prepare_answer(profile: Profile, name: str) -> Callable[[Cancellable], Answer]:
    """Reads the store. What it returns reads the kept data in the child, and so may block."""
    name = spelt(name)
    found, data, doubts = _from_findings(profile, name), list[_Data](), list[Problem]()
    states = [
        each for each in profile.store.machine_sources.all().values() if each.kind.lists_advisories
    ]
    for state in states:
        target = ScanTarget.of(profile, state)
        try:
            data.append(_Data(target.publishers(), current := target.current()))
        except UnreadableError as error:
            doubts.append(error.problem)
            continue
        if not (state.evidence and current.is_judged_by(state.evidence)):
            doubts.append(state.local.scan_problem or Problem("scan-pending"))
    gaps = all_gaps(profile)
    doubts += [*gaps.doubts, *gaps.failures] if states else [Problem("advisories-off")]
    unchecked, now = acceptable_gaps(profile), profile.clock()
    installed = [
        Mention(fix.manager, fix.package, fix.source, fix.new, None)
        for fix in profile.store.history.newest_first(name)
        if name in fix.cves
    ]

    def answer(cancel: Cancellable) -> Answer:
        try:
            mentions = in_child(cancel, _mentions, data, name, now) if data else []
        except UserError as error:
            return Answer(name, found, [error.problem, *doubts])
        return _joined(name, found, mentions or installed, unchecked, doubts)

    return answer


def _from_findings(profile: Profile, name: str) -> list[PackageStance]:
    store = profile.store.findings
    ids = [each for each in store.advisory_ids() if same_name(each, name)]
    named = {*store.named(name), *(finding for each in ids for finding in store.of_advisory(each))}
    # Whether a finding is accepted depends on the others of its package.
    findings = list(store.of_sources({each.source for each in named}))
    known, stances = context_of(profile, findings), []
    for package, members in assess(findings, known):
        if own := [each for each in members if each in named]:
            package = summed_up(own, package.section, known)._replace(decision=package.decision)
            mention = Mention(
                package.manager, package.name, package.source, package.installed, package.fixed
            )
            stances.append(
                PackageStance(_STANCES[package.section], mention, package.title, package)
            )
    return stances


def _mentions(data: Sequence[_Data], name: str, now: datetime) -> list[Mention]:
    """Runs in the child. Gives each package once, with the highest of its fixes."""
    inventories, found = ReadOnce(), dict[tuple[str, str, str | None], Mention]()
    for publishers, current in data:
        for publisher in publishers:
            matcher, managers = (
                publisher.matcher(inventories),
                {m.id: m for m in publisher.managers},
            )
            for path in filter(None, (file.path for file in current.files[publisher.id])):
                for new in matcher.mentions(path, DataFileStats(now), name):
                    old = found.setdefault(key := (new.manager, new.package, new.installed), new)
                    with suppress(ValueError, KeyError):
                        if new.fixed and (
                            not old.fixed or managers[new.manager].compare(new.fixed, old.fixed) > 0
                        ):
                            found[key] = new
    return list(found.values())


def _joined(
    name: str,
    found: Sequence[PackageStance],
    mentions: Sequence[Mention],
    unchecked: Sequence[Gap],
    doubts: Sequence[Problem],
) -> Answer:
    """A package that can't be checked is never called fixed, nor its kernel not installed."""
    listed = {each.mention[:2] for each in found}
    stances, reasons = list(found), list(doubts)
    reasons += [_doubt_of(gap) for gap in unchecked if name in (gap.package, gap.source)]
    for mention in (each for each in mentions if each[:2] not in listed):
        own = [
            g.problem
            for g in unchecked
            if isinstance(g, Unjudged) and {g.package, g.source} & {mention.package, mention.source}
        ]
        reasons += own
        stance = Stance.FIXED if mention.installed else Stance.NOT_INSTALLED
        stances.append(PackageStance(Stance.UNKNOWN if own or doubts else stance, mention))
    # What is not installed matters only if nothing is.
    relevant = [each for each in stances if each.mention.installed] or stances
    relevant.sort(key=lambda each: (list(Stance).index(each.stance), each.mention.package))
    return Answer(name, relevant, list(dict.fromkeys(reasons)))


def _doubt_of(gap: Gap) -> Problem:
    if isinstance(gap, Unjudged):
        return gap.problem
    code = "upgrades-waiting" if gap.command else "upgrades-held"
    return Problem(code, count=1, names=gap.source, command=gap.command)
