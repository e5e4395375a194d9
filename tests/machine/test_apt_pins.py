"""A fix that a pin keeps away. The real apt shows what the advised command would do."""

import re
import subprocess

import pytest

from tests.support.distros import dsa, tracker_list
from tray.machine.package_words import obstacle_words
from tray.machine.packages import PackageSection

OLD, FIXED = "3.0.1-1", "3.0.2-1"
PINS = {
    "etc/apt/apt.conf.d/99release": 'APT::Default-Release "bookworm";',
    "etc/apt/preferences": f"Package: *ssl* needed\nPin: version {OLD}\nPin-Priority: 1001\n",
    "etc/apt/preferences.d/all": "Package: *\nPin: release a=bookworm-security\nPin-Priority: 50\n",
}


@pytest.fixture(params=PINS)
def pin(request, debian):
    debian.install("needed", OLD)
    debian.install("openssl", OLD, depends=f"libssl3 (= {OLD})")
    debian.offer("bookworm", dict.fromkeys(("libssl3", "openssl", "needed"), OLD))
    debian.offer(
        "bookworm-security",
        dict.fromkeys(("libssl3", "openssl", "needed"), FIXED),
        depends={"openssl": f"libssl3 (= {FIXED})", "libssl3": f"needed (>= {FIXED})"},
    )
    debian.write(request.param, PINS[request.param])
    return f"/{request.param}"


@pytest.fixture
def openssl(rig, server):
    def scanned():
        rig.watch(server.serve(tracker_list(dsa("DSA-100-1", {"openssl": FIXED}))))
        return next(s for s in rig.machine.sources(PackageSection.OPEN) if s.name == "openssl")

    return scanned


def changes_by(command, root):
    """Returns what apt would do for the command's last step, such as "Inst openssl"."""
    settings = root.parent / "apt.conf"
    settings.write_text(
        f'Dir "{root}"; Dir::State::status "{root}/var/lib/dpkg/status";'
        'APT::Architecture amd64; Dir::Cache::pkgcache ""; Dir::Cache::srcpkgcache "";'
    )
    words = ["/usr/bin/apt-get", "-s", *command.rpartition("sudo apt ")[2].split()]
    plan = subprocess.check_output(words, text=True, env={"APT_CONFIG": str(settings)})
    return set(re.findall(r"(?m)^(?:Inst|Remv) \S+", plan))


def test_one_command_installs_the_pinned_binaries_with_what_they_need(debian, pin, openssl):
    (command,) = openssl().remedies
    assert changes_by(command, debian.root) == {"Inst libssl3", "Inst openssl", "Inst needed"}


def test_only_the_file_that_has_the_pin_is_named(debian, pin, openssl):
    debian.write("etc/apt/preferences.d/other", "Package: zsh\nPin: version 5\nPin-Priority: 600\n")
    debian.write("etc/apt/apt.conf.d/50old", '// APT::Default-Release "bullseye";')
    assert re.findall(r"/etc/apt/[\w./]*\w", " ".join(obstacle_words(openssl()))) == [pin]


def test_a_package_that_is_held_and_pinned_gets_past_both(debian, pin, openssl):
    debian.install("libssl3", OLD, source="openssl", status="hold ok installed")
    (command,) = openssl().remedies
    assert command.startswith("sudo apt-mark unhold libssl3; ")
    debian.install("libssl3", OLD, source="openssl")
    assert "Inst libssl3" in changes_by(command, debian.root)


def test_a_suite_whose_name_is_no_plain_word_stays_out_of_the_command(debian, openssl):
    debian.offer("bookworm", {})
    debian.offer("extra", {"libssl3": FIXED}, Suite="$(x)")
    debian.write("etc/apt/preferences", PINS["etc/apt/preferences"])
    (command,) = openssl().remedies
    assert command.endswith(f"libssl3={FIXED}")


@pytest.mark.parametrize("suite", ["bookworm-backports", "sid"])
def test_a_fix_in_a_suite_that_the_package_does_not_follow_is_no_hold(debian, openssl, suite):
    debian.offer("bookworm", {"libssl3": OLD})
    debian.offer("bookworm-security", {})
    debian.offer(suite, {"libssl3": "3.5.0-1"}, NotAutomatic="yes")
    assert openssl().obstacles == ["not-offered"]
