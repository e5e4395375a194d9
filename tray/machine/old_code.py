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
    exact, loose = _owners(root, packages) if processes or services else ({}, {})

    def owners_of(paths: Collection[str]) -> tuple[str, ...]:
        # A new version may have renamed the file, from libfoo.so.1.2 to libfoo.so.1.3.
        gone = (_NUMBERS.sub("", path) for path in paths if not os.path.exists(path))
        return tuple(sorted(set(filter(None, (*map(exact.get, paths), *map(loose.get, gone))))))

    # If we run as root, a service of root's also shows up as a process. List it only once.
    processes = [(p, paths) for p, paths in processes if p.pids[0] not in {s.pid for s in services}]
    by_name = defaultdict[str, list[OldCode]](list)
    for process, paths in processes:
        if owners := owners_of(paths):
            by_name[process.name].append(process._replace(packages=owners))
    return PendingRestarts(
        tuple(_as_one(by_name[name]) for name in sorted(by_name)),
        tuple(
            OldCode(each.name, (each.pid,), owners, each.needs)
            for each in (services if exact else ())
            if (owners := owners_of(files_replaced_since_start(each)))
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


def _owners(
    root: Path, packages: Collection[FixedPackage]
) -> tuple[dict[str, str], dict[str, str]]:
    """Returns two maps from file to package: by real path, and by that path with no versions."""
    managers = PackageManagers(root)
    real_folder = cache(os.path.realpath)  # /lib may be a link to /usr/lib
    exact = {
        os.path.join(real_folder(f"{root}/{folder}"), name): package
        for manager, package, *_ in packages
        for folder, name in map(os.path.split, managers.files_of(manager, package))
    }
    return exact, {_NUMBERS.sub("", path): package for path, package in exact.items()}
