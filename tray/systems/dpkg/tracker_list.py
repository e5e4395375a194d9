"""The DSA and DLA lists of Debian's security tracker.

[29 Mar 2023] DSA-5380-1 xorg-server - security update
    {CVE-2023-1393}
    [bullseye] - xorg-server 2:1.20.11-1+deb11u6
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from tray.cves import cves_in
from tray.errors import UnreadableError
from tray.model import Notice
from tray.problem import Problem
from tray.systems.dates import parse_named_day
from tray.systems.describing import advisory_notice
from tray.systems.interface import Entry, Fix

MAX_ENTRY = 2**20
_HEAD = re.compile(r"([^\]\n]{0,40})\][ \t]+(D[SL]A-[0-9]+(?:-[0-9]+)?)(.*)")
_NEVER_FIXED = ("<unfixed>", "<end-of-life>", "<no-dsa>", "<ignored>", "<postponed>")


def read_list(file: BinaryIO, codename: str) -> Iterator[Entry]:
    mark = f"[{codename}]"
    line = re.compile(rf"\n[ \t]++{re.escape(mark)}[ \t]*+(?:-[ \t]++(\S++)[ \t]++(\S+))?")
    is_proven = False  # one readable entry shows that it is a list; the rest count only if ours
    for position, block in enumerate(_blocks(file)):
        if is_proven and mark not in block:
            continue
        head = _HEAD.match(block)
        if not head and not position:
            raise UnreadableError(Problem("advisories-foreign"))
        lines = line.findall(block)
        if lines and not (head and all(source for source, _ in lines)):
            yield Entry(f"entry {position}", None, partial(_notice, block))
        elif head:
            is_proven = True
            yield Entry(head[2], [_fix(*parts) for parts in lines], partial(_notice, block))


def _blocks(file: BinaryIO) -> Iterator[str]:
    """Each entry, less its opening bracket."""
    text = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
    try:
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
    finally:
        if not file.closed:
            text.detach()  # or it would close the caller's file


def _fix(source: str, version: str) -> Fix:
    if version in _NEVER_FIXED:
        return Fix(source, None)
    return Fix(source, "0~" if version in ("<not-affected>", "<removed>") else version)


def _notice(block: str) -> Notice:
    date, _, rest = block.partition("]")
    head, _, body = rest.partition("\n")
    advisory, *title = head.split()
    cves = cves_in(*re.findall(r"\{[^{}]*\}", body))
    notes = [note.strip() for note in re.findall(r"NOTE:(.*)", body)]
    return advisory_notice(
        advisory,
        title=" ".join(title),
        url=f"https://security-tracker.debian.org/tracker/{advisory}",
        text="\n\n".join([", ".join(cves), *notes]),
        cves=cves,
        published=parse_named_day(date),
    )
