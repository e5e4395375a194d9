"""Asks apt what it offers and what an upgrade would do. This works offline, and needs no root."""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from contextlib import contextmanager
from dataclasses import dataclass, field
from glob import glob
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.base.files import joint_stamp
from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.systems.dpkg.suites import LISTS, Suite, suites_in
from tray.systems.installation import answer_of, is_this_machine, optional_text

Ask = Callable[..., str]  # runs one of apt's programs, and raises UnreadableError if it fails
_SETTINGS = ("sources.list", "preferences", "apt.conf")
_VERSION = re.compile(r" (?:\*\*\*|   ) (\S+) +-?\d+(?: \(phased \d+%\))?")
LIST_ENDINGS = ("", ".lz4", ".gz", ".xz", ".zst", ".bz2", ".lzma")
_UPGRADED = re.compile(r"(?m)^Inst (\S+) \[")
_WARNING = re.compile(r"(?m)^[WN]: .*")  # such lines could crowd out the error
_CHANGED = re.compile(r"(?m)^(?:Inst|Remv) (\S+) ")
# A phased update is still installed when it is asked for by name.
_SIMULATE = ("apt-get", "--simulate", "-o", "APT::Get::Always-Include-Phased-Updates=true")
# Another root's settings must not make us run its programs, or write outside our own folder.
_UNTRUSTED_SETTINGS = (
    *("APT::Install", "APT::Compressor", "APT::Solver", "APT::Planner", "AptCli", "DPkg"),
    *("Dir::Bin", "Dir::Log", "RootDir", "APT::Architectures"),
)


@dataclass
class Policy:
    """The versions that apt knows of one package, as `apt-cache policy` prints them.

    `offers` maps each version on offer to its suites, highest version first. `versions` are in the
    same order, and include the installed one.
    """

    candidate: str = ""
    versions: list[str] = field(default_factory=list)
    offers: dict[str, list[Suite]] = field(default_factory=dict)

    def versions_in(self, is_wanted: Callable[[Suite], bool]) -> list[str]:
        return [version for version, suites in self.offers.items() if any(map(is_wanted, suites))]


class SimulatedUpgrade(NamedTuple):
    """The outcome of a simulated upgrade.

    `kept_back` names the packages that the upgrade leaves out. `blocking_holds` names the held
    packages that would have to change for the others to be upgraded. `stuck` names those that even
    a full upgrade with no holds would leave out.
    """

    kept_back: AbstractSet[str]
    has_unmet_dependencies: bool
    blocking_holds: Sequence[str] = ()
    stuck: AbstractSet[str] = frozenset()


def apt_stamp(root: Path) -> str:
    """Returns a value that changes when apt's lists or settings do.

    Looking at the lists' folder is enough, since apt replaces a list by renaming.
    """
    settings = (root / name for each in _SETTINGS for name in settings_files(root, each))
    return joint_stamp([root / LISTS, *settings])


def settings_files(root: Path, setting: str) -> list[str]:
    """Returns a file of /etc/apt and those in its `.d` folder, as paths below `root`."""
    return [f"etc/apt/{setting}", *sorted(glob(f"etc/apt/{setting}.d/*", root_dir=root))]


def has_lists(root: Path) -> bool:
    return bool(shutil.which("apt-cache") and glob("*_Packages*", root_dir=root / LISTS))


@contextmanager
def asking_apt(root: Path, architectures: Sequence[str]) -> Iterator[Ask]:
    """Yields a function that runs apt's programs with the settings of the system under `root`.

    The first of the `architectures` is that system's native one.
    """
    with TemporaryDirectory(prefix="notice-tray-apt-") as folder:
        settings, environment = ['Dir::Log::Planner "";'], {}
        if not is_this_machine(root):
            os.symlink(root.absolute(), f"{folder}/root")  # apt's syntax can't quote every path
            Path(folder, "first.conf").write_text(f'Dir "{folder}/root/";')
            environment["APT_CONFIG"] = f"{folder}/first.conf"
            settings = [*_for_another_root(f"{folder}/root", architectures), *settings]
        if environment or os.geteuid() == 0:  # or apt would write its cache on that machine
            settings += [f'Dir::Cache::pkgcache "{folder}/cache";', 'Dir::Cache::srcpkgcache "";']
        Path(folder, "last.conf").write_text("\n".join(settings))

        def ask(program: str, *arguments: str) -> str:
            answer = answer_of([program, "-c", f"{folder}/last.conf", *arguments], environment)
            if answer is None or answer.returncode:
                said = answer.stderr.replace(f"{folder}/root", str(root)) if answer else "-"
                cause = one_line(_WARNING.sub("", said), 200)
                raise UnreadableError(Problem("apt-failed", cause=cause), retryable=True)
            return answer.stdout

        yield ask


def policies(ask: Ask, names: Iterable[str]) -> dict[str, Policy]:
    """Returns what apt has for each of these packages. Raises UnreadableError."""
    suites = suites_in(ask("apt-cache", "policy"))
    return _parsed(ask("apt-cache", "policy", "--", *names), suites)


def simulate_upgrade(
    ask: Ask,
    waiting: AbstractSet[str],
    held: AbstractSet[str],
    *,
    removes: bool,
    is_interrupted: bool,
) -> SimulatedUpgrade:
    """Asks what the machine's usual upgrade would do with the `waiting` packages.

    With `removes`, that upgrade may remove packages, as `full-upgrade` does.
    """
    upgrade = ["dist-upgrade"] if removes else ["--with-new-pkgs", "upgrade"]
    try:
        plan = ask(*_SIMULATE, *upgrade) if waiting else ""
    except UnreadableError:
        return SimulatedUpgrade(frozenset(), _has_unmet_dependencies(ask))
    kept_back = waiting - set(_UPGRADED.findall(plan))
    is_unmet = is_interrupted and _has_unmet_dependencies(ask)
    stuck = _stuck(ask, kept_back - held)
    holds = _blocking_holds(ask, kept_back - held - stuck, held)
    return SimulatedUpgrade(kept_back, is_unmet, holds, stuck)


def _stuck(ask: Ask, kept_back: AbstractSet[str]) -> AbstractSet[str]:
    try:
        plan = ask(*_SIMULATE, "--ignore-hold", "dist-upgrade") if kept_back else ""
    except UnreadableError:
        return kept_back
    return kept_back - set(_CHANGED.findall(plan))


def _blocking_holds(ask: Ask, kept_back: AbstractSet[str], held: AbstractSet[str]) -> list[str]:
    if not (kept_back and held):
        return []
    try:
        plan = ask(*_SIMULATE, "--ignore-hold", "install", "--", *sorted(kept_back))
    except UnreadableError:  # then something other than a hold is in the way
        return []
    return sorted(held & set(_CHANGED.findall(plan)))


def _has_unmet_dependencies(ask: Ask) -> bool:
    try:
        ask("apt-get", "--simulate", "check")
    except UnreadableError as error:
        return "unmet dependencies" in str(error.problem).lower()
    return False


def damaged_lists(ask: Ask, root: Path) -> Iterator[str]:
    """Yields the package lists that are missing or cut short, which apt silently ignores.

    A list's Release file gives its size. A source that was never fetched has no Release file, and
    counts only if it is for security updates. Raises UnreadableError.
    """
    wanted = ("--no-release-info", "--format", "$(FILENAME)\t$(METAKEY)", "Created-By: Packages")
    for line in ask("apt-get", "indextargets", *wanted).splitlines():
        path, _, key = line.partition("\t")
        name = re.sub(r"(?<=Packages)\.\w+$", "", os.path.basename(path))
        prefix, files = name.removesuffix(key.replace("/", "_")), root / LISTS
        release = optional_text(files, f"{prefix}InRelease") or optional_text(
            files, f"{prefix}Release"
        )
        declared = re.search(rf" (\d+) +{re.escape(key)}\n", release)
        forms = (name + ending for ending in LIST_ENDINGS)
        sizes = {each: os.path.getsize(files / each) for each in forms if (files / each).is_file()}
        if not release:
            is_damaged = not sizes and prefix.endswith("-security_")
        elif name in sizes:
            is_damaged = bool(declared and int(declared[1]) != sizes[name])
        else:  # apt itself reports a compressed file that is cut
            is_damaged = bool(declared and int(declared[1]) and not any(sizes.values()))
        if is_damaged and not key.endswith("binary-all/Packages"):  # apt may not need that list
            yield name


def _for_another_root(root: str, architectures: Sequence[str]) -> Iterator[str]:
    yield from (f"#clear {name};" for name in _UNTRUSTED_SETTINGS)
    yield f'Dir "{root}/"; Dir::State::status "{root}/var/lib/dpkg/status";'
    # A simulation starts the download method of each source, though it asks it for nothing.
    yield 'Dir::Bin::Methods "/usr/lib/apt/methods";'
    valid = [each for each in architectures if re.fullmatch(r"[a-z0-9-]+", each)]
    yield from (f'APT::Architecture "{native}";' for native in valid[:1])
    yield from (f'APT::Architectures:: "{each}";' for each in valid)


def _parsed(output: str, suites: dict[str, Suite]) -> dict[str, Policy]:
    found, policy, version = {}, Policy(), ""
    for line in output.splitlines():
        if not line.startswith(" "):
            found[line.removesuffix(":")] = policy = Policy()
        elif line.startswith("  Candidate:"):
            policy.candidate = line.split()[-1]
        elif listed := _VERSION.fullmatch(line):
            policy.versions.append(version := listed[1])
        elif suite := suites.get(line.strip().partition(" ")[2].strip()):
            policy.offers.setdefault(version, []).append(suite)
    return found
