"""Where Portage's repositories are."""

import configparser
from collections.abc import Iterator
from pathlib import Path

REPOS_CONF = "etc/portage/repos.conf"


class Repositories:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._config = configparser.ConfigParser(interpolation=None, strict=False)
        self.warnings: list[str] = []
        for file in config_files(root):
            try:
                self._config.read_string(file.read_text("utf-8-sig", errors="replace"))
            except (OSError, configparser.Error):
                self.warnings.append(f"{file} can't be read as a repos.conf file")

    def location(self, name: str) -> Path:
        configured = self._config.get(name, "location", fallback="").strip()
        if not configured or "\0" in configured:
            return self._root / "var/db/repos" / name
        # A Prefix writes its own root into the path; a chroot does not.
        if Path(configured).is_relative_to(self._root):
            return Path(configured)
        return self._root / configured.lstrip("/")


def config_files(root: Path) -> Iterator[Path]:
    """In the order that Portage reads them: later ones win."""
    pending = [root / REPOS_CONF]
    while pending:
        path = pending.pop()
        try:
            names = sorted((child.name for child in path.iterdir()), reverse=True)
        except FileNotFoundError:
            continue
        except OSError:
            yield path
        else:
            pending += [path / n for n in names if not n.startswith(".") and not n.endswith("~")]
