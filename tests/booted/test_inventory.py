"""Real apt, Flatpak and snapd, as an ordinary user sees them."""

from tests.support.apps import BROWSER_ENTRY

APP = "org.example.Fork"


def test_every_package_is_accounted_for_before_and_after_the_updates(guest):
    entry = {
        "usr/share/applications/fork.desktop": BROWSER_ENTRY.format("fork"),
        "usr/bin/fork": "",
    }
    guest.root(f"dpkg -i {guest.deb('fork', guest.version(), files=entry)}")
    guest.offer_from_vendor(guest.deb("fork", guest.version(), files=entry))
    guest.offer_flatpak(APP, is_browser=True)
    guest.root(f"flatpak install -y --or-update shop {APP}")
    guest.offer_flatpak(APP, is_browser=True)
    guest.install_snap("tool")
    affected = guest.json("affected")
    listed = "dpkg -l | grep ^[ih]i; flatpak list --columns=ref; snap list | tail -n +2"
    devices = [each for each in affected["inventory"]["not_covered"] if each["manager"] == "fwupd"]
    packages = affected["inventory"]["installed"] - len(devices)
    assert packages == len(guest.user(listed).stdout.splitlines())
    assert {each["name"] for each in affected["packages"]} == {"fork", APP}
    assert {"tool", "org.example.Platform"} <= {
        e["name"] for e in affected["inventory"]["not_covered"]
    }
    states = {name: guest.json(f"why {name}")["state"] for name in ("fork", APP, "tool", "bash")}
    assert states == {"fork": "affected", APP: "affected", "tool": "unknown", "bash": "fixed"}
    guest.root("apt-get upgrade -y; flatpak update -y")
    assert guest.exit_code() == 0
    assert guest.json("affected")["inventory"]["unchecked"] == 0
