"""Finds Flatpak's installations, with their remotes and the folders of their caches."""

import os
import re
from fnmatch import fnmatchcase
from glob import glob
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import platformdirs

from tray.systems.installation import is_this_machine, optional_text, under

USERS = "--user"
_SYSTEM = "var/lib/flatpak"
_MORE = "etc/flatpak/installations.d/*.conf"
_MASK = re.compile(r"[\w*][\w.*/-]*", re.ASCII)
_NAMED = re.compile(r'(?ms)^\[Installation "([\w.-]+)"\].*?^Path *= */*([^\n]+)')
_REMOTE = re.compile(r'(?ms)^\[remote "([^"\n]+)"\]$(.*?)(?=^\[|\Z)')


class FlatpakInstallation(NamedTuple):
    """A folder that Flatpak installs into, for the system or for one user.

    `summaries` are the folders in which a remote's list may be cached: for a system installation,
    root and each user have a cache of their own. `option` selects the installation in a command.
    """

    folder: Path
    summaries: tuple[Path, ...]
    option: str

    def masks_of(self, ref: str) -> list[str]:
        """Returns the patterns of `flatpak mask` that hold the ref back."""
        listed = re.findall(r"(?m)^xa\.masked *= *(.*)", optional_text(self.folder, "repo/config"))
        patterns = filter(_MASK.fullmatch, ";".join(listed).split(";"))
        return [pattern for pattern in patterns if _fits(ref, pattern)]

    def remotes(self) -> dict[str, str]:
        """Returns the address of each enabled remote, by name."""
        found = _REMOTE.findall(optional_text(self.folder, "repo/config"))
        urls = {
            n: re.findall(r"(?m)^url=(.+)", keys)
            for n, keys in found
            if "xa.disable=true" not in keys
        }
        return {name: own[0] for name, own in urls.items() if own}


def installations(root: Path) -> list[FlatpakInstallation]:
    """Returns the Flatpak installations, or an empty list if none has an application.

    If `root` is not this machine's own, every user's installation is included.
    """
    confs = (optional_text(root, name) for name in sorted(glob(_MORE, root_dir=root)))
    options = {_SYSTEM: "--system"}
    options |= {path: f"--installation={n}" for text in confs for n, path in _NAMED.findall(text)}
    homes = [] if is_this_machine(root) else sorted(root.glob("home/*"))
    data = [under(root, platformdirs.user_data_path()), *(each / ".local/share" for each in homes)]
    caches = [under(root, platformdirs.user_cache_path()), *(each / ".cache" for each in homes)]
    shared = [cache / "flatpak/system-cache/summaries" for cache in caches]
    folders = {root / name: (option, shared) for name, option in options.items()}
    folders |= {each / "flatpak": (USERS, []) for each in data}
    if not any(os.path.isdir(folder / "app") for folder in folders):
        return []
    # An application may use the runtime of an installation that has no application itself.
    return [
        FlatpakInstallation(folder, (folder / "repo/tmp/cache/summaries", *more), option)
        for folder, (option, more) in folders.items()
        if os.path.isdir(folder / "app") or os.path.isdir(folder / "runtime")
    ]


def local_summary(url: str) -> Path | None:
    """Returns the path of a `file:` remote's list, which is never cached, or else None."""
    return (
        Path(unquote(url.removeprefix("file://")), "summary") if url.startswith("file:/") else None
    )


def _fits(ref: str, pattern: str) -> bool:
    """Whether a mask pattern matches the ref.

    A pattern may leave out the kind in front, and the architecture and the branch.
    """
    parts, wanted = ref.split("/"), pattern.split("/")
    wanted = wanted if wanted[0] in ("app", "runtime") else ["", *wanted]
    return all(fnmatchcase(part, own or "*") for part, own in zip(parts, wanted, strict=False))
