"""Arch's news comes before the upgrade that it is about."""

import sys
from datetime import timedelta
from email.utils import format_datetime

import click
import pytest

from tests.support.arch import ArchRoot, tracker
from tests.support.rig import START
from tests.support.server import Reply
from tray.cli.news import packages_named, show_news
from tray.cli.updating import update
from tray.machine.plan import usual_steps

INSTALLED = ("kea", "linux", "which", "openssh", "zabbix-agent", "php", "php-fpm", "less")


def news(**days_ago):
    items = "".join(
        f"<item><title>{title} needs you</title><guid>{title}</guid><description>Do this."
        f"</description><pubDate>{format_datetime(START - timedelta(days=days))}</pubDate></item>"
        for title, days in days_ago.items()
    )
    return f"<rss><channel><title>News</title>{items}</channel></rss>".encode()


@pytest.fixture
def show(rig, home, server, capsys, monkeypatch):
    """Gives whether the upgrade may run, and what was printed. The last was five days ago."""
    arch = ArchRoot(home / "root")
    arch.offer("zsh", "6-1")
    arch.log_upgrade(START - timedelta(days=5))
    feed = {"name": "arch-news", "url": server.serve(news(old=9))}
    rig.watch(server.serve(tracker(), path="/all.json"), feeds=[feed])

    def run(*, answer=None):
        monkeypatch.setattr(sys.stdin, "isatty", lambda: answer is not None)
        monkeypatch.setattr(click, "confirm", lambda *_question, default: answer)
        profile, status = rig.service.profile(), rig.machine
        with click.Context(update):
            may_run = show_news(profile, status, usual_steps(status), is_repeat=False)
        return may_run, capsys.readouterr().out

    return run


def test_what_came_since_the_last_upgrade_is_fetched_and_shown_with_a_match_first(show, server):
    server.serve(news(other=1, zsh=2, old=9))
    may_run, shown = show()
    assert may_run
    assert shown.index("This may concern your zsh.") < shown.index("other needs you")
    assert "old needs you" not in shown


def test_it_stays_unread_and_stops_the_upgrade_until_the_user_goes_on(rig, show, server):
    server.serve(news(other=1, old=9))
    assert (show(answer=False)[0], rig.unread) == (False, ["other needs you"])
    assert (show(answer=True)[0], rig.unread) == (True, [])


def test_with_no_news_nothing_is_asked(show):
    assert show(answer=False) == (True, "")


def test_news_that_cannot_be_checked_is_no_silence(show, server):
    server.serve(Reply(404))
    may_run, shown = show(answer=False)
    assert (may_run, "could not be checked" in shown) == (False, True)


@pytest.mark.parametrize(
    ("title", "named"),
    [
        ("kea >= 1:3.0.3-6 update requires manual intervention", ["kea"]),
        ("Arch Linux has a new leader, which is less news", []),
        ("Restart sshd after upgrading to openssh-9.8p1", ["openssh"]),
        ("Zabbix >= 7.4.1-2 may require manual intervention", ["zabbix-agent"]),
        ("Update to `php` ≥ 8.5.12", ["php"]),
    ],
)
def test_the_packages_that_a_title_names(title, named):
    assert packages_named(title, INSTALLED) == named
