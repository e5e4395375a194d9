"""Finds Flatpak's installations, with their remotes and the folders of their caches."""

import os
import re
from glob import glob
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import platformdirs

from tray.systems.installation import is_this_machine, optional_text, under

_SYSTEM = "var/lib/flatpak"
_MORE = "etc/flatpak/installations.d/*.conf"
_REMOTE = re.compile(r'(?ms)^\[remote "([^"\n]+)"\]$(.*?)(?=^\[|\Z)')


class FlatpakInstallation(NamedTuple):
    """`summaries` are the folders in which a remote's list may be cached.

    For a system installation, root and each user have a cache of their own.
    """

    folder: Path
    summaries: tuple[Path, ...]

    def remotes(self) -> dict[str, str]:
        """The address of each one that is enabled."""
        found = _REMOTE.findall(optional_text(self.folder, "repo/config"))
        urls = {
            n: re.findall(r"(?m)^url=(.+)", keys)
            for n, keys in found
            if "xa.disable=true" not in keys
        }
        return {name: own[0] for name, own in urls.items() if own}


def installations(root: Path) -> list[FlatpakInstallation]:
    """Empty unless there is an application. Under another root, every user's counts."""
    confs = (optional_text(root, name) for name in sorted(glob(_MORE, root_dir=root)))
    named = [path for text in confs for path in re.findall(r"(?m)^Path *= */*(.+)", text)]
    homes = [] if is_this_machine(root) else sorted(root.glob("home/*"))
    data = [under(root, platformdirs.user_data_path()), *(each / ".local/share" for each in homes)]
    caches = [under(root, platformdirs.user_cache_path()), *(each / ".cache" for each in homes)]
    shared = [cache / "flatpak/system-cache/summaries" for cache in caches]
    folders = {root / name: shared for name in (_SYSTEM, *named)}
    folders |= {each / "flatpak": [] for each in data}
    if not any(os.path.isdir(folder / "app") for folder in folders):
        return []
    # An application may use the runtime of an installation that has no application itself.
    return [
        FlatpakInstallation(folder, (folder / "repo/tmp/cache/summaries", *more))
        for folder, more in folders.items()
        if os.path.isdir(folder / "app") or os.path.isdir(folder / "runtime")
    ]


def local_summary(url: str) -> Path | None:
    """Returns the list of a remote that is on this machine's disk, which is never cached."""
    return (
        Path(unquote(url.removeprefix("file://")), "summary") if url.startswith("file:/") else None
    )
