"""What `affected` prints, within 80 columns. The summary comes last, where it stays in view."""

import re
from collections.abc import Iterator
from datetime import datetime
from textwrap import wrap

from tray.check import standing_words
from tray.findings import Obstacle
from tray.labels import listed, lower_case_label
from tray.language import _, ngettext, number
from tray.machine.packages import Section
from tray.machine.verdict import State
from tray.service.machine import NOT_JUDGED, Dossier, Machine, SourcePackage
from tray.service.package_words import (
    decision_words,
    next_step,
    source_notes,
    version_lines,
    why_words,
)
from tray.text import one_line

_WIDTH = 80
_COMMAND = re.compile(r"(?:sudo|notice-tray|emerge)(?: [a-z-]+){1,3}")
_INDENT = " " * 10


def machine_lines(
    machine: Machine, dossier: Dossier, now: datetime, *, only_exploited: bool
) -> Iterator[str]:
    headings = {
        Section.OPEN: "",
        Section.UNFIXED: _("With no fix and no advisory yet:"),
        Section.ACCEPTED: _("Accepted:"),
    }
    for section, heading in headings.items():
        if sources := machine.sources(section):
            yield from _wrapped(heading)
            for source in sources:
                yield from _source_lines(source, dossier, machine)
            yield ""
    for line in filter(None, _summary(machine, now, only_exploited)):
        yield from _wrapped(line, later="  ")
    named = machine.command_for(machine.packages(Section.OPEN))
    if command := named if only_exploited else machine.usual_command():
        yield _("To apply the fixes, run:")
        # A name is never cut, and the shell joins the lines again.
        lines = wrap(command, _WIDTH - 6, break_long_words=False, break_on_hyphens=False)
        yield "  " + " \\\n    ".join(lines)


def _source_lines(source: SourcePackage, dossier: Dossier, machine: Machine) -> Iterator[str]:
    severity = "?" if source.threat is NOT_JUDGED else lower_case_label(source.threat.severity)
    yield from _wrapped(f"{source.name}: {why_words(source.binaries)}", f"{severity:9} ", _INDENT)
    advisories = [story.advisory for story in dossier.stories(*source.binaries) if story.advisory]
    has_command = any(binary.targets for binary in source.binaries)
    lines = [
        *version_lines(source, "->"),
        listed([advisory.id for advisory in advisories]),
        source_notes(source),
        *{u.problem.words for u in machine.standing.stored.unjudged if u.source == source.name},
        *{remedy for binary in source.binaries for remedy in binary.remedies},
        "" if has_command else next((one_line(a.advice, 600) for a in advisories if a.advice), ""),
        *dict.fromkeys(decision_words(b.decision) for b in source.binaries if b.decision),
    ]
    for line in lines:
        yield from _wrapped(line, _INDENT, f"{_INDENT}  ")


def _summary(machine: Machine, now: datetime, only_exploited: bool) -> Iterator[str | None]:
    standing, sources = machine.standing, machine.sources(Section.OPEN)
    present = {obstacle for source in sources for obstacle in source.obstacles}
    yield from (next_step(obstacle) for obstacle in Obstacle if obstacle in present)
    if only_exploited:
        yield _exploited_verdict(standing.verdict.state, len(sources))
    else:
        yield from (standing_words.headline(standing), standing_words.exploited_words(standing))
    yield standing_words.basis_words(standing, now)
    yield from standing_words.warning_lines(standing)
    yield from standing_words.restart_lines(standing, 20)
    if standing.verdict.state is State.CLEAR:
        yield from standing_words.limit_lines(standing)
    elif standing.needs_restart:
        yield standing_words.unseen_words()


def _exploited_verdict(state: State, count: int) -> str:
    if state is State.NOT_KNOWN:
        return _("It is not known whether any package has a flaw that is being exploited")
    if state is State.CLEAR:
        return _("None of the open flaws is known to be exploited")
    return ngettext(
        "{count} package has a flaw that is being exploited",
        "{count} packages have a flaw that is being exploited",
        count,
    ).format(count=number(count))


def _wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    """A command in the text stays on one line, to be copied."""
    joined = _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), text)
    lines = wrap(
        joined, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]
