"""A throw-away profile with a bundled feed and package database."""

import json
import shutil
import tempfile
from pathlib import Path

from tray.bundled import RESOURCES
from tray.files import write_atomically
from tray.profile.paths import Paths

_DATA = RESOURCES / "demo"


class Demo:
    LATER_MS = 10_000

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="notice-tray-demo-"))
        self.paths = Paths.under(self._folder)
        self._feed = self.paths.config.with_name("notices.json")
        root = json.dumps(str(_DATA / "root"), ensure_ascii=False)
        config = f'system_root = {root}\n\n[[feed]]\nname = "demo"\nurl = "{self._feed.name}"\n'
        write_atomically(self.paths.config, config.encode())
        write_atomically(self._feed, (_DATA / "notices.json").read_bytes())

    def publish_later_notice(self) -> None:
        feed = json.loads(self._feed.read_bytes())
        feed["items"].insert(0, json.loads((_DATA / "later-item.json").read_bytes()))
        feed["_bentoo"]["serial"] += 1
        write_atomically(self._feed, json.dumps(feed).encode())

    def clean_up(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
