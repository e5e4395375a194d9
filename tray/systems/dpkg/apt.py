"""What apt would do, from apt itself. It is asked offline, and needs no root."""

import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from glob import glob
from pathlib import Path

from tray.errors import UnreadableError
from tray.problem import Problem
from tray.stamps import joint_stamp
from tray.systems.programs import answer_of
from tray.text import one_line

LISTS = "var/lib/apt/lists"
_SETTINGS = ("sources.list", "preferences", "apt.conf")
_VERSION = re.compile(r" (?:\*\*\*|   ) (\S+) +-?\d+")
_LISTED_IN = re.compile(r" +-?\d+ +[a-z][\w+.-]*:\S+ (\S+)")
_SECURITY_SUITE = re.compile(r"([a-z]+)(?:(?:-apps|-infra)?-security|/updates)/")
_UPGRADED = re.compile(r"(?m)^Inst (\S+) \[")


@dataclass
class Policy:
    """What apt has for one package. The versions are those in its lists, highest first."""

    candidate: str = ""
    versions: list[str] = field(default_factory=list)
    security: list[str] = field(default_factory=list)  # those in this release's security suite
    is_kept_back: bool = False


def apt_stamp(root: Path) -> str:
    """apt replaces a list by renaming, which changes the folder."""
    settings = [f"{root}/etc/apt/{name}" for name in _SETTINGS]
    parts = sorted(path for name in settings for path in glob(f"{name}.d/*"))
    return joint_stamp([root / LISTS, *settings, *parts])


def policies(
    root: Path, installed: dict[str, str], architectures: Sequence[str], codenames: Collection[str]
) -> dict[str, Policy] | None:
    """By the names of `installed`, which gives their versions. None with no apt, or no lists.

    The first of the `architectures` is the native one. Raises UnreadableError.
    """
    if not (shutil.which("apt-cache") and glob("*_Packages*", root_dir=root / LISTS)):
        return None
    options = [part for option in _options(root, architectures) for part in ("-o", option)]
    answer = answer_of(["apt-cache", *options, "policy", "--", *installed])
    if answer is None or answer.returncode:
        cause = one_line(answer.stderr, 200) if answer else "-"
        raise UnreadableError(Problem("apt-failed", cause=cause), retryable=True)
    found = _parsed(answer.stdout, codenames)
    if not any(policy.versions for policy in found.values()):
        return None
    waiting = [
        name for name, version in installed.items() if _has_upgrade(found.get(name), version)
    ]
    # A phased update is still installed when it is asked for by name.
    upgrade = ["--with-new-pkgs", "-o", "APT::Get::Always-Include-Phased-Updates=true", "upgrade"]
    plan = answer_of(["apt-get", *options, "--simulate", *upgrade]) if waiting else None
    if plan and not plan.returncode:
        for name in set(waiting) - set(_UPGRADED.findall(plan.stdout)):
            found[name].is_kept_back = True
    return found


def _has_upgrade(policy: Policy | None, installed: str) -> bool:
    return bool(policy and policy.candidate in policy.versions and policy.candidate != installed)


def _options(root: Path, architectures: Sequence[str]) -> Iterator[str]:
    yield "Dir::Log::Planner="
    is_ours = os.path.realpath(root) == "/"
    if not is_ours:
        yield from (
            f"Dir={root.absolute()}",
            f"Dir::State::status={root.absolute()}/var/lib/dpkg/status",
        )
        yield from (f"APT::Architecture={native}" for native in architectures[:1])
        yield from (f"APT::Architectures::={each}" for each in architectures)
    if not is_ours or os.geteuid() == 0:  # or apt would write its cache there
        yield from ("Dir::Cache::pkgcache=", "Dir::Cache::srcpkgcache=")


def _parsed(output: str, codenames: Collection[str]) -> dict[str, Policy]:
    found, policy, version = {}, Policy(), ""
    for line in output.splitlines():
        if not line.startswith(" "):
            found[line.removesuffix(":")] = policy = Policy()
        elif line.startswith("  Candidate:"):
            policy.candidate = line.split()[-1]
        elif listed := _VERSION.match(line):
            version = listed[1]
        elif place := _LISTED_IN.match(line):
            policy.versions.append(version)
            # A suite may go by an alias, such as stable. Then only apt's choice shows it is ours.
            suite = _SECURITY_SUITE.match(place[1])
            if suite and (suite[1] in codenames or version == policy.candidate):
                policy.security.append(version)
    return found
