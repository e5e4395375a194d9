import pytest

from tests.support.documents import rss, status_page
from tests.support.server import Reply
from tray.base.errors import ConfigError
from tray.config.reading import parse_settings

ON_CALL = [{"states": ["open"], "then": "urgent"}]


@pytest.mark.parametrize(("state", "wakes"), [("Investigating", True), ("Scheduled", False)])
def test_a_rule_for_open_incidents_lets_maintenance_wait(rig, server, state, wakes):
    rig.configure(server.serve(rss()), rule=ON_CALL)
    rig.pause(hours=8)
    server.serve(status_page(state))
    rig.check()
    assert bool(rig.popups()) == wakes


def test_a_status_page_that_is_down_for_three_checks_is_told_once_and_when_it_is_back(rig, server):
    rig.configure(server.serve(status_page("Resolved")))
    server.serve(Reply(503))
    told = []
    for check in range(7):
        if check == 5:
            server.serve(status_page("Resolved"))
        rig.wait_until_due()
        told.append(rig.popups())
    assert told == [[], [], ["test is not working"], [], [], ["test can be reached again"], []]


@pytest.mark.parametrize(
    "text",
    [
        'interval\u00a0= "6h"',
        'interval = "6\u200bh"',
        'mute = ["news\u200b"]',
        '[[rule]]\n"then\u200b" = "hide"',
        '[[feed]]\nurl = "https://a.example/\u200b"',
    ],
)
def test_a_config_error_names_an_invisible_character(paths, text):
    with pytest.raises(
        ConfigError, match=r"invisible character U\+(00A0 NO-BREAK|200B ZERO WIDTH) SPACE"
    ):
        parse_settings(text, paths.config)


def test_a_comma_separated_rule_gets_one_message(rig):
    rig.configure(rule=[{"title": "CVE-*, 5xx", "then": "urgent"}])
    assert 'write title = ["CVE-*", "5xx"]' in rig.screen.shown[0].body
    rig.restart()
    assert len(rig.popups()) == 1
