"""Whether dnf or zypper has been told not to install a fix."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache, partial
from glob import glob
from pathlib import Path
from typing import Any

from tray.base.files import joint_stamp
from tray.systems.installation import optional_text
from tray.systems.rpm.caches import package_list
from tray.systems.rpm.database import RpmPackage
from tray.systems.rpm.fixes import compare
from tray.systems.rpm.settings import Settings, is_on, sections, words

_PLUGIN = "etc/dnf/plugins/versionlock.conf"
_DNF4_LOCKS = "etc/dnf/plugins/versionlock.list"
_DNF5_LOCKS = "etc/dnf/versionlock.toml"
_ZYPPER_LOCKS = "etc/zypp/locks"
_VENDORS = "etc/zypp/vendors.d"
_USUAL_PRIORITY = 99
_LOCKED = re.compile(r"(?m)^(?:(\d+):)?([^#!\s]\S*)-([^-\s]+-[^-\s]+?)(?:\.\*)?[ \t]*$")
_ORDERS = {"<": (-1,), "<=": (-1, 0), "=": (0,), "==": (0,), ">=": (0, 1), ">": (1,), "!=": (-1, 1)}


def holds_stamp(root: Path) -> str:
    names = _PLUGIN, _dnf4_lock_file(root), _DNF5_LOCKS, _ZYPPER_LOCKS, *_vendor_files(root)
    return joint_stamp(root / name for name in filter(None, names))


class Holds:
    """The locks, excludes, priorities and vendor rules that can keep a fix from being installed."""

    def __init__(self, root: Path, settings: Settings) -> None:
        self._settings = settings
        self._list_of = cache(partial(package_list, root))
        self._version_locks = [*_dnf4_locks(root), *_dnf5_locks(root)]
        self._zypper_locks = [
            {key.lower(): value for key, value in re.findall(r"(?m)^(\w+):[ \t]*(.*?)\s*$", lock)}
            for lock in re.split(r"\n\s*\n", optional_text(root, _ZYPPER_LOCKS))
        ]
        groups = (sections(root, name).get("main", {}) for name in _vendor_files(root))
        listed = [[v.strip().lower() for v in g.get("vendors", "").split(",")] for g in groups]
        own = ("suse", "opensuse")
        self._own_vendors = own + tuple(
            vendor for group in listed if {*own} & {*group} for vendor in group if vendor
        )

    def is_held(self, package: RpmPackage, fixed: str, repositories: Iterable[str]) -> bool:
        """Whether a lock or an exclude blocks the fixed version.

        `repositories` are those that may have the fix.
        """
        ceilings = [top for name, top in self._version_locks if fnmatchcase(package.name, name)]
        if ceilings and not any(_allows(top, fixed) for top in ceilings):
            return True
        if any(_zypper_locks(lock, package, fixed) for lock in self._zypper_locks):
            return True
        spellings, each = _spellings(package, fixed), list(repositories)
        return self._excludes("main", spellings) or (
            bool(each) and all(self._excludes(name, spellings) for name in each)
        )

    def has_version_lock(self, package: str) -> bool:
        return any(fnmatchcase(package, name) for name, _ceiling in self._version_locks)

    def is_outranked(self, package: RpmPackage, fixed: str, repositories: Iterable[str]) -> bool:
        """Whether a repository with a better priority hides the fix behind an older build."""
        best = min(map(self._priority, repositories), default=_USUAL_PRIORITY)
        better = [name for name in self._settings.enabled if self._priority(name) < best]
        for name in sorted(better, key=self._priority):
            if (listed := self._list_of(name)) and (builds := listed.builds.get(package.name)):
                return all(compare(build, fixed) < 0 for build in builds)
        return False

    def is_of_other_vendor(self, package: RpmPackage) -> bool:
        """Whether zypper will keep the package with a vendor other than SUSE.

        zypper never changes a package's vendor unless it is told that it may.
        """
        may_change = is_on(self._settings.main, "solver.allowvendorchange", False)
        is_own = not package.vendor or package.vendor.lower().startswith(self._own_vendors)
        return not (may_change or is_own)

    def _priority(self, repository: str) -> int:
        """Returns the repository's priority. The lower number wins."""
        priority = self._settings.repositories.get(repository, {}).get("priority", "")
        return int(priority) if re.fullmatch(r"-?\d{1,9}", priority) else _USUAL_PRIORITY

    def _excludes(self, section: str, spellings: list[str]) -> bool:
        def fits(patterns: list[str]) -> bool:
            return any(fnmatchcase(each, pattern) for each in spellings for pattern in patterns)

        main = self._settings.main
        if {section, "all", "*"} & {*words(main, "disable_excludes", "disableexcludes")}:
            return False
        options = main if section == "main" else self._settings.repositories.get(section, {})
        only = words(options, "includepkgs")
        return fits(words(options, "exclude", "excludepkgs")) or bool(only and not fits(only))


def _spellings(package: RpmPackage, version: str) -> list[str]:
    """Returns the ways in which a pattern may name that version of the package."""
    name, bare = package.name, version.rpartition(":")[2]
    with_epoch = version if ":" in version else f"0:{version}"
    plain = [name, f"{name}-{bare.partition('-')[0]}", f"{name}-{bare}", f"{name}-{with_epoch}"]
    return [*plain, *(f"{each}.{package.architecture}" for each in plain)]


def _allows(ceiling: list[tuple[str, str]], fixed: str) -> bool:
    """Whether some version at or above the fix may be installed."""
    return all(
        fnmatchcase(fixed, bound) or compare(fixed, bound) in ((-1,) if sign == "<" else (-1, 0))
        for sign, bound in ceiling
    )


def _dnf4_lock_file(root: Path) -> str | None:
    plugin = sections(root, _PLUGIN).get("main", {})
    return (
        plugin.get("locklist", _DNF4_LOCKS).lstrip("/") if is_on(plugin, "enabled", True) else None
    )


def _dnf4_locks(root: Path) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yields each name that dnf 4's versionlock holds, with the version that it is held at.

    A line that starts with ! bars one version and holds nothing, so it is skipped.
    """
    file = _dnf4_lock_file(root)
    for epoch, name, version in _LOCKED.findall(optional_text(root, file) if file else ""):
        yield name, [("=", (f"{epoch}:{version}" if epoch else version).removeprefix("0:"))]


def _dnf5_locks(root: Path) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Yields each name that dnf 5's versionlock holds, with its upper bounds.

    Only an upper bound can hold a fix back.
    """
    with suppress(tomllib.TOMLDecodeError, LookupError, TypeError, AttributeError):
        for lock in tomllib.loads(optional_text(root, _DNF5_LOCKS))["packages"]:
            conditions: list[dict[str, Any]] = lock.get("conditions", [])
            ceiling = [
                (each["comparator"], str(each["value"]).removeprefix("0:"))
                for each in conditions
                if each["key"] == "evr" and each["comparator"] in ("<", "<=", "=")
            ]
            if ceiling or not conditions:
                yield str(lock["name"]), ceiling or [("<", "0")]


def _zypper_locks(lock: dict[str, str], package: RpmPackage, fixed: str) -> bool:
    name, kind = lock.get("solvable_name"), lock.get("match_type", "glob")
    if not name or lock.get("type", "package") != "package":
        return False
    if kind == "regex":
        try:
            fits = bool(re.search(name, package.name))
        except re.error:
            return False
    else:
        fits = name in package.name if kind == "substring" else fnmatchcase(package.name, name)
    *sign, bound = lock.get("version", "").split() or [""]
    if not (fits and bound):
        return fits
    versions = (
        each if "-" in bound else each.partition("-")[0] for each in (package.version, fixed)
    )
    return any(compare(each, bound) in _ORDERS.get("".join(sign) or "=", ()) for each in versions)


def _vendor_files(root: Path) -> list[str]:
    return sorted(glob(f"{_VENDORS}/*", root_dir=root))
