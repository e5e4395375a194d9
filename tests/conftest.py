import os
import pickle
import time
from contextlib import nullcontext
from unittest import mock

import pytest
import trustme
from hypothesis import HealthCheck, settings

from tests.support import publishing
from tests.support.desktop import Desktop
from tests.support.documents import Portage
from tests.support.isolation import isolated_environment
from tests.support.ownership import nothing_left_to_the_collector
from tests.support.rig import START, Rig
from tests.support.server import Server
from tray.base import child
from tray.i18n import language
from tray.profile import profile
from tray.profile.paths import Paths

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def ca_file(authority):
    with authority.cert_pem.tempfile() as path:
        yield path


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory, ca_file):
    """Covers what is set up once, such as the QApplication."""
    environment = isolated_environment(tmp_path_factory.mktemp("session"), ca_file)
    with mock.patch.dict(os.environ, environment, clear=True):
        time.tzset()
        language.choose_again()  # collecting the tests has read the developer's language
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, ca_file):
    folder = tmp_path_factory.mktemp("home")
    with mock.patch.dict(os.environ, isolated_environment(folder, ca_file), clear=True):
        yield folder
    time.tzset()


@pytest.fixture(autouse=True)
def _qt_objects_have_owners(request, home):
    with nothing_left_to_the_collector() if "qapp" in request.fixturenames else nullcontext():
        yield


@pytest.fixture(autouse=True)
def _child_work_in_process(request):
    """Starting an interpreter for each scan would take most of the suite's time.

    Tasks and answers are still pickled, as they are for a real child.
    """

    def answer(task, _cancel):
        read, arguments, keywords = pickle.loads(task)
        return pickle.loads(pickle.dumps(read(*arguments, **keywords)))

    is_real = request.node.get_closest_marker("real_child")
    with nullcontext() if is_real else mock.patch.object(child, "_ask_child", answer):
        yield


@pytest.fixture
def new_server(authority):
    servers = []

    def start(certificate=None):
        servers.append(Server(certificate or authority.issue_cert("127.0.0.1", "localhost")))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def server(new_server):
    return new_server()


@pytest.fixture
def paths(home):
    return Paths.under(home)


@pytest.fixture
def portage(home):
    return Portage(home / "root")


@pytest.fixture
def rig(home, caplog, monkeypatch):
    monkeypatch.setattr(publishing, "day", START)
    made = Rig(home)
    # Commands read the rig's clock too. By the real one, the rig's data would grow stale.
    monkeypatch.setattr(profile, "datetime", mock.Mock(now=lambda _zone: made.now))
    yield made
    made.stop()
    faults = [record for record in caplog.get_records("call") if "unexpected" in record.message]
    assert len(faults) == getattr(made, "expected_faults", 0)


@pytest.fixture
def desktop(home):
    with Desktop(home) as session:
        yield session
