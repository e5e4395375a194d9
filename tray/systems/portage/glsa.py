"""Reads the Gentoo Linux Security Advisories."""

from collections.abc import Iterator, Mapping
from functools import partial
from xml.etree.ElementTree import Element, ParseError, parse

from tray.base.errors import UnreadableError
from tray.base.text import cves_in, one_line, printable
from tray.i18n.problem import Problem
from tray.model.findings import Advisory
from tray.model.notices import AffectedVersions, VersionRange
from tray.systems.fields import parse_day
from tray.systems.installation import unreadable_file
from tray.systems.interface import AdvisoryEntry, DataFileStats, Record
from tray.systems.portage.layout import PACKAGE_NAME
from tray.systems.portage.versions import is_version

_COMPARISONS = {"lt": "<", "le": "<=", "eq": "=", "ge": ">=", "gt": ">"}
_RELATIONS = _COMPARISONS | {f"r{name}": f"~{sign}" for name, sign in _COMPARISONS.items()}


def read_advisories(
    files: Mapping[str, str], stats: DataFileStats
) -> Iterator[Record[AffectedVersions]]:
    """Yields an entry for each advisory in `files`, which maps ids to paths.

    A file that can't be read also yields a warning, and does not stop the others.
    """
    for advisory, path in files.items():
        root, rules = Element("glsa"), None
        try:
            root = _parsed(path)
            rules = [_rule(package) for package in root.iterfind("affected/package")]
        except UnreadableError as error:
            yield Problem("glsa-skipped", advisory=advisory, problem=error.problem)
        stats.count(parse_day(root.findtext("announced")))
        yield AdvisoryEntry(advisory, rules, partial(_advisory, advisory, root), _cves(root))


def _parsed(path: str) -> Element:
    try:
        root = parse(path).getroot()
    except OSError as error:
        raise UnreadableError(unreadable_file(error)) from error
    except (ParseError, ValueError, LookupError):
        raise UnreadableError(Problem("glsa-not-xml")) from None
    if root.tag != "glsa" or root.find("affected") is None:
        raise UnreadableError(Problem("glsa-not-advisory"))
    return root


def _advisory(advisory: str, root: Element) -> Advisory:
    impact = root.find("impact")
    sections = (
        _paragraphs(root.find("description")),
        _paragraphs(root.find("resolution"), "Resolution"),
    )
    return Advisory(
        advisory,
        title=one_line(root.findtext("title") or "") or f"GLSA {advisory}",
        url=f"https://security.gentoo.org/glsa/{advisory}",
        summary=one_line(root.findtext("synopsis") or ""),
        text=printable("\n\n".join(filter(None, sections))),
        rating="" if impact is None else one_line(impact.get("type", ""), 40).lower(),
        cves=_cves(root),
        published=parse_day(root.findtext("announced")),
        updated=parse_day(root.findtext("revised")),
        advice=printable(_paragraphs(root.find("resolution"))),
    )


def _cves(root: Element) -> tuple[str, ...]:
    references = root.find("references")
    return () if references is None else cves_in("\n".join(references.itertext()))


def _rule(package: Element) -> AffectedVersions:
    name = package.get("name", "").strip()
    if not PACKAGE_NAME.fullmatch(name):
        raise UnreadableError(Problem("glsa-bad-package", name=repr(one_line(name, 80))))
    arches = package.get("arch", "*").split()
    return AffectedVersions(
        name,
        tuple(map(_range, package.findall("vulnerable"))),
        tuple(map(_range, package.findall("unaffected"))),
        arches=() if "*" in arches else tuple(arches),
    )


def _range(element: Element) -> VersionRange:
    # Some advisories write the slot after the version, as an atom does.
    version, _, slot = (element.text or "").strip().partition(":")
    slot = slot or element.get("slot", "").strip()
    relation = _RELATIONS.get(element.get("range", ""))
    if relation == "=" and version.endswith("*"):
        relation, version = "=*", version.rstrip(".*")
    if relation is None or not is_version(version):
        raise UnreadableError(Problem("glsa-bad-range"))
    return VersionRange("" if slot == "*" else slot, ((relation, version),))


def _paragraphs(section: Element | None, heading: str = "") -> str:
    if section is None:
        return ""
    blocks = [heading, " ".join((section.text or "").split())]
    for child in section:
        if child.tag in ("ul", "ol"):
            blocks += ["• " + " ".join("".join(item.itertext()).split()) for item in child]
        elif child.tag == "code":
            lines = "".join(child.itertext()).strip().splitlines()
            blocks.append("\n".join(map(str.strip, lines)))
        else:
            blocks.append(" ".join("".join(child.itertext()).split()))
    return "\n\n".join(filter(None, blocks))
