"""Advisories reach the store a few at a time."""

import pickle
import tracemalloc

import pytest

from tests.support.documents import advisory, fixed_in
from tray.check import storing
from tray.model import Notice
from tray.systems.packed import PackedNotices

IDS = [f"202605-{n:03}" for n in range(120)]


def test_every_batch_is_stored_in_order_and_only_what_left_is_withdrawn(rig, portage):
    portage.install("dev-libs/foo-1")
    for id in IDS:
        portage.advise(id, advisory(fixed_in("2")))
    rig.configure()
    assert [notice.id for notice in rig.notices()] == IDS
    assert len(rig.popups()) == 1

    (portage.root / f"var/db/repos/gentoo/metadata/glsa/glsa-{IDS[70]}.xml").unlink()
    portage.advise(IDS[5], "unreadable")
    portage.advise(IDS[110], advisory(fixed_in("2"), impact="high"))
    rig.wait(seconds=40)
    assert {notice.id for notice in rig.notices()} == set(IDS) - {IDS[70]}
    assert rig.popups() == ["Now critical: Foo: overflow"]


def test_unchanged_advisories_are_judged_again_only_if_the_packages_changed(
    rig, portage, monkeypatch
):
    portage.install("dev-libs/foo-1")
    portage.advise(IDS[0], advisory(fixed_in("2")))
    rig.configure()
    with monkeypatch.context() as patch:
        patch.setattr(storing, "judge_feed", lambda *_: pytest.fail("judged"))
        rig.check()
    assert (rig.error, rig.unread) == (None, ["Foo: overflow"])
    portage.uninstall("dev-libs/foo-1")
    rig.check()
    assert rig.unread == []


def test_packed_notices_are_never_all_unpacked_at_once():
    notices = [Notice(str(n), f"Title {n}", cves=(f"CVE-{n}",)) for n in range(2000)]
    arrived = pickle.loads(pickle.dumps(PackedNotices(notices)))
    assert (len(arrived), list(arrived)) == (2000, notices)
    tracemalloc.start()
    try:
        assert sum(map(len, arrived.batches_from_last())) == 2000
        assert tracemalloc.get_traced_memory()[1] < 200_000
    finally:
        tracemalloc.stop()
