import os
import subprocess
import sys
import threading
import time

import pytest

from tray.base import child
from tray.base.child import in_child
from tray.base.errors import UnreadableError
from tray.base.loop import run_on_thread
from tray.fetch import CancelToken
from tray.formats.parse import parse_feed

pytestmark = pytest.mark.real_child
# Tells its pid through a pipe, and holds that open for as long as it lives.
LINGER = (
    "import os, time; f = open({!r}, 'w'); print(os.getpid(), file=f, flush=True); time.sleep(60)"
)


def problem_of(*task, cancel=None):
    with pytest.raises(UnreadableError) as caught:
        in_child(cancel or CancelToken(), *task)
    return caught.value.problem.code, caught.value.retryable


@pytest.fixture
def pipe(home):
    os.mkfifo(home / "pipe")
    return str(home / "pipe")


def test_large_values_go_to_another_process_and_back():
    assert in_child(CancelToken(), os.getppid) == os.getpid()
    assert in_child(CancelToken(), bytes.upper, b"a" * 2**21) == b"A" * 2**21


def test_the_child_finds_modules_where_we_do_and_not_in_the_working_folder(home, monkeypatch):
    (home / "pickle.py").write_text("raise SystemExit(1)")
    (home / "ours").mkdir()
    (home / "ours/answer.py").write_text("VALUE = 42")
    monkeypatch.chdir(home)
    monkeypatch.setattr(sys, "path", [*filter(os.path.isabs, sys.path), str(home / "ours")])
    assert in_child(CancelToken(), eval, "__import__('answer').VALUE") == 42


def test_what_the_child_prints_does_not_spoil_its_answer():
    assert in_child(CancelToken(), os.write, 1, b"noise") == 5


def test_a_problem_comes_back_as_it_was_raised():
    assert problem_of(parse_feed, b"", "") == ("answer-empty", False)


def test_a_fault_is_logged_without_its_text(capfd):
    assert problem_of(int, "hunter2") == ("fault", False)
    logged = capfd.readouterr().err
    assert "ValueError" in logged
    assert "hunter2" not in logged


def test_an_answer_that_cannot_be_sent_is_a_fault():
    assert problem_of(threading.Lock) == ("fault", False)


def test_an_answer_does_not_wait_for_the_child_to_shut_down():
    never_ends = "import atexit, ctypes; atexit.register(ctypes.PyDLL(None).pause)"
    assert in_child(CancelToken(), exec, never_ends) is None


def test_a_child_that_dies_may_be_tried_again():
    assert problem_of(os._exit, 9) == ("child-failed", True)


@pytest.mark.parametrize("program", ["/nonexistent", "/bin/false", "/bin/true"])
def test_so_may_one_that_never_reads_its_task(monkeypatch, program):
    monkeypatch.setattr(sys, "executable", program)
    assert problem_of(len, bytes(2**20)) == ("child-failed", True)


def test_one_that_hangs_is_stopped(monkeypatch):
    monkeypatch.setattr(child, "_TIMEOUT", 0)
    assert problem_of(time.sleep, 60) == ("child-too-slow", True)


def test_cancelling_ends_the_child(pipe):
    cancel = CancelToken()
    outcome = run_on_thread(lambda: problem_of(exec, LINGER.format(pipe), cancel=cancel), "test")
    with open(pipe) as lifeline:
        pid = int(lifeline.readline())
        cancel.cancel()
        assert outcome.result(20) == ("child-failed", True)
    assert not os.path.exists(f"/proc/{pid}")


def test_the_child_does_not_outlive_a_killed_parent(pipe):
    script = (
        "from tray.fetch import CancelToken; from tray.base.child import in_child; "
        f"in_child(CancelToken(), exec, {LINGER.format(pipe)!r})"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as parent, open(pipe) as lifeline:
        lifeline.readline()
        parent.kill()
        assert run_on_thread(lifeline.read, "test").result(20) == ""
