"""A made-up package manager and its publisher, to show that adding one takes nothing else.

`jars.json` has the installed versions by name, and `jar-flaws.json` each one's fixed version.
"""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.support import publishing
from tray.base.errors import UnreadableError
from tray.base.files import joint_stamp
from tray.i18n.problem import Problem
from tray.model.findings import NO_ADVISORY
from tray.model.plans import Step, StepPhase
from tray.systems.interface import (
    AdvisoryEntry,
    DataFile,
    InstalledPackage,
    InstalledPackages,
    Matcher,
    PackageManager,
    Publisher,
    VulnerablePackage,
)


@dataclass
class InstalledJars(InstalledPackages):
    versions: dict

    @property
    def packages(self):
        return [InstalledPackage("jar", name, v, name) for name, v in self.versions.items()]


@dataclass(frozen=True)
class Jars(PackageManager):
    root: Path
    id = "jar"

    def stamp(self):
        return joint_stamp([self.root / "jars.json"])

    def compare(self, one, other):
        """The fewer letters, the newer: no other manager would agree."""
        return len(other) - len(one)

    def upgrade_steps(self, targets, *, only):
        return [Step("jar", StepPhase.UPGRADE, ("jar", "refill", *targets), needs_root=False)]

    def read(self, now):
        if not (text := (self.root / "jars.json").read_text()):
            raise UnreadableError(Problem("packages-damaged", file="jars.json"))
        return InstalledJars(json.loads(text))


@dataclass(frozen=True)
class JarFlaws(Publisher):
    managers: tuple
    id = "jar-flaws"

    def data(self):
        path = self.managers[0].root / "jar-flaws.json"
        return [DataFile("jar flaws", path.name, path, joint_stamp([path]), publishing.day)]

    def matcher(self, read):
        return JarMatcher(read(self.managers[0]).versions)


class JarMatcher(Matcher):
    def __init__(self, versions):
        self._versions = versions

    def records(self, path, stats):
        for number, fix in enumerate(json.loads(path.read_text()), 1):
            stats.count(stats.now)
            advisory = {"id": f"JAR-{number}", "title": "A jar", "cves": ("CVE-2026-1000",)}
            yield AdvisoryEntry(advisory["id"], [fix], partial(NO_ADVISORY._replace, **advisory))

    def speaks_for(self, package):
        return package.manager == "jar"

    def exposures(self, fix):
        name, fixed = fix
        installed = self._versions.get(name, "")
        is_hit = len(installed) > len(fixed)
        return [VulnerablePackage("jar", name, installed, fixed, name, name)] if is_hit else []

    def recheck(self, finding):
        return self.exposures((finding.package, finding.fixed))


def find_jars(installation):
    return Jars(installation.root) if (installation.root / "jars.json").exists() else None


def find_jar_flaws(managers):
    return next((JarFlaws((each,)) for each in managers if isinstance(each, Jars)), None)
