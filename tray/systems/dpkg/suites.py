"""The suites that apt has lists of: which are the distribution's own, and how old those are."""

import re
from collections.abc import Collection, Iterable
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
# A local mirror may name no origin.
_OWN_ORIGINS = ("", "Debian", "Devuan", "Raspbian", "Ubuntu", "UbuntuESM", "UbuntuESMApps")


class Suite(NamedTuple):
    """The fields of a Release file. `site` is the host, and `path` the name in sources.list."""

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
        """Whether it has the release itself or its updates, and not backports or proposals."""
        names = [name for name in (self.codename, self.archive) if name] or [self.path]
        pockets = [_OWN_POCKET.fullmatch(name) for name in names]
        return all(pockets) and any(pocket and pocket[1] in codenames for pocket in pockets)


def suites_in(policy: str) -> dict[str, Suite]:
    """From what `apt-cache policy` prints, by the words with which it names each list."""
    suites = {}
    for description, path, release, site in _PACKAGE_FILE.findall(policy):
        fields = dict(re.findall(r"(?:^|,)([a-z])=(.*?)(?=,[a-z]=|$)", release))
        origin, archive, codename, label, component = (fields.get(key, "") for key in "oanlc")
        path = path.partition("/")[0]
        suites[description.strip()] = Suite(origin, archive, codename, label, component, site, path)
    return suites


def own_suites(
    suites: Iterable[Suite], codenames: Collection[str], with_dpkg: Iterable[Suite]
) -> set[Suite]:
    """Vendors name their suites after the release too. Whoever offers dpkg is no vendor."""
    origins = {*_OWN_ORIGINS, *(suite.origin for suite in with_dpkg)}
    return {suite for suite in suites if suite.origin in origins and suite.is_for(codenames)}


def lists_date(root: Path, own: Collection[Suite]) -> datetime | None:
    """When these suites were last known to be current.

    A release's main suite changes only every few months, so its date proves nothing. The others
    are signed anew every few days, and the oldest of them counts.
    """
    wanted = {(suite.origin, suite.archive, suite.codename): suite for suite in own}
    renewed, others = list[datetime](), list[datetime]()
    for name in glob(f"{LISTS}/*Release", root_dir=root):
        fields = dict(re.findall(r"(?m)^([\w-]+): *(.*?)\s*$", optional_text(root, name)[:4096]))
        origin, archive, codename = (fields.get(key, "") for key in ("Origin", "Suite", "Codename"))
        suite = wanted.get((origin, archive, codename))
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
