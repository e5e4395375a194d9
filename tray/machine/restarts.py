"""Follows an upgrade to its end: what it fixed, and what still runs the old code."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.machine.old_code import Program, old_programs
from tray.profile.profile import Profile
from tray.store import Store
from tray.store.fixed_packages import FixedPackage
from tray.store.memos import ABOUT_MACHINE, Message

UPGRADE = f"{ABOUT_MACHINE}upgrade"  # the message, whose lines are made when it is shown
_PROGRAMS = "programs with old code"


class Look(NamedTuple):
    """The `programs` that were found to run an old file of the `fixed` packages."""

    fixed: Sequence[FixedPackage]
    programs: tuple[Program, ...]


def last_seen(store: Store) -> tuple[Program, ...]:
    try:
        saved = json.loads(store.values.get(_PROGRAMS) or "[]")
        return tuple(Program(name, tuple(pids), tuple(used)) for name, pids, used in saved)
    except (ValueError, TypeError):  # the next look replaces it
        return ()


def look_now(profile: Profile) -> None:
    if fixed := profile.store.fixed_packages.all():
        names = [each.package for each in fixed]
        record_look(profile, Look(fixed, old_programs(profile.settings.system_root, names)))


def record_look(profile: Profile, look: Look) -> None:
    store = profile.store
    with store.transaction():
        if store.fixed_packages.all() != look.fixed:  # it is out of date, and another is due
            return
        _tell(store, look)
        in_use = {package for program in look.programs for package in program.packages}
        store.values.set(_PROGRAMS, json.dumps(look.programs))
        store.fixed_packages.delete([f.package for f in look.fixed if f.package not in in_use])
        store.fixed_packages.save(
            f._replace(told=True) for f in look.fixed if f.package in in_use and not f.told
        )


def _tell(store: Store, look: Look) -> None:
    """One message stands for all that has happened since the last was shown."""
    untold = [each for each in look.fixed if not each.told]
    waiting = next((m.title for m in store.outbox.undelivered() if m.name == UPGRADE), None)
    if count := len({each.source for each in untold if each.source}):
        earlier = waiting.arguments.get("count") if waiting else None
        count += earlier if isinstance(earlier, int) else 0
        store.outbox.tell(Message(UPGRADE, Problem("packages-fixed", count=count)))
    elif not (waiting or look.programs):
        store.outbox.tell(Message(UPGRADE, Problem("restarts-done")))
