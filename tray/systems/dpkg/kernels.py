"""The installed kernels. Each has a package of its own, named after its `uname -r`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from tray.findings import Obstacle
from tray.systems.dpkg.database import Package
from tray.systems.dpkg.versions import compare
from tray.systems.interface import Exposure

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
        self._trackers: list[Package] = []  # such as linux-image-amd64, which pull in the newest
        for package in packages:
            if found := _IMAGE.fullmatch(package.name):
                self.images.append(Image(found[1], package))
            elif package.name.startswith("linux-image-"):
                self._trackers.append(package)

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

    def exposure(
        self, release: str, installed: str, fixed: str | None, *, fix_is_installed: bool
    ) -> Exposure:
        image, tracker = self.named(release), self._tracker(release)
        name = image.package.name if image else f"linux-image-{release}"
        exposure = Exposure(name, installed, fixed, "linux", None)
        if fix_is_installed:
            return exposure._replace(obstacle=Obstacle.NEEDS_RESTART)
        if (upgraded := tracker or (image and image.package)) and upgraded.held:
            return exposure._replace(obstacle=Obstacle.HELD)
        return exposure._replace(target=tracker.name if tracker and fixed else None)

    def _tracker(self, release: str) -> Package | None:
        images = {image.package.name for image in self.alike(release)}
        for package in self._trackers:
            if images.intersection(re.split(r"[\s,|]+", package.depends)):
                return package
        usual = f"linux-image-{flavour(release)}"
        return next((package for package in self._trackers if package.name == usual), None)
