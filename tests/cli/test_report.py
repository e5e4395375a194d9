import csv
from html.parser import HTMLParser

import pytest

from tests.support.commands import run, run_json
from tests.support.distros import UbuntuRoot, catalog, oval, usn
from tests.support.rig import write_config

REASON = '=HYPERLINK("https://x.example");@SUM(1) <script>alert(1)</script>'


@pytest.fixture(autouse=True)
def ubuntu(home, paths, server):
    root = UbuntuRoot(home / "root")
    for name in ("libssl3", "curl", f"lib{'long' * 12}"):
        root.install(name, "1-1")
    notices = (
        usn("USN-1-1", {"libssl3": "2-1", f"lib{'long' * 12}": "2-1"}),
        usn("USN-2-1", {"curl": "8-1"}, cves=["CVE-2026-2000"]),
    )
    kev = server.serve(catalog("CVE-2026-1000"), path="/kev")
    urls = [server.serve(oval(*notices))]
    write_config(
        paths, advisories={"enabled": True, "urls": urls, "exploited": True, "exploited_url": kev}
    )
    run("check")
    assert run("accept", "curl", "--reason", REASON, "--for", "30d").returncode == 0
    return root


def test_an_acceptance_leaves_the_packages_and_the_exit_code():
    answer = run_json("affected")
    (curl,) = answer["accepted"]
    assert (curl["name"], curl["reason"], bool(curl["until"])) == ("curl", REASON, True)
    assert [each["exploited"] for each in answer["packages"]] == [["CVE-2026-1000"]] * 2
    assert answer["restart"] == {"reboot": False, "programs": [], "services": [], "advice": None}
    run("accept", "CVE-2026-1000", "--reason", "firewalled")
    assert run("affected", "--exit-code").returncode == 0
    assert run("unaccept", "curl").returncode == 0
    assert [run("affected", "--exit-code", *more).returncode for more in ([], ["--exploited"])] == [
        3,
        0,
    ]
    assert run("unaccept", "curl").returncode == 1


def test_the_list_gives_its_reasons_within_80_columns():
    for flags in ([], ["--exploited"]):
        text = run("affected", *flags).stdout
        assert "exploited since 3 March 2026" in text
        assert max(map(len, text.splitlines())) <= 80


def test_with_no_catalog_it_is_not_known_what_is_exploited(paths):
    paths.config.write_text(paths.config.read_text().replace("exploited = true", ""))
    answer = run_json("affected", "--exploited", "--exit-code", code=1)
    assert (answer["known"], answer["packages"], run_json("affected")["known"]) == (False, [], True)


def test_the_table_has_each_finding_and_no_formula(home):
    run("report", home / "r.CSV")
    with (home / "r.CSV").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert {(row["system"], row["verdict"]) for row in rows} == {("Ubuntu 24.04", "affected")}
    found = {(row["row"], row["package"], row["cve"], row["fixed"]) for row in rows}
    assert {
        ("open", "libssl3", "CVE-2026-1000", "2-1"),
        ("accepted", "curl", "CVE-2026-2000", "8-1"),
    } < found
    assert rows[-1]["reason"] == "'" + REASON.replace(";", ";'")


def test_the_table_gives_the_command_that_lifts_a_hold(home, ubuntu):
    ubuntu.install("libssl3", "1-1", status="hold ok installed")
    run("report", home / "r.csv")
    with (home / "r.csv").open(newline="") as file:
        (row,) = (each for each in csv.DictReader(file) if each["package"] == "libssl3")
    assert row["command"].startswith("sudo apt-mark unhold libssl3; ")


def test_the_page_loads_nothing_and_keeps_text_as_text(home):
    run("report", home / "r.html")
    parser, tags, words = HTMLParser(), [], []
    parser.handle_starttag = lambda tag, attributes: tags.extend([tag, *dict(attributes)])
    parser.handle_data = words.append
    parser.feed((home / "r.html").read_text())
    assert not {"script", "link", "img", "src", "iframe"} & set(tags)
    text = " ".join(words)
    assert all(
        part in text for part in (REASON, "Ubuntu 24.04", "2 packages need", "USN-1-1", "1-1 → 2-1")
    )
    assert (home / "r.html").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("name", ["r.html", "r.csv"])
def test_it_replaces_an_earlier_report_and_no_other_file(home, name):
    assert [run("report", home / name).returncode for _ in range(2)] == [0, 0]
    (home / name).write_text("mine")
    assert (run("report", home / name).returncode, (home / name).read_text()) == (1, "mine")


def test_a_file_that_cannot_be_written_is_named(home):
    (home / "file").write_text("")
    assert ".html or .csv" in run("report", home / "r.pdf").stderr
    assert "can't write" in run("report", home / "file/r.csv").stderr


def test_a_report_is_private_even_over_a_file_that_was_not(home):
    (home / "report.csv").touch(0o644)
    run("report", home / "report.csv")
    assert (home / "report.csv").stat().st_mode & 0o777 == 0o600
