"""Reads the DSA and DLA lists of Debian's security tracker, whose entries look like this:

[29 Mar 2023] DSA-5380-1 xorg-server - security update
    {CVE-2023-1393}
    [bullseye] - xorg-server 2:1.20.11-1+deb11u6
"""

import io
import re
from collections.abc import Callable, Generator, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.text import cves_in
from tray.i18n.problem import Problem
from tray.model.findings import Advisory
from tray.systems.dpkg.versions import Fix
from tray.systems.fields import described, parse_named_day
from tray.systems.interface import AdvisoryEntry, DataFileStats, FileFormat
from tray.systems.unpacking import unpacked

MAX_ENTRY = 2**20
_HEAD = re.compile(r"([^\]\n]{0,40})\][ \t]+(D[SL]A-[0-9]+(?:-[0-9]+)?)(.*)")
_NEVER_FIXED = (
    "<unfixed>",
    "<end-of-life>",
    "<no-dsa>",
    "<ignored>",
    "<postponed>",
    "<undetermined>",
)


def read_list(
    path: Path, codename: str, stats: DataFileStats, is_installed: Callable[[str], object]
) -> Generator[AdvisoryEntry[Fix], None, datetime | None]:
    """Yields the list's advisories for this release, then returns the day of the latest."""
    stats.format, named_on = FileFormat(has_end_mark=False), list[datetime]()
    line = re.compile(rf"\n[ \t]++\[{re.escape(codename)}\][ \t]*+(?:-[ \t]++(\S++)[ \t]++(\S+))?")
    for position, block in enumerate(_blocks(path)):
        if head := _HEAD.match(block):
            stats.count(day := parse_named_day(head[1]), head[2][:3])
        elif not position:
            raise UnreadableError(Problem("advisories-foreign"))
        if lines := line.findall(block):
            named_on += [day] if head and day and stats.is_past(day) else []
            fixes = [_fix(*parts) for parts in lines if parts[0] and head]
            cves = _cves(block)
            flaws = [(name, cve) for name, _ in lines if is_installed(name) for cve in cves]
            name = head[2] if head else f"entry {position}"
            if fixes:
                yield AdvisoryEntry(name, fixes, partial(_advisory, block), cves, flaws)
            if len(fixes) < len(lines) and any(map(is_installed, block.split())):
                yield AdvisoryEntry(name, None, partial(_advisory, block))
    return max(named_on, default=None)


def _blocks(path: Path) -> Iterator[str]:
    """Yields the text of each entry, without its opening bracket."""
    with unpacked(path) as file, io.TextIOWrapper(file, "utf-8-sig", errors="replace") as text:
        rest = text.read(2**16).lstrip()
        if rest and not rest.startswith("["):
            raise UnreadableError(Problem("advisories-foreign"))
        rest = rest[1:]
        while piece := text.read(2**16):
            *whole, rest = (rest + piece).split("\n[")
            yield from whole
            if len(rest) > MAX_ENTRY:
                raise UnreadableError(Problem("advisory-too-large", limit=MAX_ENTRY))
        yield from filter(None, rest.split("\n["))


def _fix(source: str, version: str) -> Fix:
    if version in _NEVER_FIXED:
        return Fix(source, None)
    return Fix(source, "0~" if version in ("<not-affected>", "<removed>") else version)


def _cves(block: str) -> tuple[str, ...]:
    return cves_in(*re.findall(r"\{[^{}]*\}", block))


def _advisory(block: str) -> Advisory:
    date, _, rest = block.partition("]")
    head, _, body = rest.partition("\n")
    advisory, *title = head.split()
    cves = _cves(body)
    notes = [note.strip() for note in re.findall(r"NOTE:(.*)", body)]
    return described(
        advisory,
        title=" ".join(title),
        url=f"https://security-tracker.debian.org/tracker/{advisory}",
        text="\n\n".join([", ".join(cves), *notes]),
        cves=cves,
        published=parse_named_day(date),
    )
