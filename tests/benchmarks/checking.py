"""Checking many feeds."""

import os
import socket
import time
from statistics import median

from tests.benchmarks.bench import report, timed
from tests.support.commands import COMMAND, run_installed, run_json
from tests.support.documents import bentoo, item
from tests.support.rig import write_config
from tests.support.services import NotificationServer
from tests.support.waiting import eventually


def beside_newsboat(bench):
    feeds = bench.feeds(100, latency=0.05)
    write_config(bench.paths, *feeds)
    (bench.home / "urls").write_text("".join(f"{feed['url']}\n" for feed in feeds))
    os.environ["CURL_CA_BUNDLE"] = os.environ["SSL_CERT_FILE"]

    def newsboat(name, config):
        (bench.home / name).write_text(config)
        files = (
            "-u",
            bench.home / "urls",
            "-C",
            bench.home / name,
            "-c",
            bench.home / "state/cache",
        )
        return ("newsboat", *files, "-x", "reload")

    programs = {
        "notice-tray": (COMMAND, "check"),
        "newsboat": newsboat("defaults", ""),
        "newsboat, 8 threads": newsboat("threads", "reload-threads 8\n"),
    }
    runs = {name: [] for name in programs}
    for name in [*programs] * 3:
        bench.forget_all()
        bench.paths.state_home.mkdir()
        seconds = []
        for _ in range(3):  # newsboat sends validators only from its third reload
            for server in bench.servers:
                server.requests.clear()
            seconds.append(timed(*programs[name])[0])
        requests = [request for server in bench.servers for request in server.requests]
        assert [request.headers["If-None-Match"] for request in requests] == ['"v1"'] * 100, name
        runs[name].append(seconds)
    for case, column in (("all new", 0), ("all 304", 2)):
        (_, ours), *peers = ((name, median(r[column] for r in runs[name])) for name in programs)
        for peer, theirs in peers:
            report(
                f"{case}, beside {peer}", f"{ours:.2f} s / {theirs:.2f} s = {ours / theirs:.2f}x"
            )


def scaling(bench):
    feeds = bench.feeds(1000)
    for count in (10, 100, 1000):
        bench.forget_all()
        write_config(bench.paths, *feeds[:count])
        seconds, peak = timed(COMMAND, "check")
        again, _ = timed(COMMAND, "check")
        status = run_json("status", run=run_installed)
        assert [feed["health"] for feed in status["feeds"]] == ["ok"] * count
        report(
            f"{count} feeds of 50", f"new {seconds:.2f} s, peak {peak:.0f} MiB; 304 {again:.2f} s"
        )


def stalled_hosts(bench):
    """The healthy feed is listed last, behind 16 hosts that accept and never answer."""
    mute = [bench.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(16)]
    stalled = [
        {"name": f"mute{n}", "url": f"https://127.0.0.1:{s.getsockname()[1]}/"}
        for n, s in enumerate(mute)
    ]
    healthy, desktop = bench.server().serve(bentoo(item("flaw", "security"))), bench.desktop()
    seconds = []
    for feeds in ([], stalled):
        bench.forget_all()
        write_config(bench.paths, *feeds, healthy)
        with NotificationServer() as notifications:
            began, tray = time.perf_counter(), desktop.start_tray()
            eventually(lambda: notifications.shown, timeout=120)
            seconds.append(time.perf_counter() - began)
        desktop.stop(tray)
    report("delay of a healthy feed's notification", f"{seconds[1] - seconds[0]:.1f} s")
