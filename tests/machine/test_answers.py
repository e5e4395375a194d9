"""why, history, and what a row and a notification say of a package."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.commands import run, run_json
from tests.support.distros import (
    DebianRoot,
    RpmRoot,
    UbuntuRoot,
    catalog,
    dsa,
    oval,
    tracker_file,
    tracker_list,
    update,
    updateinfo,
    usn,
)
from tests.support.documents import advisory, fixed_in
from tests.support.rig import write_config
from tray.base.errors import BadValueError
from tray.config.units import parse_end
from tray.machine import accepting
from tray.machine.package_words import why_words

CVE = "CVE-2026-1000"


def state_of(name):
    answer = run_json("why", name)
    return answer["state"], [each["name"] for each in answer["packages"]]


def watch(paths, server, *files):
    urls = [server.serve(data, path=f"/{n}") for n, data in enumerate(files)]
    write_config(paths, advisories={"enabled": True, "urls": urls})
    run("check")


@pytest.fixture
def machine(home, paths, server):
    debian = DebianRoot(home / "root")
    for name, version in {
        "old": "1",
        "new": "2",
        "known": "1",
        "open": "1",
        "port": "1~bpo12+1",
    }.items():
        debian.install(f"lib{name}", version, source=name)
    fixes = enumerate(("old", "new", "known", "absent", "port"), 1)
    listed = tracker_list(
        *(dsa(f"DSA-{n}00-1", {name: "2"}, cves=[f"CVE-2026-{n}000"]) for n, name in fixes)
    )
    rows = [
        ("open", "CVE-2026-6000", "SM  ", "", ""),
        ("new", "CVE-2026-7000", "SM F", "2", ""),
        ("gone", "CVE-2026-8000", "SM F", "2", ""),
    ]
    watch(paths, server, listed, tracker_file(*rows))
    run("accept", "known", "--reason", "Known")
    return debian


def test_why_answers_for_a_cve_an_advisory_and_a_package(machine):
    right = {
        "cve-2026-1000": ("affected", ["libold"]),
        "dsa-100-1": ("affected", ["libold"]),
        "old": ("affected", ["libold"]),
        "CVE-2026-2000": ("fixed", ["libnew"]),
        "DSA-200-1": ("fixed", ["libnew"]),
        "libnew": ("fixed", ["libnew"]),
        "CVE-2026-3000": ("accepted", ["libknown"]),
        "CVE-2026-4000": ("not-installed", ["absent"]),
        "CVE-2026-6000": ("unfixed", ["libopen"]),
        "CVE-2026-7000": ("fixed", ["libnew"]),
        "CVE-2026-8000": ("not-installed", ["gone"]),
        "CVE-2026-9000": ("unknown", []),
        "(": ("unknown", []),
    }
    assert {name: state_of(name) for name in right} == right
    assert run("why", CVE).stdout.splitlines()[-1].endswith("--only-upgrade libold")


def test_why_never_calls_fixed_what_cannot_be_checked(machine):
    machine.install("libport", "3~bpo12+1", source="port")
    assert state_of("CVE-2026-5000") == ("unknown", ["libport"])
    machine.write("var/lib/dpkg/status", "Package: libnew\n")
    assert state_of("CVE-2026-2000")[0] == "unknown"


def test_a_vendors_kernel_is_not_taken_for_not_installed(home, paths, server):
    DebianRoot(home / "root").install(
        "linux-image-6.11.2-xanmod1", "6.11.2", source="linux-upstream"
    )
    watch(paths, server, tracker_list(dsa("DSA-100-1", {"linux": "6.1.9-1"})))
    answer = run_json("why", CVE)
    assert (answer["state"], answer["packages"][0]["state"]) == ("unknown", "unknown")


def test_why_answers_on_ubuntu_fedora_and_gentoo(home, paths, server, portage):
    portage.install("dev-libs/foo-3", repository="gentoo")
    portage.advise("202601-01", advisory(fixed_in("2")))
    write_config(paths)
    assert state_of("202601-01") == ("fixed", ["dev-libs/foo"])
    UbuntuRoot(home / "ubuntu").install("curl", "2")
    notices = oval(usn("USN-1-1", {"curl": "2", "curl-doc": "2"}))
    write_config(
        paths,
        system_root=str(home / "ubuntu"),
        advisories={"enabled": True, "urls": [server.serve(notices)]},
    )
    run("check")
    assert (state_of(CVE), state_of("curl-doc")[0]) == (("fixed", ["curl"]), "not-installed")
    fedora = RpmRoot(home / "fedora")
    fedora.install({"curl": "2-1"})
    fedora.cache(updateinfo(update("FEDORA-2026-1", {"curl": "2-1"})))
    write_config(paths, system_root=str(fedora.root), advisories={"enabled": True})
    assert state_of(CVE) == ("fixed", ["curl"])


def test_the_history_has_what_was_upgraded_or_removed_newest_first(machine):
    machine.install("libold", "3", source="old")
    run("affected")
    machine.remove("libknown")
    rows = [list(row.values())[1:] for row in run_json("history")]
    assert rows == [
        ["libknown", "known", "apt", "1", None, ["CVE-2026-3000"], "removed"],
        ["libold", "old", "apt", "1", "3", [CVE], "fixed"],
    ]
    assert "old    1 -> 3" in run("history").stdout


def test_the_history_is_kept_for_a_year(rig, server, debian):
    rig.watch(server.serve(tracker_list(dsa("DSA-100-1", {"openssl": "3.0.2-1"}))))
    debian.install("libssl3", "3.0.2-1", source="openssl")
    kept = []
    for days in (0, 360, 1, 10, 1):
        rig.wait(days=days)
        kept.append(len(rig.store.history.newest_first()))
    assert kept == [1, 1, 1, 1, 0]


def test_affected_ends_with_its_headline_and_the_command(machine):
    assert run("affected").stdout.splitlines()[-3:] == [
        "2 packages need security updates: 2 can be updated now",
        "To apply the fixes, run:",
        "  sudo apt update; sudo apt upgrade",
    ]


def test_what_only_shares_the_kernels_source_is_info_and_never_exploited(rig, server, debian):
    debian.install("linux-libc-dev", "6.1.1-1", source="linux")
    listed = tracker_list(
        dsa("DSA-1-1", {"linux": "6.1.9-1"}),
        dsa("DSA-2-1", {"openssl": "4"}, cves=["CVE-2020-2000"]),
    )
    rig.watch(
        server.serve(listed),
        advisories={"exploited": True, "exploited_url": server.serve(catalog(CVE), path="/kev")},
    )
    assert [(p.name, p.threat.severity) for p in rig.packages] == [
        ("libssl3", "warning"),
        ("linux-libc-dev", "info"),
    ]
    assert (rig.overview.danger, "flaws" in why_words(rig.packages[1:])) == ("vulnerable", True)
    assert rig.popups() == ["2 packages need security updates"]
    debian.install("linux-image-6.1.0-1-amd64", "6.1.1-1", source="linux-signed-amd64")
    rig.wait(seconds=40)
    assert [p.name for p in rig.packages if p.threat.exploited_since] == [
        "linux-image-6.1.0-1-amd64"
    ]


def test_the_exploited_alert_has_the_catalogs_words_and_what_to_do(rig, server, debian):
    kev = catalog(CVE).replace(b'"dateAdded"', b'"shortDescription": "It runs code.", "dateAdded"')
    rig.watch(
        server.serve(tracker_list()),
        advisories={"exploited": True, "exploited_url": server.serve(kev, path="/kev")},
    )
    server.serve(
        tracker_list(dsa("DSA-1-1", {"openssl": "4"}), dsa("DSA-2-1", {"openssl": "5"}, cves=[]))
    )
    rig.check()
    (popup,) = rig.screen.shown
    assert popup.body == f"openssl: It runs code. ({CVE})\nRun: sudo apt update; sudo apt upgrade"


def test_a_folded_notification_opens_with_the_package_in_its_title(rig, server, debian):
    rig.watch(server.serve(tracker_list()))
    rig.service.announcer.screen.slots, advisories = 1, []
    for number, name in enumerate(("sed", "jq")):
        debian.install(name, "1")
        advisories.append(dsa(f"DSA-{number}-1", {name: "2"}))
        server.serve(tracker_list(*advisories))
        rig.check()
    assert [
        text.split()[0] for text in (rig.screen.shown[-1].title, rig.screen.shown[-1].body)
    ] == ["jq", "jq:"]


def test_fixes_that_need_pro_are_set_aside_once_but_for_exploited_flaws(rig, home, server):
    ubuntu, notices = UbuntuRoot(home / "root"), [usn("USN-1-1", {"vlc": "2"}, pro=True)]
    for name in ("vlc", "gimp", "sox"):
        ubuntu.install(name, "1")
    rig.watch(
        server.serve(oval(*notices)),
        advisories={
            "exploited": True,
            "exploited_url": server.serve(catalog("CVE-2026-3000"), path="/kev"),
        },
    )
    accepting.accept(rig.service.profile(), "ubuntu-pro", "No subscription", None)
    rig.popups()
    notices.append(usn("USN-2-1", {"gimp": "2"}, pro=True))
    server.serve(oval(*notices))
    rig.check()
    assert (rig.verdict, rig.popups(), rig.overview.unread) == ("clear", [], 0)
    server.serve(oval(*notices, usn("USN-3-1", {"sox": "2"}, pro=True, cves=["CVE-2026-3000"])))
    rig.check()
    assert ([each.name for each in rig.packages], len(rig.popups())) == (["sox"], 1)
    accepting.unaccept(rig.service.profile(), "ubuntu-pro")
    assert len(rig.packages) == 3


NOW = datetime(2026, 1, 31, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("1 month", NOW.replace(month=2, day=28)),
        (" 13 Months", NOW.replace(year=2027, month=2, day=28)),
        ("2 weeks", NOW + timedelta(days=14)),
        ("90d", NOW + timedelta(days=90)),
        ("3 min", NOW + timedelta(minutes=3)),
        ("1 year", NOW.replace(year=2027)),
        ("2026/3/1", datetime(2026, 3, 1, 23, 59, 59, tzinfo=UTC)),
    ],
)
def test_an_acceptance_ends_after_a_length_or_on_a_date(text, end):
    assert parse_end(text, NOW) == end


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3m", "ambiguous"),
        ("3 M", "ambiguous"),
        ("0d", "future"),
        ("2020-01-01", "future"),
        ("01/02/2027", "a date such as"),
        ("2026-02-30", "a date such as"),
    ],
)
def test_an_unclear_end_names_its_cause(text, cause):
    with pytest.raises(BadValueError, match=cause):
        parse_end(text, NOW)
