"""An index of which packages each advisory and CVE is about, so that `why` reads no data file.

It is text, with one line for each advisory. Tabs part its fields: the publisher, the names, and
then the subjects. A subject is a package's name and its fixed version, with a space between them,
and a source package has a star in front.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tray.systems.interface import InstalledPackage, NamedPackage

_SEPARATOR = re.compile(r"(?<=[a-z])[- ]?(?=\d)")


def line_of(publisher: str, names: Iterable[str], subjects: Iterable[NamedPackage]) -> str:
    """Returns an advisory's line in the index, or "" if the advisory names no package."""
    fields = dict.fromkeys(
        " ".join(f"{'*' * each.is_source}{each.name} {each.fixed or ''}".split())
        for each in subjects
    )
    words = " ".join(" ".join(names).split())
    return f"{publisher}\t {words} \t" + "\t".join(fields) + "\t\n" if fields else ""


def subjects_of(index: str, name: str) -> Iterator[tuple[str, NamedPackage]]:
    """Yields the packages that an advisory or a CVE is about, each with its publisher."""
    for publisher, names, subjects in _lines_with(index, rf" {_any_spelling(name)} "):
        if re.search(rf"(?i) {_any_spelling(name)} ", names):
            yield from ((publisher, each) for each in subjects)


def subjects_named(index: str, name: str) -> Iterator[tuple[str, NamedPackage]]:
    """Yields each mention of a package with that name."""
    for publisher, _names, subjects in _lines_with(index, rf"\t\*?{re.escape(name)}[ \t]"):
        yield from ((publisher, each) for each in subjects if each.name == name)


def fixed_builds(index: str, packages: Iterable[InstalledPackage]) -> set[InstalledPackage]:
    """Returns the packages whose exact version an advisory names as its fix."""
    by_field = defaultdict(list)
    for each in packages:
        for name in (each.name, f"*{each.source}"):
            by_field[f"{name} {each.version}"].append(each)
    fields = (found[1] for found in re.finditer(r"\t([^\t ]+ [^\t]+)", index if by_field else ""))
    return {package for field in fields for package in by_field.get(field, ())}


def is_same_id(one: str, other: str) -> bool:
    return bool(re.fullmatch(_any_spelling(one), other, re.IGNORECASE))


def _any_spelling(name: str) -> str:
    """Returns a pattern for the spellings of an id, such as MFSA-2024-51 and mfsa2024-51."""
    return "[- ]?".join(map(re.escape, _SEPARATOR.split(name.lower())))


def _lines_with(index: str, pattern: str) -> Iterator[tuple[str, str, list[NamedPackage]]]:
    starts = {
        index.rfind("\n", 0, found.start()) + 1 for found in re.finditer(f"(?i){pattern}", index)
    }
    for start in sorted(starts):
        publisher, names, *fields = index[start : index.index("\t\n", start)].split("\t")
        pairs = (each.partition(" ") for each in fields)
        subjects = [
            NamedPackage(name.removeprefix("*"), fixed or None, name.startswith("*"))
            for name, _, fixed in pairs
        ]
        yield publisher, names, subjects
