"""Decides whether a notice's package rules match this machine."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from tray.model import Exposure, PackageRule, Relevance, VersionRange
from tray.problem import Problem, several
from tray.systems.portage.packages import Installed, PackageDatabase
from tray.systems.portage.versions import parse_version, satisfies
from tray.systems.verdicts import NOT_AFFECTED

_KERNEL_ARCHES = {
    "x86_64": "amd64",
    "i.86": "x86",
    "aarch64": "arm64",
    "arm": "arm",
    "ppc64": "ppc64",
    "parisc": "hppa",
    "loong": "loong",
    **{name: name for name in ("riscv", "sparc", "mips", "s390")},
}
_FIXING = (">=", "~>=", "=", ">", "~>")


class Machine:
    """A view of one moment: it remembers what it has read."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._packages = PackageDatabase(root)

    @cached_property
    def arch(self) -> str:
        """The profile knows best, since a chroot may differ from the kernel that runs it."""
        profile = os.path.realpath(self._root / "etc/portage/make.profile")
        if found := re.search(r"/profiles/default/linux/([^/]+)", profile):
            return found[1]
        kernel = os.uname().machine
        return next((arch for k, arch in _KERNEL_ARCHES.items() if re.match(k, kernel)), kernel)

    def judge(self, rules: Iterable[PackageRule]) -> Relevance:
        """Raises UnreadableError when the package database exists but can't be read."""
        findings = dict(
            _finding(rule, installed)
            for rule in rules
            if not rule.arches or self.arch in rule.arches
            for installed in self._packages.versions_of(rule.package)
            if _is_affected(installed, rule)
        )
        if not findings:
            return NOT_AFFECTED
        return Relevance(True, several(findings), tuple(findings.values()))


def _is_affected(installed: Installed, rule: PackageRule) -> bool:
    return (
        rule.repository in ("", installed.repository)
        and any(_within(installed, versions) for versions in rule.vulnerable)
        and not any(_within(installed, versions) for versions in rule.unaffected)
    )


def _within(installed: Installed, versions: VersionRange) -> bool:
    # A range that names no sub-slot takes any. A package with none has its slot as its sub-slot.
    slot, _, sub_slot = installed.slot.partition("/")
    return versions.slot in ("", slot, f"{slot}/{sub_slot or slot}") and all(
        satisfies(installed.version, *bound) for bound in versions.bounds
    )


def _finding(rule: PackageRule, installed: Installed) -> tuple[Problem, Exposure]:
    """Names the nearest unaffected version above the installed one, in its slot if there is one."""
    slot = installed.slot.partition("/")[0]
    fixes = [
        (versions.slot.partition("/")[0] not in ("", slot), parse_version(bound), relation, bound)
        for versions in rule.unaffected
        for relation, bound in versions.bounds
        if relation in _FIXING and satisfies(installed.version, "<=", bound)
    ]
    facts = {"package": rule.package, "installed": installed.version}
    exposure = Exposure(rule.package, installed.version, None, rule.package, None)
    # A bare name would upgrade the newest slot, and leave this one as it is.
    atom = rule.package if slot == "0" else f"{rule.package}:{slot}"
    if not fixes:
        if way_out := _end_of_ranges(rule, installed):
            exposure = exposure._replace(
                fixed=way_out[1] if way_out[0] == "<" else None, target=atom
            )
        return Problem("portage-affected", **facts), exposure
    in_another_slot, _, relation, bound = min(fixes)
    exposure = exposure._replace(target=rule.package if in_another_slot else atom)
    if relation.endswith(">"):
        return Problem("portage-fixed-after", **facts, fixed=bound), exposure
    return Problem("portage-fixed-in", **facts, fixed=bound), exposure._replace(fixed=bound)


def _end_of_ranges(rule: PackageRule, installed: Installed) -> tuple[str, str] | None:
    """The Bentoo feed names no unaffected versions: its fix is where the vulnerable ones end.

    In a GLSA, which takes any repository, naming none means that there is no fix.
    """
    ends = [
        (relation, bound)
        for versions in rule.vulnerable
        if rule.repository and _within(installed, versions)
        for relation, bound in versions.bounds
        if relation in ("<", "<=")
    ]
    return max(ends, key=lambda end: parse_version(end[1]), default=None)
