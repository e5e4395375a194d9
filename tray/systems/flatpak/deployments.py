"""The applications and runtimes of one Flatpak installation, read from their `deploy` files."""

import re
from collections.abc import Iterator
from glob import glob
from pathlib import Path
from typing import NamedTuple

from tray.base.text import one_line
from tray.systems.browsers.declarations import declares_browser
from tray.systems.browsers.names import product_of
from tray.systems.flatpak import gvariant
from tray.systems.flatpak.gvariant import CONTAINER, NUMBER, TEXT
from tray.systems.flatpak.installations import FlatpakInstallation
from tray.systems.flatpak.remotes import end_of_life

ID = re.compile(r"\w[\w-]*(?:\.[\w-]+){2,}", re.ASCII)
_BUILD = re.compile(rf"((?:app|runtime)/{ID.pattern}/[\w.-]+/[\w.-]+)/[0-9a-f]{{64}}.*", re.ASCII)
_PART_OF_ANOTHER = (".Locale", ".Debug", ".Sources")  # `flatpak list` hides these too
_DESCRIPTIONS = ("export/share/applications/*.desktop", "files/share/*/*.xml")


class Deployment(NamedTuple):
    """An installed ref, such as app/ID/ARCH/BRANCH.

    `commit` is empty if its `deploy` file can't be read. `built` is in Unix seconds.
    """

    place: FlatpakInstallation
    ref: str
    remote: str = ""
    commit: str = ""
    built: int = 0
    runtime: str = ""
    end_of_life: str = ""
    version: str = ""
    name: str = ""
    summary: str = ""

    @property
    def id(self) -> str:
        return self.ref.split("/")[1]

    @property
    def is_app(self) -> bool:
        return self.ref.startswith("app/")

    def is_browser(self) -> bool:
        folder = self.place.folder / self.ref / "active"
        files = (name for pattern in _DESCRIPTIONS for name in glob(pattern, root_dir=folder))
        return self.is_app and bool(product_of(self.id) or declares_browser(folder, files))


def deployments(place: FlatpakInstallation) -> Iterator[Deployment]:
    folders = (
        n for kind in ("app", "runtime") for n in glob(f"{kind}/*/*/*/*", root_dir=place.folder)
    )
    for ref in sorted({found[1] for found in map(_BUILD.fullmatch, folders) if found}):
        if not ref.split("/")[1].endswith(_PART_OF_ANOTHER):
            try:
                yield _read(place, ref, place.folder / ref / "active")
            except (OSError, ValueError):
                yield Deployment(place, ref)


def _read(place: FlatpakInstallation, ref: str, active: Path) -> Deployment:
    """Reads a ref's `deploy` file. Raises OSError or ValueError.

    A build from an OCI remote gets its `alt-id` as its commit, since the remote knows it by that.
    """
    data = (active / "deploy").read_bytes()
    remote, commit, _paths, _size, more = gvariant.members(data, TEXT * 3 + NUMBER + CONTAINER)
    fields = gvariant.dictionary(more)
    if not (commit and active.resolve().name.startswith(gvariant.text(commit))):
        raise ValueError("it is not about this build")

    def field(name: str) -> str:
        return one_line(gvariant.text(fields.get(name, b"")), 200)

    return Deployment(
        place,
        ref,
        remote=one_line(gvariant.text(remote), 200),
        commit=field("alt-id") or gvariant.text(commit),
        built=int.from_bytes(fields.get("timestamp", b""), "little"),
        runtime=f"runtime/{field('runtime')}",
        end_of_life=end_of_life(fields),
        version=field("appdata-version"),
        name=field("appdata-name"),
        summary=field("appdata-summary"),
    )
