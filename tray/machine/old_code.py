"""Finds the user's programs that still run a file that an upgrade has replaced."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tray.base.text import one_line
from tray.systems.host import Host

# dpkg and rpm give a file a name of their own while they replace it.
_DELETED = re.compile(rb"(?m) (/.*?)(?:\.dpkg-(?:new|tmp)|;[0-9a-f]{8})? \(deleted\)$")
_NUMBERS = re.compile(r"(?<=\.so)[.\d]*$|[-.\d]*\d(?=\.so|/)")
_REBOOT_FLAGS = ("run/reboot-required", "var/run/reboot-required", "run/reboot-needed")


class Program(NamedTuple):
    name: str
    pids: tuple[int, ...]
    packages: tuple[str, ...]


def asks_for_reboot(root: Path) -> bool:
    return any(os.path.exists(root / flag) for flag in _REBOOT_FLAGS)


def old_programs(root: Path, packages: Collection[str]) -> tuple[Program, ...]:
    """Only a file of one of the `packages` counts, so a JIT's or a memfd never does."""
    processes = list(_with_deleted_files(root)) if packages else []
    exact, loose = _owners(root, packages) if processes else ({}, {})
    pids, used = defaultdict[str, list[int]](list), defaultdict[str, set[str]](set)
    for pid, name, paths in processes:
        for path in paths:
            # A new version may have renamed the file, from libfoo.so.1.2 to libfoo.so.1.3.
            owner = exact.get(path) or (
                not os.path.exists(path) and loose.get(_NUMBERS.sub("", path))
            )
            if owner:
                pids[name].append(pid)
                used[name].add(owner)
    return tuple(
        Program(n, tuple(sorted({*pids[n]})), tuple(sorted(used[n]))) for n in sorted(pids)
    )


def _with_deleted_files(root: Path) -> Iterator[tuple[int, str, set[str]]]:
    """A container or a Flatpak has another root, where the same path is another file."""
    for pid in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError):  # it has ended, or does not let us look
            folder = Path("/proc", pid)
            if folder.stat().st_uid == os.getuid() and any(
                (folder / "root").samefile(ours) for ours in ("/", root)
            ):
                paths = set(map(os.fsdecode, _DELETED.findall((folder / "maps").read_bytes())))
                name = one_line((folder / "comm").read_text(errors="replace"))
                yield from [(int(pid), name, paths)] if paths else ()


def _owners(root: Path, packages: Collection[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The package of each file: by its real path, and by that path without version numbers."""
    host, real_folder = Host(root), cache(os.path.realpath)  # /lib may be a link to /usr/lib
    exact = {
        os.path.join(real_folder(f"{root}/{folder}"), name): package
        for package in packages
        for folder, name in map(os.path.split, host.files_of(package))
    }
    return exact, {_NUMBERS.sub("", path): package for path, package in exact.items()}
