"""The installed Snaps, and whether snapd will refresh them."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import Any, NamedTuple

from tray.base.files import joint_stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import Automatic, CoverageGaps, Finding, Obstacle, Updater
from tray.systems.fields import compare_numbers
from tray.systems.installation import Installation, optional_text
from tray.systems.interface import LISTS_LAST, InstalledPackage, Update

SNAP = "snap"
_FOLDERS = ("snap", "var/lib/snapd/snap")
_STATE = "var/lib/snapd/state.json"  # only root may read it, but anyone can see that it changed
_SOCKET = "run/snapd.socket"
_NAME = re.compile(r"[a-z0-9][a-z0-9-]*(?:_[a-z0-9]+)?")


class _Refreshing(NamedTuple):
    """What snapd says: of each Snap by name, and of refreshing as a whole."""

    snaps: dict[str, dict[str, Any]]
    last_run: datetime | None = None
    is_held: bool = False


class SnapInventory:
    def __init__(self, root: Path, links: dict[str, Path]) -> None:
        self._root, self._links = root, links
        self._is_relied_on = False
        self.count = len(links)

    def named(self, name: str) -> list[InstalledPackage]:
        """With its parallel instances, such as firefox_esr."""
        return [
            self._package(each) for each in self._links if name in (each, each.partition("_")[0])
        ]

    def update_of(self, package: InstalledPackage) -> Update:
        """snapd tells of a waiting refresh only while an open program holds it up."""
        self._is_relied_on = True
        state, name = self._snapd.snaps.get(package.name, {}), package.name
        if state.get("refresh-inhibit"):
            return Update(True, obstacle=Obstacle.APP_OPEN)
        if _is_ahead(state.get("hold")):
            remedy = f"sudo snap refresh --unhold {name} && sudo snap refresh {name}"
            return Update(
                obstacle=Obstacle.HELD, remedy=remedy, doubt=Problem("snap-held", command=remedy)
            )
        doubt = Problem("no-lists", command=f"sudo snap refresh {name}")
        if self._snapd.is_held or state.get("refresh-failures"):
            return Update(doubt=doubt)
        last_run = self._snapd.last_run
        return Update(doubt=doubt, doubt_since=last_run + LISTS_LAST) if last_run else Update()

    def automatic(self, finding: Finding) -> Automatic | None:
        """A Snap refreshes itself, unless snapd says that something is in the way."""
        has_failed = self._snapd.snaps.get(finding.package, {}).get("refresh-failures")
        return None if has_failed or self._snapd.is_held else Automatic.SCHEDULED

    def gaps(self) -> CoverageGaps:
        gaps = CoverageGaps(notes=(Problem("covers-snaps", count=self.count),))
        if (
            not self._is_relied_on
        ):  # with no browser among them, their refreshing is not our concern
            return gaps
        updater = Updater(
            SNAP, not self._snapd.is_held, self._snapd.last_run, None, 1, "snap changes"
        )
        return gaps + CoverageGaps(updaters=(updater,))

    def _package(self, name: str) -> InstalledPackage:
        """The version is "?" if the Snap is not mounted."""
        text = optional_text(self._links[name].absolute(), "meta/snap.yaml")
        fields = {
            key: value for key, _, value in re.findall(r"""(?m)^(\w+): *(["']?)(.*?)\2\s*$""", text)
        }
        version = one_line(fields.get("version", ""), 80) or "?"
        return InstalledPackage(SNAP, name, version, fields.get("summary", "").strip(">|-"), "Snap")

    @cached_property
    def _snapd(self) -> _Refreshing:
        if not os.path.exists(self._root / _SOCKET):
            return _Refreshing({})
        from tray.systems.snap.snapd import answers  # requests, which a scan has no other use for

        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            snaps, system = answers(self._root / _SOCKET, "snaps", "system-info")
            refresh = system.get("refresh", {})
            by_name = {snap["name"]: dict(snap) for snap in snaps}
            return _Refreshing(
                by_name, _moment(refresh.get("last")), _is_ahead(refresh.get("hold"))
            )
        return _Refreshing({})


@dataclass(frozen=True)
class Snap:
    root: Path
    links: dict[str, Path]
    id = SNAP

    def stamp(self) -> str:
        """A refresh replaces the link `current`, which changes its folder."""
        return joint_stamp([self.root / _STATE, *(link.parent for link in self.links.values())])

    def is_busy(self) -> bool:
        return False  # a new revision takes the old one's place in one step

    def compare(self, one: str, other: str) -> int:
        return compare_numbers(one, other)

    def upgrade_command(self, targets: Sequence[str], *, only: bool) -> str | None:
        names = " ".join(filter(_NAME.fullmatch, targets))
        return f"sudo snap refresh {names}" if names else None

    def files_of(self, package: str) -> list[str]:
        return []  # each revision has its own, so none is ever replaced

    def inventory(self) -> SnapInventory:
        return SnapInventory(self.root, self.links)


def find_snap(installation: Installation) -> Snap | None:
    root = installation.root
    found = (
        root / each for folder in _FOLDERS for each in glob(f"{folder}/*/current", root_dir=root)
    )
    links = {link.parent.name: link for link in sorted(found) if _NAME.fullmatch(link.parent.name)}
    return Snap(root, links) if links else None


def _moment(text: object) -> datetime | None:
    try:
        return datetime.fromisoformat(str(text)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _is_ahead(hold: object) -> bool:
    """snapd leaves a hold out once it has ended, but for the zero time of its language."""
    return bool(hold) and not str(hold).startswith("0001-")
