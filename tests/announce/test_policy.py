from dataclasses import replace
from itertools import count

import pytest

from tests.support.rig import START
from tray.announce.policy import plan_announcements
from tray.config.settings import Feed, Settings
from tray.model.notices import AnnounceReason, IncidentState, NoticeType, Severity, SourceKind
from tray.store.records import Pause, StoredNotice

FEEDS = {
    **{name: Feed(name, name) for name in "abcde"},
    "off": Feed("off", "x", enabled=False),
    "muted": Feed("muted", "x", notify=False),
    "machine": Feed("machine", "/", kind=SourceKind.ADVISORIES),
}
WARNING = {"severity": Severity.WARNING}
CRITICAL = {"severity": Severity.CRITICAL}
URGENT = CRITICAL | {"type": NoticeType.SECURITY}
refs = count()


def notice(title="x", feed="a", **fields):
    return StoredNotice(next(refs), feed, title, title, source=feed, **fields)


def advisory(title, *packages, **fields):
    sources = tuple(dict.fromkeys(name.partition("-")[0] for name in packages))
    return notice(title, "machine", packages=sources, advisory=title, **fields)


def plan(pending, pause=None, told=(), **settings):
    return plan_announcements(pending, Settings(**settings), FEEDS, pause, told)


FIRST = {"cause": AnnounceReason.FIRST_SCAN}
BATCHES = {
    "three go singly": ([notice("1"), notice("2"), notice("3", "b")], ["a: 1", "a: 2", "b: 3"]),
    "four are one summary": ([notice() for _ in range(4)], ["a: 4 new notices"]),
    "a summary names its feeds": ([notice(feed=f) for f in "abab"], ["a, b: 4 new notices"]),
    "or the first three": (
        [notice(feed=f) for f in "abcde"],
        ["a, b, c and 2 more: 5 new notices"],
    ),
    "critical ones go first": ([notice("1"), notice("2", **CRITICAL)], ["a: 2", "a: 1"]),
    "then warnings": ([notice("1"), notice("2", **WARNING)], ["a: 2", "a: 1"]),
    "open incidents are never folded in": (
        [notice(state=IncidentState.OPEN, **WARNING) for _ in range(4)]
        + [notice(feed="b") for _ in range(6)],
        [*["a: x"] * 4, "b: 6 new notices"],
    ),
    "critical ones go five singly": (
        [notice(**CRITICAL) for _ in range(7)],
        [*["a: x"] * 5, "a: 2 more critical notices"],
    ),
    "a disabled feed": ([notice(feed="off", **URGENT)], []),
    "a feed that is gone": ([notice(feed="gone")], []),
    "what was held": (
        [notice(deferred=True), notice(deferred=True, **CRITICAL)],
        ["a: 2 new notices"],
    ),
    "one that was held": ([notice(deferred=True)], ["a: x"]),
    "a reminder from a muted feed": (
        [notice(feed="muted", cause=AnnounceReason.REMINDER)],
        ["muted: Reminder: x"],
    ),
    "a first scan": (
        [
            advisory("1", "foo", "bar", **FIRST, **CRITICAL),
            *(advisory(p, p, **FIRST) for p in "xyz"),
        ],
        ["5 packages need security updates"],
    ),
    "one for each package": (
        [advisory("1", "foo-lib", "foo-bin"), advisory("2", "bar"), advisory("3", "foo-lib")],
        ["bar needs a security update", "foo needs a security update"],
    ),
    "packages that advisories link": (
        [advisory("1", "foo"), advisory("2", "bar"), advisory("3", "foo", "bar")],
        ["bar, foo need security updates"],
    ),
    "many packages": (
        [advisory(p, p) for p in "wxyz"],
        ["4 packages need security updates"],
    ),
    "one advisory in two feeds": (
        [notice(advisory="DSA-1-1"), advisory("DSA-1-1", "foo")],
        ["foo needs a security update"],
    ),
    "unless the second makes it worse": (
        [notice(advisory="DSA-1-1", **CRITICAL), advisory("DSA-1-1", "foo")],
        ["a: x", "foo needs a security update"],
    ),
}


@pytest.mark.parametrize(("pending", "headings"), BATCHES.values(), ids=BATCHES)
def test_batches(pending, headings):
    assert [popup.heading for popup in plan(pending).popups] == headings


@pytest.mark.parametrize(
    ("fields", "pause", "fate"),
    [
        ({}, Pause(START), "deferred"),
        (CRITICAL, Pause(START), "deferred"),
        (URGENT, Pause(START), "popups"),
        (URGENT, Pause(START, total=True), "deferred"),
        (URGENT | {"state": IncidentState.RESOLVED}, Pause(START), "deferred"),
        ({"silent": True}, None, "silenced"),
        ({"feed": "muted"}, Pause(START), "silenced"),
        ({"type": NoticeType.RELEASE}, None, "silenced"),
    ],
)
def test_what_is_shown_held_or_silenced(fields, pause, fate):
    made = plan([notice(**fields)], pause, mute=(NoticeType.RELEASE,))
    assert [name for name, members in vars(made).items() if members] == [fate]


def test_a_first_scan_is_silent_only_if_all_of_it_has_been_heard_of():
    heard, news = advisory("1", "foo", **FIRST), advisory("2", "bar", **FIRST)
    assert plan([heard], told={heard.ref}).silenced == [heard]
    (popup,) = plan([heard, news], told={heard.ref}).popups
    assert popup.title == "2 packages need security updates"
    assert plan([replace(heard, cause=AnnounceReason.ESCALATED)], told={heard.ref}).popups


def test_a_resolution_is_calm():
    (popup,) = plan([notice(state=IncidentState.RESOLVED, **CRITICAL)]).popups
    assert (popup.title, popup.urgency) == ("Resolved: x", Severity.INFO)
