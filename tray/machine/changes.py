"""What a difference in the findings means for the notices that tell of them. Pure."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Set
from typing import NamedTuple

from tray.model.findings import UPDATE, Finding, FindingEndReason, FindingsDiff
from tray.model.notices import AnnounceReason

# Gives the highest of some versions, in the order of the package manager that it is given.
Highest = Callable[[str, Iterable[str | None]], str | None]


class ExploitedCvesChange(NamedTuple):
    """The CVEs that were known to be exploited, and those that are now."""

    before: Set[str]
    now: Set[str]


NONE_EXPLOITED = ExploitedCvesChange(frozenset(), frozenset())


class NoticeChange(NamedTuple):
    """A change in one notice's findings, from `before` to `now`.

    With a `cause`, the change is news to the user. `follows` names an earlier notice that has asked
    for the same upgrade. A notice left with no findings `is_withdrawn` if nothing was fixed, and
    only its data has gone.
    """

    notice_id: str
    before: list[Finding]
    now: list[Finding]
    cause: AnnounceReason | None = None
    follows: str | None = None
    is_withdrawn: bool = False


def changes(
    earlier: Collection[Finding],
    difference: FindingsDiff,
    known_origins: Collection[str],
    highest: Highest,
    exploited: ExploitedCvesChange = NONE_EXPLOITED,
    ends_acceptance: Callable[[Finding], bool] = lambda _finding: False,
) -> Iterator[NoticeChange]:
    """Yields a NoticeChange for each notice that a difference in the findings affects.

    `earlier` has at least the findings of each advisory and source that the difference touches.
    Findings from an origin that was not known before are a backlog, and not a change. With no
    origin known, notices may be missing, so all of them count as changed. A finding that
    `ends_acceptance` is news even if its upgrade has been asked for, since the user declined that.
    """
    later = {each.key: each for each in earlier if each not in difference.ended}
    later |= {each.key: each for each in difference.findings}
    before, now = _by_notice(earlier, exploited.before), _by_notice(later.values(), exploited.now)
    unfixed = {(each.package, each.cve) for each in earlier if not each.has_fix}
    changed = (each for each in difference.findings if each.origin in known_origins)
    fresh = (f for f in changed if f.advisory or f.has_fix or (f.package, f.cve) not in unfixed)
    arrived = _by_notice(fresh, exploited.now)
    reworded = {advisory.id for advisory in difference.advisories}
    asked, turned = _Asked(earlier, highest), {*exploited.before} ^ {*exploited.now}
    for name in sorted({*before, *now}):
        old, new, news = before[name], now[name], arrived[name]
        cves = {each.cve for each in new if each.is_among(turned)}
        if known_origins and not (name in reworded or cves or set(old) != set(new)):
            continue
        if not new:
            endings = {difference.ended.get(each, FindingEndReason.WITHDRAWN) for each in old}
            yield NoticeChange(name, old, new, is_withdrawn=endings == {FindingEndReason.WITHDRAWN})
        elif cves & exploited.now and not old:
            yield NoticeChange(name, old, new, AnnounceReason.EXPLOITED)
        elif not news:
            yield NoticeChange(name, old, new, None if old else AnnounceReason.FIRST_SCAN)
        elif any(map(ends_acceptance, news)):
            yield NoticeChange(name, old, new, AnnounceReason.NEW)
        elif name.startswith(UPDATE):
            teller = asked.by_whom(news, lambda _notice: True)
            yield NoticeChange(
                name, old, new, None if teller == name else AnnounceReason.NEW, teller
            )
        elif old:
            yield NoticeChange(name, old, new, _cause(old, new, news))
        else:
            yield NoticeChange(
                name, old, new, None, asked.by_whom(news, lambda n: n.startswith(UPDATE))
            )


class _Asked:
    """The upgrades that the earlier notices asked for."""

    def __init__(self, earlier: Iterable[Finding], highest: Highest) -> None:
        self._highest = highest
        self._fixes = defaultdict[tuple[str, str], set[tuple[str, str]]](set)
        for each in earlier:
            if each.fixed and (notice := each.notice_id(())):
                self._fixes[each.manager, each.package].add((notice, each.fixed))

    def by_whom(self, news: list[Finding], counts: Callable[[str], bool]) -> str | None:
        """Returns an earlier notice whose upgrade has all the fixes in `news`, or None.

        Only the notices for which `counts` is true are considered.
        """
        upgrades = {(each.manager, each.package, each.fixed) for each in news}
        tellers = [
            {
                notice
                for notice, asked in self._fixes[manager, package]
                if fixed and counts(notice) and self._highest(manager, (asked, fixed)) == asked
            }
            for manager, package, fixed in upgrades
        ]
        return max(
            set.intersection(*tellers), default=None, key=lambda n: n == news[0].notice_id(())
        )


def _cause(before: list[Finding], now: list[Finding], news: list[Finding]) -> AnnounceReason | None:
    known, remaining = {each.package for each in before}, {each.package for each in now}
    # A kernel or a library may go on under a new name, with the flaw that the user knows of.
    renamed = {each.source for each in before if each.package not in remaining}
    if any(each.package not in known and each.source not in renamed for each in news):
        return AnnounceReason.REOPENED
    unfixed = {(each.package, each.cve) for each in before if not each.is_fixable}
    unfixed -= {(each.package, each.cve) for each in before if each.is_fixable}
    is_fixable = any(each.is_fixable and (each.package, each.cve) in unfixed for each in news)
    return AnnounceReason.FIXABLE if is_fixable else None


def _by_notice(findings: Iterable[Finding], exploited: Set[str]) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        if name := finding.notice_id(exploited):
            grouped[name].append(finding)
    return grouped
