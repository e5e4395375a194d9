"""The verdict as a pure function."""

from dataclasses import replace
from datetime import timedelta
from functools import reduce
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.rig import START as NOW
from tray.i18n.problem import Problem
from tray.machine.inputs import ScanInputStamps, data_stamp
from tray.machine.verdict import VerdictInputs, VerdictState, current_doubts, verdict
from tray.model.findings import AutoUpdaterState, ScanEvidence
from tray.model.inventory import (
    Coverage,
    Doubt,
    InventoryCount,
    InventoryStatus,
    UncheckedPackage,
    WaitingUpgrade,
)
from tray.model.plans import Cure
from tray.systems.interface import DataFile, Release

DAY, TICK = timedelta(days=1), timedelta(seconds=1)
OTHER, OLD_LISTS = Problem("packages-none", file="x"), Problem("apt-lists-old", day="2026-01-01")
CHECKED = InventoryCount("apt", "", "distribution", InventoryStatus.CHECKED, 100)


def inputs(*, current=NOW, newest=NOW, lists_from=NOW, until=NOW):
    """An all-clear, as long as each date is recent enough."""
    files = [DataFile(name, name, Path(name), name, current) for name in ("a", "b")]
    release = Release("Debian", "apt", until)
    stamps = ScanInputStamps(release, "machine", "packages", False, {"distribution": files})
    coverage = Coverage((CHECKED,), (Doubt(OLD_LISTS, "apt", since=lists_from + 14 * DAY + TICK),))
    updaters = (AutoUpdaterState("apt", False, lists_from=lists_from),)
    evidence = ScanEvidence(*stamps.stamps, {"a": newest, "b": NOW}, coverage, updaters)
    return VerdictInputs(stamps, evidence)


def stamps(**changes):
    return lambda i: replace(i, current=replace(i.current, **changes))


def evidence(**changes):
    return lambda i: replace(i, evidence=i.evidence and replace(i.evidence, **changes))


def coverage(**changes):
    return lambda i: (
        (i.evidence and evidence(coverage=replace(i.evidence.coverage, **changes))(i)) or i
    )


def files(**changes):
    def change(i):
        first, *rest = i.current.all_files or [DataFile("a", "a")]
        return stamps(files={"distribution": [first._replace(**changes), *rest]})(i)

    return change


def coverage_of(sources, problems=()):
    stored = reduce(
        Coverage.joined, (s.evidence.coverage for s in sources if s.evidence), Coverage()
    )
    current = [doubt for source in sources for doubt in current_doubts(source, NOW)]
    return stored.at(NOW).with_doubts([*map(Doubt, problems), *current])


def doubts(source):
    return [each.code for each in verdict(False, coverage_of([source]), ()).doubts]


LOSSES = {
    "advisories-unread": lambda i: replace(i, evidence=None),
    "scan-pending": stamps(packages_stamp="other"),
    "packages-busy": stamps(packages_stamp="other", is_busy=True),
    "advisories-lost": stamps(has_lost_data=True),
    "advisories-missing": files(path=None),
    "release-unknown": stamps(
        release=Release("X", "apt", doubt=Problem("release-unknown", system="X"))
    ),
    "advisories-age-unknown": files(current=None),
    "packages-none": coverage(doubts=(Doubt(OTHER),)),
    "apt-failed": coverage(doubts=(Doubt(Problem("apt-failed", cause="-"), is_failure=True),)),
    "not-compared": coverage(tallies=(CHECKED._replace(status=InventoryStatus.UNCHECKED),)),
    "unjudged-kernel": coverage(
        unchecked=(UncheckedPackage("apt", "k", "k", Problem("unjudged-kernel", package="k")),)
    ),
    "upgrades-waiting": coverage(
        waiting=(WaitingUpgrade("apt", "curl", "curl", "2", Cure((), "upgrade")),)
    ),
    "upgrades-held": coverage(waiting=(WaitingUpgrade("apt", "curl", "curl", "2", None),)),
}


@pytest.mark.parametrize("code", LOSSES)
def test_each_loss_is_named(code):
    assert doubts(LOSSES[code](inputs())) == [code]


@pytest.mark.parametrize(
    "change",
    [stamps(machine="other"), files(stamp="new"), evidence(data_stamp=data_stamp({"a": "a"}))],
)
def test_a_scan_of_anything_else_proves_nothing(change):
    assert doubts(change(inputs())) == ["scan-pending"]


def test_with_no_file_that_is_the_distributions_own_nothing_vouches():
    assert "advisories-not-cached" in doubts(stamps(files={"distribution": []})(inputs()))
    assert "errata-not-own" in doubts(
        stamps(files={"distribution": [DataFile("a", "a", Path(), required_for_clear=False)]})(
            inputs()
        )
    )


@pytest.mark.parametrize(
    ("date", "last_good", "step", "code"),
    [
        ("current", NOW - 7 * DAY, -TICK, "advisories-old"),
        ("newest", NOW - 30 * DAY, -TICK, "advisories-stale"),
        ("lists_from", NOW - 14 * DAY, -TICK, "apt-lists-old"),
        ("until", NOW, -DAY, "release-ended-on"),
        ("current", NOW + 2 * DAY, TICK, "advisories-age-unknown"),
        ("newest", NOW + 2 * DAY, TICK, "advisories-age-unknown"),
        ("lists_from", NOW + 2 * DAY, TICK, "advisories-age-unknown"),
    ],
)
def test_each_date_is_believed_up_to_its_limit_and_no_further(date, last_good, step, code):
    assert doubts(inputs(**{date: last_good})) == []
    assert doubts(inputs(**{date: last_good + step})) == [code]


def test_one_file_that_is_no_longer_fetched_is_not_made_good_by_a_fresh_one():
    clear = inputs()
    old, new = (
        DataFile(name, name, None, "", current, on_demand=True, required_for_clear=False)
        for name, current in (("old", NOW - 8 * DAY), ("new", NOW))
    )
    source = stamps(files={**clear.current.files, "other": [old, new]})(clear)
    assert "advisories-old" in doubts(source)


@pytest.mark.parametrize(
    ("is_affected", "sources", "problems", "state"),
    [
        (False, [inputs()], [], VerdictState.CLEAR),
        (True, [inputs()], [], VerdictState.AFFECTED),
        (True, [], [OTHER], VerdictState.AFFECTED),
        (False, [], [], VerdictState.NOT_KNOWN),
        (False, [inputs()], [OTHER], VerdictState.NOT_KNOWN),
        (False, [inputs(), inputs(newest=None)], [], VerdictState.NOT_KNOWN),
    ],
)
def test_it_is_clear_only_with_no_finding_and_no_doubt(is_affected, sources, problems, state):
    assert verdict(is_affected, coverage_of(sources, problems), ()).state is state


def days_ago(most):
    return st.floats(-2, most).map(lambda days: NOW - days * DAY)


@given(
    st.builds(inputs, current=days_ago(7), newest=days_ago(30), lists_from=days_ago(14)),
    st.lists(st.sampled_from(sorted(LOSSES)), min_size=1, max_size=4),
)
def test_taking_evidence_away_or_making_an_update_wait_never_leaves_an_all_clear(clear, losses):
    assert doubts(clear) == []
    for loss in losses:
        clear = LOSSES[loss](clear)
        assert doubts(clear)


@pytest.mark.parametrize(
    ("doubt", "counts"),
    [
        (Doubt(OTHER), (0, 0, 104)),
        (Doubt(OTHER, manager="snap"), (100, 3, 1)),
        (Doubt(OTHER, publisher="distribution"), (1, 3, 100)),
        (Doubt(OTHER, since=NOW + TICK), (101, 3, 0)),
    ],
)
def test_a_doubt_reaches_only_as_far_as_its_cause(doubt, counts):
    vendors = InventoryCount("apt", "", "", InventoryStatus.NOT_COVERED, 3)
    browser = InventoryCount("snap", "", "mozilla", InventoryStatus.CHECKED, 1)
    assert Coverage((CHECKED, vendors, browser), (doubt,)).at(NOW).counts() == counts
