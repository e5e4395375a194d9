"""The real tray on a generated Debian system."""

from tests.support.commands import run_json
from tests.support.distros import DebianRoot, dsa, tracker_list
from tests.support.rig import write_config
from tests.support.waiting import eventually

LINE = "This machine: 1 package needs security updates"


def test_a_vulnerable_package_is_announced_once_and_goes_with_its_upgrade(
    desktop, paths, server, home
):
    debian = DebianRoot(home / "root")
    debian.install("libssl3", "3.0.1-1", source="openssl")
    advisories = (dsa(f"DSA-10{n}-1", {"openssl": f"3.0.{n}-1"}) for n in (2, 3))
    write_config(
        paths, advisories={"enabled": True, "urls": [server.serve(tracker_list(*advisories))]}
    )
    desktop.start_everything()
    desktop.start_tray()
    icon = desktop.tray_item()
    eventually(lambda: LINE in icon.tooltip() and LINE in icon.menu() and desktop.on_screen())
    answer = run_json("affected")
    assert [(row["name"], row["fixed"]) for row in answer["packages"]] == [("libssl3", "3.0.3-1")]
    assert answer["fix"].endswith("--only-upgrade libssl3")

    debian.install("libssl3", "3.0.3-1", source="openssl")
    eventually(lambda: LINE not in icon.tooltip() and desktop.titles()[1:], timeout=70)  # a tick
    told = ["1 package needs security updates", "Flaws were fixed in 1 package"]
    assert desktop.titles() == told
    assert (run_json("affected")["packages"], len(server.requests)) == ([], 1)
