"""The installed kernels. Each has a package of its own, named after its `uname -r`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from tray.systems.dpkg.database import Package
from tray.systems.dpkg.versions import compare

RUNNING = "uname "  # begins a subject that is a pattern for `uname -r`
_OTHER_IMAGE = re.compile(
    r"(?:proxmox|pve)-kernel-\d+\.\d+\.\d.*|raspberrypi-kernel"
    r"|linux-image-(?:current|edge|legacy|vendor)-.+"  # Armbian
)
_IMAGE = re.compile(r"linux-image-(?:unsigned-)?(\d+\.\d.*?)(?:-unsigned)?(?<!-dbg)(?<!-dbgsym)")
_FOR_ONE_KERNEL = re.compile(r"linux-(?:[a-z]+-)*image-|linux-(?:[a-z0-9]+-)+\d+\.\d+\.\d")
_NUMBERS = re.compile(r"[^-]*(?:-\d+(?=-)|-0\.[^-]*)?-?")


class Image(NamedTuple):
    release: str
    package: Package


def is_kernel(name: str) -> bool:
    """Images, and the headers and modules of one, which stay installed after an upgrade."""
    return bool(_FOR_ONE_KERNEL.match(name))


def flavour(release: str) -> str:
    """Such as "generic" or "cloud-amd64"."""
    return _NUMBERS.sub("", release, count=1)


class Kernels:
    def __init__(self, packages: Iterable[Package]) -> None:
        self.images: list[Image] = []
        self._metapackages: list[
            Package
        ] = []  # such as linux-image-amd64, which pull in the newest
        self.others: list[Package] = []  # vendors' kernels, with names of their own
        for package in packages:
            if _OTHER_IMAGE.fullmatch(package.name):
                self.others.append(package)
            elif found := _IMAGE.fullmatch(package.name):
                self.images.append(Image(found[1], package))
            elif package.name.startswith("linux-image-"):
                self._metapackages.append(package)

    def named(self, release: str) -> Image | None:
        return next((image for image in self.images if image.release == release), None)

    def newest(self) -> Image | None:
        best = next(iter(self.images), None)
        for image in self.images:
            with suppress(ValueError):  # a kernel built by hand may have any version
                if best and compare(image.package.version, best.package.version) > 0:
                    best = image
        return best

    def alike(self, release: str) -> list[Image]:
        """The images that a restart could replace this one with."""
        return [
            i for i in self.images if i.package.settled and flavour(i.release) == flavour(release)
        ]

    def upgraded_by(self, release: str) -> Package | None:
        """The package whose upgrade brings a newer kernel of that flavour."""
        images = {image.package.name for image in self.alike(release)}
        for package in self._metapackages:
            if images.intersection(re.split(r"[\s,|]+", package.depends)):
                return package
        usual = f"linux-image-{flavour(release)}"
        return next((package for package in self._metapackages if package.name == usual), None)
