"""Handles systemd's timers and PackageKit, which automatic updates use on apt and rpm systems."""

import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import platformdirs

from tray.base.files import digest, joint_stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.plans import Step, StepPhase
from tray.systems.fields import modified
from tray.systems.installation import is_this_machine, optional_text

_UNITS = "etc/systemd/system"
_ENABLED = f"{_UNITS}/timers.target.wants"
_STARTED = "var/lib/systemd/timers/stamp-{}.timer"
_PREPARED = "var/lib/PackageKit/prepared-update"
_TRIGGER = "system-update"
_RESULT = "var/lib/PackageKit/offline-update-competed"  # PackageKit spells it so
# The desktops' own notifiers, by their process names, which the kernel cuts to 15 letters.
_DISCOVER = "DiscoverNotifie"
_NOTIFIERS = (_DISCOVER, "mintUpdate", "update-notifier", "package-update-", "pk-update-icon")


def updater_stamp(root: Path, timers: Iterable[str], files: Iterable[str]) -> str:
    names = _UNITS, _ENABLED, _PREPARED, _RESULT, *map(_STARTED.format, timers), *files
    return digest(joint_stamp(root / name for name in names), os.path.lexists(root / _TRIGGER))


def enabled_since(root: Path, timer: str) -> datetime | None:
    """Returns when the timer was enabled, or None if it is not, or it or its service is masked."""
    if any(_is_masked(root, f"{timer}.{kind}") for kind in ("timer", "service")):
        return None
    try:
        return datetime.fromtimestamp(os.lstat(root / _ENABLED / f"{timer}.timer").st_mtime, UTC)
    except OSError:
        return None


def last_start(root: Path, timer: str) -> datetime | None:
    """Returns when the timer last fired. systemd keeps no record of whether that run worked."""
    return modified(root / _STARTED.format(timer))


def prepared_versions(root: Path) -> dict[str, str]:
    """Returns the versions that PackageKit will install at the next boot, by package name.

    An update that is only downloaded is left out.
    """
    text = optional_text(root, _PREPARED) if os.path.lexists(root / _TRIGGER) else ""
    ids = "".join(re.findall(r"(?m)^prepared_ids *= *(.*)", text))
    return dict(re.findall(r"(?:^|,)([^;,]+);([^;,]+);", ids))


def offline_failure(root: Path) -> Problem | None:
    """Returns why PackageKit's last update during a restart failed, if it did."""
    fields = dict(re.findall(r"(?m)^(\w+) *= *(.*)", optional_text(root, _RESULT)))
    cause = one_line(fields.get("ErrorDetails") or fields.get("ErrorCode") or "-", 200)
    return (
        Problem("offline-update-failed", cause=cause) if fields.get("Success") == "false" else None
    )


def timer_steps(manager: str, root: Path, *timers: str) -> list[Step]:
    """Returns the steps that get these timers going, whether they are masked, off or stopped."""
    units = [f"{timer}.{kind}" for timer in timers for kind in ("timer", "service")]
    masked = [unit for unit in units if _is_masked(root, unit)]
    commands = [("unmask", *masked)] * bool(masked) + [("enable", "--now", *units[::2])]
    return [Step(manager, StepPhase.SET_UP, ("systemctl", *each)) for each in commands]


def appending(manager: str, line: str, file: str) -> Step:
    """Returns the step that adds a line to one of the system's settings."""
    script = f"echo {shlex.quote(line)} >> {shlex.quote(file)}"
    return Step(manager, StepPhase.SET_UP, ("sh", "-c", script))


def has_desktop_notifier(root: Path) -> bool:
    """Whether the user's desktop runs a program of its own that tells of waiting updates."""
    names = set()
    for pid in filter(str.isdecimal, os.listdir("/proc")) if is_this_machine(root) else ():
        with suppress(OSError):  # the process has just ended
            if os.stat(f"/proc/{pid}").st_uid == os.getuid():
                names.add(optional_text(Path("/proc", pid), "comm").strip())
    settings = optional_text(platformdirs.user_config_path(), "PlasmaDiscoverUpdates")
    names -= {_DISCOVER} if "RequiredNotificationInterval=-1" in settings else set()
    return not names.isdisjoint(_NOTIFIERS)


def _is_masked(root: Path, unit: str) -> bool:
    path = root / _UNITS / unit
    return os.path.islink(path) and os.readlink(path) == os.devnull
