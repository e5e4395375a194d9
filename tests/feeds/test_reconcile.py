from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.rig import START
from tray.config.settings import Feed
from tray.feeds.reconcile import CheckContext, reconcile
from tray.formats.fingerprints import fingerprint_of
from tray.formats.identity import distinct
from tray.model.notices import (
    AnnounceReason,
    Document,
    FeedCompleteness,
    Incident,
    IncidentState,
    Notice,
    NoticeType,
    Relevance,
    Severity,
)
from tray.store.intake import KnownEntry
from tray.store.records import NoticeState

OPEN, RESOLVED, SCHEDULED = IncidentState
TOLD = NoticeState(True, 1, 1, AnnounceReason.NEW, Relevance(True, None))
LATER = START + timedelta(hours=1)


def entry(guid="a", state=None, **fields):
    if state:  # which is read from the words
        fields |= {"incident": Incident(state), "title": f"{state}"}
    return Notice(guid, **{"title": guid, "text": "Text", "updated": START} | fields)


def outcome(notices, stored=(), *, updates=False, applies=True, document=None, **circumstances):
    known = [
        KnownEntry(ref, n.guid, fingerprint_of(n), True, TOLD, n.severity, n.state, n.updated)
        for ref, n in enumerate(stored)
    ]
    given = CheckContext(lambda *_: Relevance(applies, None), set(), START, **circumstances)
    feed = Feed("test", "x", announce_updates=updates)
    whole = Document("", tuple(notices), **document or {})
    return reconcile(feed, whole, distinct(notices, by_guid=False), known, given)


@pytest.mark.parametrize(
    ("fields", "more", "is_read"),
    [
        ({}, {}, True),
        ({"severity": Severity.CRITICAL}, {}, True),
        ({"type": NoticeType.SECURITY}, {}, False),
        ({"type": NoticeType.SECURITY, "affects": ()}, {"applies": False}, True),
        ({"state": OPEN}, {}, False),
        ({"state": RESOLVED}, {}, True),
        ({}, {"document": {"has_history": False}}, False),
        ({}, {"inherited": {"a": (False, True)}}, False),
    ],
)
def test_what_a_first_check_files_as_history(fields, more, is_read):
    (new,) = outcome([entry(**fields)], first_check=True, **more).new
    assert new.state.read is is_read


@pytest.mark.parametrize(
    ("before", "after", "more", "cause"),
    [
        ({}, {"text": "New"}, {}, None),
        ({}, {"text": "New"}, {"updates": True}, AnnounceReason.UPDATED),
        ({}, {"text": " T e x t "}, {"updates": True}, None),
        (
            {"severity": Severity.WARNING},
            {"severity": Severity.CRITICAL},
            {},
            AnnounceReason.ESCALATED,
        ),
        ({"severity": Severity.CRITICAL}, {"severity": Severity.WARNING}, {}, None),
        ({"state": OPEN}, {"state": RESOLVED}, {}, AnnounceReason.RESOLVED),
        ({"state": OPEN}, {"state": OPEN, "text": "New"}, {}, None),
        ({"state": SCHEDULED}, {"state": OPEN}, {}, AnnounceReason.UPDATED),
        ({"state": RESOLVED}, {"state": OPEN}, {}, AnnounceReason.UPDATED),
        ({}, {"state": RESOLVED}, {"match_leniently": True}, None),
        ({}, {"text": "New"}, {"updates": True, "match_leniently": True}, None),
        (
            {},
            {"text": "New", "updated": LATER},
            {"updates": True, "match_leniently": True},
            "updated",
        ),
        ({}, {"text": "New", "updated": LATER}, {"updates": True, "same_body": True}, None),
    ],
)
def test_what_is_announced_again(before, after, more, cause):
    (kept,) = outcome([entry(**after)], [entry(**before)], **more).kept
    assert kept.state == (TOLD._replace(read=False, revision=2, cause=cause) if cause else TOLD)


@pytest.mark.parametrize(
    ("now", "more", "left", "has_gap"),
    [
        ("bc", {}, [0], False),
        ("cd", {}, [0, 1], True),
        ("c", {}, [0, 1], False),
        ("", {}, [], False),
        ("", {"document": {"extent": FeedCompleteness.WHOLE}}, [0, 1], False),
        ("cd", {"document": {"extent": FeedCompleteness.WHOLE, "skipped": {"a"}}}, [1], False),
        ("cd", {"expired": True}, [], False),
        ("cd", {"first_check": True}, [0, 1], False),
    ],
)
def test_what_has_left_and_what_is_a_gap(now, more, left, has_gap):
    def listed(guids):
        return [replace(entry(guid), text=guid, url=f"https://x.example/{guid}") for guid in guids]

    result = outcome(listed(now), listed("ab"), **more)
    assert (result.left, result.has_gap) == (left, has_gap)
