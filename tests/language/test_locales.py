"""Which language is chosen, and how numbers, dates and problems read in it."""

import errno
import os
from datetime import UTC, datetime

import pytest

from tests.support.dialogs import make_system
from tray.config.settings import Settings
from tray.i18n import language
from tray.i18n.messages.borrowed import SYSTEM_ERRORS
from tray.i18n.problem import Problem
from tray.subscribe.advisories import offer_words

MOMENT = datetime(2026, 3, 4, 17, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ({}, "en"),
        ({"LANG": "de_AT.UTF-8"}, "de"),
        ({"LANG": "pt_BR.UTF-8"}, "pt_BR"),
        ({"LANG": "xx_XX.UTF-8"}, "en"),
        ({"LANG": "de_DE.UTF-8", "LC_MESSAGES": "en_US.UTF-8"}, "en"),
        ({"LANG": "de_DE.UTF-8", "LANGUAGE": "xx:pt_BR:de"}, "pt_BR"),
        ({"LANG": "de_DE.UTF-8", "LANGUAGE": ""}, "de"),
        ({"LANGUAGE": "en_GB:de"}, "en"),
        ({"LANGUAGE": "de", "LC_ALL": "C"}, "en"),
    ],
)
def test_the_environment_chooses_the_language(speak, variables, chosen):
    speak(**variables)
    assert language.chosen() == chosen
    assert language._("Quit") == {"en": "Quit", "de": "Beenden", "pt_BR": "Sair"}[chosen]
    assert language._("") == ""


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "1,234,567|0.5|4 March 2026|4 Mar|17:05"),
        ({"LANGUAGE": "de"}, "1.234.567|0,5|04.03.2026|04.03.|17:05"),
        ({"LANG": "pt_BR.NOT-INSTALLED"}, "1.234.567|0,5|04/03/2026|04/03|17:05"),
        ({"LANG": "de_DE.UTF-8"}, "1.234.567|0,5|04.03.2026|04.03.2026|17:05"),
        ({"LANG": "en_US.UTF-8"}, "1,234,567|0.5|03/04/2026|03/04/2026|5:05 PM"),
        (
            {"LANG": "en_US.UTF-8", "LC_TIME": "de_DE.UTF-8"},
            "1,234,567|0.5|04.03.2026|04.03.2026|17:05",
        ),
        ({"LC_NUMERIC": "de_DE.UTF-8"}, "1.234.567|0,5|4 March 2026|4 Mar|17:05"),
    ],
)
def test_numbers_and_dates_follow_the_locale_or_else_the_language(
    speak, locales, variables, expected
):
    speak(LOCPATH=locales, **variables)
    moments = (each(MOMENT) for each in (language.day, language.short_day, language.time_of_day))
    assert "|".join([language.number(1234567), language.number(0.5), *moments]) == expected


def test_a_problem_translates_the_systems_reason_and_its_english_stays(speak):
    speak(LANGUAGE="de")
    problem = Problem("config-unsaved", reason=os.strerror(errno.EACCES))
    assert problem.words == "kann nicht gespeichert werden (Keine Berechtigung)"
    assert str(problem) == "can't be saved (Permission denied)"
    assert set(map(os.strerror, errno.errorcode)) >= SYSTEM_ERRORS


def test_a_system_with_no_advisories_is_told_in_a_whole_sentence(portage):
    def words():
        return offer_words(Settings(system_root=portage.root))

    assert words() == "No os-release file names this system, so its advisories can't be found."
    make_system(portage, "alpine")
    assert words() == "Alpine Linux has no security advisories that notice-tray can use."
