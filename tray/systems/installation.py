"""What a root says about itself."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from tray.i18n.problem import Problem

_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(\w+)=(["']?)(.*?)\2[ \t]*$""")
_CONTAINER_SIGNS = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container")


class Kernel(NamedTuple):
    """As `uname -r` and `uname -v` print them."""

    release: str
    build: str = ""


@dataclass(frozen=True)
class Installation:
    """`kernel` is None under a root other than "/", and in a container, as it has its host's."""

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
    def version(self) -> str:
        return self.os_release.get("VERSION_ID", "")

    @property
    def name(self) -> str:
        """Such as "Fedora 40"; empty if it is not known."""
        name = self.os_release.get("NAME", self.id).removesuffix(" GNU/Linux")
        return f"{name.replace('Fedora Linux', 'Fedora')} {self.version}".strip()


def running_kernel(root: Path) -> Kernel | None:
    uname = os.uname()
    is_guest = "microsoft" in uname.release.lower() or any(map(os.path.exists, _CONTAINER_SIGNS))
    return (
        None if is_guest or os.path.realpath(root) != "/" else Kernel(uname.release, uname.version)
    )


def os_release(root: Path) -> Mapping[str, str]:
    for name in ("etc/os-release", "usr/lib/os-release"):
        if text := optional_text(root, name):
            return {
                key: re.sub(r"\\(.)", r"\1", value)
                for key, _, value in _ASSIGNMENT.findall(text)
                if value and value.isprintable()
            }
    return {}


def optional_text(root: Path, name: str | Path) -> str:
    """Empty if it can't be read. An absolute link is followed within the root, as in a chroot."""
    path = root / name
    try:
        if path.is_symlink() and (target := path.readlink()).is_absolute():
            path = target if target.is_relative_to(root) else root / target.relative_to("/")
        return path.read_text("utf-8-sig", errors="replace")
    except OSError:
        return ""


def unreadable_file(error: OSError) -> Problem:
    return Problem("system-file-unreadable", file=str(error.filename), cause=str(error.strerror))


def unreadable_database(error: OSError) -> Problem:
    return Problem("packages-unreadable", file=str(error.filename), cause=str(error.strerror))
