"""`watch` and `status --waybar`, as real processes."""

import json
import os
import select
import signal
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.support.commands import COMMAND, run, run_installed, run_json
from tests.support.documents import advisory, bentoo, fixed_in, item, rss
from tests.support.rig import write_config
from tests.support.server import stall
from tests.support.services import NotificationServer
from tests.support.waiting import eventually


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(*arguments):
            process = subprocess.Popen([COMMAND, *arguments], stdout=subprocess.PIPE, bufsize=0)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start


def next_line(process):
    assert select.select([process.stdout], [], [], 20)[0], "nothing was printed"
    return process.stdout.readline().decode()


def test_watch_prints_each_notice_on_one_line_with_no_qt(start, paths, server):
    write_config(paths, server.serve(bentoo(item("a", "security", title="Two\nlines\x1b[2J"))))
    watch = start("watch")
    assert next_line(watch) == "Info  test: Two lines  https://notices.example/a\n"
    server.serve(bentoo(*(item(str(n)) for n in range(7))))
    run("check")
    assert [next_line(watch).split()[2] for _ in range(7)] == list("0123456")
    with open(f"/proc/{watch.pid}/maps") as maps:
        assert "libQt" not in maps.read()


def test_watch_prints_the_notices_of_a_first_scan_in_full(start, paths, portage):
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2")))
    write_config(paths)
    assert [json.loads(next_line(start("watch", "--json")))] == run_json("list")


def test_watch_stops_cleanly_during_a_stalled_fetch(start, paths, server):
    write_config(paths, server.serve(stall))
    watch = start("watch")
    eventually(lambda: server.requests)
    watch.terminate()
    assert (watch.wait(10), run_json("status")["feeds"][0]["health"]) == (0, "pending")


def test_a_notice_that_nobody_was_left_to_read_is_printed_next_time(start, paths, server):
    write_config(paths, server.serve(bentoo(item("a", "security"))))
    unheard = start("watch")
    unheard.stdout.close()
    assert unheard.wait(20) == 1
    assert json.loads(next_line(start("watch", "--json")))["id"] == "a"


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_watch_fails_aloud_when_it_cannot_write(start, paths, server, redirection):
    write_config(paths, server.serve(bentoo(item("a", "security"))))
    failed = run_installed("-c", f"exec {COMMAND} watch {redirection}", command="sh")
    assert (failed.returncode, "can't write the output" in failed.stderr) == (1, True)
    assert json.loads(next_line(start("watch", "--json")))["id"] == "a"


def test_a_hung_hook_holds_off_a_second_notifiers_and_ends_with_its_own(start, paths, server, home):
    def running():
        return [pid for pid in pids.read_text().split() if _is_alive(pid)]

    (pids := home / "pids").touch()
    hook = ["sh", "-c", f"echo $$ >> {pids}; exec sleep 600"]
    write_config(paths, server.serve(bentoo(item("a", "security"))), on_notice=hook)
    first = start("watch")
    (hung,) = eventually(running)
    first.send_signal(signal.SIGSTOP)  # so that the next notice is the other's to announce
    server.serve(bentoo(item("b", "security"), item("a", "security")))
    run("check")
    second = start("watch")
    next_line(second)
    run("read", "--all")
    assert running() == [hung]
    first.terminate()
    first.send_signal(signal.SIGCONT)
    first.wait(10)
    run("undo")
    eventually(lambda: running() and hung not in running())
    second.terminate()
    eventually(lambda: not running())


def _is_alive(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"


def test_two_watches_and_a_tray_announce_each_notice_once_between_them(
    desktop, start, paths, server, home
):
    told = home / "told"
    append = f"import sys; open({str(told)!r}, 'a').write(sys.stdin.read())"
    write_config(paths, server.serve(bentoo()), on_notice=[sys.executable, "-c", append])
    run("check")
    told.touch()
    with NotificationServer() as notifications:
        watches = [start("watch", "--json") for _ in range(2)]
        desktop.start_tray()
        items = []
        for batch in range(4):
            items += [item(f"{batch}.{n}", severity="critical") for n in range(3)]
            server.serve(bentoo(*items))
            run("check")
            eventually(lambda wanted=items: told.read_text().count("\n") >= len(wanted))
        announced = Counter(shown["title"].split()[-1] for shown in notifications.shown)
    for watch in watches:
        watch.terminate()
        announced.update(json.loads(line)["id"] for line in watch.stdout)
    hooked = Counter(json.loads(line)["id"] for line in told.read_text().splitlines())
    assert announced == hooked == Counter(each["id"] for each in items)


def test_waybar_gets_escaped_text_and_a_line_at_each_change(start, paths, server):
    write_config(paths, server.serve(rss(), rss({"title": "<b>AT&T"})))
    run("check")
    follower = start("status", "--waybar", "--follow")
    assert json.loads(next_line(follower))["class"] == "ok"
    run("check")
    while (status := json.loads(next_line(follower)))["text"] == "0":
        pass
    assert (status["text"], status["class"]) == ("1", "unread")
    assert status["tooltip"].endswith("test: &lt;b&gt;AT&amp;T")
    paths.config.write_text("[[")
    assert json.loads(run("status", "--waybar").stdout)["class"] == "failed"
    os.kill(follower.pid, signal.SIGTERM)
    assert follower.wait(10) == 0
