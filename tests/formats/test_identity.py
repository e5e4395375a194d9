"""Each row of the table in docs/identity.md, over generated feeds."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from tray.formats.fingerprints import StoredFingerprint, fingerprint_of
from tray.formats.identity import distinct, match, public_id
from tray.model.notices import Notice

DAY = datetime(2026, 1, 1, tzinfo=UTC)
sizes = st.integers(1, 8)
shuffles = st.randoms(use_true_random=False)


def entry(n, **fields):
    made = Notice(f"id{n}", f"Title {n}", f"https://x.example/{n}", text=f"Text {n}")
    return replace(made, published=DAY + timedelta(n), **fields)


def entries(size, **fields):
    return [entry(n, **fields) for n in range(size)]


def redated(notice):
    return replace(notice, published=notice.published + timedelta(999))


def new_in(after, before, shuffle, gone=()):
    after = shuffle.sample(after, len(after))
    known = [
        StoredFingerprint(fingerprint_of(n), n not in gone)
        for n in shuffle.sample(before, len(before))
    ]
    fresh = distinct(after, by_guid=False)
    pairs = match([fingerprint for _, fingerprint in fresh], known)
    assert len(set(pairs.values())) == len(pairs)
    return {notice for index, (notice, _) in enumerate(fresh) if index not in pairs}


SHAPES = st.sampled_from(
    [
        {},
        {"guid": "shared"},
        {"guid": "shared", "title": "Same"},
        {"guid": ""},
        {"guid": "", "url": "https://x.example/"},
        {"guid": "", "url": "https://x.example/", "titled": False},
        {"guid": "", "url": None},
        {"title": "Same"},
        {"title": "Same", "url": "https://x.example/", "text": "Same"},
    ]
)


@given(sizes, SHAPES, shuffles)
def test_every_added_entry_is_new_exactly_once(size, shape, shuffle):
    before, added = entries(size, **shape), entry(-5, **shape)
    assert new_in(before, [], shuffle) == set(before)
    assert new_in([added, *before], before, shuffle) == {added}
    assert new_in([added, *before], [added, *before], shuffle) == set()


@given(st.integers(2, 8), SHAPES, shuffles)
def test_an_added_entry_is_new_as_the_oldest_scrolls_out(size, shape, shuffle):
    before, added = entries(size, **shape), entry(99, **shape)
    assert new_in([added, *before[1:]], before, shuffle) == {added}


@given(sizes, SHAPES, shuffles)
def test_dates_never_make_an_entry_new(size, shape, shuffle):
    before = entries(size, **shape)
    assert new_in(list(map(redated, before)), before, shuffle) == set()


@given(sizes, st.sampled_from([{}, {"guid": ""}]), shuffles)
def test_edits_behind_a_unique_link_are_not_new(size, shape, shuffle):
    before = entries(size, **shape)
    after = [redated(replace(n, title=n.title + "!", text="Edited")) for n in before]
    assert new_in(after, before, shuffle) == set()


@given(sizes, st.booleans(), shuffles)
def test_new_guids_on_the_same_links_and_titles_are_not_new(size, also_edited, shuffle):
    before = entries(size)
    after = [replace(notice, guid=f"new {notice.guid}") for notice in before]
    if also_edited and size > 1:
        after = [redated(replace(notice, text="Edited")) for notice in after]
    assert new_in([entry(99), *after], before, shuffle) == {entry(99)}


@given(sizes, shuffles)
def test_a_site_that_moves_keeps_its_entries(size, shuffle):
    before = entries(size)
    moved = [replace(notice, url=notice.url.replace("x.", "y.")) for notice in before]
    assert new_in(moved, before, shuffle) == set()
    plain = [replace(notice, guid="", url=notice.url.replace("https", "http")) for notice in before]
    assert new_in(entries(size, guid=""), plain, shuffle) == set()


@given(sizes, shuffles)
def test_a_recurring_outage_is_new_even_when_the_earlier_one_is_gone(size, shuffle):
    outage, *rest = before = entries(size)
    again = redated(replace(outage, guid="again"))
    assert new_in([again, *rest], before, shuffle) == {again}
    assert new_in([again, *rest], before, shuffle, gone=[outage]) == {again}


@given(shuffles)
def test_in_real_doubt_an_entry_is_new(shuffle):
    assert new_in([entry(2, guid="id1")], [entry(1)], shuffle) == {entry(2, guid="id1")}
    old, new = (entry(n, guid="", url="https://x.example/") for n in (1, 2))
    assert new_in([new], [old], shuffle, gone=[old]) == {new}


@given(sizes, SHAPES)
def test_public_ids_are_unique(size, shape):
    taken = set()
    assert (
        len(
            {
                public_id(notice, fingerprint_of(notice), taken)
                for notice in entries(size, **shape) * 2
            }
        )
        == size * 2
    )


def test_the_stored_marks_have_not_changed():
    assert fingerprint_of(entry(0, text="• Text\n 0")) == (
        "id0",
        "//x.example/0",
        "05d5db98289dc04c",
        "3bc5ea84f805a5a9",
        "2026-01-01T00:00:00+00:00",
    )
