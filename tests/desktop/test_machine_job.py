"""The real tray on a real desktop, from a vulnerable package to an all-clear."""

from tests.support.commands import run, run_json
from tests.support.distros import DebianRoot, catalog, dsa, tracker_list
from tests.support.programs import install_library, program_using
from tests.support.rig import write_config
from tests.support.waiting import eventually


def test_one_notification_at_each_step_from_a_flaw_to_an_all_clear(desktop, home, paths, server):
    def step(title, waybar_class):
        """A check makes the tray look now, and not at its next tick."""
        titles.append(title)
        icon.choose("Check now")
        eventually(lambda: len(desktop.titles()) >= len(titles), timeout=40)
        run("read", "--all")
        # That makes the menu anew, and a click on an entry of the old one would be lost.
        eventually(lambda: "No unread notices" in icon.menu())
        assert desktop.titles() == titles
        assert f'"class": "{waybar_class}"' in run("status", "--waybar").stdout

    debian, titles = DebianRoot(home / "root"), []
    library = install_library(debian, "libssl3", "3.0.1-1", "openssl")
    urls = [server.serve(tracker_list(dsa("DSA-100-1", {"openssl": "3.0.2-1"})))]
    kev = {"exploited": True, "exploited_url": server.serve(catalog(), path="/kev")}
    write_config(paths, advisories={"enabled": True, "urls": urls} | kev)
    desktop.start_everything()
    desktop.start_tray()
    icon = desktop.tray_item()
    eventually(lambda: "1 package needs" in icon.tooltip())
    step("1 package needs security updates", "vulnerable")

    server.serve(catalog("CVE-2026-1000"), path="/kev")
    step("Update openssl now: attackers are known to use this flaw", "exploited")

    with program_using(library) as browser:
        install_library(debian, "libssl3", "3.0.2-1", "openssl")
        step("Restart browser: it still runs the old code", "vulnerable")
        running = {"name": "browser", "pids": [browser.pid], "packages": ["libssl3"]}
        assert run_json("affected")["restart"]["programs"] == [running]
        eventually(lambda: "Restart browser" in icon.tooltip())

    step("The update is finished: nothing needs a restart any more", "ok")
    assert run("affected", "--exit-code").returncode == 0
