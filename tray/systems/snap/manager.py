"""The installed Snaps, and whether snapd will refresh them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from tray.base.files import joint_stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import AutomaticInstall, AutoUpdaterState, Finding, Obstacle
from tray.model.plans import Cure, Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.browsers.declarations import build_date, declares_browser
from tray.systems.browsers.names import product_of, title_of
from tray.systems.fields import compare_numbers, modified
from tray.systems.installation import optional_text
from tray.systems.interface import (
    LISTS_LAST,
    BrowserUpdate,
    BuildOrigin,
    Caveat,
    CoverageNote,
    InstalledPackage,
    InstalledPackages,
    PackageManager,
)
from tray.systems.snap import FOLDERS

SNAP = "snap"
_STATE = "var/lib/snapd/state.json"  # only root may read it, but anyone can see that it changed
_DOWNLOADS = "var/lib/snapd/snaps"
_SOCKET = "run/snapd.socket"
_EXPORTED = "var/lib/snapd/desktop/applications"
_ABOUT = "current/meta/snap.yaml"
_REFRESH = ("snap", "refresh")
_LARGEST_ABOUT = 2**20
_REVISION = re.compile(r"current|x?\d+")
_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(?:_[a-z0-9]+)?")


class _Refreshing(NamedTuple):
    """What snapd says about each Snap, by name, and about refreshing as a whole."""

    snaps: dict[str, dict[str, Any]]
    last_run: datetime | None = None
    is_held: bool = False


class InstalledSnaps(InstalledPackages):
    """The installed Snaps, and what snapd says about refreshing them.

    snapd is asked only if one of them is a browser, since it tells nothing of the others' updates.
    """

    def __init__(self, root: Path, folders: dict[str, Path], now: datetime) -> None:
        self._root, self._folders, self._now = root, folders, now
        self._packages = list(map(self._package, folders))
        has_browser = any(package.is_browser for package in self._packages)
        self._snapd = _ask_snapd(root / _SOCKET, now) if has_browser else None
        if snapd := self._snapd:
            self.updater = AutoUpdaterState(
                SNAP,
                not snapd.is_held,
                snapd.last_run,
                None,
                1,
                "snap changes",
                cure=self._refresh(),
            )

    @property
    def packages(self) -> list[InstalledPackage]:
        return self._packages

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        """Returns what is known of a browser's next refresh, and what stands in its way.

        snapd reports a waiting refresh only while an open program holds it up.
        """
        name, snapd = package.name, self._snapd
        if self._is_from_file(name):
            return BrowserUpdate(
                obstacle=Obstacle.NO_REPOSITORY, remedy=self._refresh("--amend", name)
            )
        if not (snapd and (state := snapd.snaps.get(name))):
            return BrowserUpdate(doubt=Problem("snapd-silent"))
        if revision := self._reverted(name):  # snapd skips that one, unless it is asked by name
            return BrowserUpdate(True, f"revision {revision}", Obstacle.HELD, self._refresh(name))
        if state.get("refresh-inhibit"):
            return BrowserUpdate(True, obstacle=Obstacle.APP_OPEN)
        if _is_ahead(state.get("hold"), self._now):
            remedy = self._refresh(name, lifting=[name])
            doubt = Problem("snap-held", command=remedy.command)
            return BrowserUpdate(obstacle=Obstacle.HELD, remedy=remedy, doubt=doubt, cure=remedy)
        if snapd.is_held:  # refreshing it by name fixes it for today, and leaves that hold
            remedy = self._refresh(name, lifting=[])
            return BrowserUpdate(doubt=Problem("snap-held", command=remedy.command), cure=remedy)
        refresh = self._refresh()
        unknown = BrowserUpdate(doubt=Problem("no-lists", command=refresh.command), cure=refresh)
        # Installing or refreshing it by hand has asked the store too.
        dates = (snapd.last_run, _moment(state.get("install-date")))
        asked = max(filter(None, dates), default=None)
        if state.get("refresh-failures") or not asked:
            return unknown
        ages = build_date(self._folders[name], [_ABOUT]), _moment(state.get("install-date"))
        built = min(filter(None, ages), default=None)
        return unknown._replace(doubt_since=asked + LISTS_LAST, built=built)

    def automatic(self, finding: Finding) -> AutomaticInstall | None:
        """Returns SCHEDULED if snapd knows the Snap, with no general hold or failed refresh."""
        snapd = self._snapd
        state = snapd.snaps.get(finding.package) if snapd and not snapd.is_held else None
        return AutomaticInstall.SCHEDULED if state and not state.get("refresh-failures") else None

    def caveats(self) -> Iterator[Caveat]:
        yield CoverageNote(Problem("covers-snaps", count=len(self._packages)))
        for package in (each for each in self._packages if not each.is_whole):
            enable = cure(
                self._root, Step(SNAP, StepPhase.SET_UP, ("snap", "enable", package.name))
            )
            problem = Problem("snap-unreadable", package=package.title, command=enable.command)
            yield package.unchecked(problem, cure=enable)

    def _refresh(self, *arguments: str, lifting: list[str] | None = None) -> Cure:
        """Returns the steps that run `snap refresh` with these arguments.

        `lifting` names the Snaps whose hold is lifted first. An empty list lifts the general hold.
        """
        lift = Step(SNAP, StepPhase.SET_UP, (*_REFRESH, "--unhold", *(lifting or ())))
        refresh = Step(SNAP, StepPhase.UPGRADE_MORE, (*_REFRESH, *arguments))
        return cure(self._root, refresh) if lifting is None else cure(self._root, lift, refresh)

    def _package(self, name: str) -> InstalledPackage:
        """Describes a Snap as a package, from its snap.yaml.

        The version is "?" if the Snap is not mounted, as while it is disabled or being refreshed.
        """
        folder = self._folders[name]
        lines = optional_text(folder, _ABOUT, _LARGEST_ABOUT).splitlines()
        pairs = (line.partition(":") for line in lines)
        fields = {key: value.strip().strip("'\"") for key, _, value in pairs}
        entries = glob("current/meta/gui/*.desktop", root_dir=folder)
        exported = glob(f"{_EXPORTED}/{name.replace('_', '+')}_*.desktop", root_dir=self._root)
        is_browser = bool(product_of(name)) or (
            declares_browser(folder, entries) or declares_browser(self._root, exported)
        )
        return InstalledPackage(
            SNAP,
            name,
            one_line(fields.get("version", ""), 80) or "?",
            name,
            fields.get("summary", "").strip(">|-"),
            BuildOrigin.OTHER,
            origin="" if self._is_from_file(name) else "Snap Store",
            is_whole="version" in fields or not is_browser,
            is_browser=is_browser,
            title=title_of(name, "Snap"),
        )

    def _reverted(self, name: str) -> int | None:
        """Returns the revision that the Snap was reverted from, if any.

        That is a higher revision which was downloaded after the one in use.
        """
        files = glob(f"{_DOWNLOADS}/{name}_*.snap", root_dir=self._root)
        dates = {Path(each).stem.rpartition("_")[2]: modified(self._root / each) for each in files}
        current = (self._folders[name] / "current").resolve().name
        if not (current.isdecimal() and (since := dates.get(current))):
            return None
        later = (int(n) for n, when in dates.items() if n.isdecimal() and when and when > since)
        return max((each for each in later if each > int(current)), default=None)

    def _is_from_file(self, name: str) -> bool:
        """Whether the Snap was installed from a file.

        Such a Snap has a revision like x1, and is never refreshed.
        """
        return (self._folders[name] / "current").resolve().name.startswith("x")


@dataclass(frozen=True)
class Snap(PackageManager[InstalledSnaps]):
    """snapd as a package manager. `folders` has each Snap's folder, by name."""

    root: Path
    folders: dict[str, Path]
    id = SNAP

    def stamp(self) -> str:
        """Returns a value that changes when a Snap is refreshed or mounted.

        A refresh replaces the link `current`, and mounting a Snap brings its snap.yaml back. snapd
        writes its state often, so that is included only if some Snap may be a browser.
        """
        about = (folder / _ABOUT for folder in self.folders.values())
        entries = glob(f"{_EXPORTED}/*.desktop", root_dir=self.root)
        may_have_browser = entries or any(map(product_of, self.folders))
        state = (self.root / _STATE, self.root / _SOCKET) if may_have_browser else ()
        return joint_stamp([*state, *self.folders.values(), *about])

    def compare(self, one: str, other: str) -> int:
        return compare_numbers(one, other)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        names = list(filter(_NAME.fullmatch, targets))
        return [Step(SNAP, StepPhase.UPGRADE, (*_REFRESH, *names))] if names else []

    def read(self, now: datetime) -> InstalledSnaps:
        return InstalledSnaps(self.root, self.folders, now)


def with_installed_snaps(root: Path) -> Snap | None:
    """Returns the manager, or None if there is no Snap.

    A Snap has a folder for each revision, also while it has no link to the current one.
    """
    inside = (Path(each) for folder in FOLDERS for each in glob(f"{folder}/*/*", root_dir=root))
    folders = {
        each.parent.name: root / each.parent
        for each in sorted(inside)
        if _REVISION.fullmatch(each.name) and _NAME.fullmatch(each.parent.name)
        if each.parent.name != "bin"
    }
    return Snap(root, folders) if folders else None


def _ask_snapd(socket: Path, now: datetime) -> _Refreshing | None:
    """Asks snapd about its Snaps and its refreshes. Returns None if it does not answer."""
    if not os.path.exists(socket):
        return None
    from tray.systems.snap.snapd import answers  # loads requests, which a scan rarely needs

    try:
        snaps, system = answers(socket, "snaps", "system-info")
        refresh, by_name = system.get("refresh", {}), {each["name"]: dict(each) for each in snaps}
        return _Refreshing(
            by_name, _moment(refresh.get("last")), _is_ahead(refresh.get("hold"), now)
        )
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _moment(text: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(text)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _is_ahead(hold: object, now: datetime) -> bool:
    """Whether a hold is still in force.

    snapd goes on reporting a hold after it has ended. A hold that has no date never ends.
    """
    end = _moment(hold)
    return end > now if end else bool(hold) and not str(hold).startswith("0001-")
