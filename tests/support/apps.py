"""Builds Snaps, real Flatpaks, and an archive of Mozilla's advisories."""

import gzip
import io
import json
import os
import shutil
import socketserver
import subprocess
import tarfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import yaml

from tests.support import publishing
from tests.support.distros import update, updateinfo
from tests.support.rig import START

CHROME = "google-chrome-stable"


BROWSER_ENTRY = (
    "[Desktop Entry]\nType=Application\nName=Web\nExec={} %u\nCategories=Network;WebBrowser;\n"
)


def offer_rpm_browser(fedora, offered, enabled=1, *, name=CHROME, padding=0):
    """Installs version 130. With no version `offered`, its repository has no cache."""
    fedora.install({"rpm": "4-1"}, vendor="Fedora Project")
    fedora.install({name: "130-1"}, vendor="A maker", provides="webclient")
    fedora.write("etc/yum.repos.d/all.repo", f"[updates]\n[google-chrome]\nenabled={enabled}\n")
    errata = fedora.cache(updateinfo(update("FEDORA-2026-1", {"absent": "2-1"})))
    lists = {errata.with_name("primary.xml"): ""}
    if offered:
        package = '<package><name>{}</name><version epoch="0" ver="{}" rel="1"/></package>'.format
        packages = [*(package(f"other{n}", 1) for n in range(padding)), package(name, offered)]
        lists["var/cache/dnf/google-chrome-0123456789abcdef/repodata/a-primary.xml"] = "".join(
            packages
        )
    for path, content in lists.items():
        os.utime(fedora.write(path, f"<metadata>{content}</metadata>"), (START.timestamp(),) * 2)


def unpack_by_hand(machine, version, *, folder="opt/firefox", program="firefox", source="release"):
    """Its program is no program, so running it would fail."""
    ini = f"[App]\nVendor=Mozilla\nName={program.title()}\nVersion={version}\n"
    ini += f"SourceRepository=https://hg.example/releases/mozilla-{source}\n"
    machine.write(f"{folder}/application.ini", ini)
    machine.write(f"{folder}/{program}", "")
    entry = BROWSER_ENTRY.format(f'env MOZ_X=1 "/{folder}/{program}"')
    machine.write(f"usr/local/share/applications/{program}.desktop", entry)


def install_snap(machine, name, version, revision="1"):
    fields = f"name: {name.partition('_')[0]}\nversion: '{version}'\n"
    fields += "summary: A program\napps:\n  x:\n    version: 0\n"
    folder = machine.write(f"snap/{name}/{revision}/meta/snap.yaml", fields).parents[2]
    (folder / "new").symlink_to(revision)
    (folder / "new").rename(folder / "current")


@contextmanager
def snapd(machine, snaps, refresh=None):
    """Gives the paths that it was asked for."""
    asked, results = [], {"/v2/snaps": snaps, "/v2/system-info": {"refresh": refresh or {}}}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"type": "sync", "result": results[self.path]}).encode())

        def log_message(self, *_arguments):
            pass

    path = machine.write("run/snapd.socket", "")
    path.unlink()
    with socketserver.UnixStreamServer(str(path), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield asked
        server.shutdown()


def mfsa(fixed_in, flaws, day=None):
    """`flaws` maps a CVE to its impact, or to all of its fields."""
    advisories = {
        cve: {
            "title": "A flaw",
            "description": "Words.",
            **(more if isinstance(more, dict) else {"impact": more}),
        }
        for cve, more in flaws.items()
    }
    announced = f"{day or publishing.day:%B %-dth, %Y}"
    return yaml.safe_dump(
        {"announced": announced, "title": "Flaws", "fixed_in": fixed_in, "advisories": advisories}
    )


def mozilla_archive(*advisories):
    """They are numbered from 1, in this year."""
    packed, year = io.BytesIO(), publishing.day.year
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for number, text in enumerate(advisories, 1):
            member = tarfile.TarInfo(f"advisories-HEAD/announce/{year}/mfsa{year}-{number:02}.yml")
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return gzip.compress(packed.getvalue(), mtime=0)


class Flatpaks:
    """An installation, and the repository that it installs from. It needs a session bus."""

    def __init__(self, folder, work):
        self.folder, self.repository, self._build = folder, work / "repository", work / "build"
        self.architecture = self.run("--default-arch").strip()
        self.publish_runtime("new")
        self.run("remote-add", "--user", "--no-gpg-verify", "shop", self.repository.as_uri())

    def run(self, *arguments):
        self.folder.mkdir(parents=True, exist_ok=True)
        spare = str(self._build.with_name("spare"))
        folders = {
            "FLATPAK_USER_DIR": str(self.folder),
            "FLATPAK_SYSTEM_DIR": spare,
            "FLATPAK_TRIGGERSDIR": spare,
        }
        bus = {
            "DBUS_SYSTEM_BUS_ADDRESS": os.environ["DBUS_SESSION_BUS_ADDRESS"],
            "GIO_USE_VFS": "local",
        }
        done = subprocess.run(
            ["flatpak", *map(str, arguments)],
            env=os.environ | folders | bus,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def publish_runtime(self, branch, end=None):
        files = {
            "metadata": "[Runtime]\nname=org.example.Platform\n",
            "usr/branch": branch,
            "files/x": "",
        }
        self._export(branch, files, end, "--runtime")

    def publish(self, app, version, *, runtime="new", end=None, is_browser=False):
        runtime = f"org.example.Platform/{self.architecture}/{runtime}"
        about = (
            f'<components version="0.8"><component type="desktop"><id>{app}</id>'
            f"<name>{app.rpartition('.')[2]}</name>"
            f"<summary>A program</summary><releases>"
            f'<release version="{version}" timestamp="1"/>'
            "</releases></component></components>"
        )
        files = {"metadata": f"[Application]\nname={app}\nruntime={runtime}\n", "export/.keep": ""}
        if is_browser:
            files[f"export/share/applications/{app}.desktop"] = BROWSER_ENTRY.format("run")
        self._export(
            "stable",
            files | {f"files/share/app-info/xmls/{app}.xml.gz": gzip.compress(about.encode())},
            end,
        )

    def install(self, app, version, **more):
        self.publish(app, version, **more)
        self.run("install", "--user", "--noninteractive", "--or-update", "shop", app)

    def _export(self, branch, files, end, *options):
        shutil.rmtree(self._build, ignore_errors=True)
        for name, content in files.items():
            (self._build / name).parent.mkdir(parents=True, exist_ok=True)
            (self._build / name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        options += (f"--end-of-life={end}",) if end else ()
        self.run(
            "build-export",
            "--disable-sandbox",
            "--disable-fsync",
            *options,
            self.repository,
            self._build,
            branch,
        )
