import pytest

from tests.support.distros import UbuntuRoot, oval, updateinfo, usn
from tray.base.errors import UnreadableError
from tray.model.findings import Obstacle
from tray.systems.detection import detect
from tray.systems.interface import VulnerablePackage

KERNEL = oval(usn("USN-1-1", kernel=(r"6.8.0-\d+(-generic|-generic-64k)", "6.8.0-40")))
FOO = oval(usn("USN-1-1", {"libfoo1": "2-1"}))


@pytest.fixture
def ubuntu(home):
    made = UbuntuRoot(home / "root")
    made.install("libfoo1", "1-1", source="foo (9)")
    return made


def test_the_binary_package_is_compared(ubuntu, scan, rows):
    notices = [usn("USN-1-1", {"libfoo1": "2-1"}), usn("USN-2-1", {"foo": "10", "libfoo1": "1-1"})]
    (notice,) = scan(ubuntu, oval(*notices, usn("LSN-0100-1", {"libfoo1": "2-1"}))).values()
    assert rows(ubuntu, oval(*notices)) == [
        VulnerablePackage("apt", "libfoo1", "1-1", "2-1", "foo", "libfoo1")
    ]
    assert (notice.title, notice.cves) == ("USN-1-1: A vulnerability", ("CVE-2026-1000",))
    assert notice.text == "It was discovered that input was mishandled."


@pytest.mark.parametrize(
    ("rating", "severity"),
    [("Critical", "critical"), ("High", "critical"), ("Low", "info"), ("None", "warning")],
)
def test_severity_is_the_publishers(ubuntu, scan, rating, severity):
    data = oval(usn("USN-1-1", {"libfoo1": "2"}, severity=rating))
    assert scan(ubuntu, data)["USN-1-1"].severity == severity


def test_a_fix_in_pro_is_critical_only_for_those_who_can_get_it(ubuntu, scan):
    data = oval(usn("USN-1-1", {"libfoo1": "2"}, severity="Critical", pro=True))

    def outcome():
        notice = scan(ubuntu, data)["USN-1-1"]
        return notice.severity, scan.findings[0].target, scan.findings[0].obstacle

    assert outcome() == ("warning", None, Obstacle.NEEDS_SUBSCRIPTION)
    before = detect(ubuntu.root)[0].stamp()
    ubuntu.attach_pro()
    assert outcome() == ("critical", "libfoo1", None)
    assert detect(ubuntu.root)[0].stamp() != before


def test_one_package_that_needs_pro_does_not_lower_an_advisory_for_the_others(ubuntu, scan):
    ubuntu.install("bar", "1")
    both = oval(usn("USN-1-1", {"libfoo1": "2", "bar": "2"}, severity="Critical", pro=True))
    notice = scan(ubuntu, both.replace(b"Available with Ubuntu Pro", b"Long Term", 1))["USN-1-1"]
    assert notice.severity == "critical"
    assert {f.package: f.severity for f in scan.findings} == {
        "libfoo1": "critical",
        "bar": "warning",
    }


@pytest.mark.parametrize(
    ("running", "hit"),
    [
        ("6.8.0-39-generic", True),
        ("6.8.0-9-generic-64k", True),
        ("6.8.0-40-generic", False),
        ("6.8.0-100-generic", False),
        ("6.8.0-39-aws", False),
        ("6.5.0-39-generic", False),
        ("custom", False),
    ],
)
def test_kernel_notices_test_uname(ubuntu, scan, running, hit):
    ubuntu.install("linux-image-6.8.0-50-generic", "6.8.0-50.50")
    assert bool(scan(ubuntu, KERNEL, [running])) is hit


def test_a_fixed_kernel_of_the_same_flavour_needs_only_a_restart(ubuntu, rows):
    old = ["6.8.0-31-generic"]
    ubuntu.install("linux-image-6.8.0-31-generic", "6.8.0-31.31")
    ubuntu.install("linux-image-virtual", "6.8.0-31.31", depends="linux-image-6.8.0-31-generic")
    assert [row.target for row in rows(ubuntu, KERNEL)] == ["linux-image-virtual"]
    ubuntu.install("linux-image-6.8.0-1010-aws", "6.8.0-1010.10")
    assert [row.obstacle for row in rows(ubuntu, KERNEL, old)] == [None]
    ubuntu.install("linux-image-unsigned-6.8.0-40-generic", "6.8.0-40.40")
    assert [row.obstacle for row in rows(ubuntu, KERNEL, old)] == [Obstacle.NEEDS_RESTART]


def test_a_container_is_not_blamed_for_its_hosts_kernel(ubuntu, scan):
    assert (scan(ubuntu, KERNEL, ["6.8.0-31-generic"]), scan.unjudged) == ({}, [])


@pytest.mark.parametrize(
    ("release", "code"),
    [
        ("6.8.0-40-generic", None),
        ("6.11.0-17-generic", "unjudged-kernel-series"),
        ("6.9.0-1-generic", "unjudged-kernel-series"),
        ("6.8.0-060800-generic", "unjudged-kernel"),
    ],
)
def test_a_kernel_that_gets_no_notices_any_more_is_named(ubuntu, scan, release, code):
    ended = usn("USN-2-1", kernel=(r"6.11.0-\d+(-generic)", "6.11.0-17"))
    data = oval(ended, usn("USN-3-1", kernel=(r"6.8.0-\d+(-generic)", "6.8.0-40")))
    ubuntu.install(f"linux-image-{release}", "1")
    assert scan(ubuntu, data.replace(b"2026-05-04", b"2025-08-01", 1), [release]) == {}
    assert scan.unjudged == ([(f"linux-image-{release}", code)] if code else [])


def test_a_test_of_an_unknown_kind_is_a_doubt(ubuntu, scan):
    data = oval(usn("USN-1-1", {"libfoo1": "2"}), usn("USN-2-1", {"bar": "2"}))
    assert scan(ubuntu, data.replace(b"less than", b"equals", 1)) == {}
    assert scan.unreadable == {"USN-1-1"}


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (oval(usn("USN-1-1", {"libfoo1": "2"}), codename="jammy"), "advisories-other-release"),
        (FOO[:-5], "advisories-damaged"),
        (updateinfo(), "advisories-foreign"),
        (b"<html>oval_definitions</html>", "advisories-foreign"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]>' + FOO, "advisories-foreign"),
        (
            b"<!--oval_definitions" + b" " * 2**16 + b'--><!DOCTYPE a [<!ENTITY b "c">]>' + FOO,
            "advisories-foreign",
        ),
        (('<!DOCTYPE a [<!ENTITY b "c">]>' + FOO.decode()).encode("utf-16"), "advisories-foreign"),
    ],
    ids=range(7),
)
def test_a_file_that_is_not_whole_or_not_ours_is_refused(ubuntu, scan, data, code):
    with pytest.raises(UnreadableError) as caught:
        scan(ubuntu, data)
    assert caught.value.problem.code == code


@pytest.mark.parametrize(
    ("installed", "fixed", "is_found"),
    [
        ("1-1ubuntu2.fips.7", "1-1ubuntu2.15", True),
        ("1-1ubuntu2.fips.16", "1-1ubuntu2.15", False),
        ("1-0ubuntu1.10+Fips1", "1-0ubuntu1.10", False),
        ("1-1ubuntu2.20", "1-1ubuntu2.fips.7", False),
        ("1-1ubuntu2.fips.6", "1-1ubuntu2.fips.7", True),
    ],
)
def test_a_fips_build_is_judged_as_the_build_it_was_made_from(
    ubuntu, rows, installed, fixed, is_found
):
    ubuntu.install("libfoo1", installed)
    assert bool(rows(ubuntu, oval(usn("USN-1-1", {"libfoo1": fixed})))) is is_found


def test_esm_in_a_version_means_pro_however_the_comment_is_worded(ubuntu, rows):
    (row,) = rows(ubuntu, oval(usn("USN-1-1", {"libfoo1": "1-1ubuntu0.1~esm2"})))
    assert row.obstacle is Obstacle.NEEDS_SUBSCRIPTION


@pytest.mark.parametrize(
    ("sentence", "is_attached"),
    [
        ("This issue only affected Ubuntu  22.04 LTS and Ubuntu 23.10.", False),
        ("This issue only affects Go 1.21 in Ubuntu 20.04 LTS.", False),
        ("This issue only affected Ubuntu 22.04 LTS and Ubuntu 24.04 LTS.", True),
        ("This issue was only addressed in Ubuntu 22.04 LTS.", True),
        ("This issue only affected arm64.", True),
    ],
)
def test_a_cve_that_affects_only_other_releases_is_not_attached(
    ubuntu, scan, sentence, is_attached
):
    text = f"One flaw. (CVE-2026-1000) Another. {sentence}  (CVE-2026-2000)"
    cves = ("CVE-2026-1000", "CVE-2026-2000")
    (notice,) = scan(ubuntu, oval(usn("USN-1-1", {"libfoo1": "2"}, cves=cves, text=text))).values()
    assert notice.cves == cves[: 1 + is_attached]


def test_an_odd_test_costs_only_itself_and_counts_only_for_an_installed_package(ubuntu, scan):
    ubuntu.install("bar", "1")
    notices = [usn("USN-1-1", {"absent": "odd", "libfoo1": "2"}), usn("USN-2-1", {"bar": "odd"})]
    data = oval(*notices, usn("USN-3-1")).replace(b'"less than">0:odd', b'"equals">0:1')
    assert (list(scan(ubuntu, data)), scan.unreadable) == (["USN-1-1"], {"USN-2-1"})


def test_an_older_files_kernel_test_is_the_other_way_round(ubuntu, rows):
    ubuntu.install("linux-image-6.8.0-31-generic", "6.8.0-31.31")
    data = KERNEL.replace(b'"less than">0:6.8.0-40', b'"greater than" var_ref="running">')
    constant = b'<constant_variable id="oval:com.ubuntu.noble:var:2"><value>0:6.8.0-40</value>'
    data = data.replace(b"</variables>", constant + b"</constant_variable></variables>")
    assert [row.fixed for row in rows(ubuntu, data)] == ["6.8.0-40"]
