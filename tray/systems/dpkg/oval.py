"""Reads Canonical's OVAL file of Ubuntu Security Notices.

A definition lists tests. A test joins an object (package names, held in a variable) to a state
(the fixed version). For a kernel, one test matches `uname -r` and the next compares its number.
The definitions come first, so they wait until the rest has been read.
"""

import re
from collections.abc import Generator, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tray.base.errors import UnreadableError
from tray.base.text import cves_in
from tray.i18n.problem import Problem
from tray.model.findings import Advisory, CveFact
from tray.systems.dpkg.database import RUNNING
from tray.systems.dpkg.versions import Fix, needs_pro
from tray.systems.fields import described, parse_day, scored
from tray.systems.interface import AdvisoryEntry, DataFileStats
from tray.systems.xml_records import local_name, records

_TESTS = ("dpkginfo_test", "uname_test", "variable_test")
_STATES = ("dpkginfo_state", "uname_state", "variable_state")
_UNUSED = ("uname_object", "local_variable")  # listed only so that their elements are freed
_RECORDS = {"timestamp", "definition", "dpkginfo_object", "variable_object", "constant_variable"}
_RECORDS |= {*_TESTS, *_STATES, *_UNUSED}
_ID = re.compile(r"\bUSN-[0-9]+-[0-9]+\b")
_UNREADABLE = "?"  # can't be ordered, which matters only if its package is installed
_ONLY_AFFECTS = re.compile(r"(?i)\bonly (?:affect(?:ed|s)|appl(?:ied|ies) to)\b(.*?)(?:\. |\.?$)")


class _Definition(NamedTuple):
    id: str
    title: str
    text: str
    rating: str
    issued: str
    cves: str
    scores: str  # a line for each CVE, with its score and vector
    criteria: list[tuple[str, str]]  # each test, and its comment


class _Tests:
    def __init__(self) -> None:
        self._tests: dict[str, tuple[str, str, str]] = {}
        self._states: dict[str, tuple[str, str]] = {}  # the operation, and its value
        self._variables: dict[str, str] = {}  # by object
        self._names: dict[str, str] = {}  # by object or variable, with spaces between

    def add(self, name: str, element: Element) -> None:
        key = element.get("id", "")
        if name in _TESTS:
            refs = {attribute: ref for child in element for attribute, ref in child.items()}
            self._tests[key] = name, refs.get("object_ref", ""), refs.get("state_ref", "")
        elif name in _STATES and len(element):
            value = (element[0].text or "").strip().removeprefix("0:")
            self._states[key] = element[0].get("operation", ""), value
        elif name == "variable_object" and len(element):
            self._variables[key] = (element[0].text or "").strip()
        elif name == "dpkginfo_object" and len(element) and element[0].get("var_ref"):
            self._variables[key] = element[0].get("var_ref", "")
        elif name in ("dpkginfo_object", "constant_variable"):
            self._names[key] = " ".join(value.text or "" for value in element)

    def fixes(self, criteria: list[tuple[str, str]]) -> tuple[list[Fix], bool]:
        """Returns the fixes that the criteria name, and whether any test was not understood."""
        fixes, pattern, has_unknown = [], None, False
        for test, comment in criteria:
            try:
                kind, subject, state = self._tests[test]
                if kind == "uname_test":
                    pattern = re.compile(self._states[state][1]).pattern
                    continue
                values = self._names.get(self._variables.get(subject, subject), "").split()
                fixed = self._fixed_version(state, values if kind == "variable_test" else [])
                kernel = [RUNNING + pattern] if pattern else []
                names = values if kind == "dpkginfo_test" else kernel
                fixes += [Fix(name, fixed, _pro_service(comment, fixed)) for name in names]
                has_unknown |= not names
            except (KeyError, re.error):
                has_unknown = True
        return fixes, has_unknown

    def _fixed_version(self, state: str, constants: list[str]) -> str | None:
        """Returns the fixed version that a test's state gives.

        A test with no state asks only whether the package is installed, so the result is None.
        """
        operation, value = self._states.get(state, ("", ""))
        if operation == "greater than" and constants:  # older files turn a kernel's test round
            return constants[0].removeprefix("0:")
        if operation == "less than" and value:
            return value
        return _UNREADABLE if state else None


def read_oval(
    path: Path, codename: str, number: str, stats: DataFileStats
) -> Generator[AdvisoryEntry[Fix], None, dict[str, datetime]]:
    """Yields the file's notices, then returns the day of the last one for each kernel pattern."""
    last_named: dict[str, datetime] = {}
    definitions, tests = [], _Tests()
    for name, element in records(path, "oval_definitions", _RECORDS):
        if name == "timestamp":
            stats.date(parse_day(element.text))
        elif name != "definition":
            tests.add(name, element)
        elif not element.get("id", "").startswith(f"oval:com.ubuntu.{codename}:"):
            raise UnreadableError(Problem("advisories-other-release", release=codename))
        elif definition := _definition(element):
            definitions.append(definition)
    for definition in definitions:
        stats.count(day := parse_day(definition.issued))
        fixes, has_unknown_test = tests.fixes(definition.criteria)
        for kernel in (fix.subject for fix in fixes if fix.subject.startswith(RUNNING)):
            if day and stats.is_past(day):
                last_named[kernel] = max(day, last_named.get(kernel, day))
        describe = partial(_advisory, definition, number)
        if fixes or not has_unknown_test:
            yield AdvisoryEntry(
                definition.id,
                fixes,
                describe,
                cves_in(definition.cves),
                facts=partial(_facts, definition),
            )
        if has_unknown_test:
            yield AdvisoryEntry(definition.id, None, describe)
    return last_named


def _definition(element: Element) -> _Definition | None:
    """Parses one definition, or returns None if it is not an Ubuntu Security Notice (USN).

    The check of the release, and the notices about live patches, are not USNs.
    """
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
            (criterion.get("test_ref", ""), criterion.get("comment", ""))
            for criterion in element.iter(f"{namespace}criterion")
        ],
    )


def _pro_service(comment: str, fixed: str | None) -> str:
    if "Ubuntu Pro" not in comment and not needs_pro(fixed):
        return ""
    return "esm-infra" if "infra" in comment.lower() else "esm-apps"


def _paragraphs(text: str) -> str:
    """Splits a notice's text into one paragraph for each flaw.

    The file has no line breaks, but each flaw's paragraph ends with its CVEs in brackets.
    """
    return re.sub(r"(\((?:CVE-[\d-]+,? ?)+\)) ", r"\1\n\n", " ".join(text.split()))


def _facts(definition: _Definition) -> Iterator[CveFact]:
    for line in map(str.split, definition.scores.splitlines()):
        yield from scored(*line) if len(line) == 3 else ()


def _of_other_releases(text: str, number: str) -> set[str]:
    """Returns the CVEs whose paragraphs all say that they affect only other Ubuntu releases."""
    ours, others = set[str](), set[str]()
    for paragraph in text.split("\n\n"):
        named = re.findall(r"\b\d\d\.(?:04|10)\b", " ".join(_ONLY_AFFECTS.findall(paragraph)))
        # With several such sentences, or CVEs inside them, it is not clear which goes with which.
        words, bracket, cves = paragraph.rpartition("(CVE-")
        is_plain = len(_ONLY_AFFECTS.findall(words)) == 1 and "CVE-" not in words
        is_elsewhere = is_plain and named and number[:2].isdecimal() and number not in named
        (others if is_elsewhere else ours).update(cves_in(bracket + cves))
    return others - ours


def _advisory(definition: _Definition, number: str) -> Advisory:
    text = _paragraphs(definition.text)
    elsewhere = _of_other_releases(text, number)
    return described(
        definition.id,
        title=definition.title,
        url=f"https://ubuntu.com/security/notices/{definition.id}",
        text=text,
        cves=tuple(cve for cve in cves_in(definition.cves) if cve not in elsewhere),
        published=parse_day(definition.issued),
        rating=definition.rating,
    )
