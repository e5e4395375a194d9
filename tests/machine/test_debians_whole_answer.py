"""The per-release file and apt, beside the lists."""

import os
import subprocess
from datetime import timedelta

import pytest

from tests.support.commands import run, run_json
from tests.support.distros import dsa, tracker_file, tracker_list
from tests.support.rig import START, write_config
from tests.support.server import Reply
from tray.machine.status_words import headline, warning_lines

ADVISED = ("openssl", "CVE-2026-1000", "S ?F", "", "3.0.2-1")
QUIET = ("openssl", "CVE-2026-2000", "S ?F", "", "3.0.3-1")
UNFIXED = ("openssl", "CVE-2026-3000", "S ? ", "", "")
OTHER = ("absent", "CVE-2026-4000", "S ? ", "", "")
OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"})
NEEDED = "openssl needs a security update"


@pytest.fixture
def publish(server):
    def serve(*rows, advisories=()):
        lists = server.serve(tracker_list(*advisories), path="/list")
        return lists, server.serve(tracker_file(OTHER, *rows), path="/bookworm")

    return serve


def flaws(rig):
    return [(finding.advisory, finding.cve, finding.fixed) for finding in rig.findings]


def test_the_lists_give_the_ids_and_the_file_gives_the_rest(rig, debian, publish):
    debian.install("openssl", "3.0.1-1")
    rig.watch(*publish(ADVISED, QUIET, UNFIXED, advisories=[OPENSSL]))
    assert flaws(rig)[:3] == [
        ("", "CVE-2026-2000", "3.0.3-1"),
        ("", "CVE-2026-3000", None),
        ("DSA-100-1", "CVE-2026-1000", "3.0.2-1"),
    ]
    assert {notice.id: notice.cves for notice in rig.notices()} == {
        "DSA-100-1": ("CVE-2026-1000",),
        "update:openssl": ("CVE-2026-2000",),
    }
    assert (len(rig.popups()), rig.packages[0].fixed) == (1, "3.0.3-1")


def test_a_flaw_with_no_fix_and_no_advisory_is_listed_only_on_request(debian, publish, paths):
    write_config(paths, advisories={"enabled": True, "urls": publish(UNFIXED)})
    run("check")
    assert (run_json("list", "--all"), run_json("affected")["packages"]) == ([], [])
    assert run_json("status")["affected_packages"] == 0
    (package,) = run_json("affected", "--unfixed", "--exit-code")["packages"]
    assert (package["name"], package["cves"], package["fixed"]) == ("libssl3", [UNFIXED[1]], None)


def test_an_advisory_outranks_a_file_that_has_not_heard_of_the_fix(rig, debian, publish):
    debian.install("libssl3", "3.0.2-1", source="openssl")
    rig.watch(*publish(("openssl", "CVE-2026-1000", "S ? ", "", ""), advisories=[OPENSSL]))
    assert rig.findings == []


def test_each_new_upgrade_is_told_once_whoever_knows_of_it_first(rig, debian, publish):
    def told(*rows, **more):
        publish(*rows, **more)
        rig.check()
        return rig.popups()

    rig.watch(*publish(UNFIXED))
    debian.offer("bookworm", {})
    assert told(UNFIXED) == []
    debian.offer("bookworm-security", {"libssl3": "3.0.2-1"})
    rig.wait(seconds=40)
    assert (rig.popups(), flaws(rig)[0]) == ([NEEDED], ("", "", "3.0.2-1"))
    assert told(ADVISED) == told(ADVISED, advisories=[OPENSSL]) == []
    assert rig.unread == ["DSA-100-1: openssl - security update"]
    assert told(ADVISED, (*QUIET[:4], "3.0.2-1"), advisories=[OPENSSL]) == []
    assert told(ADVISED, (*UNFIXED[:2], *QUIET[2:]), advisories=[OPENSSL]) == [NEEDED]


def test_an_upgrade_that_was_never_shown_swallows_nothing(rig, debian, publish):
    rig.watch(*publish())
    rig.pause(hours=1)
    publish(ADVISED)
    rig.check()
    publish(ADVISED, advisories=[OPENSSL])
    rig.check()
    rig.wait(hours=2)
    assert rig.popups() == [NEEDED]


def test_the_files_first_arrival_makes_one_notification(rig, debian, publish, server):
    names = ("foo", "bar", "baz")
    for name in names:
        debian.install(name, "1")
    urls = publish()
    server.serve(Reply(404), path="/bookworm")
    rig.watch(*urls)
    assert rig.verdict[0] == "advisories-missing"
    assert "/bookworm" in str(rig.overview.machine.verdict.doubts[0])
    assert rig.popups() == ["Can't tell whether this machine is safe"]
    publish(*((name, "CVE-2026-1000", "S ?F", "2", "") for name in names))
    rig.check()
    assert (len(rig.popups()), len(rig.unread)) == (1, 3)


def test_the_file_is_fetched_once_a_day_unless_the_user_asks(rig, debian, publish, server):
    def fetches():
        return sum(request.path == "/bookworm" for request in server.requests)

    rig.watch(*publish())
    for _ in range(23):
        rig.wait(hours=1)
    assert (fetches(), len(server.requests) > 3, rig.verdict) == (1, True, "clear")
    rig.wait(hours=9)
    rig.check()
    assert fetches() == 3


def test_the_file_is_dated_by_its_cves_and_by_when_it_last_changed(rig, debian, server):
    rig.watch(server.serve(tracker_file(OTHER, others=1000)))
    assert rig.verdict == "clear"
    debian.install("foo", "1")
    rig.wait(days=31)
    assert rig.verdict == ["advisories-stale"]
    rig.watch(
        server.serve(
            tracker_file(("a", "CVE-2023-1", "S ? ", "", ""), others=1000, year=2023), path="/old"
        )
    )
    assert rig.overview.machine.data_from.year == 2023


def test_a_file_that_has_lost_many_flaws_is_refused(rig, debian, server):
    rig.watch(server.serve(tracker_file(ADVISED, others=300), tracker_file(OTHER, others=100)))
    rig.check()
    assert (rig.verdict, "shorter" in rig.error) == ("affected", True)


def test_with_the_lists_alone_it_says_so_and_can_be_clear(rig, debian, server):
    rig.watch(server.serve(tracker_list()))
    notes = [note.code for note in rig.overview.machine.notes]
    assert (rig.verdict, "covers-advisories-alone" in notes) == ("clear", True)


def test_a_list_that_has_stopped_naming_the_release_is_a_doubt(rig, debian, server):
    later = tracker_list(day=START).replace(b"bookworm", b"trixie")
    rig.watch(server.serve(tracker_list(day=START - timedelta(days=99)) + later))
    assert rig.verdict == ["release-not-covered-since"]


@pytest.mark.parametrize(
    ("suite", "release"),
    [("bookworm-security", {}), ("oldstable-security", {"Codename": "bookworm-security"})],
)
def test_an_upgrade_from_a_security_suite_is_a_finding(rig, debian, publish, suite, release):
    rig.watch(*publish())
    debian.offer(suite, {"libssl3": "3.0.2-1"}, **release)
    assert rig.verdict == ["scan-pending"]
    rig.wait(seconds=40)
    assert rig.verdict == "affected"


def test_a_later_releases_security_suite_that_is_pinned_low_is_not_ours(rig, debian, publish):
    debian.offer("bookworm", {"libssl3": "3.0.1-1"})
    debian.offer("trixie-security", {"libssl3": "3.5-1"})
    debian.write(
        "etc/apt/preferences", "Package: *\nPin: release a=trixie-security\nPin-Priority: 1\n"
    )
    rig.watch(*publish())
    assert rig.verdict == "clear"


def test_what_apt_knew_stays_when_its_lists_are_cleaned(rig, debian, publish):
    debian.offer("bookworm-security", {"libssl3": "3.0.2-1"})
    rig.watch(*publish())
    for path in (debian.root / "var/lib/apt/lists").iterdir():
        path.unlink()
    rig.wait(seconds=40)
    assert flaws(rig) == [("", "", "3.0.2-1")]
    debian.install("libssl3", "3.0.2-1", source="openssl")
    rig.wait(seconds=40)
    assert rig.verdict == "clear"


@pytest.mark.parametrize(
    ("offered", "obstacle"),
    [("3.0.1-1", "not-offered"), ("3.0.1-2", "not-offered"), ("3.0.5-1", None)],
)
def test_a_fix_that_apt_does_not_have_yet_gets_a_command_that_refreshes_first(
    rig, debian, publish, offered, obstacle
):
    debian.offer("bookworm", {"libssl3": offered})
    debian.offer("bookworm-security", {})
    rig.watch(*publish(advisories=[OPENSSL]))
    assert (rig.findings[0].obstacle, rig.fix.split("; ")[0]) == (obstacle, "sudo apt update")


def test_a_package_that_a_held_one_keeps_back_is_not_in_the_command(rig, debian, publish):
    debian.install("app", "1", status="hold ok installed", depends="libssl3 (= 3.0.1-1)")
    debian.offer("bookworm", {"libssl3": "3.0.2-1"})
    rig.watch(*publish(advisories=[OPENSSL]))
    assert (rig.findings[0].obstacle, rig.fix) == ("kept-back", None)


def test_the_step_for_a_kept_back_fix_lifts_only_the_hold_that_is_in_its_way(rig, debian, publish):
    for name in ("needed", "unrelated"):
        debian.install(name, "1", status="hold ok installed")
    debian.install("ordinary", "1")
    versions = {"libssl3": "3.0.2-1", "needed": "2", "unrelated": "2", "ordinary": "2"}
    debian.offer("bookworm", versions, depends={"libssl3": "needed (>= 2)"})
    rig.watch(*publish(advisories=[OPENSSL]))
    assert rig.findings[0].remedy.command == (
        "sudo apt-mark unhold needed; sudo apt update; sudo apt full-upgrade"
    )


def test_a_fix_whose_dependency_no_list_has_gets_a_command_that_names_it(rig, debian, publish):
    debian.offer("bookworm", {"libssl3": "3.0.2-1"}, depends={"libssl3": "absent"})
    rig.watch(*publish(advisories=[OPENSSL]))
    remedy = rig.findings[0].remedy
    assert remedy.command.endswith("--only-upgrade libssl3")
    assert "what it lacks" in remedy.cautions[0].words


def test_nothing_can_be_updated_now_while_apt_cannot_read_its_sources(rig, debian, publish):
    debian.offer("bookworm", {"libssl3": "3.0.2-1"})
    broken = debian.write("etc/apt/sources.list.d/typo.list", "dbe https://mirror.example/ x main")
    rig.watch(*publish(advisories=[OPENSSL]))
    assert headline(rig.machine).endswith("1 needs another step first")
    assert str(broken) in "".join(warning_lines(rig.machine))
    broken.unlink()
    rig.wait(minutes=1)
    assert headline(rig.machine).endswith("1 can be updated now")


def test_an_apt_that_fails_is_a_doubt_and_is_asked_again(rig, debian, publish, home, monkeypatch):
    debian.offer("bookworm", {})
    broken = debian.write("bin/apt-cache", "#!/bin/sh\necho E: broken >&2; exit 100")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", f"{broken.parent}:{os.environ['PATH']}")
    rig.watch(*publish())
    assert rig.verdict == ["apt-failed"]
    broken.unlink()
    rig.wait(minutes=1)
    assert rig.verdict == "clear"


def test_apt_is_only_read_and_does_what_the_command_says(rig, debian, publish):
    debian.offer("bookworm-security", {"libssl3": "3.0.2-1"})
    before = sorted(debian.root.rglob("*"))
    rig.watch(*publish())
    assert sorted(debian.root.rglob("*")) == before
    root = [f"-oDir={debian.root}", f"-oDir::State::status={debian.root}/var/lib/dpkg/status"]
    words = rig.fix.partition("sudo apt update; sudo apt ")[2].split()
    options = "-oAPT::Architecture=amd64", "-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache="
    plan = subprocess.check_output(["apt-get", "-s", *root, *options, *words], text=True)
    assert ("Inst libssl3" in plan, "--mark-auto" in words) == (True, True)
