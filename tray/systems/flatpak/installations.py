"""Finds Flatpak's installations, and asks `flatpak` about one, with no request."""

import os
import re
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import platformdirs

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.systems.installation import answer_of, is_this_machine, optional_text

_SYSTEM = "var/lib/flatpak"
_MORE = "etc/flatpak/installations.d/*.conf"
_REMOTE = re.compile(r'(?ms)^\[remote "([^"\n]+)"\]$(.*?)(?=^\[|\Z)')


class FlatpakInstallation(NamedTuple):
    """`cache_home` is where a user's cached lists for a system installation are."""

    folder: Path
    is_users: bool
    cache_home: Path

    @property
    def summaries(self) -> Path:
        """The folder with the cached list of each remote."""
        if self.is_users or os.geteuid() == 0:
            return self.folder / "repo/tmp/cache/summaries"
        return self.cache_home / "flatpak/system-cache/summaries"

    def remotes(self) -> dict[str, str]:
        """The address of each one that is enabled."""
        found = _REMOTE.findall(optional_text(self.folder, "repo/config"))
        urls = {
            n: re.findall(r"(?m)^url=(.+)", keys)
            for n, keys in found
            if "xa.disable=true" not in keys
        }
        return {name: own[0] for name, own in urls.items() if own}

    def ask(self, command: str, *arguments: str) -> list[list[str]]:
        """The rows of its answer. Raises UnreadableError."""
        own, scope = ("USER", "--user") if self.is_users else ("SYSTEM", "--system")
        # flatpak makes any installation that it misses, so the other one is a throw-away.
        with TemporaryDirectory(prefix="notice-tray-flatpak-") as spare:
            folders = {
                f"FLATPAK_{kind}_DIR": f"{spare}/{kind}" for kind in ("USER", "SYSTEM", "CONFIG")
            }
            folders |= {
                f"FLATPAK_{own}_DIR": str(self.folder),
                "XDG_CACHE_HOME": str(self.cache_home),
            }
            answer = answer_of(["flatpak", command, scope, *arguments], folders)
        if answer is None or answer.returncode:
            cause = one_line(answer.stderr, 200) if answer else "-"
            raise UnreadableError(Problem("flatpak-failed", cause=cause), retryable=True)
        return [line.split("\t") for line in answer.stdout.split("\n")]


def installations(root: Path) -> list[FlatpakInstallation]:
    """None unless there is an application. Under another root, every user's counts."""
    cache_home = _under(root, platformdirs.user_cache_path())
    confs = (optional_text(root, name) for name in sorted(glob(_MORE, root_dir=root)))
    named = [path for text in confs for path in re.findall(r"(?m)^Path *= */*(.+)", text)]
    users = [_under(root, platformdirs.user_data_path()) / "flatpak"]
    if not is_this_machine(root):
        users += [
            root / each for each in sorted(glob("home/*/.local/share/flatpak", root_dir=root))
        ]
    folders = {root / name: False for name in (_SYSTEM, *named)} | dict.fromkeys(users, True)
    if not any(os.path.isdir(folder / "app") for folder in folders):
        return []
    # An application may use the runtime of an installation that has no application itself.
    return [
        FlatpakInstallation(folder, is_users, cache_home)
        for folder, is_users in folders.items()
        if os.path.isdir(folder / "app") or os.path.isdir(folder / "runtime")
    ]


def _under(root: Path, path: Path) -> Path:
    return path if path.is_relative_to(root) else root / path.relative_to("/")
