"""Finds the programs and services that still use the files which a fix has replaced."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from tray.base.text import one_line
from tray.model.restarts import OldCode, PendingRestarts, RestartScope
from tray.store.machine.packages import FixedPackage
from tray.systems.detection import PackageManagers
from tray.systems.services import files_replaced_since_start, running_services

# dpkg and rpm give a file a name of their own while they replace it.
_DELETED = re.compile(rb"(?m) (/.*?)(?:\.dpkg-(?:new|tmp)|;[0-9a-f]{8})? \(deleted\)$")
_NUMBERS = re.compile(r"(?<=\.so)[.\d]*$|[-.\d]*\d(?=\.so|/)")
_MINOR_VERSION = re.compile(r"(\.so\.\d+)[.\d]*$")  # libfoo.so.1 is a link to libfoo.so.1.2
_PACKAGED = re.compile(r"/(?:usr/(?!local/)|opt/|s?bin/|lib)")
# The control groups of what the desktop has started by itself, and the user can't simply close.
_OF_SESSION = re.compile(
    r"/user@\d+\.service/(?:init\.scope|(?:session|background)\.slice/"
    r"|app\.slice/(?!app-|snap\.|vte-|run-|notice-tray)|.*@autostart)"
)
_SESSION_PROGRAM = re.compile(
    r"X(?:org|wayland)|sway|i3|Hyprland|xfwm4|marco|openbox|cinnamon|.*-(?:session|panel)"
    r"|dbus-.*|ssh-agent"
)


def find_old_code(root: Path, packages: Collection[FixedPackage]) -> PendingRestarts:
    """Returns the programs and services that still use replaced files of these `packages`.

    Other deleted files, such as a JIT compiler's or a memfd, never count.
    """
    processes, services = list(_with_deleted_files(root)), running_services(root)
    if not (processes or services):
        return PendingRestarts()
    owners = _FileOwners(root, packages)
    # If we run as root, a service of root's also shows up as a process. List it only once.
    processes = [(p, paths) for p, paths in processes if p.pids[0] not in {s.pid for s in services}]
    by_name = defaultdict[str, list[OldCode]](list)
    for process, paths in processes:
        if names := owners.of(paths):
            by_name[process.name].append(process._replace(packages=names))
    return PendingRestarts(
        tuple(_as_one(by_name[name]) for name in sorted(by_name)),
        tuple(
            OldCode(each.name, (each.pid,), names, each.needs)
            for each in (services if owners.has_files else ())
            if (names := owners.of(files_replaced_since_start(each)))
        ),
    )


def _as_one(processes: list[OldCode]) -> OldCode:
    return OldCode(
        processes[0].name,
        tuple(sorted(pid for each in processes for pid in each.pids)),
        tuple(sorted({package for each in processes for package in each.packages})),
        max(each.needs for each in processes),
    )


def _with_deleted_files(root: Path) -> Iterator[tuple[OldCode, set[str]]]:
    """Yields each of the user's processes that maps deleted files, with the files' paths.

    A container or a Flatpak is skipped: it has another root, where the same path is another file.
    """
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError):  # it has ended, or does not let us look
            folder = Path("/proc", pid)
            is_ours = folder.stat().st_uid == os.getuid() and any(
                (folder / "root").samefile(ours) for ours in ("/", root)
            )
            if is_ours and (paths := _DELETED.findall((folder / "maps").read_bytes())):
                name = one_line((folder / "comm").read_text(errors="replace"))
                group = (folder / "cgroup").read_text(errors="replace")
                is_of_session = _OF_SESSION.search(group) or _SESSION_PROGRAM.fullmatch(name)
                needs = RestartScope.SESSION if is_of_session else RestartScope.PROGRAMS
                yield OldCode(name, (int(pid),), (), needs), set(map(os.fsdecode, paths))


class _FileOwners:
    """Finds which of the fixed or removed `packages` a replaced file has belonged to."""

    def __init__(self, root: Path, packages: Collection[FixedPackage]) -> None:
        managers = PackageManagers(root)
        real_folder = cache(os.path.realpath)  # /lib may be a link to /usr/lib
        self._root = os.path.realpath(root).rstrip("/")
        self._by_path: dict[str, str] = {}
        self._removed: set[str] = set()
        for each in (each for each in packages if managers.has_shared_files(each.manager)):
            files = map(os.path.split, managers.files_of(each.manager, each.package))
            paths = [os.path.join(real_folder(f"{root}/{folder}"), name) for folder, name in files]
            self._by_path |= dict.fromkeys(paths, each.package)
            # dpkg goes on listing the settings of a removed package.
            if not any(self._is_packaged(path) and os.path.isfile(path) for path in paths):
                self._removed.add(each.package)
        self._by_unversioned_path = {_NUMBERS.sub("", p): name for p, name in self._by_path.items()}

    @property
    def has_files(self) -> bool:
        return bool(self._by_path)

    def of(self, paths: Collection[str]) -> tuple[str, ...]:
        return tuple(sorted({package for path in paths for package in self._of_file(path)}))

    def _of_file(self, path: str) -> Collection[str]:
        """Returns the packages that the file may have belonged to.

        A new version may have renamed it, from libfoo.so.1.2 to libfoo.so.1.3. A removed package
        takes its list of files along, so it gets every file that has gone with no successor.
        """
        if path in self._by_path:
            return [self._by_path[path]]
        if os.path.exists(path):
            return []
        if renamed := self._by_unversioned_path.get(_NUMBERS.sub("", path)):
            return [renamed]
        has_successor = os.path.exists(_MINOR_VERSION.sub(r"\1", path))
        return self._removed if self._is_packaged(path) and not has_successor else []

    def _is_packaged(self, path: str) -> bool:
        return path.startswith(self._root) and bool(_PACKAGED.match(path, len(self._root)))
