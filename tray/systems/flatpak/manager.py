"""The installed Flatpaks: their versions, the updates in the cache, and their ends of life."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.base.files import joint_stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import CoverageGaps, Finding, Obstacle, Unjudged
from tray.systems.fields import compare_numbers, modified
from tray.systems.flatpak.installations import FlatpakInstallation, installations
from tray.systems.installation import Installation, is_this_machine
from tray.systems.interface import LISTS_LAST, InstalledPackage, Update

FLATPAK = "flatpak"
_ID = re.compile(r"\w[\w-]*(?:\.[\w-]+){2,}", re.ASCII)
_REF = re.compile(rf"(?:app/|runtime/)?({_ID.pattern}/[\w.-]+/[\w.-]+)", re.ASCII)
_END_OF_LIFE = re.compile(r"(?:^|,)eol=(.*?)(?:,eol-rebase=.*)?$|(?:^|,)eol-rebase=(.*)")
_COLUMNS = ("ref", "origin", "active", "runtime", "options", "version", "name", "description")


class _Ref(NamedTuple):
    """An installed application or runtime. `ref` is its id, architecture and branch."""

    place: FlatpakInstallation
    ref: str
    remote: str
    commit: str
    runtime: str
    options: str
    version: str
    name: str
    description: str

    @property
    def id(self) -> str:
        return self.ref.partition("/")[0]

    @property
    def is_app(self) -> bool:
        return "runtime" not in self.options.partition("eol")[0].split(",")

    @property
    def installed_at(self) -> datetime | None:
        kind = "app" if self.is_app else "runtime"
        return modified(self.place.folder / kind / self.ref / "active/deploy")

    @property
    def package(self) -> InstalledPackage:
        return InstalledPackage(
            FLATPAK, self.id, self.version or self.commit, self.description, "Flatpak"
        )


class _Remote(NamedTuple):
    """`updates` has the options of each ref with a newer build. A local one has no `cached_at`."""

    updates: dict[str, str]
    cached_at: datetime | None = None


class FlatpakInventory:
    def __init__(self, places: Sequence[FlatpakInstallation]) -> None:
        self._refs = [ref for place in places for ref in _installed(place)]
        self._apps = [ref for ref in self._refs if ref.is_app]
        self._by_ref = {(each.place, each.ref): each for each in self._refs}
        used = dict.fromkeys((each.place, each.remote) for each in self._refs)
        self._remotes = {pair: _read_remote(*pair) for pair in used}
        self._places = places
        self.count = len(self._apps)

    def named(self, name: str) -> list[InstalledPackage]:
        return [app.package for app in self._apps if app.id == name]

    def update_of(self, package: InstalledPackage) -> Update:
        apps = [app for app in self._apps if app.package == package]
        app = max(apps, key=lambda each: self._waiting(each) is not None)
        if app.remote not in app.place.remotes():
            return Update(obstacle=Obstacle.NO_REPOSITORY)
        remote = self._remotes[app.place, app.remote]
        if self._waiting(app) is None:
            doubt = Problem("no-lists", command="flatpak update")
            if remote is None:
                return Update(doubt=doubt)
            return (
                Update(doubt=doubt, doubt_since=remote.cached_at + LISTS_LAST)
                if remote.cached_at
                else Update()
            )
        # The packager types the version, and may leave it as it was.
        offered = _updates(app.place, app.remote, "version").get(app.ref)
        return Update(True, offered if offered and offered != app.version else None)

    def automatic(self, finding: Finding) -> None:
        """A software centre may update Flatpaks, but leaves no sign that it does."""

    def gaps(self) -> CoverageGaps:
        notes = (Problem("covers-flatpaks", count=self.count),) * bool(self.count)
        return CoverageGaps(unjudged=tuple(self._ended()), notes=notes)

    def _ended(self) -> Iterator[Unjudged]:
        for app in self._apps:
            title = f"{one_line(app.name, 80) or app.id} (Flatpak)"
            places = app.place, *self._places
            runtime = next(filter(None, (self._by_ref.get((p, app.runtime)) for p in places)), None)
            if why := self._end_of(app):
                problem = Problem("flatpak-ended", package=title, why=why)
            elif runtime and (why := self._end_of(runtime)):
                code = "runtime-ended" if self._waiting(app) is None else "runtime-ended-update"
                problem = Problem(code, package=title, why=why, id=app.id)
            else:
                continue
            yield Unjudged(FLATPAK, app.id, app.id, problem, title=title)

    def _end_of(self, ref: _Ref) -> str:
        """The publisher's reason. One that came after the installation is only in the cache."""
        for options in (self._waiting(ref) or "", ref.options):
            if found := _END_OF_LIFE.search(options):
                return one_line(found[1] or found[2] or "-")
        return ""

    def _waiting(self, ref: _Ref) -> str | None:
        """The options of a newer build. A list that is older than our build can't have one."""
        remote, installed_at = self._remotes[ref.place, ref.remote], ref.installed_at
        if not remote or (remote.cached_at and installed_at and remote.cached_at < installed_at):
            return None
        return remote.updates.get(ref.ref)


@dataclass(frozen=True)
class Flatpak:
    places: tuple[FlatpakInstallation, ...]
    id = FLATPAK

    def stamp(self) -> str:
        names = (".changed", "repo/config", "appstream")
        files = [place.folder / name for place in self.places for name in names]
        return joint_stamp([*files, *(place.summaries for place in self.places)])

    def is_busy(self) -> bool:
        return False  # a new build takes the old one's place in one step

    def compare(self, one: str, other: str) -> int:
        return compare_numbers(one, other)

    def upgrade_command(self, targets: Sequence[str], *, only: bool) -> str | None:
        names = " ".join(filter(_ID.fullmatch, targets))
        return f"flatpak update {names}" if names else None

    def files_of(self, package: str) -> list[str]:
        return []  # a sandbox sees its files under other paths

    def inventory(self) -> FlatpakInventory:
        return FlatpakInventory(self.places)


def find_flatpak(installation: Installation) -> Flatpak | None:
    """Files that an uninstalled `flatpak` has left on this very machine can't be run."""
    places = installations(installation.root)
    is_left_over = places and is_this_machine(installation.root) and not shutil.which("flatpak")
    return Flatpak(tuple(places)) if places and not is_left_over else None


def _installed(place: FlatpakInstallation) -> Iterator[_Ref]:
    for row in place.ask("list", f"--columns={','.join(_COLUMNS)}"):
        if _REF.fullmatch(row[0]):
            yield _Ref._make([place, *row, *[""] * len(_COLUMNS)][: len(_Ref._fields)])


def _read_remote(place: FlatpakInstallation, name: str) -> _Remote | None:
    """None if nothing is known of it."""
    is_local = place.remotes().get(name, "").startswith("file:")
    cached_at = None if is_local else modified(place.summaries / f"{name}.idx")
    try:
        return (
            _Remote(_updates(place, name, "options"), cached_at) if is_local or cached_at else None
        )
    except UnreadableError:
        return None


def _updates(place: FlatpakInstallation, remote: str, column: str) -> dict[str, str]:
    """By ref. A remote on this machine's disk has no cache, and needs none."""
    cached = () if place.remotes().get(remote, "").startswith("file:") else ("--cached",)
    rows = place.ask(
        "remote-ls", "--updates", "--all", *cached, f"--columns=ref,{column}", "--", remote
    )
    return {ref[1]: " ".join(rest) for first, *rest in rows if (ref := _REF.fullmatch(first))}
