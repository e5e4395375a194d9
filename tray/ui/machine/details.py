"""Builds the text of the pane below the list of packages. Does no I/O."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tray.base.text import one_line
from tray.i18n.language import _, day
from tray.machine import package_words
from tray.machine.listing import AdvisoryGroup, PackageDetails
from tray.machine.packages import AcceptanceSummary, SourcePackage
from tray.machine.status import MachineStatus
from tray.machine.status_words import (
    basis_words,
    coverage_lines,
    other_problems,
    routine_lines,
    sentence_case,
)
from tray.machine.why import WhyAnswer
from tray.machine.why_words import answer_lines, history_rows
from tray.model.inventory import InventoryEntry
from tray.store.machine.history import InstalledFix
from tray.ui.machine.concerns import MOST_ROWS
from tray.ui.passages import Passage, cve_link, excerpt, link_to, more

# A kernel has hundreds of advisories and thousands of CVEs.
_MOST_GROUPS = 20
_MOST_CVES = 100
_MOST_BINARIES = 12
_MOST_FIXES = 500
_MOST_NOT_COVERED = 1000
_LONGEST_TEXT = 2500
_ONLY_CVES = re.compile(r"(?m)^(?:CVE-[\d-]++[, ]*+)++$")


def overview_passages(status: MachineStatus, *, has_rows: bool) -> Iterator[Passage]:
    if has_rows:
        yield Passage(_("Select a package to read about its flaws.") + "\n\n")
    if routine := list(routine_lines(status)):
        yield Passage(_("Routine updates"), is_bold=True)
        yield from _lines(routine[:_MOST_FIXES])
        yield from (more(len(routine) - _MOST_FIXES), Passage("\n\n"))
    if status.is_watched:
        yield Passage(_("What this covers"), is_bold=True)
        yield from _lines([basis_words(status, status.now)])
        lines = coverage_lines(status)
        yield from _lines(f"• {line}" for line in lines)
    if len(problems := other_problems(status)) > MOST_ROWS:
        yield Passage("\n\n" + _("All that needs you"), is_bold=True)
        yield from _lines(f"• {sentence_case(each)}." for each in problems[:_MOST_CVES])


def answer_passages(answer: WhyAnswer) -> Iterator[Passage]:
    headline, *lines = answer_lines(answer)
    yield Passage(one_line(headline), is_bold=True)
    yield from _lines(lines)


def history_passages(fixes: Iterable[InstalledFix]) -> Iterator[Passage]:
    rows = history_rows(fixes)
    if not rows:
        yield Passage(_("No fix has been seen yet."))
    for position, (date, of_day) in enumerate(groupby(rows[:_MOST_FIXES], key=lambda row: row.day)):
        yield Passage("\n\n" * bool(position) + date, is_bold=True)
        yield from _lines(" · ".join(filter(None, row[1:])) for row in of_day)
    yield more(len(rows) - _MOST_FIXES)


def not_covered_passages(entries: Sequence[InventoryEntry]) -> Iterator[Passage]:
    """Yields the text of the "Not covered" tab. `entries` must be ordered by their origin."""
    yield Passage(
        _(
            "No advisories that notice-tray can read are about these packages, so it can't tell"
            " whether they have flaws. Keep them up to date."
        )
    )
    for origin, own in groupby(entries[:_MOST_NOT_COVERED], key=package_words.origin_words):
        yield Passage(f"\n\n{origin}", is_bold=True)
        yield from _lines(
            f"{each.title or each.name} {each.version} · {package_words.waiting_words(each)}"
            for each in own
        )
    yield more(len(entries) - _MOST_NOT_COVERED)


def package_passages(
    source: SourcePackage, details: PackageDetails, automatic: str | None
) -> Iterator[Passage]:
    """Yields the details of one package: its versions, next steps, acceptances and advisories.

    `automatic` is the sentence saying that the fix installs by itself, or None if it does not.
    """
    yield Passage(source.title, is_bold=True)
    facts = source.description, package_words.why_words(source.binaries)
    yield Passage("".join(f" · {fact}" for fact in facts if fact))
    yield from _lines(package_words.version_lines(source, "→")[:_MOST_BINARIES])
    if any(binary.fixed and binary.has_unfixed_flaw for binary in source.binaries):
        yield Passage(f" ({_('another flaw has no fix')})")
    yield from _lines(problem.words for problem in details.remarks)
    yield from _lines([automatic] if automatic else package_words.next_steps(source))
    is_accepted = any(binary.decision for binary in source.binaries)
    pattern = (
        _("Accepted as {name}: {reason}")
        if is_accepted
        else _("Accepted as {name}, which does not cover the flaws below: {reason}")
    )
    yield from _lines(
        pattern.format(
            name=each.name, reason=package_words.decision_words(AcceptanceSummary.of(each))
        )
        for each in details.acceptances
    )
    groups = details.groups[:_MOST_GROUPS]
    for group in groups:
        yield from _group(group, max(_MOST_CVES // len(groups), 8))
    if left_out := len(details.groups) - len(groups):
        yield from (Passage("\n\n"), more(left_out))


def _group(group: AdvisoryGroup, most_cves: int) -> Iterator[Passage]:
    yield Passage("\n\n")
    if advisory := group.advisory:
        yield link_to(advisory.url, advisory.id)
        title = one_line(advisory.title).removeprefix(f"{advisory.id}: ")
        yield Passage(f" {title}", is_bold=True)
        yield Passage(f" · {day(advisory.published)}" if advisory.published else "")
        words = advisory.text or advisory.summary
        yield from _text(words)
        if not (
            any(each.target for each in group.findings) or advisory.advice in words[:_LONGEST_TEXT]
        ):
            yield from _text(advisory.advice)
    else:
        yield Passage(_("With no advisory"), is_bold=True)
    for fact in group.cves[:most_cves]:
        yield from (Passage("\n"), cve_link(fact.cve))
        parts = (
            "; ".join(package_words.fact_words(fact)),
            fact.vector,
            one_line(fact.description, 500),
        )
        yield Passage("".join(f" · {part}" for part in parts if part))
    yield more(len(group.cves) - most_cves)


def _text(text: str) -> Iterator[Passage]:
    if text := _ONLY_CVES.sub("", text[: 4 * _LONGEST_TEXT]).strip():  # they are listed below
        yield Passage("\n")
        yield from excerpt(
            text[:_LONGEST_TEXT].strip() + "…" * (len(text) > _LONGEST_TEXT)
        ).passages


def _lines(lines: Iterable[str]) -> Iterator[Passage]:
    return (Passage(f"\n{one_line(line, 1200)}") for line in lines)
