"""Canonical's OVAL file of Ubuntu Security Notices.

A definition lists tests. A test joins an object (package names, held in a variable) to a state
(the fixed version). For a kernel, one test matches `uname -r` and the next compares its number.
The definitions come first, so they wait until the rest has been read.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tray.cves import cves_in
from tray.errors import UnreadableError
from tray.findings import Advisory, CveFact
from tray.problem import Problem
from tray.systems.dates import parse_day
from tray.systems.describing import described, scored
from tray.systems.dpkg.fixes import Fix
from tray.systems.dpkg.kernels import RUNNING
from tray.systems.interface import Entry, Survey
from tray.systems.xml_records import local_name, records

_TESTS = ("dpkginfo_test", "uname_test", "variable_test")
_STATES = ("dpkginfo_state", "uname_state", "variable_state")
_UNUSED = ("uname_object", "variable_object", "local_variable")  # named so that they are freed
_RECORDS = {"timestamp", "definition", "dpkginfo_object", "constant_variable"}
_RECORDS |= {*_TESTS, *_STATES, *_UNUSED}
_ID = re.compile(r"\bUSN-[0-9]+-[0-9]+\b")


class _Definition(NamedTuple):
    id: str
    title: str
    text: str
    rating: str
    issued: str
    cves: str
    scores: str  # a line for each CVE, with its score and vector
    criteria: list[tuple[str, str]]  # each test, and the service of Ubuntu Pro that has its fix


class _Tests:
    def __init__(self) -> None:
        self._tests: dict[str, tuple[str, str, str]] = {}
        self._states: dict[str, str] = {}
        self._variables: dict[str, str] = {}  # by object
        self._names: dict[str, str] = {}  # by object or variable, with spaces between

    def add(self, name: str, element: Element) -> None:
        key = element.get("id", "")
        if name in _TESTS:
            refs = {attribute: ref for child in element for attribute, ref in child.items()}
            self._tests[key] = name, refs.get("object_ref", ""), refs.get("state_ref", "")
        elif name in _STATES and len(element):
            if element[0].get("operation") in ("less than", "pattern match"):
                self._states[key] = (element[0].text or "").strip().removeprefix("0:")
        elif name == "dpkginfo_object" and len(element) and element[0].get("var_ref"):
            self._variables[key] = element[0].get("var_ref", "")
        elif name in ("dpkginfo_object", "constant_variable"):
            self._names[key] = " ".join(value.text or "" for value in element)

    def fixes(self, criteria: list[tuple[str, str]]) -> list[Fix] | None:
        fixes, pattern = [], None
        try:
            for test, pro_service in criteria:
                kind, subject, state = self._tests[test]
                value = self._states[state]
                if kind == "dpkginfo_test":
                    names = self._names[self._variables.get(subject, subject)].split()
                    fixes += [Fix(name, value, pro_service) for name in names]
                elif kind == "uname_test":
                    pattern = re.compile(value).pattern
                elif pattern:
                    fixes.append(Fix(RUNNING + pattern, value, pro_service))
        except (KeyError, re.error):
            return None
        return fixes or None


def read_oval(path: Path, codename: str, survey: Survey) -> Iterator[Entry[Fix]]:
    definitions, tests = [], _Tests()
    for name, element in records(path, "oval_definitions", _RECORDS):
        if name == "timestamp":
            survey.date(parse_day(element.text))
        elif name != "definition":
            tests.add(name, element)
        elif not element.get("id", "").startswith(f"oval:com.ubuntu.{codename}:"):
            raise UnreadableError(Problem("advisories-other-release", release=codename))
        elif definition := _definition(element):
            definitions.append(definition)
    for definition in definitions:
        survey.count(day := parse_day(definition.issued))
        fixes = tests.fixes(definition.criteria)
        for kernel in (fix.subject for fix in fixes or () if fix.subject.startswith(RUNNING)):
            survey.name(kernel, day)
        yield Entry(
            definition.id, fixes, partial(_advisory, definition), facts=partial(_facts, definition)
        )


def _definition(element: Element) -> _Definition | None:
    """None for what is no USN: the check of the release, and notices about live patches."""
    namespace = element.tag.removesuffix(local_name(element.tag))

    def text_of(name: str) -> str:
        return next((found.text or "" for found in element.iter(namespace + name)), "")

    head, _, title = text_of("title").partition(" -- ")
    if not (advisory := _ID.search(head)):
        return None
    references = [found.get("ref_id", "") for found in element.iter(f"{namespace}reference")]
    references += [found.text or "" for found in element.iter(f"{namespace}cve")]
    return _Definition(
        advisory[0],
        title,
        # What follows lists every package of the update, installed or not.
        text_of("description").partition("Update Instructions:")[0],
        text_of("severity"),
        next((found.get("date", "") for found in element.iter(f"{namespace}issued")), ""),
        " ".join(dict.fromkeys(references)),
        "\n".join(
            f"{found.text} {found.get('cvss_score')} {found.get('cvss_vector', '-')}"
            for found in element.iter(f"{namespace}cve")
        ),
        [
            (criterion.get("test_ref", ""), _pro_service(criterion.get("comment", "")))
            for criterion in element.iter(f"{namespace}criterion")
        ],
    )


def _pro_service(comment: str) -> str:
    if "Ubuntu Pro" not in comment:
        return ""
    return "esm-infra" if "infra" in comment.lower() else "esm-apps"


def _paragraphs(text: str) -> str:
    """The file has no line breaks, but each flaw's paragraph ends with its CVEs in brackets."""
    return re.sub(r"(\((?:CVE-[\d-]+,? ?)+\)) ", r"\1\n\n", " ".join(text.split()))


def _facts(definition: _Definition) -> Iterator[CveFact]:
    for line in map(str.split, definition.scores.splitlines()):
        yield from scored(*line) if len(line) == 3 else ()


def _advisory(definition: _Definition) -> Advisory:
    return described(
        definition.id,
        title=definition.title,
        url=f"https://ubuntu.com/security/notices/{definition.id}",
        text=_paragraphs(definition.text),
        cves=cves_in(definition.cves),
        published=parse_day(definition.issued),
        rating=definition.rating,
    )
