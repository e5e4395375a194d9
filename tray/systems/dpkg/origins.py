"""Tells whose build an installed deb is, from the repositories that offer it."""

import re
from collections.abc import Mapping, Sequence
from glob import escape, glob
from itertools import chain, takewhile
from typing import NamedTuple

from tray.systems.browsers.names import product_of
from tray.systems.dpkg.apt import Policy
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.releases import DEBIAN, TESTING, UNSTABLE_NAMES, BaseRelease
from tray.systems.dpkg.suites import LISTS, Suite, distribution_suites
from tray.systems.dpkg.versions import is_rebuild
from tray.systems.interface import BuildOrigin

_ALSO_DISTRIBUTED = re.compile(r"firefox|thunderbird|chromium$")
_VENDORS_VERSION = re.compile(r"^[^-]*$|~mt\d")  # the distributions add a revision


class Origin(NamedTuple):
    """Says who built a package, and names where it comes from.

    `name` is empty if no repository has the build.
    """

    builder: BuildOrigin
    name: str = ""


class Origins:
    """Sorts apt's suites by who publishes them, to tell who built each package.

    `own` are the distribution's suites for this release, and `vendors` are all suites of other
    makers.
    """

    def __init__(self, base: BaseRelease, policies: Mapping[str, Policy], installed: int) -> None:
        offered = {name: {*chain(*each.offers.values())} for name, each in policies.items()}
        suites = set[Suite]().union(*offered.values())
        distributions = distribution_suites(suites, offered.get("dpkg", ()))
        codenames = [base.codename, base.installation.os_release.get("VERSION_CODENAME", "")]
        codenames += (TESTING, *UNSTABLE_NAMES) if base.rolling else ()
        self._is_rolling = bool(base.rolling)
        self.own = {each for each in distributions if each.is_for(codenames)}
        self.vendors = suites - distributions
        self._of_release = {each for each in distributions if each.has_builds_for(codenames)}
        self._distribution = Origin(BuildOrigin.DISTRIBUTION, base.distribution.title())
        self._is_on_debian = base.distribution == DEBIAN
        # A suite that has none of the installed packages shows only in the names of the lists.
        pattern = f"{LISTS}/*_{escape(base.codename)}-security_*Release"
        self._has_security_list = bool(glob(pattern, root_dir=base.installation.root))
        # With only a third party's list, or only the security suite's, all else would seem gone.
        known = [name for name, own in offered.items() if own - self.vendors]
        self.has_main_lists = "dpkg" in known or len(known) > installed / 2

    @property
    def lacks_security(self) -> bool:
        """Whether the distribution's security suite is missing from apt's lists.

        Only Debian and Ubuntu are known to keep their security updates in a suite of their own.
        """
        is_usual = not self._is_rolling and any(s.origin in ("Debian", "Ubuntu") for s in self.own)
        has_security = any(each.is_security and "ESM" not in each.origin for each in self.own)
        return is_usual and self.has_main_lists and not (has_security or self._has_security_list)

    def of(self, package: Package, policy: Policy) -> Origin | None:
        """Returns the origin if a repository offers this very build."""
        return self._of_suites(policy.offers.get(package.version, ()))

    def of_unlisted(self, package: Package, policy: Policy, *, is_browser: bool) -> Origin:
        """Returns the origin of a build that no repository offers.

        An outdated build is credited to the repository that offers its upgrade.
        """
        newer = newer_versions(package, policy)
        version = policy.candidate if policy.candidate in newer else next(iter(newer), "")
        own = [suite for each in newer for suite in policy.offers[each] if suite in self.own]
        origin = self._of_suites(policy.offers.get(version, ()))
        if origin is self._distribution and is_browser and not self._is_on_debian:
            # Ubuntu's newer package may only install the Snap, and nothing would tell of that.
            return origin if any(each.is_security for each in own) else Origin(BuildOrigin.OTHER)
        if origin:
            return origin
        vendors = sorted(self.vendors.intersection(chain(*policy.offers.values())))
        if vendors or self.has_main_lists:
            return Origin(BuildOrigin.OTHER, vendors[0].name if vendors else "")
        return (
            Origin(BuildOrigin.OTHER) if self._looks_like_vendors(package) else self._distribution
        )

    def _of_suites(self, suites: Sequence[Suite]) -> Origin | None:
        if self._of_release.intersection(suites):
            return self._distribution
        if vendors := [each for each in suites if each in self.vendors]:
            return Origin(BuildOrigin.OTHER, vendors[0].name)
        return Origin(BuildOrigin.UNKNOWN, suites[0].codename or suites[0].path) if suites else None

    def _looks_like_vendors(self, package: Package) -> bool:
        """Guesses from its name and version whether the package is a vendor's own browser.

        With no lists there is nothing else to go by, and this works only for browsers.
        """
        if not _ALSO_DISTRIBUTED.match(package.source):
            return bool(product_of(package.name))
        is_vendors = _VENDORS_VERSION.search(package.version)
        return bool(is_vendors) and not self.is_debians_rebuilt(package)

    def is_debians_rebuilt(self, package: Package) -> bool:
        """Whether the package is a rebuild of Debian's, so that Debian's data applies to it.

        A package named firefox never counts, since Debian has none of that name.
        """
        return self._is_on_debian and is_rebuild(package.version) and package.source != "firefox"


def newer_versions(package: Package, policy: Policy) -> list[str]:
    """Returns the versions that a repository offers above the installed one, highest first."""
    above = takewhile(lambda version: version != package.version, policy.versions)
    return [version for version in above if version in policy.offers]
