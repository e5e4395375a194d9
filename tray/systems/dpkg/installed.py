"""Reads the packages that dpkg has installed, and works out what apt would do about each."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import chain

from tray.base.errors import UnreadableError
from tray.base.loop import run_on_thread
from tray.i18n.problem import Problem
from tray.model.findings import AutomaticInstall, Finding, Obstacle
from tray.model.inventory import Doubt
from tray.model.plans import Cure, Step, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.browsers.declarations import build_date, declares_browser
from tray.systems.browsers.names import product_of, title_of
from tray.systems.dpkg import APT, apt, database, history, steps, unattended
from tray.systems.dpkg.database import PACKAGE_NAME, PROXMOX, Kernels, Package
from tray.systems.dpkg.mint import mint_updater
from tray.systems.dpkg.origins import Origins, newer_versions
from tray.systems.dpkg.pins import pin_cure, selector_past_pin
from tray.systems.dpkg.releases import TESTING, UNSTABLE, BaseRelease
from tray.systems.dpkg.suites import LISTS, lists_date
from tray.systems.dpkg.unattended import UnattendedUpgrades
from tray.systems.dpkg.versions import compare, lacks
from tray.systems.fields import modified
from tray.systems.installation import optional_text
from tray.systems.interface import (
    LISTS_LAST,
    ROLLING_LISTS_LAST,
    BrowserUpdate,
    BuildOrigin,
    Caveat,
    CoverageNote,
    InstalledPackage,
    InstalledPackages,
)
from tray.systems.updaters import offline_failure, prepared_versions

# Every browser has a release in that time, also around the new year.
_VENDORS_LONGEST_SILENCE = timedelta(days=25)
_INSTALLS_SNAP = re.compile(r":1snap\d")


class InstalledDebs(InstalledPackages):
    """A snapshot of the installed debs, with what apt offers for each.

    `debs` are the packages that are compared with the distribution's advisories. `policies` is
    empty if there is no apt, or apt has no lists.
    """

    def __init__(self, base: BaseRelease) -> None:
        self._root = root = base.installation.root
        debs = database.packages(root)
        native = [package.architecture for package in debs if package.name == "dpkg"]
        native = [*native, *optional_text(root, f"{database.DATABASE}/arch").split()][:1]
        self._foreign = {p.architecture for p in debs if native} - {"all", "", *native}
        # Native first: where both are installed, apt upgrades the foreign one along with it.
        debs.sort(key=lambda package: package.architecture in self._foreign)
        self._by_name = {package.name: package for package in reversed(debs)}
        self.kernels = Kernels(debs)
        self.is_proxmox = any(package.name in PROXMOX for package in debs)
        self.policies: dict[str, apt.Policy] = {}
        self._list_failures: list[Doubt] = []
        self._base, self._architecture = base, "".join(native)
        self._is_interrupted = bool(database.journal(root)) or not all(p.settled for p in debs)
        with ExitStack() as session:
            ask = session.enter_context(apt.asking_apt(root, [*native, *self._foreign]))
            settings = self._settings_of_unattended_upgrades(ask)
            waiting = self._read_policies(ask, debs)
            # The simulation is apt's slowest answer, so the advisories are matched meanwhile.
            simulate = partial(self._simulate, session.pop_all(), ask, waiting, debs)
            self._simulation = run_on_thread(simulate, "apt")
        self._origins = Origins(base, self.policies, len(debs))
        self._security_suites = {suite for suite in self._origins.own if suite.is_security}
        self.has_main_lists = self._origins.has_main_lists
        self._lists_from = lists_date(root, self._origins.own, is_rolling=bool(base.rolling))
        self._updater = mint_updater(root) or UnattendedUpgrades(base, settings, self._origins.own)
        self._failed = history.failed_upgrades(root, {self.target(p): p.version for p in debs})
        self.updater = self._updater.state._replace(
            lists_from=self._lists_from,
            failure=offline_failure(root) or history.failure_of(self._failed),
        )
        if self.updater.is_on and (doubt := self._security_doubt):
            self.updater = self.updater._replace(fault=doubt.problem, cure=doubt.cure)
        self._prepared = prepared_versions(root)
        self._file_lists = database.file_lists(root)
        self.described = {package: self._described(package) for package in debs}
        # A browser from elsewhere numbers its builds in its own way, and so do its translations.
        browsers = {p.source for p, described in self.described.items() if described.is_browser}
        self.debs = [
            package
            for package, described in self.described.items()
            if package.source not in browsers
            or described.builder is BuildOrigin.DISTRIBUTION
            or self._origins.is_debians_rebuilt(package)
        ]

    @property
    def packages(self) -> list[InstalledPackage]:
        return list(self.described.values())

    def _settings_of_unattended_upgrades(self, ask: apt.Ask) -> str | None:
        with suppress(UnreadableError):  # it is then not known whether updates are automatic
            if unattended.is_installed(self._root):
                return ask("apt-config", "dump", *unattended.SETTINGS)
        return None

    def _read_policies(self, ask: apt.Ask, debs: list[Package]) -> set[str]:
        """Fills in the `policies`, and returns the packages for which apt has another version."""
        versions = {self.target(package): package.version for package in debs}
        try:
            if apt.has_lists(self._root):
                self._list_failures += map(self._damage_doubt, apt.damaged_lists(ask, self._root))
                found = apt.policies(ask, filter(PACKAGE_NAME.fullmatch, versions))
                self.policies = found if any(each.offers for each in found.values()) else {}
        except UnreadableError as error:
            self._list_failures.append(Doubt(error.problem, is_failure=True))
        return {
            name
            for name, policy in self.policies.items()
            if policy.candidate in policy.offers and policy.candidate != versions.get(name)
        }

    def _simulate(
        self, session: ExitStack, ask: apt.Ask, waiting: set[str], debs: list[Package]
    ) -> apt.SimulatedUpgrade:
        """Simulates the upgrade, and then closes the `session` that `ask` belongs to."""
        held = {self.target(package) for package in debs if package.held}
        with session:
            return apt.simulate_upgrade(
                ask, waiting, held, removes=self.is_proxmox, is_interrupted=self._is_interrupted
            )

    def _damage_doubt(self, name: str) -> Doubt:
        """Returns the doubt about a damaged package list.

        The cure deletes the list first, since apt fetches a list again only if it is gone.
        """
        path = f"/{LISTS}/{name}"
        files = [
            path + each
            for each in apt.LIST_ENDINGS
            if (self._root / LISTS / (name + each)).exists()
        ]
        removal = [steps.step(StepPhase.REFRESH, "rm", *files)] if files else []
        fix = self.cure(*removal, *self.usual_steps)
        return Doubt(
            Problem("apt-list-damaged", file=name, command=fix.command), is_failure=True, cure=fix
        )

    def cure(self, *own: Step) -> Cure:
        return cure(self._root, *own)

    @property
    def usual_steps(self) -> list[Step]:
        return steps.upgrade_all(removes=self.is_proxmox)

    def _described(self, package: Package) -> InstalledPackage:
        policy = self._policy(package)
        origin = self._origins.of(package, policy)
        is_listed_as_own = origin and origin.builder is BuildOrigin.DISTRIBUTION
        is_browser = not is_listed_as_own and self._is_browser(package)
        origin = origin or self._origins.of_unlisted(package, policy, is_browser=is_browser)
        is_browser = is_browser and origin.builder is not BuildOrigin.DISTRIBUTION
        is_kernel = database.is_of_kernel(package) and not database.is_kernel_tool(package)
        is_kernel = is_kernel or database.is_kernel(package.name)
        return InstalledPackage(
            APT,
            package.name,
            package.version,
            "linux" if database.is_of_kernel(package) else package.source,
            package.description,
            # A kernel that does not run needs no verdict, and the running one gets its own.
            BuildOrigin.OTHER
            if is_kernel and origin.builder is BuildOrigin.UNKNOWN
            else origin.builder,
            origin.name,
            package.settled,
            is_browser,
            title_of(package.name, "deb") if is_browser else "",
            bool(newer_versions(package, policy)) if policy.offers else None,
            is_placeholder=bool(_INSTALLS_SNAP.search(package.version)),
        )

    def _is_browser(self, package: Package) -> bool:
        is_named = package.provides_browser or product_of(package.name)
        return bool(is_named) or declares_browser(self._root, self._files(package))

    def _files(self, package: Package) -> list[str]:
        return database.files_in(self._root, self._file_lists.get(package.name, ()))

    def _policy(self, package: Package) -> apt.Policy:
        return self.policies.get(self.target(package)) or apt.Policy()

    def update_of(self, package: InstalledPackage) -> BrowserUpdate:
        deb = self._by_name[package.name]
        policy, refresh = self._policy(deb), self.cure(*self.usual_steps)
        unlisted = Problem("no-lists", command=refresh.command)
        if not (policy.offers or self.has_main_lists):
            return BrowserUpdate(doubt=unlisted, cure=refresh)
        # Ubuntu's package of the same name only installs the Snap, so it comes last.
        offered = policy.versions_in(lambda suite: suite not in self._origins.own)
        if newer := [v for v in newer_versions(deb, policy) if v in offered or not offered]:
            obstacle = self.obstacle(deb, None)
            return BrowserUpdate(True, newer[0], obstacle, self.remedy(deb, obstacle))
        if not offered:
            return BrowserUpdate(obstacle=Obstacle.NO_REPOSITORY)
        cause = Obstacle.HELD if deb.held else Obstacle.NOT_OFFERED
        update = BrowserUpdate(
            obstacle=cause, remedy=self.remedy(deb, cause), doubt=unlisted, cure=refresh
        )
        if dated := lists_date(self._root, set(chain(*policy.offers.values())) - self._origins.own):
            return update._replace(
                doubt=Problem(
                    "vendor-list-old",
                    day=dated.date().isoformat(),
                    command=self.cure(steps.REFRESH).command,
                ),
                doubt_since=dated + _VENDORS_LONGEST_SILENCE,
                built=build_date(self._root, self._files(deb)),
            )
        return update

    def automatic(self, finding: Finding) -> AutomaticInstall | None:
        name = (finding.target or "").partition(":")[0]
        if not (package := self._by_name.get(name)) or self._repair:
            return None
        if self.target(package) in self._failed:
            return None
        policy = self._policy(package)

        def has_fix(version: str) -> bool:
            if compare(version, package.version) <= 0:
                return False
            is_offered = version == policy.candidate and not finding.obstacle
            return is_offered or not lacks(version, finding.fixed)

        with suppress(ValueError):
            if name in self._prepared and has_fix(self._prepared[name]):
                return AutomaticInstall.AT_RESTART
            suites = [s for version, own in policy.offers.items() if has_fix(version) for s in own]
            if finding.obstacle is Obstacle.NOT_OFFERED:  # apt's daily refresh will bring it
                vendors = set(chain(*policy.offers.values())) - self._origins.own
                suites = [
                    *(vendors if self.described[package].is_browser else self._security_suites)
                ]
            if suites and self._updater.covers(package, suites):
                return AutomaticInstall.SCHEDULED
        return None

    def installed_at(self, package: InstalledPackage) -> datetime | None:
        dates = (modified(self._root / name) for name in self._file_lists.get(package.name, ()))
        return max(filter(None, dates), default=None)

    def is_security_build(self, package: InstalledPackage) -> bool:
        return package.version in self.own_versions(self._by_name[package.name], security=True)

    def remedy(self, package: Package, obstacle: Obstacle | None) -> Cure | None:
        """Returns the cure for a hold, a pin, a missing source or a package kept back, if any."""
        target = self.target(package)
        if obstacle is Obstacle.NO_SECURITY_SOURCE and (doubt := self._security_doubt):
            return doubt.cure
        if obstacle is Obstacle.KEPT_BACK:
            return self._kept_back_cure(target)
        if obstacle is not Obstacle.HELD or not PACKAGE_NAME.fullmatch(target):
            return None
        if selector := self._selector_past_pin(package):
            pinned = {
                self.target(each): each
                for each in self.described
                if each.source == package.source and self._selector_past_pin(each) == selector
            }
            return pin_cure(self._root, pinned, selector)
        upgrade = steps.upgrade_only([target], StepPhase.UPGRADE_MORE)
        return self.cure(*steps.unhold([target]), *upgrade) if package.held else None

    def _kept_back_cure(self, target: str) -> Cure:
        simulation = self._simulation.result()
        if target in simulation.stuck and PACKAGE_NAME.fullmatch(target):
            fix = self.cure(*steps.upgrade_only([target], StepPhase.UPGRADE_MORE))
            return fix._replace(cautions=(Problem("apt-stuck"),))
        holds = list(filter(PACKAGE_NAME.fullmatch, simulation.blocking_holds))
        return self.cure(*steps.unhold(holds), *steps.upgrade_all(removes=True))

    def _selector_past_pin(self, package: Package) -> str | None:
        return selector_past_pin(package, self._policy(package), self._followed_versions(package))

    def _followed_versions(self, package: Package) -> list[str]:
        """Returns the versions that the package may move to, with this release's own first.

        A build of this release does not move to a backport, or to another release.
        """
        own = self.own_versions(package)
        if own and self.described[package].builder is BuildOrigin.DISTRIBUTION:
            return own
        return [*own, *self._policy(package).offers]

    def own_versions(self, package: Package, *, security: bool = False) -> list[str]:
        """Returns the package's versions in this release's official suites, highest first."""
        policy = self._policy(package)
        suites = self._security_suites if security else self._origins.own
        found = policy.versions_in(suites.__contains__)
        if self._base.rolling != TESTING:
            return found
        # Testing is often used with unstable's lists at a low priority, which is no hold.
        tested = policy.versions_in(lambda s: s in suites and s.archive != UNSTABLE)
        is_from_unstable = not set(tested) & {package.version, *newer_versions(package, policy)}
        return [v for v in found if v in tested or v == policy.candidate or is_from_unstable]

    def obstacle(self, package: Package, fixed: str | None) -> Obstacle | None:
        """Returns what keeps apt from upgrading the package to the fix, or None if none is known.

        With no `fixed` version to look for, any upgrade is taken to have the fix.
        """

        def helps(version: str) -> bool:
            is_upgrade = compare(version, package.version) > 0
            return is_upgrade and not (fixed and lacks(version, fixed))

        policy = self.policies.get(self.target(package))
        if package.held:
            return Obstacle.HELD
        if policy is None:
            return None
        if policy.candidate in policy.offers and helps(policy.candidate):
            is_kept_back = self.target(package) in self._simulation.result().kept_back
            return Obstacle.KEPT_BACK if is_kept_back else None
        if any(map(helps, self._followed_versions(package))):
            return Obstacle.HELD
        if fixed and any(not lacks(each, fixed) for each in self.own_versions(package)):
            return Obstacle.OUTRANKED  # by the epoch of another maker's build
        if not self.has_main_lists:
            return None
        if policy.offers and self._origins.lacks_security:
            return Obstacle.NO_SECURITY_SOURCE
        return Obstacle.NOT_OFFERED if policy.offers else Obstacle.OBSOLETE

    def target(self, package: Package) -> str:
        """Returns the package's name for apt's commands, with its architecture if foreign."""
        is_foreign = package.architecture in self._foreign
        return f"{package.name}:{package.architecture}" if is_foreign else package.name

    def caveats(self) -> Iterator[Caveat]:
        yield from filter(None, (self._repair, self._security_doubt, *self._list_failures))
        if not (self.kernels.images or self.kernels.others):
            yield CoverageNote(Problem("covers-no-kernel"))
        # Without the security suite, old lists may be the newest there are, so no refresh helps.
        if (dated := self._lists_from) and not self._origins.lacks_security:
            fix = self.cure(*self.usual_steps)
            problem = Problem("apt-lists-old", day=dated.date().isoformat(), command=fix.command)
            lasting = ROLLING_LISTS_LAST if self._base.rolling else LISTS_LAST
            yield Doubt(problem, since=dated + lasting, cure=fix)
        if self._base.rolling:
            yield CoverageNote(Problem("covers-mirror"))
            if not (self.has_main_lists and self._lists_from):
                fix = self.cure(steps.REFRESH)
                yield Doubt(Problem("rolling-no-lists", command=fix.command), cure=fix)

    @cached_property
    def _repair(self) -> Doubt | None:
        """Returns a doubt if dpkg was interrupted or dependencies are unmet, with the repair.

        The repair uses apt for a package that lacks a dependency or is half unpacked, since dpkg
        can't configure such a package.
        """
        is_unmet = self._simulation.result().has_unmet_dependencies
        needs_apt = is_unmet or any(p.needs_reinstall for p in self.described)
        # apt refuses to work until dpkg has emptied its journal.
        needs_dpkg = database.journal(self._root) or (self._is_interrupted and not needs_apt)
        if not (needs_apt or needs_dpkg):
            return None
        fix = self.cure(*[steps.CONFIGURE] * bool(needs_dpkg), *steps.FIX_BROKEN * needs_apt)
        code = "apt-unmet-dependencies" if is_unmet else "dpkg-interrupted"
        return Doubt(Problem(code, command=fix.command), cure=fix)

    @cached_property
    def _security_doubt(self) -> Doubt | None:
        """Returns a doubt if the security repository is not among apt's sources.

        The doubt begins only once the other lists are old, since Debian folds its fixes into each
        point release, and Ubuntu copies them to -updates.
        """
        if self._list_failures or not self._origins.lacks_security:
            return None
        found = {each.component for each in self._origins.own}
        components = sorted(filter(PACKAGE_NAME.fullmatch, found | {"main"}))
        source = steps.add_security_source(self._base, components, self._architecture)
        fix = self.cure(source, *self.usual_steps)
        with_fixes = [s for s in self._origins.own if s.origin != "Debian" or "-" not in s.path]
        dated = lists_date(self._root, with_fixes)
        return Doubt(
            Problem("apt-no-security-source"), since=dated and dated + LISTS_LAST, cure=fix
        )
