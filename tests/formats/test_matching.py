"""The steps that pair entries, addresses, the index keys, and upgrading."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tray.formats import identity
from tray.formats.fingerprints import (
    Fingerprint,
    StoredFingerprint,
    fingerprint_of,
    stable_address,
    upgraded,
)
from tray.formats.identity import distinct, lookup_keys, match, match_by_guid, public_id
from tray.model.notices import Notice

NOON, LATER, DAY = (f"2026-01-01T{hour}:00:00+00:00" for hour in ("12", "13", "00"))
TOKEN = "3f9a1c0b7d2e4f6a8b1c3d5e7f9a0b2c"


def fingerprint(letters):
    """One letter for each of guid, link, title, text and date; a dash for none."""
    return Fingerprint(*(letter.strip("-") for letter in letters))


# A step; an entry and a stored one that it pairs; and a near miss that it leaves.
@pytest.mark.parametrize(
    ("step", "stored", "fits", "misses"),
    [
        ("UNCHANGED", "gltwd", "gltwd", "gltwX"),
        ("REDATED", "gltwd", "gltwX", "gltXd"),
        ("TEXT_EDITED", "gltwd", "gltXd", "gltXX"),
        ("TEXT_EDITED_AND_REDATED", "gltwd", "gltXX", "glXXX"),
        ("REWRITTEN_BEHIND_GUID", "g-twd", "g-XXX", "gXXXX"),
        ("REWRITTEN_BEHIND_LINK", "-ltwd", "-lXXX", "-XXXX"),
        ("MOVED_WITH_TITLE", "gltwd", "gXtXX", "gXXwd"),
        ("MOVED_WITH_TEXT", "gltwd", "gXXwX", "gXtXd"),
        ("RENUMBERED", "gltwd", "Xltwd", "XltXd"),
        ("RENUMBERED_AND_EDITED", "gltwd", "XltXd", "XltwX"),
        ("RENUMBERED_AND_REDATED", "gltwd", "XltXX", "XlXwd"),
    ],
)
def test_each_step_pairs_what_its_name_says(step, stored, fits, misses):
    pairing = identity._Pairing([fingerprint(fits)], [StoredFingerprint(fingerprint(stored), True)])
    pairing.take(getattr(identity, step))
    assert pairing.pairs == {0: 0}
    pairing = identity._Pairing(
        [fingerprint(misses)], [StoredFingerprint(fingerprint(stored), True)]
    )
    pairing.take(getattr(identity, step))
    assert pairing.pairs == {}


@pytest.mark.parametrize(
    ("entries", "listed", "gone", "pairs"),
    [
        ("gltXX", "", "gltwd", {0: 0}),
        ("gltXX", "gltwd", "gltvd", {}),
        ("-ltXX", "", "-l-wd", {}),
        ("-l-Xd", "-l-wd -l-vd", "", {}),
        ("--XXX", "--twd", "", {}),
        ("gXtwd", "", "gltwd", {}),
        ("gXtwd gYuvd", "gltwd", "", {}),
        ("Xltwd", "", "gltwd", {0: 0}),
        ("Xltwd hmuvd", "gltwd hmuvd", "", {1: 1}),
        ("XltXd", "", "gltwd", {}),
        ("XltwX", "gltwd", "", {}),
        ("XltwX YmuvX", "gltwd hmuvd", "", {0: 0, 1: 1}),
        ("gltwX", "gltwd", "gltwe", {0: 0}),
    ],
)
def test_the_conditions_of_the_steps(entries, listed, gone, pairs):
    known = [StoredFingerprint(fingerprint(m), True) for m in listed.split()]
    known += [StoredFingerprint(fingerprint(m), False) for m in gone.split()]
    assert match(list(map(fingerprint, entries.split())), known) == pairs


@pytest.mark.parametrize(
    ("address", "stable"),
    [
        ("HTTP://x/a", "//x/a"),
        ("https://x/a?utm_source=rss&id=2&fbclid=9#top", "//x/a?id=2#top"),
        (f"https://x/a?t=1&sid={TOKEN}", "//x/a?t=1"),
        ("https://x/a;jsessionid=1A.n2?PHPSESSID=7", "//x/a"),
        ("https://x/a#xtor=RSS-1", "//x/a"),
        ("https://x/story?sid=20260101", "//x/story?sid=20260101"),
        (f"https://x/a?id={TOKEN}&session=keynote", f"//x/a?id={TOKEN}&session=keynote"),
        ("tag:x,2026:a?utm_source=1", "tag:x,2026:a?utm_source=1"),
    ],
)
def test_an_address_keeps_only_what_tells_entries_apart(address, stable):
    assert stable_address(address) == stable


PARTS = ["//x", "?", "&", "#", "utm_a=1", "id=2", ";jsessionid=1", f"sid={TOKEN}", "/", "http:"]
ADDRESSES = st.lists(st.sampled_from(PARTS), max_size=7).map(lambda p: "https://x" + "".join(p))


@settings(max_examples=300)
@given(ADDRESSES)
def test_upgraded_marks_are_todays_marks(address):
    now = fingerprint_of(Notice(address, "Title", address))
    stored = now._replace(guid=address, link=address.removeprefix("https:"))
    assert upgraded(stored) == upgraded(now) == now


def test_trusted_ids_are_never_merged():
    notices = [Notice(f"{scheme}://x/1", "Same") for scheme in ("http", "https")]
    entries = [m for _, m in distinct(notices, by_guid=True)]
    assert [m.guid for m in entries] == ["http://x/1", "https://x/1"]
    assert match_by_guid(entries, [StoredFingerprint(entries[1], True)]) == {1: 0}


@pytest.mark.parametrize("by_guid", [True, False])
def test_a_trusted_id_is_found_after_an_upgrade(by_guid):
    entry = fingerprint_of(Notice("https://x/1", "Title"), by_guid=True)
    stored = upgraded(entry, by_guid=by_guid)
    assert match_by_guid([entry], [StoredFingerprint(stored, True, True)]) == {0: 0}
    assert lookup_keys(stored)[0] == lookup_keys(entry)[0]


def test_the_public_id_is_the_guid_as_published():
    notice = Notice("https://x/1?utm_source=rss", "Title")
    assert public_id(notice, fingerprint_of(notice), set()) == notice.guid


def near_misses(random):
    """A few entries, and stored ones that each differ from some entry in a mark or two."""
    entries = [fingerprint(random.choices("-abc", k=5)) for _ in range(random.randint(1, 3))]
    known = []
    for _ in range(random.randint(0, 5)):
        changes = {
            field: random.choice(["", "a", "z"])
            for field in random.choices(Fingerprint._fields, k=2)
        }
        stored = random.choice(entries)._replace(**changes)
        known.append(StoredFingerprint(stored, random.random() < 0.4, random.random() < 0.3))
    return entries, known, random.random() < 0.2


def test_matching_needs_only_the_listed_and_those_that_share_a_key():
    random = Random(1)
    for _ in range(3000):
        assert_the_index_is_enough(*near_misses(random))


def assert_the_index_is_enough(entries, known, same_body):
    keys = [lookup_keys(entry) for entry in entries]
    assert all(-(2**63) <= key < 2**63 for pair in keys for key in pair)

    def is_loaded(stored):
        first, second = lookup_keys(stored.fingerprint)
        return stored.listed or any(first == a or second == b for a, b in keys)

    loaded = [index for index, stored in enumerate(known) if is_loaded(stored)]
    pairs = match(entries, [known[index] for index in loaded], same_body)
    assert {entry: loaded[at] for entry, at in pairs.items()} == match(entries, known, same_body)
    assert len(set(pairs.values())) == len(pairs)


def test_the_stored_keys_have_not_changed():
    assert lookup_keys(fingerprint("gltwd")) == (7815571473436455100, -8524937703813239507)


@pytest.mark.parametrize(
    ("stored", "entry"),
    [
        (("cafÃ©", "", "T", "W", ""), ("café", "", "t", "w", "")),
        (("", "//x/Îáí", "T", "W", ""), ("", "//x/Обн", "t", "w", "")),
        (("//x/feed/4", "//x/4.pdf", "t", "", ""), ("4", "//x/4", "t", "", NOON)),
        (("1", "//x/image", "T", "W", NOON), ("1", "//x/1", "t", "w", NOON)),
        (("", "", "T", "w", ""), ("", "", "t", "w", NOON)),
        (("", "", "T", "W", NOON), ("", "", "t", "w", NOON)),
    ],
    ids=["garbled guid", "garbled link", "joined guid", "nested link", "same text", "same time"],
)
def test_what_the_old_reader_misread_is_not_new(stored, entry):
    entries = [Fingerprint("new", "//x/new", "new", "new", LATER), Fingerprint(*entry)]
    assert match(entries, [StoredFingerprint(Fingerprint(*stored), True, True)]) == {1: 0}
    assert match(entries, [StoredFingerprint(Fingerprint(*stored), True)]) == {}
    assert match(entries, [StoredFingerprint(Fingerprint(*stored), False, True)]) == {}


@pytest.mark.parametrize(
    ("stored", "entry"),
    [
        (("1", "//x/", "t", "w", ""), ("2", "//x/", "t", "W", NOON)),
        (("Один", "", "t", "w", ""), ("Два", "", "T", "W", "")),
        (("", "//x/1", "t", "w", ""), ("", "//x/2", "t", "w", "")),
        (("", "", "t", "w", NOON), ("", "", "T", "w", LATER)),
        (("", "", "t", "w", DAY), ("", "", "T", "W", DAY)),
        (("latest", "//x/1", "t", "w", ""), ("latest", "//x/2", "T", "W", "")),
    ],
    ids=["guid", "non-Latin guid", "link", "date", "only the day agrees", "reused guid"],
)
def test_an_entry_that_replaces_one_of_the_old_readers_is_new(stored, entry):
    assert match([Fingerprint(*entry)], [StoredFingerprint(Fingerprint(*stored), True, True)]) == {}


def test_in_the_same_body_what_is_left_pairs_in_order():
    entries = list(map(fingerprint, ["--a--", "--b--", "--c--"]))
    known = [StoredFingerprint(fingerprint(m), True, True) for m in ("--C--", "--b--", "--A--")]
    known.append(StoredFingerprint(fingerprint("--Z--"), False, True))
    assert match(entries, known) == {1: 1}
    assert match(entries, known, same_body=True) == {0: 2, 1: 1, 2: 0}
