"""What a difference in the findings means for each advisory's notice. Pure."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from tray.findings import Advisory, Difference, Ending, Finding
from tray.model import Cause, Severity


class Change(NamedTuple):
    """`findings` are all that the advisory has now. With a `cause`, that is news to the user.

    One that is left with none `is_withdrawn` if nothing was fixed, and only its data has gone.
    """

    advisory: Advisory
    findings: list[Finding]
    severity: Severity
    cause: Cause | None
    is_withdrawn: bool


def touched(difference: Difference) -> set[str]:
    findings = (*difference.findings, *difference.ended)
    return {*(each.advisory for each in findings), *(each.id for each in difference.advisories)}


def changes(
    earlier: Iterable[Finding],
    advisories: Mapping[str, Advisory],
    difference: Difference,
    known_origins: Collection[str],
) -> Iterator[Change]:
    """One for each of the `advisories`, whose `earlier` findings these are.

    What comes from an origin that was not known before is a backlog, and not a change.
    """
    before, arrived = _by_advisory(earlier), _by_advisory(difference.findings)
    for name, advisory in advisories.items():
        old = before[name]
        kept = (each for each in old if each not in difference.ended)
        now = list({each.key: each for each in (*kept, *arrived[name])}.values())
        news = [each for each in arrived[name] if each.origin in known_origins]
        cause = _cause(old, now, news) if old else None if news else Cause.FIRST_SCAN
        is_withdrawn = all(difference.ended.get(each) is Ending.WITHDRAWN for each in old)
        severity = max((each.severity for each in now or old), default=Severity.WARNING)
        yield Change(advisory, now, severity, cause, is_withdrawn and not now)


def _cause(before: list[Finding], now: list[Finding], news: list[Finding]) -> Cause | None:
    known, remaining = {each.package for each in before}, {each.package for each in now}
    # A kernel or a library may go on under a new name, with the flaw that the user knows of.
    renamed = {each.source for each in before if each.package not in remaining}
    if any(each.package not in known and each.source not in renamed for each in news):
        return Cause.REOPENED
    unfixed = {(each.package, each.cve) for each in before if not each.has_fix}
    unfixed -= {(each.package, each.cve) for each in before if each.has_fix}
    is_fixable = any(each.has_fix and (each.package, each.cve) in unfixed for each in news)
    return Cause.FIXABLE if is_fixable else None


def _by_advisory(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[finding.advisory].append(finding)
    return grouped
