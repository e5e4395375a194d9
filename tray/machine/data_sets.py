"""The seam for data about CVEs that does not come from the distribution."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tray.machine.kev import KEV_MIRROR, KEV_URL, read_catalog
from tray.model.findings import CveFact
from tray.model.notices import SourceKind
from tray.systems.interface import DataFileStats


class DataSet(NamedTuple):
    """`mirror` is the attribute of the settings that may replace its `url`.

    `read` runs in the child, and raises UnreadableError for a file that is cut or foreign.
    """

    url: str
    mirror: str
    read: Callable[[Path, DataFileStats], Iterator[CveFact]]
    mirrors: dict[str, str]  # the publisher's own, for when an address refuses


DATA_SETS = {
    SourceKind.EXPLOITED: DataSet(
        KEV_URL, "advisories_exploited_url", read_catalog, {KEV_URL: KEV_MIRROR}
    )
}


class Facts(NamedTuple):
    """All that a data set says, and its own date."""

    facts: list[CveFact]
    dated: datetime | None


def read_facts(data_set: DataSet, path: Path, now: datetime) -> Facts:
    stats = DataFileStats(now)
    return Facts(list(data_set.read(path, stats)), stats.newest)
