"""Reads what the system under a root says about itself, and runs its programs unprivileged."""

import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, Self

from tray.i18n.problem import Problem
from tray.systems.fields import modified

_TIMEOUT = 120
_LONGEST_WALK = 500  # steps along a path, which only a loop of links exceeds


def answer_of(
    command: Sequence[str], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str] | None:
    """Runs a command with its messages in English, and returns the finished process.

    Returns None if the program is missing or does not finish in time.
    """
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **(environment or {}), "LC_ALL": "C.UTF-8", "LANGUAGE": "C"},
            timeout=_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None


_WRITE_LOCK = re.compile(r"(?m)^\d+: \w+ +\w+ +WRITE +(-?\d+) +([0-9a-f]+):([0-9a-f]+):(\d+)")


def lock_holders(*paths: Path) -> list[int]:
    """Returns the ids of the processes that hold a write lock on any of these files.

    This only reads /proc/locks: taking the lock, however briefly, could make the package manager
    fail. A holder whose process can't be identified is given as -1.
    """
    files = set()
    for path in paths:
        with suppress(OSError):
            found = os.stat(path)
            files.add(_identity(os.major(found.st_dev), os.minor(found.st_dev), found.st_ino))
    return sorted(
        {
            int(pid)
            for pid, major, minor, inode in _WRITE_LOCK.findall(
                optional_text(Path("/proc"), "locks")
            )
            if _identity(int(major, 16), int(minor, 16), int(inode)) in files
        }
    )


def was_just_written(*paths: Path, seconds: float = 60) -> bool:
    times = filter(None, map(modified, paths))
    return any(abs(time.time() - each.timestamp()) < seconds for each in times)


def _identity(major: int, minor: int, inode: int) -> tuple[int, int, int]:
    # On btrfs and overlays, whose major is 0, stat and the list of locks give different minors.
    return major, minor if major else 0, inode


_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(\w+)=(["']?)(.*?)\2[ \t]*$""")
_CONTAINER_SIGNS = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container")


class Kernel(NamedTuple):
    """The running kernel's release and build, as `uname -r` and `uname -v` print them."""

    release: str
    build: str = ""


@dataclass(frozen=True)
class Installation:
    """The operating system under a root: its os-release fields and its running kernel.

    `kernel` is None under a root other than "/", and in a container, which runs its host's kernel.
    """

    root: Path
    os_release: Mapping[str, str]
    kernel: Kernel | None = None

    @classmethod
    def at(cls, root: Path) -> Self:
        return cls(root, os_release(root), running_kernel(root))

    @property
    def id(self) -> str:
        return self.os_release.get("ID", "").lower()

    @property
    def family(self) -> set[str]:
        """Returns the distribution's id, and the ids of those that it says it is like."""
        return {self.id, *self.os_release.get("ID_LIKE", "").lower().split()}

    @property
    def version(self) -> str:
        return self.os_release.get("VERSION_ID", "")

    @property
    def name(self) -> str:
        """Returns a name such as "Fedora 40", or an empty string if it is not known."""
        name = self.os_release.get("NAME", self.id).removesuffix(" GNU/Linux")
        return f"{name.replace('Fedora Linux', 'Fedora')} {self.version}".strip()


def is_this_machine(root: Path) -> bool:
    return os.path.realpath(root) == "/"


def running_kernel(root: Path) -> Kernel | None:
    uname = os.uname()
    is_guest = "microsoft" in uname.release.lower() or any(map(os.path.exists, _CONTAINER_SIGNS))
    return None if is_guest or not is_this_machine(root) else Kernel(uname.release, uname.version)


def boot_time() -> datetime:
    return datetime.fromtimestamp(time.time() - time.clock_gettime(time.CLOCK_BOOTTIME), UTC)


def os_release(root: Path) -> Mapping[str, str]:
    for name in ("etc/os-release", "usr/lib/os-release"):
        if text := optional_text(root, name):
            return {
                key: re.sub(r"\\(.)", r"\1", value)
                for key, _, value in _ASSIGNMENT.findall(text)
                if value and value.isprintable()
            }
    return {}


def optional_text(root: Path, name: str | Path, limit: int = -1) -> str:
    """Returns the text of a file under the root, or an empty string if it can't be read.

    An absolute link is followed within the root, as in a chroot.
    """
    path = root / name
    try:
        if path.is_symlink() and (target := path.readlink()).is_absolute():
            path = target if target.is_relative_to(root) else root / target.relative_to("/")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(limit)
    except OSError:
        return ""


def unreadable_file(error: OSError) -> Problem:
    return Problem("system-file-unreadable", file=str(error.filename), cause=str(error.strerror))


def unreadable_database(error: OSError) -> Problem:
    return Problem("packages-unreadable", file=str(error.filename), cause=str(error.strerror))


def under(root: Path, path: Path) -> Path:
    """Returns where an absolute path of the system under `root` is on this machine."""
    return path if path.is_relative_to(root) else root / path.relative_to("/")


def resolved(root: Path, name: str | Path) -> Path:
    """Returns the path with every link followed as in a chroot, so it stays inside the root."""
    top = root.resolve()
    found, parts = top, list(reversed((root.absolute() / name).relative_to(root.absolute()).parts))
    for _step in range(_LONGEST_WALK):
        if not parts:
            break
        part = parts.pop()
        if part == "..":
            found = found if found == top else found.parent
        elif os.path.islink(found / part):
            target = Path(os.readlink(found / part))
            if target.is_absolute():
                found, target = top, under(top, target).relative_to(top)
            parts += reversed(target.parts)
        else:
            found /= part
    return found
