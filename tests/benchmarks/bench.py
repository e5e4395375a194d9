"""What the benchmarks share: servers, feeds, and ways to measure a process."""

import os
import random
import re
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from tests.support.desktop import Desktop
from tests.support.documents import rss
from tests.support.rig import NoSecrets
from tests.support.server import Server, cached
from tray.machine.following import follow_settings
from tray.profile.paths import Paths
from tray.profile.profile import Profile
from tray.service.runner import check_and_wait
from tray.store.store import Store

_WORDS = "the a flaw in server update before version allows remote users to crash via crafted input"


def prose(seed, words=70):
    return " ".join(random.Random(seed).choices(_WORDS.split(), k=words))


def feed_of_50(name, first=0):
    return rss(
        *(
            {
                "guid": f"{name}-{n}",
                "title": f"Entry {n} of {name}",
                "link": f"https://news.example/{name}/{n}",
                "pubDate": f"Tue, {n % 28 + 1:02} Sep 2026 10:00:00 GMT",
                "description": f"<p>{prose(f'{name}{n}')}</p>",
            }
            for n in range(first, first + 50)
        )
    )


class Bench(ExitStack):
    def __init__(self, home, authority):
        super().__init__()
        self.home = home
        self.paths = Paths.under(home)
        self.servers = []
        self._authority = authority

    def server(self, host="127.0.0.1"):
        self.servers.append(Server(self._authority.issue_cert(host), host))
        self.callback(self.servers[-1].stop)
        return self.servers[-1]

    def forget_all(self):
        """With the mark that a store existed, or its loss would be reported."""
        for folder in (self.paths.state_home, self.paths.data_home):
            shutil.rmtree(folder, ignore_errors=True)

    @contextmanager
    def profile(self):
        with closing(Store(self.paths.state)) as store:
            profile = Profile(self.paths, store)
            profile.adopt(profile.read_settings())
            follow_settings(profile)
            yield profile

    def check(self, profile):
        """Seconds."""
        began = time.perf_counter()
        check_and_wait(profile, NoSecrets(), profile.feeds)
        return time.perf_counter() - began

    def desktop(self):
        return self.enter_context(Desktop(self.home))

    def feeds(self, count, latency=0.0):
        """`count` feeds on 20 hosts, as config tables."""
        hosts = [self.server(f"127.0.0.{n}") for n in range(1, 21)]
        tables = []
        for n in range(count):
            reply = cached(feed_of_50(f"feed{n}"))
            url = hosts[n % 20].serve(
                lambda handler, reply=reply: (time.sleep(latency), reply(handler)), path=f"/{n}"
            )
            tables.append({"name": f"feed{n}", "url": url})
        return tables


def timed(*command):
    """Seconds, and peak resident MiB."""
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            peak = max(peak, proc_status(process.pid, "VmHWM") / 1024)
            time.sleep(0.005)
    assert process.returncode == 0, command
    return time.perf_counter() - began, peak


class ChildrenPeak:
    """The peak resident `mib` of the processes that scan for us meanwhile."""

    def __enter__(self):
        self.mib, self._is_over = 0, threading.Event()
        self._watcher = threading.Thread(target=self._watch)
        self._watcher.start()
        return self

    def __exit__(self, *_error):
        self._is_over.set()
        self._watcher.join()

    def _watch(self):
        while not self._is_over.wait(0.01):
            with suppress(OSError):  # a thread or a child has just ended
                for listing in Path("/proc/self/task").glob("*/children"):
                    for child in listing.read_text().split():
                        # Until it runs a program of its own, a child shows our memory.
                        if b"tray.base.child" in Path(f"/proc/{child}/cmdline").read_bytes():
                            self.mib = max(self.mib, proc_status(child, "VmHWM") / 1024)


def proc_status(pid, field, file="status"):
    found = re.search(rf"(?m)^{field}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text())
    return int(found[1]) if found else 0


def resident_mib(pid):
    return proc_status(pid, "VmRSS") / 1024


def wake_ups(pid):
    """Every time that any thread has gone to sleep."""
    threads = os.listdir(f"/proc/{pid}/task")
    return sum(proc_status(f"{pid}/task/{t}", "voluntary_ctxt_switches") for t in threads)


def kib_read_from_disk(pid):
    return proc_status(pid, "read_bytes", file="io") / 1024


def report(what, figure):
    print(f"  {what:<52} {figure}", flush=True)
