import pytest

from tests.booted.guest import Guest


@pytest.fixture
def guest():
    """Up to date, with a new profile."""
    made = Guest()
    made.write("etc/sudoers.d/tests", "owner ALL=(ALL) NOPASSWD: ALL\n", 0o440)
    made.offer()
    made.root("apt-get upgrade -y")
    made.start_afresh()
    return made
