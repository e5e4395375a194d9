"""What the automatic updaters of apt and rpm systems share: systemd's timers, and PackageKit."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from tray.base.files import digest, joint_stamp
from tray.systems.fields import modified
from tray.systems.installation import optional_text

_UNITS = "etc/systemd/system"
_ENABLED = f"{_UNITS}/timers.target.wants"
_STARTED = "var/lib/systemd/timers/stamp-{}.timer"
_PREPARED = "var/lib/PackageKit/prepared-update"
_TRIGGER = "system-update"


def updater_stamp(root: Path, timers: Iterable[str], files: Iterable[str]) -> str:
    names = _UNITS, _ENABLED, _PREPARED, *map(_STARTED.format, timers), *files
    return digest(joint_stamp(root / name for name in names), os.path.lexists(root / _TRIGGER))


def enabled_since(root: Path, timer: str) -> datetime | None:
    """None if the timer is not enabled, or it or its service is masked."""
    units = (root / _UNITS / f"{timer}.{kind}" for kind in ("timer", "service"))
    if any(os.path.islink(unit) and os.readlink(unit) == os.devnull for unit in units):
        return None
    try:
        return datetime.fromtimestamp(os.lstat(root / _ENABLED / f"{timer}.timer").st_mtime, UTC)
    except OSError:
        return None


def last_start(root: Path, timer: str) -> datetime | None:
    """systemd keeps no record of whether that run worked."""
    return modified(root / _STARTED.format(timer))


def prepared_versions(root: Path) -> dict[str, str]:
    """What PackageKit installs at the next boot. An update that is only downloaded is left out."""
    text = optional_text(root, _PREPARED) if os.path.lexists(root / _TRIGGER) else ""
    ids = "".join(re.findall(r"(?m)^prepared_ids *= *(.*)", text))
    return dict(re.findall(r"(?:^|,)([^;,]+);([^;,]+);", ids))
