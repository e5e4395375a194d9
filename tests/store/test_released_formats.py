"""What a release stored must open, whole, in every later one. Never edit these fixtures."""

import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from tests.support.rig import START
from tray.config.reading import load_settings
from tray.store.schema import STEPS

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_every_format_has_a_fixture():
    assert {path.name for path in FIXTURES.iterdir()} == {
        f"format-{n + 1}" for n in range(len(STEPS))
    }


def test_format_1_opens_whole_and_repeats_nothing(rig, home):
    def rehomed(name):
        return (FIXTURES / "format-1" / name).read_text().replace("/srv/fixture", str(home))

    shutil.copytree(FIXTURES / "format-1", rig.paths.config.parent)
    rig.paths.config.write_text(rehomed("config.toml"))
    rig.paths.state.parent.mkdir(parents=True)
    with closing(sqlite3.connect(rig.paths.state)) as store:
        store.executescript(rehomed("state.sql"))
    rig.portage.install("dev-libs/foo-1")
    rig.portage.news("2026-08-02-twin")
    rig.portage.list_unread("2026-08-02-twin")
    rig.restart()

    def notices():
        return {n.title: (n.read, n.applies) for n in rig.notices(inapplicable_too=True)}

    stored = {
        **dict.fromkeys(("flaw", "2026-08-02-twin", "Held outage"), (False, True)),
        **dict.fromkeys(("history", "Old outage"), (True, True)),
        **dict.fromkeys(("dropped", "Outage drill"), (False, False)),
        "elsewhere": (True, False),
    }
    assert load_settings(rig.paths.config).warnings == ()
    assert notices() == stored
    assert [feed.health for feed in rig.overview.feeds] == ["ok", "ok", "failed", "waiting", "ok"]
    assert rig.overview.pause.until == START + timedelta(hours=5)
    assert rig.store.deadlines.holds(START) == {"busy.invalid": START + timedelta(hours=2)}
    assert rig.store.feeds.get("bentoo").serial == 7

    for name in ("bentoo.json", "status.xml"):  # so that they are parsed and recognised afresh
        rig.paths.config.with_name(name).write_text(rehomed(name) + "\n")
    rig.wait(hours=6)
    assert (notices(), rig.popups()) == (stored, ["Held outage", "missing is not working"])
