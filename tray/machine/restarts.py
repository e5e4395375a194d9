"""Follows an upgrade to its end: what it fixed, and what still runs the old code."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from tray.base.codec import UNDECODABLE, decode
from tray.base.loop import Loop
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.profile.profile import Profile
from tray.store.machine.packages import FixedPackage
from tray.store.memos import ABOUT_MACHINE, Message
from tray.store.store import Store
from tray.systems.detection import Managers

SLOWLY = timedelta(minutes=10)


UPGRADE = f"{ABOUT_MACHINE}upgrade"  # the message, whose lines are made when it is shown
_RESTART_TOLD = "restart told"
_PROGRAMS = "programs with old code"
# dpkg and rpm give a file a name of their own while they replace it.
_DELETED = re.compile(rb"(?m) (/.*?)(?:\.dpkg-(?:new|tmp)|;[0-9a-f]{8})? \(deleted\)$")
_NUMBERS = re.compile(r"(?<=\.so)[.\d]*$|[-.\d]*\d(?=\.so|/)")
_REBOOT_FLAGS = ("run/reboot-required", "var/run/reboot-required", "run/reboot-needed")


class Program(NamedTuple):
    name: str
    pids: tuple[int, ...]
    packages: tuple[str, ...]


class Look(NamedTuple):
    """The `programs` that were found to run an old file of the `fixed` packages."""

    fixed: Sequence[FixedPackage]
    programs: tuple[Program, ...]


def last_seen(store: Store) -> tuple[Program, ...]:
    try:
        return decode(store.values.get(_PROGRAMS) or "[]", tuple[Program, ...])
    except UNDECODABLE:  # the next look replaces it
        return ()


def look_now(profile: Profile) -> None:
    if fixed := profile.store.fixed_packages.all():
        record_look(profile, Look(fixed, old_programs(profile.settings.system_root, fixed)))


def record_look(profile: Profile, look: Look) -> None:
    store = profile.store
    with store.transaction():
        if store.fixed_packages.all() != look.fixed:  # it is out of date, and another is due
            return
        in_use = {package for program in look.programs for package in program.packages}
        store.values.set(_PROGRAMS, json.dumps(look.programs))
        _tell(profile, look)
        store.fixed_packages.delete(f for f in look.fixed if f.package not in in_use)
        store.fixed_packages.save(
            f._replace(told=True) for f in look.fixed if f.package in in_use and not f.told
        )


def _tell(profile: Profile, look: Look) -> None:
    """One message stands for all that has happened since the last was shown.

    A fix that the user never heard of is told only if it is the first to ask for a restart.
    """
    store, untold = profile.store, [each for each in look.fixed if not each.told]
    waiting = next((m for m in store.outbox.undelivered() if m.name == UPGRADE), None)
    names = {Problem("other", text=f.source) for f in untold if f.source and not f.is_quiet}
    has_restart = bool(untold) and needs_restart(profile)
    is_new_restart = has_restart and not store.values.get(_RESTART_TOLD)
    is_finished = not (look.programs or all(each.is_quiet for each in look.fixed))
    if names:
        lines = tuple(sorted(names.union(waiting.lines if waiting else ()), key=str))
        store.outbox.tell(Message(UPGRADE, Problem("packages-fixed", count=len(lines)), lines))
    elif not waiting and (is_new_restart or is_finished):
        # While a restart remains, the notification says that in place of this title.
        store.outbox.tell(Message(UPGRADE, Problem("restarts-done")))
    if has_restart:
        store.values.set(_RESTART_TOLD, "yes")


def needs_restart(profile: Profile) -> bool:
    store = profile.store
    is_watched = any(state.kind.lists_advisories for state in store.machine_sources.all().values())
    needs_reboot = is_watched and (
        store.summaries.counts().needing_reboot or asks_for_reboot(profile.settings.system_root)
    )
    return bool(needs_reboot or last_seen(store))


def forget_restart(store: Store) -> None:
    """So that the next one is told."""
    if store.values.get(_RESTART_TOLD):
        store.values.set(_RESTART_TOLD, "")


def asks_for_reboot(root: Path) -> bool:
    return any(os.path.exists(root / flag) for flag in _REBOOT_FLAGS)


def old_programs(root: Path, packages: Collection[FixedPackage]) -> tuple[Program, ...]:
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


def _owners(
    root: Path, packages: Collection[FixedPackage]
) -> tuple[dict[str, str], dict[str, str]]:
    """The package of each file: by its real path, and by that path without version numbers."""
    managers = Managers(root)
    real_folder = cache(os.path.realpath)  # /lib may be a link to /usr/lib
    exact = {
        os.path.join(real_folder(f"{root}/{folder}"), name): package
        for manager, package, *_ in packages
        for folder, name in map(os.path.split, managers.files_of(manager, package))
    }
    return exact, {_NUMBERS.sub("", path): package for path, package in exact.items()}


class RestartWatch:
    """Decides when to look, since that reads much of /proc. `change` acts on the profile."""

    def __init__(self, loop: Loop, change: Callable[[Callable[[Profile], None]], None]) -> None:
        self._loop = loop
        self._change = change
        self._is_looking = False
        self._looked_at: datetime | None = None

    def look_if_due(self, profile: Profile, *, asked: bool = False) -> None:
        fixed, now = profile.store.fixed_packages.all(), profile.clock()
        if self._is_looking or not fixed:
            return
        is_old = not self._looked_at or abs(now - self._looked_at) >= SLOWLY
        if asked or is_old or not all(each.told for each in fixed) or _has_one_ended(profile):
            self._is_looking, self._looked_at = True, now
            look = partial(old_programs, profile.settings.system_root, fixed)
            self._loop.in_background(look, partial(self._seen, fixed))

    def _seen(self, fixed: list[FixedPackage], programs: tuple[Program, ...]) -> None:
        self._is_looking = False
        self._change(partial(record_look, look=Look(fixed, programs)))


def _has_one_ended(profile: Profile) -> bool:
    """A program, and not just one of a browser's many processes."""
    return not all(
        any(os.path.exists(f"/proc/{pid}") for pid in program.pids)
        for program in last_seen(profile.store)
    )
