"""Reads the suites that apt has lists of: which are the distribution's, and how old they are."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from glob import glob
from pathlib import Path
from typing import NamedTuple

from tray.systems.fields import modified
from tray.systems.installation import optional_text

LISTS = "var/lib/apt/lists"
_PACKAGE_FILE = re.compile(
    r"(?m)^ *-?\d+ ([a-z][\w+.-]*:\S+ (\S+).*)\n(?: +release (.*)\n)?(?: +origin (.*)\n)?"
)
_OWN_POCKET = re.compile(r"([a-z]+)(?:-updates|(?:-apps|-infra)?-security)?")
_POCKET_OF_RELEASE = re.compile(r"([a-z]+)(?:-(?!backports).*)?")
_OWN_ORIGINS = ("Debian", "Devuan", "Raspbian", "Ubuntu", "UbuntuESM", "UbuntuESMApps")
_BACKPORTS = "Debian Backports"


class Suite(NamedTuple):
    """One suite of an apt repository, described by the fields of its Release file.

    `site` is the host, and `path` is the suite's name in sources.list.
    """

    origin: str
    archive: str
    codename: str
    label: str = ""
    component: str = ""
    site: str = ""
    path: str = ""

    @property
    def is_security(self) -> bool:
        names = self.archive, self.codename, self.label.lower(), self.path
        return any(name.endswith("-security") for name in names)

    def is_for(self, codenames: Collection[str]) -> bool:
        """Whether the suite has the release itself or its updates, not backports or proposals."""
        return self._fits(_OWN_POCKET, codenames)

    def has_builds_for(self, codenames: Collection[str]) -> bool:
        """Whether the suite belongs to one of these releases, as trixie-proposed-updates does."""
        return self._fits(_POCKET_OF_RELEASE, codenames)

    def _fits(self, pattern: re.Pattern[str], codenames: Collection[str]) -> bool:
        names = [name for name in (self.codename, self.archive) if name] or [self.path]
        pockets = [pattern.fullmatch(name) for name in names]
        return all(pockets) and any(pocket and pocket[1] in codenames for pocket in pockets)

    @property
    def name(self) -> str:
        return self.origin or self.site or self.label or self.path


def suites_in(policy: str) -> dict[str, Suite]:
    """Parses the output of `apt-cache policy` into suites, keyed by how apt describes each list."""
    suites = {}
    for description, path, release, site in _PACKAGE_FILE.findall(policy):
        fields = dict(re.findall(r"(?:^|,)([a-z])=(.*?)(?=,[a-z]=|$)", release))
        origin, archive, codename, label, component = (fields.get(key, "") for key in "oanlc")
        path = path.partition("/")[0]
        suites[description.strip()] = Suite(origin, archive, codename, label, component, site, path)
    return suites


def distribution_suites(suites: Collection[Suite], with_dpkg: Collection[Suite]) -> set[Suite]:
    """Returns the suites that the distribution publishes, for any of its releases.

    A local mirror may name another origin, or none, and is recognised because it offers dpkg.
    Raspberry Pi's repository offers dpkg too, so another origin counts only where the usual one is
    absent.
    """
    has_usual = any(each.origin in _OWN_ORIGINS and not each.is_security for each in with_dpkg)
    mirrors = {(each.origin, each.site) for each in with_dpkg if not (each.origin and has_usual)}
    return {
        each
        for each in suites
        if each.origin in (*_OWN_ORIGINS, _BACKPORTS)
        or (each.origin, each.site) in mirrors
        or (each.is_security and not each.origin)
    }


def lists_date(root: Path, own: Collection[Suite], *, is_rolling: bool = False) -> datetime | None:
    """Returns when the lists of these suites were last known to be current.

    A release's main suite changes only every few months, so its date proves nothing. The others
    are signed anew every few days, and the oldest of them counts. On a rolling release it is the
    security suite that rarely changes.
    """
    wanted = {(suite.origin, suite.archive, suite.codename): suite for suite in own}
    renewed, others = list[datetime](), list[datetime]()
    for name in glob(f"{LISTS}/*Release", root_dir=root):
        fields = dict(re.findall(r"(?m)^([\w-]+): *(.*?)\s*$", optional_text(root, name)[:4096]))
        origin, archive, codename = (fields.get(key, "") for key in ("Origin", "Suite", "Codename"))
        # A security suite that has none of the installed packages is not among them, yet counts.
        suite = wanted.get((origin, archive, codename)) or next(
            (Suite(origin, archive, codename) for each in own if f"_{each.path}-security_" in name),
            None,
        )
        if is_rolling and suite and suite.is_security:
            continue
        if suite and (date := _date(fields.get("Date", "")) or modified(root / name)):
            # Ubuntu Pro's suites are signed only when they change.
            is_renewed = suite.is_security and not origin.startswith("UbuntuESM")
            (renewed if is_renewed or "Valid-Until" in fields else others).append(date)
    return min(renewed, default=None) or max(others, default=None)


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except ValueError:
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
