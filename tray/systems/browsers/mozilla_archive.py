"""Reads the archive of Mozilla's advisories as a stream. Nothing is unpacked to the disk.

Each advisory is a file such as announce/2024/mfsa2024-51.yml. Those from before late 2016 are in
Markdown, and are left out: any program that old is also affected by the later advisories.
"""

import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from tray import __version__
from tray.base.codec import UNDECODABLE, decode, encode
from tray.base.errors import UnreadableError
from tray.base.text import cves_in, one_line
from tray.i18n.problem import Problem
from tray.systems.fields import parse_day, parse_named_day
from tray.systems.interface import ParsedExtract, extract_of
from tray.systems.unpacking import unpacked

MAX_ARCHIVE = 64 * 2**20
MAX_ADVISORY = 2**20
MAX_FILES = 50_000
MAX_DEPTH = 20
_FILE = re.compile(r"(?:^|/)announce/\d{4}/mfsa(\d{4}-\d{1,4})\.ya?ml$", re.IGNORECASE)
_FIXED_IN = re.compile(r"(?i)(firefox|thunderbird)( esr)? (\d{1,4}(?:\.\d{1,4}){0,2})(esr)?")
_DAY = re.compile(r"([A-Za-z]{3})[a-z.]* +(\d{1,2})(?:st|nd|rd|th)?,? +(\d{4})")
_ONLY = re.compile(r"(?i)\bonly affect(?:s|ed) ([^.]*)")
# Letter case counts, since a flaw may well affect only private windows, or keyboard focus.
_ELSEWHERE = re.compile(r"\b(?:Android|iOS|Windows|[Mm]ac ?OS|Focus)\b")
_HERE = re.compile(r"(?i)linux|unix|x11|wayland|desktop|\b(?:non|not|except|other than)\b")


class Flaw(NamedTuple):
    cve: str
    title: str
    impact: str


class FixedIn(NamedTuple):
    """The release of Firefox or Thunderbird that fixes an advisory's flaws."""

    product: str
    is_esr: bool
    version: str


class MozillaAdvisory(NamedTuple):
    """One of Mozilla's security advisories.

    `flaws` are only those that affect Linux. `fixed_in` is None if the file can't be read.
    """

    id: str
    announced: datetime | None = None
    title: str = ""
    fixed_in: list[FixedIn] | None = None
    flaws: tuple[Flaw, ...] = ()


def read_archive(path: Path) -> tuple[list[MozillaAdvisory], ParsedExtract | None]:
    """Returns the archive's advisories, and an extract to save if they had to be parsed.

    An archive is parsed once, and its saved extract is read from then on. Raises UnreadableError.
    """
    with suppress(zlib.error, *UNDECODABLE):
        extract = zlib.decompress(extract_of(path).read_bytes())
        made_by, advisories = decode(extract, tuple[str, list[MozillaAdvisory]])
        if made_by == __version__:
            return advisories, None
    advisories = [_advisory(f"MFSA-{number}", text) for number, text in _files(path)]
    advisories.sort(key=lambda advisory: advisory.id)
    return advisories, ParsedExtract(zlib.compress(encode((__version__, advisories)).encode()))


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    with unpacked(path, MAX_ARCHIVE) as file:
        try:
            with tarfile.open(fileobj=file, mode="r|") as archive:
                for count, member in enumerate(archive):
                    if count == MAX_FILES:
                        raise UnreadableError(Problem("archive-too-many-files", limit=MAX_FILES))
                    if (named := _FILE.search(member.name)) and member.isfile():
                        if member.size > MAX_ADVISORY:
                            raise UnreadableError(Problem("advisory-too-large", limit=MAX_ADVISORY))
                        content = archive.extractfile(member)
                        yield named[1], content.read() if content else b""
        except tarfile.TarError as error:
            raise UnreadableError(Problem("archive-foreign")) from error
        while file.read(2**16):  # only the checksum at its end shows that it is whole
            pass


def _advisory(name: str, text: bytes) -> MozillaAdvisory:
    try:
        fields = _loaded(text)
        named = fields["fixed_in"]
        products = (
            each.strip()
            for line in ([named] if isinstance(named, str) else named)
            for each in line.split(",")
        )
        fixed_in = [_fixed_in(found) for found in map(_FIXED_IN.fullmatch, products) if found]
        flaws = [
            _flaw(cve, flaw) for cve, flaw in fields["advisories"].items() if _is_on_linux(flaw)
        ]
        title = one_line(fields.get("title") or "")
    except (ValueError, LookupError, TypeError, AttributeError):
        return MozillaAdvisory(name)
    announced = str(fields.get("announced"))
    day = parse_day(announced) or parse_named_day(_DAY.sub(r"\2 \1 \3", announced))
    return MozillaAdvisory(name, day, title, fixed_in if flaws else [], tuple(flaws))


def _loaded(text: bytes) -> Any:
    """Parses YAML. Raises ValueError if it is invalid, uses aliases or is nested too deeply.

    Deep nesting would overflow the stack of the parser, which is in C.
    """
    import yaml  # which only a changed archive needs

    loader, depth = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader, 0
    try:
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH or isinstance(event, yaml.AliasEvent):
                raise ValueError("nested too deeply, or made of aliases")
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ValueError("not YAML") from error


def _fixed_in(found: re.Match[str]) -> FixedIn:
    """Builds a FixedIn from a match of text such as "Firefox ESR 128.3".

    Thunderbird's advisories rarely say ESR, but only an ESR has a minor version.
    """
    product, version = found[1].title(), found[3]
    has_minor = product == "Thunderbird" and re.match(r"\d+\.[1-9]", version)
    return FixedIn(product, bool(found[2] or found[4] or has_minor), version)


def _flaw(name: object, flaw: dict[str, Any]) -> Flaw:
    """Builds a Flaw from its entry in an advisory.

    A flaw that has no CVE yet is listed under a name of Mozilla's own, and gets an empty `cve`.
    """
    cve = next(iter(cves_in(str(name))), "")
    return Flaw(
        cve, one_line(flaw.get("title") or ""), one_line(flaw.get("impact") or "", 40).lower()
    )


def _is_on_linux(flaw: dict[str, Any]) -> bool:
    """Whether the flaw affects Linux: true unless its title or text limits it to other systems."""
    limits = " ".join(_ONLY.findall(" ".join((flaw.get("description") or "").split())))
    limits += "".join(re.findall(r"\b(?:for|on) (?:Android|iOS)$", flaw.get("title") or ""))
    return not _ELSEWHERE.search(limits) or bool(_HERE.search(limits))
