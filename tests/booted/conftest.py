import pytest

from tests.booted.guest import Guest


@pytest.fixture
def guest():
    """Up to date, with a new profile."""
    made = Guest()
    made.offer()
    made.root("apt-get upgrade -y")
    made.start_afresh()
    return made
