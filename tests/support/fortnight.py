"""A Debian machine with automatic updates, as the days go by."""

from datetime import timedelta

from tests.support import publishing
from tests.support.distros import catalog, dsa, tracker_list
from tests.support.rig import START
from tests.support.updaters import SECURITY, ran, turn_on_unattended_upgrades

NAMES = ("a1", "a2", "a3", "a4", "a5", "sudo", "libssl3")


class Fortnight:
    """A Debian machine, its mirror and its publishers, as the days go by."""

    def __init__(self, rig, server, debian):
        self.rig, self.server, self.debian = rig, server, debian
        self.advisories, self.offered, self.exploited = [dsa("DSA-1-1", {"gone": "1"})], {}, []
        for name in NAMES[:-1]:
            debian.install(name, "1-1")
        turn_on_unattended_upgrades(debian, START)

    def start(self, **options):
        self.publish()
        kev = {"exploited": True, "exploited_url": self.server.url("/kev")}
        self.rig.watch(self.server.url(), advisories=kev | options.pop("advisories", {}), **options)

    def publish(self, *, refresh=True):
        publishing.day = self.rig.now
        self.server.serve(tracker_list(*self.advisories))
        self.server.serve(catalog(*self.exploited), path="/kev")
        if refresh:
            self.debian.offer(
                "bookworm",
                {**dict.fromkeys(NAMES, "1-1"), "libssl3": "3.0.1-1"},
                Origin="Debian",
                Label="Debian",
                Codename="bookworm",
            )
            self.debian.offer("bookworm-security", self.offered, **SECURITY)

    def advise(self, source, version="2-1", *, exploited=False):
        """The advisory comes before apt's lists have the fix."""
        number = 100 + len(self.advisories)
        self.advisories.append(
            dsa(f"DSA-{number}-1", {source: version}, cves=[f"CVE-2026-1{number}"])
        )
        self.exploited += [f"CVE-2026-1{number}"] * exploited
        self.publish(refresh=False)
        self.rig.check()
        self.offered["libssl3" if source == "openssl" else source] = version

    def night(self, *installed, runs=True):
        """Gives the titles that pop up in the next 24 hours."""
        for _ in range(2):
            self.rig.now += timedelta(hours=12)
            self.publish(refresh=runs)
            for name in installed:
                self.debian.install(name, self.offered[name])
            if runs:
                ran(self.debian, self.rig.now)
            self.rig.wait()
        return self.rig.popups()
