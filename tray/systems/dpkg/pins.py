"""Builds the cure for a fix that one of apt's pins keeps away."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatch
from itertools import takewhile
from pathlib import Path

from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.plans import Cure, StepPhase
from tray.systems.becoming_root import cure
from tray.systems.dpkg import steps
from tray.systems.dpkg.apt import Policy, settings_files
from tray.systems.dpkg.database import PACKAGE_NAME, Package
from tray.systems.installation import optional_text

_DEFAULT_RELEASE = re.compile(r"(?im)^[^#/\n]*Default-Release")
_PINNED = re.compile(r"(?im)^Package:(.*)")
_SELECTOR = re.compile(r"[/=]\w[\w.+~:-]*", re.ASCII)


def selector_past_pin(package: Package, policy: Policy, versions: Iterable[str]) -> str | None:
    """Returns the `/suite` or `=version` that selects the first of `versions` that is pinned out.

    A suite is preferred, because apt then takes what the build depends on from there too.
    """
    reachable = policy.candidate, package.version
    passed_over = set(takewhile(lambda version: version not in reachable, policy.versions))
    version = next((each for each in versions if each in passed_over), None)
    if version is None:
        return None
    suites = [f"/{suite.archive or suite.codename}" for suite in policy.offers[version]]
    return next(filter(_SELECTOR.fullmatch, [*suites, f"={version}"]), None)


def pin_cure(root: Path, pinned: Mapping[str, Package], selector: str) -> Cure:
    """Returns the cure that upgrades the `pinned` packages together, by their names for apt."""
    names = list(filter(PACKAGE_NAME.fullmatch, pinned))
    unhold = steps.unhold([name for name in names if pinned[name].held])
    upgrade = steps.upgrade_only([name + selector for name in names], StepPhase.UPGRADE_MORE)
    files = _pinning_files(root, [pinned[name] for name in names])
    caution = Problem("apt-pinned", files=one_line(", ".join(files)))
    return cure(root, *unhold, *upgrade)._replace(cautions=(caution,) if files else ())


def _pinning_files(root: Path, packages: Iterable[Package]) -> list[str]:
    """Returns the paths of the files that set a default release, or pin one of the packages.

    apt does not say which pin decided, so a file with a harmless pin may be among them.
    """
    names = [n for p in packages for n in (p.name, f"{p.name}:{p.architecture}", f"src:{p.source}")]
    settings, preferences = settings_files(root, "apt.conf"), settings_files(root, "preferences")
    defaults = [f for f in settings if _DEFAULT_RELEASE.search(optional_text(root, f))]
    pins = [f for f in preferences if _pins(optional_text(root, f), names)]
    return [f"/{name}" for name in (*defaults, *pins)]


def _pins(preferences: str, names: Sequence[str]) -> bool:
    """Whether a pin has one of the names. One with a regular expression is assumed to."""
    patterns = " ".join(_PINNED.findall(preferences)).split()
    return any("/" in pattern or fnmatch(name, pattern) for pattern in patterns for name in names)
