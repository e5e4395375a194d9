"""The installed Flatpaks: their versions, the updates in the cache, and their ends of life."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tray.base.files import joint_stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.findings import Obstacle
from tray.model.plans import Cure, Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.browsers.declarations import plausible_build
from tray.systems.browsers.names import title_of
from tray.systems.fields import compare_numbers
from tray.systems.flatpak.deployments import ID, Deployment, deployments
from tray.systems.flatpak.installations import (
    USERS,
    FlatpakInstallation,
    local_summary,
)
from tray.systems.flatpak.remotes import RemoteBuild, listing_of, offered_version
from tray.systems.interface import (
    LISTS_LAST,
    BrowserUpdate,
    BuildOrigin,
    Caveat,
    CoverageNote,
    InstalledPackage,
    InstalledPackages,
    PackageManager,
)

FLATPAK = "flatpak"
_SHORT_COMMIT = 12


class InstalledFlatpaks(InstalledPackages):
    """The installed applications and runtimes, with what their remotes' cached lists offer."""

    def __init__(self, root: Path, places: Sequence[FlatpakInstallation]) -> None:
        self._root, self._places = root, places
        self._by_ref = {(place, each.ref): each for place in places for each in deployments(place)}
        refs = defaultdict[tuple[FlatpakInstallation, str], set[str]](set)
        for each in self._by_ref.values():
            refs[each.place, each.remote].add(each.ref)
        self._listings = {key: listing_of(*key, own) for key, own in refs.items() if key[1]}
        self._packages = {each: self._package(each) for each in self._by_ref.values()}

    @property
    def packages(self) -> list[InstalledPackage]:
        return list(self._packages.values())

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        """Returns what the browser's remote has for it.

        The same build may be in two installations, and then the worse answer counts.
        """
        updates = (self._update(app) for app, own in self._packages.items() if own == package)
        return max(updates, key=lambda u: (u.is_waiting, bool(u.obstacle), not u.doubt_since))

    def caveats(self) -> Iterator[Caveat]:
        apps = [each for each in self._packages if each.is_app]
        yield from [CoverageNote(Problem("covers-flatpaks", count=len(apps)))] if apps else ()
        for each, package in self._packages.items():
            if not package.is_whole:
                repair = cure(self._root, _step(StepPhase.REPAIR, each.place, "repair"))
                problem = Problem("flatpak-damaged", package=package.title, command=repair.command)
                yield package.unchecked(problem, cure=repair)
            elif each.is_app and (ending := self._ending(each, package.title)):
                has_update = ending.code == "runtime-ended-update"
                yield package.unchecked(ending, cure=self._updating(each) if has_update else None)

    def _updating(self, app: Deployment) -> Cure:
        """Returns the steps that lift each mask on the application, and then update it."""
        masks = app.place.masks_of(app.ref)
        lifts = (_step(StepPhase.SET_UP, app.place, "mask", "--remove", each) for each in masks)
        return cure(self._root, *lifts, _update(app.id)._replace(phase=StepPhase.UPGRADE_MORE))

    def _package(self, each: Deployment) -> InstalledPackage:
        is_browser, listing = each.is_browser(), self._listings.get((each.place, each.remote))
        version = each.version or each.commit[:_SHORT_COMMIT] or "?"
        return InstalledPackage(
            FLATPAK,
            each.id,
            version if each.is_app else each.ref.rpartition("/")[2],
            each.id,
            each.summary,
            BuildOrigin.OTHER,
            each.remote,
            is_whole=bool(each.commit),
            is_browser=is_browser,
            title=title_of(each.id, "Flatpak", one_line(each.name, 80)),
            update_waits=bool(self._newer(each)) if listing else None,
        )

    def _update(self, app: Deployment) -> BrowserUpdate:
        listing = self._listings.get((app.place, app.remote))
        if app.remote not in app.place.remotes() or (listing and app.ref not in listing.offers):
            return BrowserUpdate(obstacle=Obstacle.NO_REPOSITORY)
        is_masked = bool(app.place.masks_of(app.ref))
        obstacle, remedy = (Obstacle.HELD, self._updating(app)) if is_masked else (None, None)
        if offer := self._newer(app):
            # The packager types the version, and may leave it as it was.
            version = one_line(offered_version(app.place, app.remote, app.ref, offer) or "", 80)
            is_telling = version and version != app.version
            update = BrowserUpdate(
                True, version if is_telling else f"build {offer.commit[:_SHORT_COMMIT]}"
            )
            return update._replace(obstacle=obstacle, remedy=remedy)
        update = BrowserUpdate(obstacle=obstacle, remedy=remedy, built=plausible_build(app.built))
        if listing and not listing.cached_at:
            return update
        refresh = cure(self._root, _update())
        since = listing and listing.cached_at and listing.cached_at + LISTS_LAST
        doubt = Problem("no-lists", command=refresh.command)
        return update._replace(doubt=doubt, doubt_since=since, cure=refresh)

    def _newer(self, each: Deployment) -> RemoteBuild | None:
        """Returns the remote's newer build of this ref, if there is one.

        A list cached before the install names a different but older build, which does not count.
        """
        listing = self._listings.get((each.place, each.remote))
        offer = listing.offers.get(each.ref) if listing else None
        is_newer = offer and offer.commit != each.commit and not 0 < offer.built < each.built
        return offer if is_newer else None

    def _ending(self, app: Deployment, title: str) -> Problem | None:
        runtimes = (self._by_ref.get((each, app.runtime)) for each in (app.place, *self._places))
        runtime = next(filter(None, runtimes), None)
        if why := self._end_of(app):
            return Problem("flatpak-ended", package=title, why=why)
        if runtime and (why := self._end_of(runtime)):
            code = "runtime-ended-update" if self._newer(app) else "runtime-ended"
            return Problem(code, package=title, why=why, id=app.id)
        return None

    def _end_of(self, each: Deployment) -> str:
        """Returns the publisher's reason for ending support of this ref, or an empty string.

        An end that was announced after the install is only in the cached list.
        """
        offer = self._newer(each)
        return one_line((offer and offer.end_of_life) or each.end_of_life)


@dataclass(frozen=True)
class Flatpak(PackageManager[InstalledFlatpaks]):
    """Flatpak as a package manager, over all of its installations."""

    root: Path
    places: tuple[FlatpakInstallation, ...]
    id = FLATPAK

    def stamp(self) -> str:
        names = (".changed", "repo/config", "appstream", "oci")
        files = [place.folder / name for place in self.places for name in names]
        for place in self.places:
            remotes = place.remotes()
            files += [*place.summaries, *filter(None, map(local_summary, remotes.values()))]
            files += [folder / f"{name}.idx" for folder in place.summaries for name in remotes]
        return joint_stamp(files)

    def compare(self, one: str, other: str) -> int:
        if any(re.fullmatch(rf"[0-9a-f]{{{_SHORT_COMMIT}}}", each) for each in (one, other)):
            raise ValueError("a commit stands for a missing version, and has no order")
        return compare_numbers(one, other)

    def upgrade_steps(self, targets: Sequence[str], *, only: bool) -> list[Step]:
        names = list(filter(ID.fullmatch, targets))
        return [_update(*names)] if names else []

    def read(self, now: datetime) -> InstalledFlatpaks:
        return InstalledFlatpaks(self.root, self.places)


def _update(*names: str) -> Step:
    """Returns the `flatpak update` step for these names, or for everything if there are none.

    The command covers every installation, and asks for a password itself where one is needed.
    """
    return Step(FLATPAK, StepPhase.UPGRADE, ("flatpak", "update", *names), needs_root=False)


def _step(phase: StepPhase, place: FlatpakInstallation, command: str, *arguments: str) -> Step:
    return Step(
        FLATPAK, phase, ("flatpak", command, place.option, *arguments), place.option != USERS
    )
