"""Where Portage's repositories are."""

import configparser
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tray.i18n.problem import Problem
from tray.systems.installation import optional_text

REPOS_CONF = "etc/portage/repos.conf"
SHIPPED_REPOS_CONF = "usr/share/portage/config/repos.conf"
USUAL_FOLDER = "var/db/repos"
MAKE_CONFS = ("etc/make.conf", "etc/portage/make.conf")
# Portage defines these itself. Every location is put under the root afterwards.
_ROOTS = {"eprefix": "", "eroot": "/", "root": "/", "portage_configroot": "/"}
_ASSIGNMENT = re.compile(r"""(?m)^[ \t]*(?:export[ \t]+)?(\w+)=(?:"([^"]*)"|'([^']*)'|([^\s#]*))""")
_LONGEST_PATH = 4096
_DEEPEST_REFERENCE = 5


class Repositories:
    """Finds the folders of Portage's repositories, from repos.conf and make.conf."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._config = configparser.ConfigParser(interpolation=None, strict=False)
        self.warnings: list[Problem] = []
        for file in config_files(root / SHIPPED_REPOS_CONF, root / REPOS_CONF):
            try:
                self._config.read_string(file.read_text("utf-8-sig", errors="replace"))
            except (OSError, configparser.Error):
                self.warnings.append(Problem("repos-conf-unreadable", file=str(file)))

    def location(self, name: str) -> Path:
        """Returns the folder of the named repository.

        For the gentoo repository, PORTDIR overrides repos.conf, unless only the latter's folder
        exists.
        """
        portdir = _portdir(self._root) if name == "gentoo" else ""
        named = [self._under_root(path) for path in (portdir, self._configured(name)) if path]
        named = named or [self._root / USUAL_FOLDER / name]
        return next(filter(os.path.isdir, named), named[0])

    def _configured(self, name: str) -> str:
        def value(reference: re.Match[str]) -> str:
            key = reference[1].lower()
            return self._config.get(name, key, fallback=_ROOTS.get(key, reference[0]))

        location = self._config.get(name, "location", fallback="").strip()
        for _ in range(_DEEPEST_REFERENCE):
            location = re.sub(r"%\(([\w-]+)\)s", value, location)[:_LONGEST_PATH]
        return location.replace("%%", "%")

    def _under_root(self, configured: str) -> Path:
        path = Path(configured.replace("\0", ""))
        # A Prefix writes its own root into the path; a chroot does not.
        return path if path.is_relative_to(self._root) else self._root / str(path).lstrip("/")


def _portdir(root: Path) -> str:
    values = {name.upper(): value for name, value in _ROOTS.items()}
    for file in config_files(*(root / name for name in MAKE_CONFS)):
        for name, quoted, literal, bare in _ASSIGNMENT.findall(
            optional_text(root, file.absolute())
        ):
            expanded = re.sub(r"\$\{?(\w+)\}?", lambda m: values.get(m[1], ""), quoted or bare)
            values[name] = literal or expanded[:_LONGEST_PATH]
    return values.get("PORTDIR", "").strip()


def config_files(*paths: Path) -> Iterator[Path]:
    """Yields the files at or under these paths, in Portage's reading order: later ones win."""
    pending = list(reversed(paths))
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
