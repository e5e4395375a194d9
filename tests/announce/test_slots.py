"""A server that keeps three of our notifications, as GNOME's does."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.documents import bentoo, item
from tests.support.server import Reply
from tray.announce.popups import Popup
from tray.announce.screen import ANSWER_SECONDS, NEW, place
from tray.model.notices import Severity
from tray.store.records import StoredNotice

SEVERITIES = {"i": Severity.INFO, "w": Severity.WARNING, "c": Severity.CRITICAL}


def popup(kind, ref):
    """A notice by its severity's letter, `s` for a summary, `t` for trouble, `r` for a remark."""
    if kind == "r":
        return Popup("remark", "Done.")
    if kind == "t":
        return Popup("trouble", "Not found.", feeds=(f"feed {ref}",))
    severity = SEVERITIES.get(kind, Severity.INFO)
    refs = (ref, -ref) if kind == "s" else (ref,)
    notices = (StoredNotice(r, "f", "", f"{kind}{r}", severity=severity, source="F") for r in refs)
    return Popup(f"{kind}{ref}", "", severity, tuple(notices), source="F")


def screen_of(kinds):
    return {number: popup(kind, number) for number, kind in enumerate(kinds, 1)}


@pytest.mark.parametrize(
    ("there", "comes", "replaces", "heading", "urgency"),
    [
        ("", "c", NEW, "F: c9", "critical"),
        ("ii", "i", NEW, "F: i9", "info"),
        ("cc", "i", NEW, "F: i9", "info"),
        ("cc", "r", NEW, "remark", "warning"),
        ("cc", "c", 2, "F: c9 (+1 more)", "critical"),
        ("cci", "c", 2, "F: c9 (+1 more)", "critical"),
        ("cii", "c", 3, "F: c9 (+1 more)", "critical"),
        ("wcc", "i", 1, "F: i9 (+1 more)", "warning"),
        ("cic", "r", 2, "remark (+1 more)", "warning"),
        ("cic", "t", 2, "trouble (+1 more)", "warning"),
        ("ctc", "i", 2, "F: i9 (+1 more)", "warning"),
        ("rsi", "i", 1, "F: i9", "info"),
        ("isi", "i", 2, "F: i9 (+2 more)", "info"),
        ("isi", "s", 2, "F: 4 new notices", "info"),
    ],
)
def test_where_a_notification_goes(there, comes, replaces, heading, urgency):
    placed = place(popup(comes, 9), screen_of(there), 3)
    assert (placed.replaces, placed.popup.heading) == (replaces, heading)
    assert placed.popup.urgency == urgency


@pytest.mark.parametrize("slots", [None, 3])
def test_a_revision_takes_the_place_of_its_own_notification(slots):
    assert place(popup("i", 1), screen_of("cci"), slots) == (popup("i", 1), 1)


def test_a_summary_lists_what_it_took_in():
    first = place(popup("i", 8), screen_of("ctc"), 3).popup
    second = place(popup("w", 9), {**screen_of("ctc"), 2: first}, 3).popup
    assert (second.heading, second.body) == ("F: w9 (+2 more)", "trouble: Not found.\ni8")


def test_with_no_limit_nothing_is_folded():
    assert place(popup("c", 9), screen_of("ccccc"), None) == (popup("c", 9), NEW)


def test_a_summary_leaves_out_what_has_been_read():
    placed = place(popup("i", 9), screen_of("isi"), 3, read={2})
    assert [notice.ref for notice in placed.popup.notices] == [9, -2]


@given(st.lists(st.tuples(st.sampled_from("iwcstr"), st.booleans()), max_size=30))
def test_nothing_leaves_the_screen_unless_the_user_dismisses_it(events):
    def subjects(popups):
        return sorted(str(s) for p in popups for s in (*(n.ref for n in p.notices), *p.feeds))

    shown, ids = {}, count(1)
    for ref, (kind, dismisses) in enumerate(events, 1):
        expected = subjects([*shown.values(), popup(kind, ref)])
        placed = place(popup(kind, ref), shown, 3)
        if kind != "c" and placed.replaces:
            assert shown[placed.replaces].urgency != "critical"
        shown[placed.replaces or next(ids)] = placed.popup
        assert subjects(shown.values()) == expected
        assert len(shown) <= 3
        assert all(n.urgency <= each.urgency for each in shown.values() for n in each.notices)
        if dismisses:
            del shown[min(shown)]


@pytest.fixture
def publish(rig, server):
    rig.configure(server.serve(bentoo()))
    rig.service.announcer.screen.slots = 3
    published = []

    def publish(count, severity):
        published.extend(item(f"{severity} {n}", "security", severity) for n in range(count))
        server.serve(bentoo(*published))
        rig.check()

    return publish


def test_a_burst_is_recorded_once_and_its_summary_closes_with_its_last_notice(rig, publish, caplog):
    caplog.set_level("INFO")
    publish(5, "critical")
    publish(3, "warning")
    announced = [r.args[0] for r in caplog.records if r.msg.startswith("announced")]
    assert sorted(announced) == sorted(rig.unread)
    assert [*rig.screen.open.values()] == [
        *("critical 0", "critical 4 (+3 more)", "warning 2 (+2 more)")
    ]
    for title, still_open in (("warning 2", 3), ("warning 0", 3), ("warning 1", 2)):
        rig.store.marking.read(rig.store.notices.with_id(title))
        rig.settle()
        assert len(rig.screen.open) == still_open
    rig.popups()
    rig.restart()
    assert rig.popups() == []


def test_remarks_made_at_once_wait_for_their_places(rig, publish):
    publish(2, "critical")
    for title in ("one", "two", "three"):
        rig.service.announcer.say(title, "")
    rig.settle()
    assert [*rig.screen.open.values()] == ["critical 0", "critical 1", "three"]


def test_a_summary_stays_for_the_trouble_that_it_took_in(rig, server, publish):
    publish(2, "critical")
    publish(1, "info")
    server.serve(Reply(404))
    rig.check()
    rig.check()
    rig.store.marking.read_all()
    rig.settle()
    assert [*rig.screen.open.values()] == ["test is not working (+1 more)"]


def test_a_place_is_not_closed_while_another_is_on_its_way_to_it(rig, publish):
    publish(3, "info")
    rig.service.announcer.say("remark", "")
    rig.store.marking.read_all()
    rig.service.announce()
    assert len(rig.screen.open) == 1


def test_a_remark_that_gets_no_answer_is_reported_as_not_shown(rig, publish):
    answers = []
    rig.service.announcer.say("remark", "", answers.append)
    rig.loop.advance(ANSWER_SECONDS)
    assert answers == [False]
