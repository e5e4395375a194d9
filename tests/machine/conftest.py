import fcntl
from contextlib import contextmanager

import pytest

from tests.support.distros import DebianRoot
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
