"""What holds for every package manager and publisher."""

import importlib
import pkgutil
from contextlib import ExitStack
from itertools import chain

from tests.support.commands import run, run_json
from tests.support.server import Reply
from tests.support.vulnerable import KINDS
from tray import systems
from tray.model.inventory import InventoryStatus
from tray.systems.interface import PackageManager, Publisher


def ids_of(base):
    """Those of all the product's own classes."""
    for module in pkgutil.walk_packages(systems.__path__, "tray.systems."):
        importlib.import_module(module.name)
    return {each.id for each in base.__subclasses__() if each.__module__.startswith("tray.")}


def test_every_package_manager_and_publisher_has_a_machine_here(rig, tmp_path_factory, desktop):
    with ExitStack() as stack:
        machines = [make(tmp_path_factory.mktemp("m"), stack) for make in KINDS]
    assert {each.manager for each in machines} == ids_of(PackageManager)
    assert {each.publisher for each in machines} == ids_of(Publisher) - {"cisa"}


def assert_that_why_agrees(rig):
    affected = run_json("affected")
    listed = {(each["manager"], each["name"]) for each in affected["packages"]}
    others = chain(affected["inventory"]["not_covered"], affected["unchecked"])
    unknown = {(each["manager"], each["name"]) for each in others}
    for entry in rig.store.inventories.entries():
        key, answer = (entry.manager, entry.name), run_json("why", entry.name)
        states = {p["state"] for p in answer["packages"] if (p["manager"], p["name"]) == key}
        assert states == {"affected" if key in listed else "unknown" if key in unknown else "fixed"}
        assert (answer["state"] == "affected") == (key in listed)


def assert_that_the_counts_add_up(rig):
    counts = run_json("affected")["inventory"]
    assert counts["installed"] == len(rig.store.inventories.entries()) > 0
    assert counts["installed"] == counts["checked"] + counts["unchecked"] + len(
        counts["not_covered"]
    )


def test_there_is_one_answer_before_and_after_the_fix(rig, vulnerable):
    found = {(each.manager, each.publisher, each.package) for each in rig.findings}
    assert found == {(vulnerable.manager, vulnerable.publisher, vulnerable.package)}
    assert run("affected", "--exit-code").returncode == 3
    assert_that_the_counts_add_up(rig)
    assert_that_why_agrees(rig)

    vulnerable.fix()
    assert run("affected", "--exit-code").returncode == 0
    assert run_json("affected")["inventory"]["unchecked"] == 0
    assert [(f["name"], f["outcome"]) for f in run_json("history")] == [
        (vulnerable.package, "fixed")
    ]
    assert_that_the_counts_add_up(rig)
    assert_that_why_agrees(rig)


def test_nothing_is_checked_once_the_data_is_old(rig, vulnerable):
    vulnerable.fix()
    rig.wait(days=200)
    assert rig.machine.coverage.counts().checked == 0
    assert run_json("why", vulnerable.package)["state"] == "unknown"
    assert run("affected", "--exit-code").returncode == 1


def test_nothing_is_checked_by_a_publisher_whose_data_never_came(rig, vulnerable, server, home):
    vulnerable.fix()
    rig.configure(advisories={"enabled": False}, gentoo={"glsa": False})
    for file in (
        f for name in ("*updateinfo*", "glsa-*.xml", "*.db") for f in (home / "root").rglob(name)
    ):
        file.unlink()
    urls = {key: server.serve(Reply(404), path=f"/{key}") for key in vulnerable.data}
    rig.watch(*filter(None, [urls.pop("urls", None)]), advisories=urls)
    coverage, entries = rig.machine.coverage, rig.store.inventories.entries()
    checkers = {
        each.publisher for each in entries if coverage.status_of(each) is InventoryStatus.CHECKED
    }
    assert checkers <= {
        "browser vendors",
        "firmware makers",
    }  # whose data is the package manager's own list
    assert run("affected", "--exit-code").returncode == 1
