"""How the data and the earlier findings become today's findings, with no real system."""

from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.rig import START
from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.machine.installed import InstalledPackagesCache
from tray.machine.matching import PublisherComparison
from tray.model.findings import NO_ADVISORY, FindingEndReason, FindingsSnapshot
from tray.systems.interface import (
    AdvisoryEntry,
    InstalledPackage,
    InstalledPackages,
    Matcher,
    VulnerablePackage,
)

CVE = "CVE-2026-1000"


class Foos(InstalledPackages):
    def __init__(self, version, is_whole):
        self._foo = InstalledPackage("m", "foo", version, "foo", is_whole=is_whole)

    @property
    def packages(self):
        return [self._foo] if self._foo.version else []


class Numbers(Matcher):
    """Versions are whole numbers, and a fix is the version that has it."""

    def __init__(self, installed):
        self.installed = installed

    def exposures(self, fixed):
        is_hit = self.installed and (fixed is None or int(self.installed) < int(fixed))
        return (
            [VulnerablePackage("m", "foo", self.installed, fixed, "foo", "foo")] if is_hit else []
        )

    def recheck(self, finding):
        return self.exposures(finding.fixed)


class Silent(Numbers):
    recheck = Matcher.recheck


def entry(advisory, *fixes, flaws=()):
    describe = partial(NO_ADVISORY._replace, id=advisory, cves=(CVE,))
    return AdvisoryEntry(advisory, fixes or None, describe, flaws=flaws)


def comparison_of(installed, earlier=None, *, is_whole=True, is_readable=True, matcher=Numbers):
    def read(now):
        if not is_readable:
            raise UnreadableError(Problem("packages-damaged", file="foos"))
        return Foos(installed, is_whole)

    manager = SimpleNamespace(
        id="m", compare=lambda a, b: int(a) - int(b), read=read, has_shared_files=False
    )
    publisher = SimpleNamespace(id="p", managers=[manager], matcher=lambda _: matcher(installed))
    once = InstalledPackagesCache(Path(), START)
    once.readable([manager])
    return PublisherComparison(
        "feed", publisher, once, earlier.found if earlier else FindingsSnapshot()
    )


def compared(installed, files, earlier=None, origins=("file",), **traits):
    comparison = comparison_of(installed, earlier, **traits)
    comparison.conclude({name: comparison.read(each) for name, each in files.items()}, origins)
    return comparison


def found(comparison):
    return sorted((each.advisory, each.fixed) for each in comparison.found.findings.values())


@pytest.mark.parametrize(
    ("entries", "findings"),
    [
        ([entry("A", "2")], [("A", "2")]),
        ([entry("A", "1")], []),
        ([entry("A", "3", "9", "2")], [("A", "9")]),
        ([entry("A", "?", "2")], [("A", "2")]),
        ([entry("A", "2"), entry("", "2")], [("A", "2")]),
        ([entry("A", "2"), entry("", "3")], [("", "3"), ("A", "2")]),
        ([entry("", None)], [("", None)]),
        ([entry("A", "1", flaws=[("foo", CVE)]), entry("", None)], []),
    ],
)
def test_what_the_entries_make_of_version_1(entries, findings):
    assert found(compared("1", {"file": entries})) == findings


@pytest.mark.parametrize("odd", [entry("A", "?"), entry("A", "?", "2"), entry("A")])
def test_what_cannot_be_read_is_counted_and_is_not_taken_as_covered(odd):
    result = comparison_of("1").read([odd])
    assert (result.unreadable, result.named) == ({"A"}, set())


@pytest.mark.parametrize(
    ("installed", "files", "more", "ending"),
    [
        ("2", {"file": [entry("A", "2")]}, {}, FindingEndReason.FIXED),
        ("2", {}, {}, FindingEndReason.FIXED),
        ("1", {"file": [entry("A", "1")]}, {}, FindingEndReason.CORRECTED),
        ("1", {"file": []}, {}, None),
        ("1", {}, {}, None),
        ("1", {}, {"origins": ()}, None),
        ("1", {"file": [entry("A")]}, {}, None),
        ("", {"file": [entry("A", "2")]}, {}, FindingEndReason.REMOVED),
        ("2", {"file": [entry("A", "2")]}, {"matcher": Silent}, FindingEndReason.REPLACED),
        ("1", {"file": [entry("A", "1"), entry("A")]}, {}, None),
        ("1", {"other": []}, {"origins": ["other"]}, FindingEndReason.WITHDRAWN),
        ("1", {"file": []}, {"origins": None}, FindingEndReason.WITHDRAWN),
        ("can't be ordered", {"file": [entry("A", "2")]}, {}, FindingEndReason.REPLACED),
    ],
)
def test_why_a_finding_ends_or_that_it_stays(installed, files, more, ending):
    later = compared(installed, files, compared("1", {"file": [entry("A", "2")]}), **more)
    assert (list(later.ended.values()), found(later)) == (
        ([ending], []) if ending else ([], [("A", "2")])
    )


@pytest.mark.parametrize(
    ("installed", "traits"),
    [("1", {"matcher": Silent}), ("2", {"is_whole": False}), ("2", {"is_readable": False})],
)
def test_a_finding_stands_as_it_is_while_nothing_is_known_of_its_package(installed, traits):
    later = compared(installed, {"file": []}, compared("1", {"file": [entry("A", "2")]}), **traits)
    assert later.ended == {}


def test_a_half_installed_package_gets_no_new_finding():
    assert found(compared("1", {"file": [entry("B", "3")]}, is_whole=False)) == []
