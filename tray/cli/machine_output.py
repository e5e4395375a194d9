"""What `affected` prints. Its JSON is a contract: add keys, and never change one.

The text keeps within 80 columns, with the summary last, where it stays in view.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from textwrap import wrap

from tray.base.text import one_line
from tray.i18n.language import _, counted
from tray.machine import status_words
from tray.machine.listing import FindingsByPackage
from tray.machine.package_words import (
    decision_words,
    next_step,
    notes_of,
    source_notes,
    version_lines,
    why_words,
)
from tray.machine.packages import NOT_JUDGED, AffectedPackage, Section, SourcePackage, summed_up
from tray.machine.status import MachineStatus
from tray.machine.verdict import State
from tray.model.findings import Obstacle
from tray.model.labels import listed, lower_case_label
from tray.store.as_json import Json, timestamp


def machine_json(machine: MachineStatus, findings_of: FindingsByPackage) -> Json:
    listed = machine.packages(Section.OPEN) + machine.packages(Section.UNFIXED)
    return {
        "system": machine.system or None,
        "data_from": timestamp(machine.data_from),
        "known": not machine.verdict.doubts,
        "warnings": list(map(str, machine.warnings)),
        "fix": machine.command_for(machine.packages(Section.OPEN)),
        "packages": [_package(same, findings_of) for same in _by_binary(listed)],
        "accepted": [
            _package([each], findings_of)
            | {"reason": each.decision.reason, "until": timestamp(each.decision.until)}
            for each in machine.packages(Section.ACCEPTED)
            if each.decision
        ],
        "waiting": [
            {"name": each.package, "source": each.source, "version": each.version}
            | {"held": not each.command}
            for each in machine.gaps.waiting
        ],
        "restart": {
            "reboot": machine.needs_reboot,
            "programs": [program._asdict() for program in machine.programs],
        },
    }


def _by_binary(packages: Iterable[AffectedPackage]) -> Iterable[list[AffectedPackage]]:
    grouped = defaultdict(list)
    for package in packages:
        if package.threat is not NOT_JUDGED:  # it is among the warnings
            grouped[package.manager, package.name, package.installed].append(package)
    return grouped.values()


def _package(parts: list[AffectedPackage], findings_of: FindingsByPackage) -> Json:
    """The `parts` are one package's, from different sections."""
    findings, package = findings_of.of(*parts), parts[0]
    if len(parts) > 1:
        package = summed_up(findings, package.section, findings_of.known)
    advisories = [group.advisory for group in findings_of.groups(*parts) if group.advisory]
    cves = findings_of.cves(findings)
    return {
        "name": package.name,
        "manager": package.manager,
        "installed": package.installed or None,
        "fixed": package.fixed,
        "severity": package.threat.severity,
        "advisories": list(dict.fromkeys(advisory.id for advisory in advisories)),
        "cves": sorted(fact.cve for fact in cves),
        "note": "; ".join(notes_of(package, str)) or None,
        "source": package.source,
        "obstacle": next(iter(package.obstacles), None),
        "remedy": next(iter(package.remedies), None),
        "exploited": sorted(fact.cve for fact in cves if fact.exploited_since),
        "score": package.threat.score,
        "advice": None
        if package.targets
        else next((a.advice for a in advisories if a.advice), None),
    }


_WIDTH = 80
_COMMAND = re.compile(r"(?:sudo|notice-tray|emerge)(?: [a-z-]+){1,3}")
_INDENT = " " * 10


def machine_lines(
    machine: MachineStatus, findings_of: FindingsByPackage, now: datetime, *, only_exploited: bool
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
                yield from _source_lines(source, findings_of, machine)
            yield ""
    for line in filter(None, _summary(machine, now, only_exploited)):
        yield from _wrapped(line, later="  ")
    named = machine.command_for(machine.packages(Section.OPEN))
    if command := named if only_exploited else machine.usual_command():
        yield _("To apply the fixes, run:")
        # A name is never cut, and the shell joins the lines again.
        lines = wrap(command, _WIDTH - 6, break_long_words=False, break_on_hyphens=False)
        yield "  " + " \\\n    ".join(lines)


def _source_lines(
    source: SourcePackage, findings_of: FindingsByPackage, machine: MachineStatus
) -> Iterator[str]:
    severity = "?" if source.threat is NOT_JUDGED else lower_case_label(source.threat.severity)
    yield from _wrapped(f"{source.name}: {why_words(source.binaries)}", f"{severity:9} ", _INDENT)
    advisories = [
        group.advisory for group in findings_of.groups(*source.binaries) if group.advisory
    ]
    has_command = any(binary.targets for binary in source.binaries)
    unjudged = (each for each in machine.gaps.unjudged if each.manager == source.manager)
    lines = [
        *version_lines(source, "->"),
        listed([advisory.id for advisory in advisories]),
        source_notes(source),
        *{u.problem.words for u in unjudged if u.source == source.name},
        *{remedy for binary in source.binaries for remedy in binary.remedies},
        "" if has_command else next((one_line(a.advice, 600) for a in advisories if a.advice), ""),
        *dict.fromkeys(decision_words(b.decision) for b in source.binaries if b.decision),
    ]
    for line in lines:
        yield from _wrapped(line, _INDENT, f"{_INDENT}  ")


def _summary(machine: MachineStatus, now: datetime, only_exploited: bool) -> Iterator[str | None]:
    sources = machine.sources(Section.OPEN)
    present = {obstacle for source in sources for obstacle in source.obstacles}
    yield from (next_step(obstacle) for obstacle in Obstacle if obstacle in present)
    if only_exploited:
        yield _exploited_verdict(machine.verdict.state, len(sources))
    else:
        yield from (status_words.headline(machine), status_words.exploited_words(machine))
    yield status_words.basis_words(machine, now)
    yield from status_words.warning_lines(machine)
    yield from status_words.restart_lines(machine, 20)
    if machine.verdict.state is State.CLEAR:
        yield from status_words.limit_lines(machine)
    elif machine.needs_restart:
        yield status_words.unseen_words()


def _exploited_verdict(state: State, count: int) -> str:
    if state is State.NOT_KNOWN:
        return _("It is not known whether any package has a flaw that is being exploited")
    if state is State.CLEAR:
        return _("None of the open flaws is known to be exploited")
    return counted(
        "{count} package has a flaw that is being exploited",
        "{count} packages have a flaw that is being exploited",
        count,
    )


def _wrapped(text: str, first: str = "", later: str = "") -> list[str]:
    """A command in the text stays on one line, to be copied."""
    joined = _COMMAND.sub(lambda found: found[0].replace(" ", "\0"), text)
    lines = wrap(
        joined, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
    return [line.replace("\0", " ") for line in lines]
