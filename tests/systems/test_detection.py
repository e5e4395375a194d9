from datetime import UTC, datetime
from functools import partial

import pytest

from tests.support.distros import DebianRoot, Root, upgrade_command
from tests.support.documents import advisory, fixed_in
from tray.i18n.problem import Problem
from tray.systems.detection import AdvisoriesOffer, PackageManagers, offer, publishers
from tray.systems.installation import os_release
from tray.systems.portage.layout import has_advisories, has_portage

NOW = datetime(2026, 12, 26, 12, tzinfo=UTC)
DEBIAN = ("salsa.debian.org, security-tracker.debian.org", "debian-security")
UBUNTU = ("security-metadata.canonical.com", "ubuntu-security")


def system(root, fields):
    return Root(root, **dict(field.split("=") for field in fields.split()))


@pytest.mark.parametrize(
    ("fields", "name", "source"),
    [
        ("ID=debian VERSION_ID=12 VERSION_CODENAME=bookworm", "Debian 12", DEBIAN),
        (
            "ID=devuan NAME=Devuan VERSION_ID=5 VERSION_CODENAME=daedalus",
            "Devuan 5 (Debian 12)",
            DEBIAN,
        ),
        (
            "ID=linuxmint NAME=LMDE VERSION_ID=6 DEBIAN_CODENAME=bookworm",
            "LMDE 6 (Debian 12)",
            DEBIAN,
        ),
        ("ID=pi ID_LIKE=debian VERSION_ID=13 VERSION_CODENAME=trixie", "pi 13 (Debian 13)", DEBIAN),
        ("ID=ubuntu VERSION_ID=24.04 VERSION_CODENAME=noble", "Ubuntu 24.04", UBUNTU),
        (
            "ID=pop ID_LIKE=debian VERSION_ID=22 UBUNTU_CODENAME=jammy",
            "pop 22 (Ubuntu 22.04)",
            UBUNTU,
        ),
        ("ID=rocky NAME=Rocky VERSION_ID=9.5", "Rocky 9.5", (None, None)),
    ],
)
def test_the_offer_names_the_system_and_the_site(home, fields, name, source):
    offered = offer(system(home, fields).root)
    assert (offered.system, (offered.site, offered.replaces_preset)) == (name, source)
    assert (offered.unsupported, offered.built_in) == (None, False)


@pytest.mark.parametrize(
    "fields",
    [
        "ID=steamos ID_LIKE=arch VERSION_ID=3.7.16",
        "ID=kali ID_LIKE=debian VERSION_ID=2026.1 VERSION_CODENAME=kali-rolling",
        "ID=centos ID_LIKE=rhel VERSION_ID=9",
        "ID=opensuse-tumbleweed VERSION_ID=20260101",
        "ID=alpine VERSION_ID=3.20",
        "ID=ubuntu UBUNTU_CODENAME=../x",
    ],
)
def test_a_system_with_no_usable_advisories_says_so(home, fields):
    assert offer(system(home, fields).root).unsupported.code == "system-unsupported"


def test_os_release_is_read_as_saved_and_within_the_root(home):
    assert offer(home) == AdvisoriesOffer("", unsupported=Problem("system-unknown"))
    Root(home).write("opt/release", '\ufeff# Ours\r\nID=\'x\'\r\n\r\nNAME="A \\"B\\"" \r\n')
    (home / "etc/os-release").unlink()
    (home / "etc/os-release").symlink_to("/opt/release")
    assert os_release(home) == {"ID": "x", "NAME": 'A "B"'}


@pytest.mark.parametrize(
    ("fields", "codes"),
    [
        ("ID=debian VERSION_ID=12 VERSION_CODENAME=bookworm", []),
        ("ID=debian VERSION_ID=11 VERSION_CODENAME=bullseye", ["release-ended-on"]),
        ("ID=debian VERSION_ID=30 VERSION_CODENAME=later", ["release-unknown"]),
        ("ID=debian VERSION_ID=31 VERSION_CODENAME=listed", []),
        ("ID=ubuntu VERSION_CODENAME=focal", ["release-ended-on"]),
        ("ID=fedora VERSION_ID=43 SUPPORT_END=2026-12-26", []),
        ("ID=fedora VERSION_ID=43 SUPPORT_END=2026-12-25", ["release-ended-on"]),
        ("ID=fedora VERSION_ID=19", ["release-ended"]),
        ("ID=rhel VERSION_ID=9.6", []),
        ("ID=opensuse-leap VERSION_ID=16.1", []),
        ("ID=ol ID_LIKE=fedora VERSION_ID=9.6 PLATFORM_ID=platform:el9", []),
        ("ID=nobara ID_LIKE=fedora VERSION_ID=43", ["release-unknown"]),
        ("ID=rhel VERSION_ID=30", ["release-unknown"]),
    ],
)
def test_a_release_past_its_end_or_unknown_is_a_doubt(home, fields, codes):
    table = "version,series,eol,eol-lts\n31,listed,2026-01-01,2030-01-01\n"
    system(home, fields).write("usr/share/distro-info/debian.csv", table)
    release = publishers(home)[0].release()
    has_ended = release.supported_until and release.supported_until.date() < NOW.date()
    found = [release.doubt.code] if release.doubt else ["release-ended-on"] * bool(has_ended)
    assert found == codes


def test_the_command_takes_only_valid_names(home):
    command = partial(upgrade_command, DebianRoot(home).root)
    assert command(["g++", "a;b", "--purge", "g++\n"]).endswith(" --only-upgrade g++")
    assert command(["a;b"]) is None


def test_the_command_on_gentoo(portage):
    portage.install("dev-libs/foo-1")
    command = upgrade_command(portage.root, ["dev-libs/foo:3", "dev-libs/foo:$x"])
    assert command == "sudo emerge --ask --oneshot --update dev-libs/foo:3"


@pytest.mark.parametrize(
    ("fields", "manager", "versions"),
    [
        ("ID=debian VERSION_ID=12", "apt", ["1.9-1", "1.10-1", "1.10~rc1-1", "?"]),
        ("ID=fedora", "rpm", ["9-1", "1:2-1", "10-1"]),
        ("ID=gentoo", "portage", ["1.10_rc1", "1.10", "1.9"]),
        ("ID=fedora", "portage", ["1.0_rc1", "1.0"]),
    ],
)
def test_highest_goes_by_the_managers_order(portage, fields, manager, versions):
    portage.install("dev-libs/foo-1")
    assert (
        PackageManagers(system(portage.root, fields).root).highest(manager, versions) == versions[1]
    )


def test_glsa_is_there_with_a_tree_or_with_portages_settings(portage, home):
    portage.install("dev-libs/foo-1")
    assert (has_portage(portage.root), has_advisories(portage.root)) == (True, False)
    portage.advise("202605-01", advisory(fixed_in("2")))
    assert offer(portage.root) == AdvisoriesOffer("Gentoo", built_in=True)
    Root(home / "bare").write("etc/portage/make.conf", "")
    assert has_advisories(home / "bare")
