"""A throw-away profile with made-up feeds, packages and advisories."""

import json
import shutil
import tarfile
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import formatdate
from pathlib import Path

from tray import RESOURCES
from tray.base.files import write_atomically
from tray.model.findings import Acceptance, AcceptedFlaw
from tray.profile.opening import open_store
from tray.profile.paths import Paths
from tray.systems.portage.layout import has_portage

_DATA = RESOURCES / "demo"
_ACCEPTED = {"dpkg": ("apt", "libpretend"), "portage": ("portage", "media-libs/libpretend")}


class Demo:
    """A temporary profile with made-up feeds and a made-up machine.

    That machine has Portage if the one under `real_root` does, and otherwise dpkg.
    """

    LATER_MS = 10_000

    def __init__(self, real_root: Path = Path("/")) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="notice-tray-demo-"))
        self.paths = Paths.under(self._folder)
        self._data = _DATA / ("portage" if has_portage(real_root) else "dpkg")
        config = self.paths.config
        # The advisories count as current from when their files were written.
        for file in filter(Path.is_file, self._data.rglob("*")):
            _write_dated(file, config.parent / file.relative_to(self._data))
        for name in ("status.json", "exploited.json"):
            _write_dated(_DATA / name, config.with_name(name))
        self._add_browser()
        root = json.dumps(str(config.with_name("root")), ensure_ascii=False)
        write_atomically(config, f"system_root = {root}\n\n".encode() + config.read_bytes())
        with closing(open_store(self.paths)) as store:
            store.acceptances.save(_acceptance(*_ACCEPTED[self._data.name]))

    def go_on(self) -> None:
        """Publishes a notice, and upgrades a package that asks for a restart."""
        self._publish_later_notice()
        root = self.paths.config.with_name("root")
        for folder in root.glob("var/db/pkg/*/fauxzip-5.4.2"):
            folder.rename(folder.with_name("fauxzip-5.4.6"))
        for status in root.glob("var/lib/dpkg/status"):
            write_atomically(status, status.read_bytes().replace(b"5.4.2-1", b"5.4.2-1+deb13u1"))
        write_atomically(root / "run/reboot-required", b"")

    def _add_browser(self) -> None:
        """Adds a made-up Firefox as a Snap, which Mozilla's advisories cover on any system."""
        folder, name = self.paths.config.parent, "mfsa2099-01.yml"
        _write_dated(_DATA / "snap.yaml", folder / "root/snap/firefox/current/meta/snap.yaml")
        _write_dated(_DATA / name, folder / name)
        with tarfile.open(folder / "mozilla.tar", "w") as archive:
            archive.add(folder / name, f"announce/2099/{name}")

    def _publish_later_notice(self) -> None:
        path = self.paths.config.with_name("notices.json")
        feed = json.loads(path.read_bytes())
        feed["items"].insert(0, json.loads((self._data / "later-item.json").read_bytes()))
        feed["_bentoo"]["serial"] += 1
        write_atomically(path, json.dumps(feed).encode())

    def clean_up(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _acceptance(manager: str, source: str) -> Acceptance:
    now, reason = datetime.now(UTC), "It only opens our own images"
    flaws = frozenset(
        AcceptedFlaw(manager, source, f"CVE-2099-200{n}", has_fix=True) for n in (1, 2, 3)
    )
    return Acceptance(source, manager, reason, now, now + timedelta(days=30), flaws)


def _write_dated(template: Path, copy: Path) -> None:
    _weekday, day, month, year, time, _zone = formatdate(usegmt=True).split()  # in English
    text = template.read_text("utf-8").replace("$today", f"{day} {month} {year}")
    text = text.replace("$date", datetime.now(UTC).date().isoformat())
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_text(text.replace("$now", f"{month} {day}, {time[:5]} UTC"), "utf-8")
