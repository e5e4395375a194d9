"""Holds our upgrades against those of the real pacman, on generated machines."""

import random
import re
import subprocess

import pytest

from tests.support.arch import ArchRoot, desc
from tests.support.rig import START
from tray.systems.pacman.database import installed_packages, read_list
from tray.systems.pacman.settings import read_settings
from tray.systems.pacman.upgrades import UpgradeFinder

VERSIONS = ("1.0-1", "1.0-1.1", "1.0-2", "1.0rc1-1", "1.0.a-1", "1.10-1", "1:0.9-1", "r10.abc-1")
GROUPS = ["base"] * 9 + ["frozen"]
REPOSITORIES = ("maker", "core", "extra")


def generated(root, chance, *, with_replacements):
    machine = ArchRoot(root, repositories=REPOSITORIES)
    machine.configure("SigLevel = Never\nIgnorePkg = p1? p2\nIgnorePkg = new3*\nIgnoreGroup = fro*")
    for name in (f"p{n}" for n in range(60)):
        group = chance.choice(GROUPS)
        machine.install(name, chance.choice(VERSIONS), groups=group)
        for repository in chance.sample(REPOSITORIES, chance.choice((0, 1, 1, 2))):
            # `pacman -Qu` heeds only the installed build's groups, and the upgrade both builds'.
            group = chance.choice(GROUPS) if with_replacements else group
            version = chance.choice(VERSIONS)
            machine.offered[repository][name] = version, desc(name, version, groups=group)
        if with_replacements and chance.random() < 0.3:
            old = name + chance.choice(("", "", "<1.0-2", "<=1.0", ">=1.10", "=1.0"))
            new = f"new{name[1:]}"
            machine.offered[chance.choice(REPOSITORIES)][new] = (
                "1-1",
                desc(new, "1-1", replaces=old),
            )
    machine.refresh()
    return machine


def our_offers(root):
    settings = read_settings(root)
    lists = {n: read_list(settings.database / f"sync/{n}.db", START) for n in REPOSITORIES}
    offers = map(UpgradeFinder(settings, lists).offer, installed_packages(settings.database))
    return [each for each in offers if each and each.is_upgrade]


def pacman(machine, *arguments):
    text = (machine.root / "etc/pacman.conf").read_text()
    config = machine.write("own.conf", text.replace("= /etc", f"= {machine.root}/etc"))
    database = machine.root / "var/lib/pacman"
    command = ["pacman", f"--config={config}", f"--dbpath={database}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("seed", range(5))
def test_the_upgrades_and_holds_are_those_that_pacman_lists(home, seed):
    machine = generated(home / "root", random.Random(seed), with_replacements=False)
    theirs = re.findall(r"(?m)^(\S+) \S+ -> (\S+)( .ignored.)?", pacman(machine, "-Qu"))
    ours = {(e.package.name, e.package.version, e.is_held) for e in our_offers(machine.root)}
    assert ours == {(name, version, bool(held)) for name, version, held in theirs}


@pytest.mark.parametrize("seed", range(5))
def test_the_replacements_are_those_that_pacman_would_install(home, seed):
    machine = generated(home / "root", random.Random(seed), with_replacements=True)
    theirs = re.findall(r"(?m)^= (.*)", pacman(machine, "-Sup", "--print-format", "= %r %n %v"))
    due = (each for each in our_offers(machine.root) if not each.is_held)
    assert {f"{e.repository} {e.package.name} {e.package.version}" for e in due} == set(theirs)
