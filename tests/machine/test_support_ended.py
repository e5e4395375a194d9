"""Packages that Debian no longer gives security fixes."""

import pytest

from tests.support.distros import dsa, tracker_list
from tray.machine import accepting
from tray.machine.listing import details_of
from tray.systems.detection import publishers

FOLDER = "usr/share/debian-security-support"
LIST = """# A comment
open.*     non-supported   1.0-1   2026-06-12   Too hard to maintain
(broken    limited   A pattern that is no regular expression
golang.*   limited   Only for trusted code
"""


def test_the_fetched_list_names_the_package_until_it_is_accepted(rig, debian, server):
    rig.watch(server.serve(tracker_list()), server.serve(LIST.encode(), path="/support"))
    (doubt,) = rig.overview.machine.verdict.doubts
    assert str(doubt) == "openssl gets no more security fixes from Debian (Too hard to maintain)"
    accepting.accept(rig.service.profile(), "openssl", "it is not used", None)
    assert rig.verdict == "clear"


def test_a_later_line_overrides_a_pattern(rig, debian, server):
    debian.write(f"{FOLDER}/security-support.deb12", f"{LIST}openssl\tsupported\tAfter all\r\n")
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == "clear"


def test_an_end_that_lies_ahead_counts_from_its_day(rig, debian, server):
    debian.write(f"{FOLDER}/security-support-ended.deb12", "openssl 1.0-1 2026-12-03 Soon\n")
    rig.watch(server.serve(tracker_list()))
    assert rig.verdict == "clear"
    rig.wait(days=2)
    assert rig.verdict == ["support-ended"]


def test_limited_support_is_only_in_the_details(rig, debian, server):
    debian.write(f"{FOLDER}/security-support-ended.deb12", "")
    debian.write(f"{FOLDER}/security-support-limited", "openssl Only for trusted content\n")
    rig.watch(server.serve(tracker_list(dsa("DSA-1-1", {"openssl": "9-1"}))))
    (remark,) = details_of(rig.service.profile(), rig.packages).remarks
    assert (rig.doubts, remark.code) == ([], "support-limited")


@pytest.mark.parametrize(("installed", "is_fetched"), [("deb12", False), ("deb11", True)])
def test_the_list_is_fetched_only_if_this_releases_is_not_installed(debian, installed, is_fetched):
    debian.write(f"{FOLDER}/security-support-ended.{installed}", "")
    urls = [each.url for each in publishers(debian.root)[0].data()]
    assert urls[-1].endswith("/security-support.deb12") is is_fetched
