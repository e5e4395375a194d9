from datetime import UTC, datetime

import pytest

from tests.support.documents import advisory, fixed_in
from tray.base.errors import UnreadableError
from tray.machine.notices import relevance_of
from tray.model.findings import Finding
from tray.model.notices import AffectedVersions, VersionRange
from tray.systems.detection import PackageManagers
from tray.systems.installation import Installation
from tray.systems.interface import AdvisoryEntry, DataFileStats, VulnerablePackage
from tray.systems.portage.gentoo import Gentoo, Portage
from tray.systems.portage.installed import InstalledEbuilds


def entries(portage):
    gentoo = Gentoo((Portage(Installation.at(portage.root)),))
    matcher, (folder,) = (
        gentoo.matcher(lambda manager: manager.read(datetime.now(UTC))),
        gentoo.data(),
    )
    return list(matcher.records(folder.path, DataFileStats(datetime.now(UTC))))


def exposures(portage, ranges, **fields):
    portage.advise("202605-01", advisory(ranges, **fields))
    ((rule,),) = (entry.fixes for entry in entries(portage))
    return InstalledEbuilds(portage.root).exposures(rule)


def relevance(portage, ranges, **fields):
    return relevance_of(exposures(portage, ranges, **fields), PackageManagers(portage.root))


def vulnerable(relation, version, slot="*"):
    return f'<vulnerable range="{relation}" slot="{slot}">{version}</vulnerable>'


def test_an_advisory_is_described(portage):
    portage.advise("202605-01", advisory(fixed_in("2")))
    notice = entries(portage)[0].describe()
    assert (notice.id, notice.url) == ("202605-01", "https://security.gentoo.org/glsa/202605-01")
    assert (notice.title, notice.summary) == ("Foo: overflow", "Foo can crash.")
    assert notice.text == "A bad bug.\n\nResolution\n\nUpgrade:\n\n# emerge --sync\n# emerge foo"


@pytest.mark.parametrize(
    ("impact", "severity"),
    [
        ("high", "critical"),
        ("low", "info"),
        ("minimal", "info"),
        ("normal", "warning"),
        ("?", "warning"),
    ],
)
def test_impact_gives_the_severity(portage, impact, severity):
    portage.advise("202605-01", advisory(fixed_in("2"), impact=impact))
    blank = Finding(*[""] * len(Finding._fields))
    assert blank._replace(rating=entries(portage)[0].describe().rating).severity == severity


@pytest.mark.parametrize(
    ("ranges", "affected"),
    [
        (vulnerable("lt", "1.2-r2"), True),
        (vulnerable("le", "1.2-r1 "), True),
        (vulnerable("gt", "1.2-r1"), False),
        (vulnerable("eq", "1*"), True),
        (vulnerable("eq", "1.2"), False),
        (vulnerable("rge", "1.2"), True),
        (vulnerable("rlt", "1.3"), False),
        (vulnerable("lt", "2") + '<unaffected range="rge">1.2-r1</unaffected>', False),
        (vulnerable("lt", "2", slot="3"), True),
        (vulnerable("lt", "2", slot="3/4"), True),
        (vulnerable("lt", "2", slot="3/5"), False),
        (vulnerable("lt", "2:3"), True),
        (vulnerable("lt", "2:4"), False),
        ("", False),
    ],
)
def test_ranges(portage, ranges, affected):
    portage.install("dev-libs/foo-1.2-r1", slot="3/4", repository="any")
    assert relevance(portage, ranges).applies is affected


def test_the_reason_names_the_nearest_fix_in_the_slot(portage):
    portage.install("dev-libs/foo-1.2", slot="1")
    fixes = [("2", "1.3"), ("1", "1.9"), ("1", "1.5")]
    ranges = "".join(f'<unaffected range="ge" slot="{s}">{v}</unaffected>' for s, v in fixes)
    reason = relevance(portage, ranges + vulnerable("lt", "2")).reason
    assert str(reason) == "dev-libs/foo-1.2 is installed, fixed in 1.5"


def test_the_profile_gives_the_arch(portage):
    portage.install("dev-libs/foo-1")
    (portage.root / "etc/portage").mkdir(parents=True)
    profile = "../../var/db/repos/gentoo/profiles/default/linux/sparc/23.0"
    (portage.root / "etc/portage/make.profile").symlink_to(profile)
    assert relevance(portage, fixed_in("2"), arch="ppc  sparc").applies
    assert not relevance(portage, fixed_in("2"), arch="amd64 arm64").applies


def test_injected_and_malformed_advisories_cost_only_themselves(portage):
    for number, xml in enumerate(
        [advisory(fixed_in("2"))] * 2 + ["<glsa>", advisory(fixed_in("x")), advisory("", "../..")]
    ):
        portage.advise(f"202605-0{number}", xml)
    portage.write("var/lib/portage/glsa_injected", "\ufeff202605-01\r\n\r\n")
    found = [each for each in entries(portage) if isinstance(each, AdvisoryEntry)]
    warnings = [each for each in entries(portage) if not isinstance(each, AdvisoryEntry)]
    assert [entry.id for entry in found if entry.fixes] == ["202605-00"]
    assert [entry.id[-1] for entry in found if entry.fixes is None] == ["2", "3", "4"]
    assert str(warnings[0]) == "skipped advisory 202605-02: not well-formed XML"


def test_an_emptied_folder_is_an_error_and_not_an_all_clear(portage):
    portage.write("var/db/repos/gentoo/metadata/glsa/timestamp.chk", "")
    with pytest.raises(UnreadableError, match="synced"):
        entries(portage)


@pytest.mark.parametrize(
    ("slot", "unaffected", "fixed", "target"),
    [
        ("0", '<unaffected range="ge">2</unaffected>', "2", "dev-libs/foo"),
        ("1/5", '<unaffected range="ge" slot="1">2</unaffected>', "2", "dev-libs/foo:1"),
        ("0", '<unaffected range="gt">2</unaffected>', None, "dev-libs/foo"),
        ("0", "", None, None),
    ],
)
def test_the_exposure_names_what_to_upgrade(portage, slot, unaffected, fixed, target):
    portage.install("dev-libs/foo-1", slot=slot)
    found = exposures(portage, unaffected + vulnerable("lt", "2"))
    assert found == [
        VulnerablePackage("portage", "dev-libs/foo", "1", fixed, "dev-libs/foo", target)
    ]


def test_each_slot_has_its_own_fix_and_one_with_none_is_not_in_the_command(portage):
    for slot in "123":
        portage.install(f"dev-libs/foo-{slot}.0", slot=slot)
    fixes = "".join(f'<unaffected range="ge" slot="{s}">{s}.5</unaffected>' for s in "23")
    found = sorted(exposures(portage, fixes + vulnerable("lt", "3.5")))
    assert [(each.fixed, each.target, each.obstacle) for each in found] == [
        ("2.5", None, "other-slot"),
        ("2.5", "dev-libs/foo:2", None),
        ("3.5", "dev-libs/foo:3", None),
    ]


def test_a_rule_of_the_bentoo_feed_is_fixed_where_its_range_ends(portage):
    portage.install("dev-libs/foo-1")
    rule = AffectedVersions("dev-libs/foo", (VersionRange("", (("<", "2"),)),), repository="bentoo")
    (exposure,) = InstalledEbuilds(portage.root).exposures(rule)
    assert (exposure.fixed, exposure.target) == ("2", "dev-libs/foo")
