"""Builds an Arch system with its mirror, and entries of Arch's tracker."""

import gzip
import io
import json
import shutil
import tarfile
from datetime import timedelta
from email.utils import format_datetime, parsedate_to_datetime
from itertools import count

from tests.support import publishing
from tests.support.distros import Root
from tests.support.server import Reply


def desc(name, version, *, built=None, **blocks):
    """`blocks` are more of them, each with its lines parted by spaces."""
    day = int((built or publishing.day).timestamp())
    fields = {"filename": f"{name}.pkg.tar.zst", "name": name, "version": version, "builddate": day}
    pairs = (fields | {"arch": "any"} | blocks).items()
    return "".join(f"%{k.upper()}%\n" + "\n".join(str(v).split()) + "\n\n" for k, v in pairs)


def package_list(packages):
    """`packages` has each one's version and `desc`, by name."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, (version, text) in packages.items():
            member = tarfile.TarInfo(f"{name}-{version}/desc")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(packed.getvalue(), 6, mtime=0)


def dated(body, day):
    """Answers 304 to a request for something newer, as a mirror does."""

    def reply(handler):
        since = handler.headers["If-Modified-Since"]
        is_known = since and parsedate_to_datetime(since) >= day
        headers = {"Last-Modified": format_datetime(day, usegmt=True)}
        (Reply(304) if is_known else Reply(200, body, headers))(handler)

    return reply


def avg(number, packages, fixed, *cves, status="Fixed"):
    entry = {"name": f"AVG-{number}", "packages": packages.split(), "status": status}
    return entry | {"fixed": fixed, "issues": cves, "severity": "High", "type": "code execution"}


def tracker(*entries):
    return json.dumps([avg(1, "absent", "1-1"), *entries]).encode()


class ArchRoot(Root):
    """Its mirror is on the `server`, or else in a folder. It has pacman and zsh, up to date."""

    def __init__(self, root, server=None, repositories=("core", "extra"), **os_release):
        super().__init__(root, **{"ID": "arch", "NAME": "Arch Linux"} | os_release)
        self._changes = count()
        self.server, self.offered = server, {name: {} for name in repositories}
        self.write("var/lib/pacman/local/ALPM_DB_VERSION", "9\n")
        self.configure()
        self.use_mirrors(server.url("") if server else f"file://{root}/srv")
        for name in repositories:
            self.publish(name)
        self.add("pacman", "7-1", "core" if "core" in repositories else "system")
        self.add("zsh", "5-1", "extra" if "extra" in repositories else "world")

    def configure(self, options="", more=""):
        sections = "".join(f"[{n}]\nInclude = /etc/pacman.d/mirrorlist\n\n" for n in self.offered)
        self.write("etc/pacman.conf", f"[options]\nArchitecture = any\n{options}\n{sections}{more}")

    def use_mirrors(self, *sites):
        self.write("etc/pacman.d/mirrorlist", "".join(f"Server = {s}/$repo/$arch\n" for s in sites))

    def add(self, name, version, repository="extra", **details):
        """Installs it from that repository."""
        self.offer(name, version, repository)
        self.install(name, version, **details)

    def install(self, name, version, *, files=None, **blocks):
        self.remove(name)
        folder = f"var/lib/pacman/local/{name}-{version}"
        self.write(f"{folder}/desc", desc(name, version, **blocks).partition("\n\n")[2])
        self.write(f"{folder}/files", "%FILES%\n" + "".join(f"{f}\n" for f in files or ()) + "\n")
        for path, content in (files or {}).items():
            self.write(path, content)

    def remove(self, name):
        for folder in (self.root / "var/lib/pacman/local").glob(f"{name}-*"):
            if folder.name.rsplit("-", 2)[0] == name:
                shutil.rmtree(folder)

    def offer(self, name, version, repository="extra", **blocks):
        self.offered[repository][name] = version, desc(name, version, **blocks)
        self.publish(repository)

    def publish(self, repository, reply=None):
        """Without a `reply` of its own, the mirror gives a list that is newer than the last."""
        body, path = package_list(self.offered[repository]), f"/{repository}/any/{repository}.db"
        day = publishing.day + timedelta(seconds=next(self._changes))
        if self.server:
            self.server.serve(dated(body, day) if reply is None else reply, path=path)
        else:
            self.write(f"srv{path}", body if reply is None else reply)

    def refresh(self):
        """Does what `pacman -Sy` does."""
        for name, packages in self.offered.items():
            self.write(f"var/lib/pacman/sync/{name}.db", package_list(packages))

    def log(self, day, *lines):
        with (self.write("var/log/.keep", "").parent / "pacman.log").open("a") as log:
            log.writelines(f"[{day:%Y-%m-%dT%H:%M:%S%z}] {line}\n" for line in lines)

    def log_upgrade(self, day):
        started = ("synchronizing package lists", "starting full system upgrade")
        self.log(day, *(f"[PACMAN] {each}" for each in started), "[ALPM] transaction completed")
