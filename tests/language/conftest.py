import locale
import os
import subprocess
from unittest import mock

import pytest

from tray.i18n import language


@pytest.fixture(scope="session")
def locales(tmp_path_factory):
    """A folder for LOCPATH, so that no test depends on the locales that are installed."""
    folder = tmp_path_factory.mktemp("locales")
    builds = [
        subprocess.Popen(["localedef", "-i", name, "-f", "UTF-8", folder / f"{name}.UTF-8"])
        for name in ("de_DE", "en_US")
    ]
    assert [build.wait() for build in builds] == [0, 0]
    return str(folder)


@pytest.fixture
def speak(home):
    """Sets variables such as LANGUAGE, for this process and for those that it starts."""

    def set_variables(**variables):
        os.environ.update(variables)
        language.choose_again()

    language.keep_system_errors_in_english()  # as the tray does; a test may have started Qt
    before = locale.setlocale(locale.LC_ALL)
    with mock.patch.dict(os.environ):
        yield set_variables
    locale.setlocale(locale.LC_ALL, before)
    language.choose_again()
