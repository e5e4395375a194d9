import pytest

from tests.support.checks import Checks
from tests.support.documents import advisory, fixed_in
from tray.errors import UnreadableError
from tray.model import Extent, Twinning
from tray.sources import portage as module
from tray.sources.portage import GlsaSource, NewsSource


def test_news_is_the_whole_unread_list_and_none_of_it_is_history(portage):
    portage.list_unread()
    source = NewsSource(portage.root)
    before = source.stamp()
    portage.news("2026-08-02-change")
    portage.list_unread("2026-08-02-change")
    document = Checks(source).read().document
    assert source.stamp() != before
    assert [notice.guid for notice in document.notices] == ["2026-08-02-change"]
    assert (document.extent, document.twinning) == (Extent.WHOLE, Twinning.FOLLOWS)
    assert (document.trusted_ids, document.has_history) == (True, False)


def test_advisories_are_parsed_once_and_their_coverage_is_always_given(portage, monkeypatch):
    cves = "<references><uri>CVE-2026-1234</uri></references></glsa>"
    portage.advise("202605-01", advisory(fixed_in("2")).replace("</glsa>", cves))
    portage.advise("202605-02", "<glsa>")
    portage.write("var/db/repos/gentoo/metadata/timestamp.chk", "Mon, 04 May 2026 10:00:00 +0000")
    portage.install("dev-libs/foo-1")
    checks = Checks(GlsaSource(portage.root))
    first = checks.read()
    (notice,) = first.document.notices
    assert (notice.cves, notice.affects[0].package) == (("CVE-2026-1234",), "dev-libs/foo")
    assert (first.coverage.packages_read, str(first.coverage.data_from.date())) == (1, "2026-05-04")
    assert list(map(str, first.coverage.doubts)) == ["1 advisory could not be read"]
    monkeypatch.delattr(module, "in_child")
    again = checks.read()
    assert (again.document, again.coverage) == (None, first.coverage)


def test_no_packages_is_a_doubt(portage):
    portage.advise("202605-01", advisory(fixed_in("2")))
    assert Checks(GlsaSource(portage.root)).read().coverage.doubts[0].code == "packages-none"


def test_a_tree_that_cannot_be_found_is_reported(portage):
    portage.write("etc/portage/make.conf", 'PORTDIR="/srv/gone"\n')
    with pytest.raises(UnreadableError, match=r"not in .*srv/gone"):
        Checks(GlsaSource(portage.root)).read()
