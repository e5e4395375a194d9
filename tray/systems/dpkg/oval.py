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
from tray.findings import Advisory
from tray.problem import Problem
from tray.systems.dates import parse_day
from tray.systems.describing import described
from tray.systems.dpkg.inventories import RUNNING
from tray.systems.interface import Entry, Fix, Survey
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
    criteria: list[tuple[str, bool]]  # each test, and whether its fix needs Ubuntu Pro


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

    def fixes(self, criteria: list[tuple[str, bool]]) -> list[Fix] | None:
        fixes, pattern = [], None
        try:
            for test, needs_pro in criteria:
                kind, subject, state = self._tests[test]
                value = self._states[state]
                if kind == "dpkginfo_test":
                    names = self._names[self._variables.get(subject, subject)].split()
                    fixes += [Fix(name, value, needs_pro) for name in names]
                elif kind == "uname_test":
                    pattern = re.compile(value).pattern
                elif pattern:
                    fixes.append(Fix(RUNNING + pattern, value, needs_pro))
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
        survey.count(parse_day(definition.issued))
        yield Entry(definition.id, tests.fixes(definition.criteria), partial(_advisory, definition))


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
        [
            (criterion.get("test_ref", ""), "Ubuntu Pro" in criterion.get("comment", ""))
            for criterion in element.iter(f"{namespace}criterion")
        ],
    )


def _advisory(definition: _Definition) -> Advisory:
    return described(
        definition.id,
        title=definition.title,
        url=f"https://ubuntu.com/security/notices/{definition.id}",
        text=" ".join(definition.text.split()),
        cves=cves_in(definition.cves),
        published=parse_day(definition.issued),
        rating=definition.rating,
    )
