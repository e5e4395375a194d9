"""What one of the machine's sources scans: its publishers, and their data files."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from tray import __version__
from tray.base.errors import UnreadableError
from tray.base.files import digest
from tray.base.text import one_line
from tray.config.settings import Settings, resolved_address
from tray.i18n.problem import Problem
from tray.machine.cache import DataCache
from tray.machine.inputs import LockHolder, ScanInputStamps
from tray.model.notices import SourceKind
from tray.profile.profile import Profile
from tray.store.records import MachineSourceState
from tray.systems.becoming_root import root_tools
from tray.systems.detection import Manager, offer, publishers_for
from tray.systems.installation import optional_text
from tray.systems.interface import Data, Download, Publisher, Release


@dataclass(frozen=True)
class ScanTarget:
    """What one source scans: a root, its publishers and their data files.

    `mirrors` replace a publisher's own data, and are keyed by its key in the config. `wanted` are
    the publishers whose data is fetched on demand, and that the last scan needed. `judged_stamp` is
    the stamp of the packages that the last scan read. The methods raise UnreadableError.
    """

    kind: SourceKind
    root: Path
    mirrors: Mapping[str, Sequence[str]]
    folder: Path
    wanted: Collection[str]
    judged_stamp: str

    @classmethod
    def of(cls, profile: Profile, state: MachineSourceState) -> Self:
        settings, folder, kind = profile.settings, profile.paths.config.parent, state.kind
        mirrors = {
            key: [resolved_address(url, folder) for url in urls if url]
            for key, urls in mirrors_of(settings, kind).items()
        }
        wanted = state.evidence.wanted if state.evidence else ()
        judged = state.evidence.packages_stamp if state.evidence else ""
        return cls(
            kind, settings.system_root, mirrors, profile.paths.copies_of(kind), wanted, judged
        )

    def publishers(self) -> list[Publisher]:
        """Returns the publishers to scan with, the source's own first.

        A system that we don't support may still have publishers for its browsers.
        """
        found = publishers_for(self.root, self.kind)
        if not any(each.kind for each in found):
            offered = offer(self.root)
            if not (found and offered.system and offered.unsupported):
                raise UnreadableError(offered.unsupported or Problem("system-built-in"))
        return found

    def cache(self) -> DataCache:
        found = self.publishers()
        lists = (manager.package_lists() for manager in _managers_of(found))
        return DataCache(self.folder, [*chain(*lists, *map(self._data_of, found))])

    def current(self, cache: DataCache | None = None) -> ScanInputStamps:
        found = self.publishers()
        managers = _managers_of(found)
        data = {each.id: self._data_of(each) for each in found}
        lists = {each.id: own for each in managers if (own := each.package_lists())}
        cache = cache or DataCache(self.folder, [*chain(*lists.values(), *data.values())])
        release = found[0].release() if found[0].kind else _unsupported_release(self.root)
        # A new release of ours may judge differently, and the cures name the tool that gives root.
        stamp = digest(__version__, root_tools(self.root)[0], [m.stamp() for m in managers])
        return ScanInputStamps(
            release,
            f"{self.root} {release.name if release else ''}",
            stamp,
            stamp != self.judged_stamp and any(manager.is_busy() for manager in managers),
            {publisher: [*map(cache.file_of, own)] for publisher, own in data.items()},
            cache.has_lost_data,
            self.root,
            tuple(
                LockHolder(manager.id, pid, one_line(optional_text(Path("/proc"), f"{pid}/comm")))
                for manager in managers
                for pid in manager.lock_holders()
            ),
            {manager: [*map(cache.file_of, own)] for manager, own in lists.items()},
        )

    def _data_of(self, publisher: Publisher) -> Sequence[Data]:
        if publisher.is_on_demand and publisher.id not in self.wanted:
            return ()
        mirrors = self.mirrors.get(publisher.mirror_key, ())
        on_demand, is_optional = publisher.is_on_demand, publisher.is_optional
        replacements = [Download(u, on_demand=on_demand, is_optional=is_optional) for u in mirrors]
        return replacements or publisher.data()


def mirrors_of(settings: Settings, kind: SourceKind) -> dict[str, Sequence[str]]:
    """Returns the addresses that the user has put in the place of the publishers' own, by key."""
    if kind is SourceKind.EXPLOITED:
        return {"exploited_url": [settings.advisories_exploited_url]}
    own = settings.advisories_urls if kind is SourceKind.ADVISORIES else ()
    return {"urls": own, "mozilla_url": [settings.advisories_mozilla_url]}


def _unsupported_release(root: Path) -> Release:
    offered = offer(root)
    return Release(offered.system, "", doubt=offered.unsupported)


def _managers_of(publishers: Iterable[Publisher]) -> list[Manager]:
    return list({manager.id: manager for each in publishers for manager in each.managers}.values())
