import pytest

from tests.booted.guest import Guest


@pytest.fixture
def guest():
    """Up to date, with a new profile."""
    made = Guest()
    made.write("etc/sudoers.d/tests", "owner ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    # Flatpak asks for no password on the desktop, and these sessions are like those over ssh.
    rule = "polkit.addRule(function (a) { if (/Flatpak/.test(a.id)) return polkit.Result.YES; });"
    made.write("etc/polkit-1/rules.d/tests.rules", rule)
    made.root("rm -f /var/lib/apt/lists/*Packages*")  # which an earlier test may have cut
    made.offer()
    made.root("apt-get upgrade -y")
    made.start_afresh()
    return made
