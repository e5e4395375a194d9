"""The commands and the tray as real processes: German for people, and unchanged for scripts."""

import json
import re
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.support.commands import run_installed
from tests.support.documents import bentoo as bentoo_feed
from tests.support.documents import item
from tests.support.rig import write_config
from tests.support.server import Reply
from tests.support.waiting import eventually
from tray.profile.paths import Paths


@pytest.fixture
def german(locales):
    return {"LOCPATH": locales, "LANG": "de_DE.UTF-8", "LANGUAGE": "de"}


@pytest.fixture
def feeds(server):
    good = server.serve(bentoo_feed(item("flaw", "security", "warning"), item("noise", "security")))
    gone = {"name": "gone", "url": server.serve(Reply(404), path="/gone")}
    rules = [{"title": ["noise"], "then": "hide"}]
    write_config(Paths.of_user(), good, gone, rule=rules, stray=1)


def test_help_and_usage_errors_are_translated(speak):
    speak(LANGUAGE="de")
    page = run_installed("--help").stdout
    for words in ("Optionen:", "Befehle:", "Diese Hilfe zeigen", "Eine Pause beenden,"):
        assert words in page
    refused = run_installed("snooze")
    assert refused.returncode == 2
    assert "Fehler: Es fehlt das Argument 'REF'." in refused.stderr
    assert "muss eine Dauer mit Einheit sein" in run_installed("pause", "bald").stderr


def test_click_speaks_english_where_we_do(speak):
    speak(LANGUAGE="en:de")
    assert "Options:" in run_installed("--help").stdout


def test_a_stored_problem_appears_in_the_language_of_the_moment(feeds, speak, german):
    speak(**german)
    assert run_installed("check").returncode == 1
    assert re.search(r"gone +gestört +Feed nicht gefunden \(404\)", run_installed("status").stdout)
    assert re.search(r"\d\d\.\d\d\.\d{4} +Warnung ", run_installed("list").stdout)
    waybar = json.loads(run_installed("status", "--waybar").stdout)
    assert (waybar["class"], "Feed nicht gefunden" in waybar["tooltip"]) == ("failed", True)
    with closing(sqlite3.connect(Paths.of_user().state)) as store:
        assert not re.search("gefunden|Regel", "\n".join(store.iterdump()))
    speak(LANGUAGE="pt_BR")
    assert "feed não encontrado (404)" in run_installed("status").stdout


def test_json_logs_and_exit_codes_are_the_same_in_german(feeds, server, speak, german):
    commands = [
        ("status",),
        ("list", "--all"),
        ("show", "noise"),
        ("show", "missing"),
        ("affected",),
        ("doctor",),
        ("fetch", server.serve(Reply(403), path="/denied")),
        ("pause", "soon"),
        ("snooze",),
    ]

    def results():
        ended = [run_installed(*command, "--json") for command in commands]
        logged = re.findall(r"WARNING .*", run_installed("status").stderr)
        assert logged
        return [(each.returncode, json.loads(each.stdout)) for each in ended], logged

    run_installed("check")
    english = results()
    speak(**german)
    assert results() == english
    assert run_installed("autostart", "status").stdout == "off\n"


@pytest.mark.parametrize("as_json", [False, True])
def test_watch_and_its_hook_give_scripts_english(desktop, server, home, speak, german, as_json):
    got = home / "got"
    hook = [sys.executable, "-c", f"import sys; open({str(got)!r}, 'w').write(sys.stdin.read())"]
    url = server.serve(bentoo_feed(item("flaw", "security", "warning")))
    write_config(Paths.of_user(), url, on_notice=hook)
    speak(**german)
    command = [sys.executable, "-m", "tray", "watch", *["--json"] * as_json]
    with (home / "printed").open("w") as printed:
        desktop.start(*command, stdout=printed)
    notice = json.loads(eventually(lambda: got.exists() and got.read_text()))
    assert (notice["severity"], notice["type"]) == ("warning", "security")
    line = eventually((home / "printed").read_text)
    assert json.loads(line) == notice if as_json else line.startswith("Warnung ")


def test_the_tray_stores_and_logs_the_systems_errors_in_english(desktop, server, speak, german):
    url = server.serve(bentoo_feed(item("flaw", "security", "warning")))
    write_config(Paths.of_user(), url, on_notice=["/no/such/program"])
    speak(**german)
    desktop.start_everything()
    desktop.start_tray()
    assert eventually(lambda: desktop.logged("could not be started (No such file or directory)"))
    assert eventually(lambda: "Das on_notice-Programm ist fehlgeschlagen" in desktop.titles())


@pytest.mark.parametrize("command", ["autostart", "launcher"])
def test_a_written_desktop_entry_has_every_language(home, command):
    run_installed(command, "on")
    (entry,) = home.glob("*/*/notice-tray.desktop")
    assert {"de", "pt_BR"} <= set(re.findall(r"(?m)^Comment\[(\w+)\]=", entry.read_text()))
