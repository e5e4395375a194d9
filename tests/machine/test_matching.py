"""How the data and the earlier findings become today's findings, with no real system."""

from functools import partial
from types import SimpleNamespace

import pytest

from tray.machine.matching import Comparison
from tray.model.findings import NO_ADVISORY, Ending, Snapshot
from tray.systems.interface import Entry, Exposure, Matcher

CVE = "CVE-2026-1000"
MANAGER = SimpleNamespace(id="m", compare=lambda one, other: int(one) - int(other))
PUBLISHER = SimpleNamespace(id="distribution", managers=[MANAGER])


class Numbers(Matcher):
    """Versions are whole numbers, and a fix is the version that has it."""

    def __init__(self, installed, **traits):
        vars(self).update(traits, installed=installed)

    def entries(self, path, stats):
        raise NotImplementedError

    def exposures(self, fixed):
        is_hit = fixed is None or int(self.installed) < int(fixed)
        return [Exposure("m", "foo", self.installed, fixed, "foo", "foo")] if is_hit else []

    def recheck(self, finding):
        return self.exposures(finding.fixed)


def entry(advisory, *fixes, flaws=()):
    return Entry(
        advisory, fixes or None, partial(NO_ADVISORY._replace, id=advisory, cves=(CVE,)), flaws
    )


def compared(installed, files, earlier=None, origins=("file",), **traits):
    snapshot = earlier.found if earlier else Snapshot()
    comparison = Comparison("feed", PUBLISHER, Numbers(installed, **traits), snapshot)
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
    result = Comparison("feed", PUBLISHER, Numbers("1"), Snapshot()).read([odd])
    assert (result.unreadable, result.named) == ({"A"}, set())


@pytest.mark.parametrize(
    ("installed", "files", "more", "ending"),
    [
        ("2", {"file": [entry("A", "2")]}, {}, Ending.FIXED),
        ("2", {}, {}, Ending.FIXED),
        ("1", {"file": [entry("A", "1")]}, {}, Ending.CORRECTED),
        ("1", {"file": []}, {}, None),
        ("1", {}, {}, None),
        ("1", {}, {"origins": ()}, None),
        ("1", {"file": []}, {"drops_advisories": False}, Ending.WITHDRAWN),
        ("1", {"file": [entry("A")]}, {"drops_advisories": False}, None),
        ("1", {"file": [entry("A", "1"), entry("A")]}, {}, None),
        ("1", {"other": []}, {"origins": ["other"]}, Ending.WITHDRAWN),
        ("1", {"file": []}, {"origins": None}, Ending.WITHDRAWN),
        ("can't be ordered", {"file": [entry("A", "2")]}, {}, None),
    ],
)
def test_why_a_finding_ends_or_that_it_stays(installed, files, more, ending):
    later = compared(installed, files, compared("1", {"file": [entry("A", "2")]}), **more)
    assert (list(later.ended.values()), found(later)) == (
        ([ending], []) if ending else ([], [("A", "2")])
    )


def test_a_half_installed_package_keeps_its_findings_and_gets_no_new_one():
    earlier = compared("1", {"file": [entry("A", "2")]})
    later = compared("1", {"file": [entry("A", "2"), entry("B", "3")]}, earlier, unsettled={"foo"})
    assert found(later) == [("A", "2")]


def test_the_findings_of_a_manager_that_cannot_be_read_do_not_end():
    earlier = compared("1", {"file": [entry("A", "2")]}).found
    later = Comparison("feed", PUBLISHER, Numbers("2"), earlier, unreadable_managers={"m"})
    later.conclude({"file": later.read([])}, ["file"])
    assert later.ended == {}
