"""Reads the installed packages and kernels from dpkg's status file and its journal.

Each kernel has a package of its own, named after its `uname -r`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tray.base.errors import UnreadableError
from tray.i18n.problem import Problem
from tray.systems.dpkg.versions import compare
from tray.systems.installation import optional_text, unreadable_database

RUNNING = "uname "  # begins a subject that is a pattern for `uname -r`
_OTHER_IMAGE = re.compile(
    r"(?:proxmox|pve)-kernel-\d+\.\d+\.\d.*|raspberrypi-kernel"
    r"|linux-image-(?:current|edge|legacy|vendor)-.+"  # Armbian
)
_IMAGE = re.compile(r"linux-image-(?:unsigned-)?(\d+\.\d.*?)(?:-unsigned)?(?<!-dbg)(?<!-dbgsym)")
_FOR_ONE_KERNEL = re.compile(r"linux-(?:[a-z]+-)*image-|linux-(?:[a-z0-9]+-)+\d+\.\d+\.\d")
_KERNEL_SOURCE = re.compile(r"linux(?:-[\d.]+|-hwe-.*|-(?P<meta>meta|signed|latest)\b.*)?")
_RUNS_KERNEL = re.compile(r"linux-(?:[a-z]+-)*(?:image|modules)|.*-modules\b")
_NUMBERS = re.compile(r"[^-]*(?:-\d+(?=-)|-0\.[^-]*)?-?")


PACKAGE_NAME = re.compile(r"[a-z0-9][a-z0-9+.-]+(?::[a-z0-9-]+)?")
# Proxmox needs `full-upgrade`: a plain `upgrade` can leave it with packages that don't match.
PROXMOX = ("proxmox-ve", "pve-manager", "proxmox-backup-server", "proxmox-mailgateway")
DATABASE = "var/lib/dpkg"
_FIELD = re.compile(
    r"(?i)\n(package|status|architecture|version|source|depends|provides|description):[ \t]*(.*)"
)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_ABSENT = ("not-installed", "config-files")
_SETTLED = ("installed", "triggers-awaited", "triggers-pending")


class Package(NamedTuple):
    """One package as dpkg's status file describes it.

    `settled` is false while it is only partly installed. `depends` is kept only for linux-image-*.
    """

    name: str
    architecture: str
    version: str
    source: str
    source_version: str
    depends: str
    held: bool
    settled: bool
    description: str = ""
    provides_browser: bool = False
    needs_reinstall: bool = False  # not all of its files were unpacked


def journal(root: Path) -> list[Path]:
    """Returns the files in which dpkg has noted changes that are not yet in the status file."""
    folder = root / DATABASE / "updates"
    try:
        return [folder / name for name in sorted(os.listdir(folder)) if name.isdecimal()]
    except OSError:
        return []


def packages(root: Path) -> list[Package]:
    """Returns the packages that have files on the disk. Raises UnreadableError."""
    status = root / DATABASE / "status"
    found: dict[tuple[str, str], Package | None] = {}
    for path in (status, *journal(root)):
        for fields in _stanzas(path):
            found[fields.get("package", ""), fields.get("architecture", "")] = _package(
                fields, path
            )
    if not any(found.values()):
        raise UnreadableError(Problem("packages-none", file=str(status)))
    # dpkg writes the packages in order, and keeps a list of files for each. So one that has such a
    # list, and belongs after the last, shows that the status file was cut short.
    if max(file_lists(root), default="") > max(name for name, _architecture in found):
        raise UnreadableError(Problem("packages-damaged", file=str(status)))
    return list(filter(None, found.values()))


def file_lists(root: Path) -> dict[str, list[str]]:
    """Returns the names of the files that list each package's files, one for each architecture."""
    lists = defaultdict(list)
    with suppress(OSError):
        for name in os.listdir(root / DATABASE / "info"):
            if name.endswith(".list"):
                package = name.removesuffix(".list").partition(":")[0]
                lists[package].append(f"{DATABASE}/info/{name}")
    return lists


def files_in(root: Path, lists: Iterable[str]) -> list[str]:
    return [line for name in lists for line in optional_text(root, name).splitlines()]


def _stanzas(path: Path) -> Iterator[dict[str, str]]:
    try:
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise UnreadableError(unreadable_database(error)) from error
    if text and not text.endswith("\n"):  # dpkg refuses such a file too
        raise UnreadableError(Problem("packages-damaged", file=str(path)))
    for stanza in filter(str.strip, _BLANK_LINE.split(text)):
        yield {name.lower(): value.strip() for name, value in _FIELD.findall(f"\n{stanza}")}


def _package(fields: dict[str, str], path: Path) -> Package | None:
    try:
        wanted, flag, state = fields["status"].lower().split()
        if state in _ABSENT or (state not in _SETTLED and "version" not in fields):
            return None
        name, version = fields["package"], fields["version"]
    except (KeyError, ValueError):
        raise UnreadableError(Problem("packages-damaged", file=str(path))) from None
    source, _, source_version = fields.get("source", "").partition("(")
    return Package(
        name,
        fields.get("architecture", ""),
        version,
        source.strip() or name,
        source_version.strip(" )") or version,
        fields.get("depends", "") if name.startswith("linux-image-") else "",
        held=wanted == "hold",
        settled=state in _SETTLED,
        description=fields.get("description", ""),
        needs_reinstall=flag == "reinstreq" or state == "half-installed",
        provides_browser="www-browser" in fields.get("provides", ""),
    )


class KernelImage(NamedTuple):
    """An installed kernel: its release, as `uname -r` prints it, and its package."""

    release: str
    package: Package


def is_kernel(name: str) -> bool:
    """Whether the name is that of a kernel image, or of the headers or modules of one kernel.

    Such packages stay installed after an upgrade.
    """
    return bool(_FOR_ONE_KERNEL.match(name))


def is_kernel_tool(package: Package) -> bool:
    """Whether the package is headers, documentation or tools built from the kernel's source."""
    if not (source := _KERNEL_SOURCE.fullmatch(package.source)) or _RUNS_KERNEL.match(package.name):
        return False
    # The other metapackages, such as linux-generic, bring a kernel.
    return not source["meta"] or bool(re.search("headers|tools|doc|source", package.name))


def is_of_kernel(package: Package) -> bool:
    """Whether the package is any maker's kernel, or comes from the distribution's kernel source."""
    is_image = package.name.startswith("linux-image-") or _OTHER_IMAGE.fullmatch(package.name)
    return bool(is_image or _KERNEL_SOURCE.fullmatch(package.source))


def flavour(release: str) -> str:
    """Returns the flavour in a kernel release, such as "generic" or "cloud-amd64"."""
    return _NUMBERS.sub("", release, count=1)


class Kernels:
    """Sorts the installed kernel packages into images, metapackages and vendors' kernels."""

    def __init__(self, packages: Iterable[Package]) -> None:
        self.images: list[KernelImage] = []
        self._metapackages: list[Package] = []  # such as linux-image-amd64
        self.others: list[Package] = []  # vendors' kernels, with names of their own
        for package in packages:
            if _OTHER_IMAGE.fullmatch(package.name):
                self.others.append(package)
            elif found := _IMAGE.fullmatch(package.name):
                self.images.append(KernelImage(found[1], package))
            elif package.name.startswith("linux-image-"):
                self._metapackages.append(package)

    def named(self, release: str) -> KernelImage | None:
        return next((image for image in self.images if image.release == release), None)

    def newest(self) -> KernelImage | None:
        best = next(iter(self.images), None)
        for image in self.images:
            with suppress(ValueError):  # a kernel built by hand may have any version
                if best and compare(image.package.version, best.package.version) > 0:
                    best = image
        return best

    def alike(self, release: str) -> list[KernelImage]:
        """Returns the fully installed images of this flavour, which a restart could switch to."""
        return [
            i for i in self.images if i.package.settled and flavour(i.release) == flavour(release)
        ]

    def upgraded_by(self, release: str) -> Package | None:
        """Returns the metapackage whose upgrade brings a newer kernel of this flavour, if any."""
        images = {image.package.name for image in self.alike(release)}
        for package in self._metapackages:
            if images.intersection(re.split(r"[\s,|]+", package.depends)):
                return package
        usual = f"linux-image-{flavour(release)}"
        return next((package for package in self._metapackages if package.name == usual), None)
