"""Drives the booted Debian 13 of packaging/booted, which has no network."""

import json
import os
import shlex
import shutil
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

from tests.support import distros
from tests.support.apps import BROWSER_ENTRY, mfsa, mozilla_archive

_SCRIPT = Path(__file__).parents[2] / "packaging/booted/debian.sh"
_FOLDER = os.environ.get("GUEST_DIR", "/var/tmp/notice-tray-guest")
_CONFIG = """feed = []
[advisories]
enabled = true
urls = ["/srv/data/list"]
mozilla_url = "/srv/data/mozilla"
exploited = true
exploited_url = "/srv/data/catalog"
"""


class Guest:
    def __init__(self):
        self.folder = Path(_FOLDER, "root")
        self.advisories, self.exploited = [], []
        self.serial = int(time.time())  # makes each run's versions higher than the last one's

    def root(self, script, *, check=True):
        return self._run("root", script, check=check)

    def user(self, script, *, check=True):
        return self._run("run", script, check=check)

    def json(self, command):
        return json.loads(self.user(f"notice-tray {command} --json").stdout)

    def exit_code(self):
        return self.user("notice-tray affected --exit-code", check=False).returncode

    def told(self):
        """Gives what a notifier that starts now has to say."""
        done = self.user(
            "notice-tray affected >/dev/null; timeout 8 notice-tray watch", check=False
        )
        return done.stdout + done.stderr

    def concerns(self):
        return {each["kind"]: each["key"] for each in self.json("affected")["concerns"]}

    def age_concerns(self, hours):
        """As if they had been first seen that much earlier."""
        self.json("affected")
        query = f"UPDATE concerns SET since = since - {hours * 3600}"
        script = (
            f"import sqlite3, sys; sqlite3.connect(sys.argv[1], autocommit=True).execute({query!r})"
        )
        self.user(f"python3 -c {shlex.quote(script)} ~/.local/state/notice-tray/state.sqlite3")

    def update(self, *arguments):
        """Runs it in a terminal, with a user who says yes to every question."""
        command = shlex.quote(shlex.join(["notice-tray", "update", *arguments]))
        answers = "while sleep 1; do echo y; done"
        return self.user(f"{answers} | script -qec {command} /dev/null", check=False)

    def write(self, name, content, mode=0o644):
        path = self.folder / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        path.chmod(mode)

    def start_afresh(self):
        """Gives the user a new profile, which has had its first scan."""
        self.advisories, self.exploited = [], []
        self.publish_data()
        self.user(
            "rm -rf ~/.local/{state,share}/notice-tray; mkdir -p ~/.config/notice-tray;"
            f" printf %s {shlex.quote(_CONFIG)} > ~/.config/notice-tray/config.toml;"
            " notice-tray check"
        )

    def advise(self, source, version, *, is_exploited=False):
        number = 100 + len(self.advisories)
        cve = f"CVE-2099-1{number}"
        self.advisories.append(
            distros.dsa(f"DSA-{number}-1", {source: version}, cves=[cve], codename="trixie")
        )
        self.exploited += [cve] * is_exploited
        self.publish_data()

    def publish_data(self):
        today = datetime.now(UTC)
        recent = distros.dsa("DSA-1-1", {"absent": "1"}, codename="trixie", day=f"{today:%d %b %Y}")
        self.write("srv/data/list", distros.tracker_list(recent, *self.advisories, day=today))
        self.write("srv/data/catalog", distros.catalog(*self.exploited, day=today))
        fixes = mfsa(["Firefox 132"], {"CVE-2099-2000": "high"}, today)
        self.write("srv/data/mozilla", mozilla_archive(fixes))

    def version(self):
        self.serial += 1
        return f"{self.serial}-1"

    def deb(self, name, version, *, files=None, fields=""):
        """Builds a package, and gives its path in the guest."""
        shutil.rmtree(self.folder / "srv/build", ignore_errors=True)
        control = f"Package: {name}\nVersion: {version}\nArchitecture: all\n{fields}"
        self.write("srv/build/DEBIAN/control", f"{control}Maintainer: -\nDescription: A test\n")
        for path, content in (files or {}).items():
            self.write(f"srv/build/{path}", content, 0o755)
        self.root(f"mkdir -p /srv/debs; dpkg-deb -b /srv/build /srv/debs/{name}_{version}.deb")
        return f"/srv/debs/{name}_{version}.deb"

    def rebuilt(self, package):
        """Packs an installed package's files again, under a higher version and with no scripts."""
        self.root(
            "cd /srv; rm -rf build; mkdir -p build/DEBIAN;"
            f" dpkg -L {package} | grep ^/usr | tar c --no-recursion -T - | tar x -C build;"
            f" dpkg -s {package} | grep -E '^(Package|Architecture|Multi-Arch|Maintainer|Provides)'"
            " > build/DEBIAN/control;"
            f" printf 'Version: 9:{self.version()}\\nDescription: -\\n' >> build/DEBIAN/control;"
            f" dpkg-deb -b build {package}.deb"
        )
        return f"/srv/{package}.deb"

    def reboot(self):
        self._run("stop")
        self._run("boot")

    def offer_firmware(self, cve):
        """Turns on fwupd's test device, which has version 1.2.2, and offers it two releases."""
        releases = "".join(
            f'<release version="{version}"><location>./a.cab</location><checksum type="sha1"'
            f' filename="a.cab" target="container">{version[-1] * 40}</checksum>{issues}</release>'
            for version, issues in (
                ("1.2.4", ""),
                ("1.2.3", f'<issues><issue type="cve">{cve}</issue></issues>'),
            )
        )
        self.write(
            "srv/firmware.xml",
            '<components><component type="firmware"><id>org.example.webcam</id><name>Webcam</name>'
            '<provides><firmware type="flashed">b585990a-003e-5270-89d5-3705a17f9a43</firmware>'
            f"</provides><releases>{releases}</releases></component></components>",
        )
        remote = "[fwupd Remote]\nEnabled=true\nMetadataURI=file:///srv/firmware.xml\n"
        self.write("etc/fwupd/remotes.d/shop.conf", remote)
        self.write("etc/fwupd/fwupd.conf", "[fwupd]\nTestDevices=true\n", 0o640)
        self.write(
            "etc/systemd/system/fwupd.service.d/a.conf", "[Unit]\nConditionVirtualization=\n"
        )
        self.root("systemctl daemon-reload; systemctl restart fwupd")
        self.start_afresh()

    def offer(self, *debs, refresh=True):
        """Puts them into the security suite."""
        self._run("publish", *debs)
        if refresh:
            self.root("apt-get update -qq")

    def offer_from_vendor(self, deb):
        self.root(
            f"mkdir -p /srv/vendor; cd /srv/vendor; rm -f *; cp {deb} .;"
            " apt-ftparchive packages . > Packages;"
            " apt-ftparchive -oAPT::FTPArchive::Release::Origin=Maker release . > ../Release;"
            " mv ../Release .; echo 'deb [trusted=yes] copy:/srv/vendor ./'"
            " > /etc/apt/sources.list.d/vendor.list; apt-get update -qq"
        )

    def offer_flatpak(self, app, *, is_browser=False, end=""):
        """Publishes a new build in the remote `shop`, which it makes if need be."""
        shutil.rmtree(self.folder / "srv/build", ignore_errors=True)
        self.write("srv/build/runtime/metadata", "[Runtime]\nname=org.example.Platform\n")
        for name in ("runtime/usr/x", "runtime/files/x", "app/export/.keep"):
            self.write(f"srv/build/{name}", "")
        self.write("srv/build/app/files/version", self.version())
        runtime = f"org.example.Platform/{os.uname().machine}/1"
        self.write("srv/build/app/metadata", f"[Application]\nname={app}\nruntime={runtime}\n")
        if is_browser:
            entry = f"srv/build/app/export/share/applications/{app}.desktop"
            self.write(entry, BROWSER_ENTRY.format("run"))
        export, ending = (
            "flatpak build-export --disable-sandbox",
            f"--end-of-life={end}" * bool(end),
        )
        self.root(
            f"test -d /srv/shop || {export} --runtime /srv/shop /srv/build/runtime 1;"
            f" {export} {ending} /srv/shop /srv/build/app stable;"
            " flatpak remote-add --if-not-exists --no-gpg-verify shop file:///srv/shop"
        )

    def install_snap(self, name):
        shutil.rmtree(self.folder / "srv/build", ignore_errors=True)
        self.write("srv/build/meta/snap.yaml", f"name: {name}\nversion: '1'\ntype: base\n")
        self.root("cd /srv; snap pack build --filename=a.snap; snap install --dangerous a.snap")

    def _run(self, verb, *arguments, check=True):
        script = ("bash", "-ec", *arguments) if verb in ("root", "run") else arguments
        done = subprocess.run(
            [_SCRIPT, verb, *script],
            env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "GUEST_DIR": _FOLDER},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=280,
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done
