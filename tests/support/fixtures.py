"""Profiles as earlier releases stored them."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tray.base.files import write_atomically
from tray.machine.cache import origin_of
from tray.systems.interface import Download

FIXTURES = Path(__file__).parents[1] / "fixtures"


def rehomed(number, name, home):
    """A local file's origin is a hash of its path, and so moves along."""
    text = (FIXTURES / f"format-{number}" / name).read_text().replace("/srv/fixture", str(home))
    for file in ("list", "catalog.json"):
        old, new = (f"{each}/config/notice-tray/{file}" for each in ("/srv/fixture", home))
        text = text.replace(origin_of(Download(old)), origin_of(Download(new)))
    return text


def install_fixture(number, paths, home):
    shutil.copytree(FIXTURES / f"format-{number}", paths.config.parent)
    paths.config.write_text(rehomed(number, "config.toml", home))
    paths.state.parent.mkdir(parents=True)
    for kept in (FIXTURES / f"format-{number}").glob("*/*"):
        name = f"{kept.parent.name}/{kept.name}"
        write_atomically(paths.state.parent / name, rehomed(number, name, home).encode())
    with closing(sqlite3.connect(paths.state)) as store:
        store.executescript(rehomed(number, "state.sql", home))
