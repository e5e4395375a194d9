import fcntl
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.apps import Flatpaks, mfsa, mozilla_archive
from tests.support.distros import DebianRoot, tracker_list
from tests.support.fortnight import Fortnight
from tests.support.vulnerable import KINDS
from tray.machine import source


@pytest.fixture
def debian(home, rig):
    made = DebianRoot(home / "root")
    made.install("libssl3", "3.0.1-1", source="openssl")
    return made


@pytest.fixture
def dpkg_at_work(debian):
    @contextmanager
    def locked():
        with debian.write("var/lib/dpkg/lock-frontend", "").open("w") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
            yield

    return locked


@pytest.fixture
def scans(monkeypatch):
    """One item for each child that has scanned."""
    children, in_child = [], source.in_child

    def counted(*arguments, **more):
        children.append(arguments)
        return in_child(*arguments, **more)

    monkeypatch.setattr(source, "in_child", counted)
    return children


@pytest.fixture(params=KINDS, ids=lambda make: make.__name__)
def vulnerable(request, rig, home, server):
    """A machine of each kind in turn, after its first scan."""
    if "flatpak" in request.param.__name__:
        request.getfixturevalue("desktop")
    with ExitStack() as stack:
        machine = request.param(home, stack)
        machine.watch(rig, server)
        yield machine


@pytest.fixture
def flatpaks(home, desktop, debian):
    return Flatpaks(debian.root / "var/lib/flatpak", home)


@pytest.fixture
def watch_browsers(rig, server):
    """Starts with Mozilla's advisories, in which Firefox and Thunderbird 132 fix a flaw."""

    def start(*advisories, urls=None, mozilla=(), **options):
        fixes = mfsa(["Firefox 132", "Thunderbird 132"], {"CVE-2026-2000": "high"})
        options["mozilla_url"] = server.serve(mozilla_archive(fixes, *mozilla), path="/mozilla")
        urls = [tracker_list(*advisories)] if urls is None else urls
        rig.watch(*map(server.serve, urls), advisories=options)

    return start


@pytest.fixture
def days(rig, server, debian):
    return Fortnight(rig, server, debian)
