"""A throw-away profile with made-up feeds, packages and advisories."""

import json
import shutil
import tempfile
from email.utils import formatdate
from pathlib import Path

from tray.bundled import RESOURCES
from tray.files import write_atomically
from tray.profile.paths import Paths
from tray.systems.host import has_portage

_DATA = RESOURCES / "demo"


class Demo:
    """Its made-up machine has Portage if the one under `real_root` does, and otherwise dpkg."""

    LATER_MS = 10_000

    def __init__(self, real_root: Path = Path("/")) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="notice-tray-demo-"))
        self.paths = Paths.under(self._folder)
        self._data = _DATA / ("portage" if has_portage(real_root) else "dpkg")
        config = self.paths.config
        # The advisories count as current from when their files were written.
        for file in filter(Path.is_file, self._data.rglob("*")):
            _write_dated(file, config.parent / file.relative_to(self._data))
        _write_dated(_DATA / "status.json", config.with_name("status.json"))
        root = json.dumps(str(config.with_name("root")), ensure_ascii=False)
        write_atomically(config, f"system_root = {root}\n\n".encode() + config.read_bytes())

    def publish_later_notice(self) -> None:
        path = self.paths.config.with_name("notices.json")
        feed = json.loads(path.read_bytes())
        feed["items"].insert(0, json.loads((self._data / "later-item.json").read_bytes()))
        feed["_bentoo"]["serial"] += 1
        write_atomically(path, json.dumps(feed).encode())

    def clean_up(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _write_dated(template: Path, copy: Path) -> None:
    _weekday, day, month, year, time, _zone = formatdate(usegmt=True).split()  # in English
    text = template.read_text("utf-8").replace("$today", f"{day} {month} {year}")
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(text.replace("$now", f"{month} {day}, {time[:5]} UTC"), "utf-8")
