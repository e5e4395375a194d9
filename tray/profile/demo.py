"""A throw-away profile with made-up feeds, packages and advisories."""

import json
import shutil
import tempfile
from email.utils import formatdate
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
        root = self._copy_root()
        system_root = f"system_root = {json.dumps(str(root), ensure_ascii=False)}\n\n"
        config = system_root.encode() + (_DATA / "config.toml").read_bytes()
        write_atomically(self.paths.config, config)
        write_atomically(self._feed, (_DATA / "notices.json").read_bytes())
        _weekday, day, month, _year, time, _zone = formatdate(usegmt=True).split()  # in English
        status = (_DATA / "status.json").read_text("utf-8")
        status = status.replace("$now", f"{month} {day}, {time[:5]} UTC")
        write_atomically(self._feed.with_name("status.json"), status.encode())

    def publish_later_notice(self) -> None:
        feed = json.loads(self._feed.read_bytes())
        feed["items"].insert(0, json.loads((_DATA / "later-item.json").read_bytes()))
        feed["_bentoo"]["serial"] += 1
        write_atomically(self._feed, json.dumps(feed).encode())

    def clean_up(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _copy_root(self) -> Path:
        """The advisories count as current from when their files were written."""
        root = self._folder / "root"
        for file in filter(Path.is_file, (_DATA / "root").rglob("*")):
            copy = root / file.relative_to(_DATA / "root")
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        return root
