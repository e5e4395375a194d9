"""One small machine for each package manager and publisher, each with a single finding.

A new package manager or publisher gets the contract test and the fault sweep by adding one here.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support import distros
from tests.support.apps import (
    BROWSER_ENTRY,
    Flatpaks,
    install_snap,
    mfsa,
    mozilla_archive,
    offer_rpm_browser,
    snapd,
    unpack_by_hand,
)
from tests.support.arch import ArchRoot, avg, tracker
from tests.support.documents import Portage, advisory, fixed_in
from tests.support.firmware import Fwupd
from tests.support.rig import START
from tests.support.updaters import SECURITY

CVE = "CVE-2026-1000"
VENDOR = {"Origin": "A maker"}


@dataclass
class Vulnerable:
    """`fix` installs the update. `files` are the patterns of those that the scan reads for it.

    `data` are the advisories to serve, by their key in the config.
    """

    manager: str
    publisher: str
    package: str
    fix: Callable[[], None]
    files: tuple[str, ...] = ("**/*",)
    data: dict[str, bytes] = field(default_factory=dict)

    def watch(self, rig, server):
        urls = {key: server.serve(data, path=f"/{key}") for key, data in self.data.items()}
        rig.watch(*filter(None, [urls.pop("urls", None)]), advisories=urls)


def _debian(home, *, has_lists):
    debian = distros.DebianRoot(home / "root")
    for name in ("libssl3", "zoom"):
        debian.install(name, "3.0.1-1", source="openssl" if name == "libssl3" else None)
        debian.give_files(name, {})
    debian.give_files("dpkg", {})
    if has_lists:
        debian.offer("bookworm", {"libssl3": "3.0.1-1"}, Origin="Debian")
    return debian


def _other_data():
    archive = mozilla_archive(mfsa(["Firefox 132"], {CVE: "high"}))
    return {"urls": distros.tracker_list(), "mozilla_url": archive}


def debian_advisory(home, _stack):
    debian = _debian(home, has_lists=False)
    data = {"urls": distros.tracker_list(distros.dsa("DSA-1-1", {"openssl": "3.0.2-1"}))}

    def fix():
        debian.install("libssl3", "3.0.2-1", source="openssl")

    return Vulnerable("apt", "debian", "libssl3", fix, data=data)


def debian_security_suite(home, _stack):
    debian = _debian(home, has_lists=True)
    debian.offer("bookworm-security", {"libssl3": "3.0.2-1"}, **SECURITY)

    def fix():
        debian.install("libssl3", "3.0.2-1", source="openssl")

    files, data = ("var/lib/apt/lists/*",), {"urls": distros.tracker_list()}
    return Vulnerable("apt", "debian", "libssl3", fix, files, data)


def ubuntu(home, _stack):
    machine = distros.UbuntuRoot(home / "root")
    machine.install("vim", "1")
    machine.give_files("vim", {})
    data = {"urls": distros.oval(distros.usn("USN-1-1", {"vim": "2"}))}
    return Vulnerable("apt", "ubuntu", "vim", lambda: machine.install("vim", "2"), data=data)


def fedora(home, _stack):
    machine = distros.RpmRoot(home / "root")
    machine.install({"curl": "1-1", "rpm": "4-1"}, vendor="Fedora Project")
    machine.install({"ffmpeg": "7-1"}, vendor="RPM Fusion")
    machine.cache(distros.updateinfo(distros.update("FEDORA-2026-1", {"curl": "2-1"})))

    def fix():
        machine.install({"curl": "2-1"}, vendor="Fedora Project")

    files = ("etc/*", "usr/lib/sysimage/rpm/*.sqlite", "var/cache/**/*")
    return Vulnerable("rpm", "updateinfo", "curl", fix, files)


def gentoo(home, _stack):
    portage = Portage(home / "root")
    portage.install("dev-libs/foo-1", repository="gentoo")
    portage.install("app-misc/bar-1", repository="guru")
    portage.advise("202605-01", advisory(fixed_in("2")))
    portage.advise("202605-02", advisory(fixed_in("2"), "dev-libs/absent"))

    def fix():
        portage.uninstall("dev-libs/foo-1")
        portage.install("dev-libs/foo-2", repository="gentoo")

    return Vulnerable("portage", "gentoo", "dev-libs/foo", fix)


def browser_deb(home, _stack):
    debian = _debian(home, has_lists=True)
    debian.install("fork", "1.0-1")
    debian.give_files("fork", {"usr/share/applications/fork.desktop": BROWSER_ENTRY.format("fork")})
    debian.offer("stable", {"fork": "2.0-1", "dpkg": None}, **VENDOR)
    files = ("var/lib/apt/lists/*stable*", "etc/apt/*", "usr/**/*", "var/lib/dpkg/info/fork*")

    def fix():
        debian.install("fork", "2.0-1")

    return Vulnerable("apt", "browser vendors", "fork", fix, files, _other_data())


def browser_rpm(home, _stack):
    machine = distros.RpmRoot(home / "root")
    offer_rpm_browser(machine, "131", name="fork")

    def fix():
        machine.install({"fork": "131-1"}, vendor="A maker", provides="webclient")

    files = ("etc/yum.repos.d/*", "var/cache/dnf/google*/**/*")
    return Vulnerable("rpm", "browser vendors", "fork", fix, files)


def browser_flatpak(home, _stack):
    debian, app = _debian(home, has_lists=False), "org.example.Fork"
    flatpaks = Flatpaks(debian.root / "var/lib/flatpak", debian.root / "srv")
    flatpaks.install(app, "1", is_browser=True)
    flatpaks.publish(app, "2", is_browser=True)
    files = ("var/lib/flatpak/*/*/*/*/active", "var/lib/flatpak/*/*/*/*/*/deploy", "srv/*/summary")
    files += ("var/lib/flatpak/app/**/*.desktop", "var/lib/flatpak/repo/config")

    def fix():
        flatpaks.run("update", "--user", "--noninteractive")

    return Vulnerable("flatpak", "browser vendors", app, fix, files, _other_data())


def firefox_snap(home, stack):
    debian = _debian(home, has_lists=False)
    install_snap(debian, "firefox", "131.0-1")
    install_snap(debian, "core24", "20260101")
    stack.enter_context(snapd(debian, [{"name": "firefox"}], {"last": START.isoformat()}))

    def fix():
        install_snap(debian, "firefox", "132.0-1", "2")

    return Vulnerable("snap", "mozilla", "firefox", fix, ("snap/**/*",), _other_data())


def firefox_by_hand(home, _stack):
    debian = _debian(home, has_lists=False)
    unpack_by_hand(debian, "131.0")

    def fix():
        unpack_by_hand(debian, "132.0")

    files = ("opt/*/application.ini", "usr/local/**/*")
    return Vulnerable("manual", "mozilla", "firefox", fix, files, _other_data())


def debian_testing(home, _stack):
    machine = distros.DebianTestingRoot(home / "root")
    machine.install("vim", "1-1")
    machine.give_files("vim", {})
    machine.offer("testing", {"vim": "2-1"}, Origin="Debian", Codename="forky")
    data = {"urls": distros.per_release_file({CVE: ("vim", "2-1")})}
    return Vulnerable("apt", "debian", "vim", lambda: machine.install("vim", "2-1"), data=data)


def arch(home, _stack):
    machine = ArchRoot(home / "root")
    machine.install("curl", "1-1")
    machine.offer("curl", "2-1", "core")
    machine.install("from-aur", "1-1")
    data = {"urls": tracker(avg(2, "curl", "2-1", CVE))}
    return Vulnerable("pacman", "arch", "curl", lambda: machine.install("curl", "2-1"), data=data)


def browser_on_arch(home, _stack):
    machine = ArchRoot(home / "root")
    files = {
        "usr/share/applications/fork.desktop": BROWSER_ENTRY.format("fork"),
        "usr/bin/fork": "",
    }
    machine.install("fork", "1-1", files=files)
    machine.offer("fork", "2-1")

    def fix():
        machine.install("fork", "2-1", files=files)

    read = ("etc/**/*", "srv/**/*", "usr/**/*", "var/lib/pacman/local/fork*/*")
    return Vulnerable("pacman", "browser vendors", "fork", fix, read, {"urls": tracker()})


def firmware(home, stack):
    fwupd = stack.enter_context(Fwupd(_debian(home, has_lists=False)))
    fwupd.connect("Webcam", "1.2", ("1.3", CVE))
    files, data = ("var/lib/fwupd/**/*", "usr/**/*"), {"urls": distros.tracker_list()}

    def fix():
        fwupd.install("Webcam", "1.3")

    return Vulnerable("fwupd", "firmware makers", "Webcam", fix, files, data)


KINDS = [
    debian_advisory,
    debian_security_suite,
    ubuntu,
    fedora,
    gentoo,
    browser_deb,
    browser_rpm,
    browser_flatpak,
    firefox_snap,
    firefox_by_hand,
    debian_testing,
    arch,
    browser_on_arch,
    firmware,
]
