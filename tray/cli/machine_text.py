"""Builds the text that `affected` prints, in 80 columns, ending with the headline and command."""

import re
from collections.abc import Iterator
from datetime import datetime
from textwrap import wrap

from tray.base.text import one_line
from tray.i18n.language import _, counted
from tray.machine import status_words
from tray.machine.concerns import concerns_of
from tray.machine.listing import FindingsByPackage
from tray.machine.package_words import (
    decision_words,
    obstacle_words,
    source_notes,
    version_lines,
    why_words,
)
from tray.machine.packages import NOT_JUDGED, PackageSection, SourcePackage
from tray.machine.plan import command_for, usual_command
from tray.machine.status import MachineStatus
from tray.machine.status_words import automatic_words
from tray.machine.verdict import VerdictState
from tray.model.concerns import ConcernKind
from tray.model.labels import listed, lower_case_label
from tray.systems.installation import is_this_machine

_WIDTH = 80
_COMMAND = re.compile(r"(?:sudo|notice-tray|emerge|flatpak)(?: [a-z-]+){1,3}")
_INDENT = " " * 10


def machine_lines(
    machine: MachineStatus, findings_of: FindingsByPackage, now: datetime, *, only_exploited: bool
) -> Iterator[str]:
    headings = {
        PackageSection.OPEN: "",
        PackageSection.UNFIXED: _("With no fix and no advisory yet:"),
        PackageSection.ACCEPTED: _("Accepted:"),
    }
    for section, heading in headings.items():
        if sources := machine.sources(section):
            yield from _wrapped(heading)
            for source in sources:
                yield from _source_lines(source, findings_of, machine, now)
            yield ""
    if not only_exploited and (routine := list(status_words.routine_lines(machine, "->"))):
        yield from (_("Routine updates:"), *(f"  {line}" for line in routine), "")
    for line in filter(None, _summary(machine, now, only_exploited)):
        yield from _wrapped(line, later="  ")
    named = command_for(machine, machine.packages(PackageSection.OPEN))
    if command := named if only_exploited else usual_command(machine):
        yield _("To apply the fixes, run:")
        yield _for_shell(command, "  ")
    elif any(
        each.cure for each in concerns_of(machine) if each.kind is not ConcernKind.RELEASE_END
    ):
        yield from [_("To see to this, run: notice-tray update")] * is_this_machine(machine.root)


def _source_lines(
    source: SourcePackage, findings_of: FindingsByPackage, machine: MachineStatus, now: datetime
) -> Iterator[str]:
    is_to_do = source.binaries[0].section is PackageSection.OPEN
    severity = "?" if source.threat is NOT_JUDGED else lower_case_label(source.threat.severity)
    yield from _wrapped(f"{source.title}: {why_words(source.binaries)}", f"{severity:9} ", _INDENT)
    advisories = [
        group.advisory for group in findings_of.groups(*source.binaries) if group.advisory
    ]
    has_command = any(binary.targets for binary in source.binaries)
    unchecked = (each for each in machine.unchecked if each.manager == source.manager)
    lines = [
        source.description,
        *version_lines(source, "->"),
        listed([advisory.id for advisory in advisories]),
        automatic_words(machine, source, now) or source_notes(source),
        *{u.problem.words for u in unchecked if u.source == source.name},
        " ".join(obstacle_words(source)) if is_to_do and not source.automatic else "",
        "" if has_command else next((one_line(a.advice, 600) for a in advisories if a.advice), ""),
        *dict.fromkeys(decision_words(b.decision) for b in source.binaries if b.decision),
    ]
    for line in lines:
        yield from _wrapped(line, _INDENT, f"{_INDENT}  ")
    for remedy in source.remedies if is_to_do else ():
        yield _INDENT + _("Run:")
        yield _for_shell(remedy, f"{_INDENT}  ")


def _for_shell(command: str, indent: str) -> str:
    """Wraps a command with backslashes, so that a shell joins the lines again. No name is cut."""
    lines = wrap(command, _WIDTH - len(indent) - 4, break_long_words=False, break_on_hyphens=False)
    return indent + f" \\\n{indent}  ".join(lines)


def _summary(machine: MachineStatus, now: datetime, only_exploited: bool) -> Iterator[str | None]:
    yield status_words.basis_words(machine, now)
    if machine.verdict.state is VerdictState.CLEAR:
        yield from status_words.coverage_lines(machine)
    elif machine.needs_restart:
        yield status_words.old_code_words(machine.restarts)
    yield from status_words.warning_lines(machine)
    if only_exploited:
        yield status_words.headline(machine) if machine.is_only_restart else None
        yield _exploited_verdict(machine.verdict.state, len(machine.sources(PackageSection.OPEN)))
    else:
        yield _exploited_names(machine)
        yield status_words.headline(machine)


def _exploited_names(machine: MachineStatus) -> str | None:
    if names := [
        each.title for each in machine.sources(PackageSection.OPEN) if each.threat.exploited_since
    ]:
        return _("Attackers are known to use a flaw in {names}. Start there.").format(
            names=listed(names)
        )
    return status_words.exploited_words(machine)


def _exploited_verdict(state: VerdictState, count: int) -> str:
    if state is VerdictState.NOT_KNOWN:
        return _("Can't tell whether any package has a flaw that is being exploited")
    if state is VerdictState.CLEAR:
        return _("None of the open flaws is known to be exploited")
    return counted(
        "{count} package has a flaw that is being exploited",
        "{count} packages have a flaw that is being exploited",
        count,
    )


def _wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    """Wraps text into lines, keeping any command in it on one line so that it can be copied."""
    joined = _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), text)
    lines = wrap(
        joined, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]
