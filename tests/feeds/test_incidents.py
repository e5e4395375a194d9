"""An outage is one notice, told when it opens, changes and ends, whoever hosts its page."""

import random
from datetime import timedelta
from pathlib import Path

import pytest

from tests.support import status_pages
from tests.support.documents import rss
from tests.support.fixtures import install_fixture
from tests.support.rig import START
from tests.support.server import Reply
from tests.support.status_pages import PROVIDERS, incident_io, statuspage, uptime_kuma
from tray.formats.parse import parse_feed

CASES = Path(__file__).with_name("cases")
HOUR = timedelta(hours=1)


def outage(*states, name="API", start=START):
    return name, [(start + n * HOUR / 6, state, f"Words {n}.") for n, state in enumerate(states)]


def releases(count, project="tool"):
    link = f"https://forge.example/a/{project}/releases/tag"
    entries = (
        {"guid": f"{n}", "title": f"Name {n}", "link": f"{link}/v1.{n}"} for n in range(count)
    )
    return rss(*reversed(list(entries)), title=project)


@pytest.mark.parametrize(
    ("case", "unread_at_each_check", "total"),
    [
        ("status-incident-io", [["open"], ["resolved"]], 1),
        ("status-instatus", [["open"], ["resolved"]], 1),
        ("status-in-title", [["open"], ["resolved"]], 1),
        ("outage-returns", [[], ["open"], ["resolved"], ["open"]], 2),
        ("outage-repeats", [[], ["open"], [], []], 1),
        ("prerelease-names", [[], [None]], 2),
        ("beta-without-dot", [[], [None]], 2),
        ("status-resolved-prefix", [[], ["open"], ["resolved"]], 1),
    ],
)
def test_each_case_gives_the_right_notices(rig, server, case, unread_at_each_check, total):
    rig.now, seen = START.replace(day=29), []
    for file in sorted((CASES / case).glob("*.xml")):
        rig.configure(
            {"name": "test", "url": server.serve(file.read_bytes()), "prereleases": False}
        )
        rig.check()
        seen.append([notice.state for notice in rig.notices(unread_only=True)])
        rig.store.marking.read_all()
    assert (seen, len(rig.notices())) == (unread_at_each_check, total)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_it_opens_changes_and_ends_in_one_notification_and_a_second_outage_is_new(
    rig, server, provider
):
    def publish(*incidents):
        server.serve(provider(incidents))
        rig.wait(minutes=13)
        return [(p.title.partition(":")[0], p.urgency) for p in rig.screen.shown], rig.popups()

    rig.configure(
        server.serve(
            provider([outage("Investigating", "Resolved", name="Old", start=START - 99 * HOUR)])
        )
    )
    assert (rig.popups(), rig.overview.incidents) == ([], ())
    (((_, urgency),), _) = publish(outage("Investigating"))
    assert (urgency, len(rig.overview.incidents)) == ("warning", 1)
    updated = publish(outage("Investigating", "Investigating"))[0]
    assert updated == [("Updated", "warning")] * (provider is not uptime_kuma)
    assert provider is uptime_kuma or rig.overview.incidents[0].summary.count("Words 1.") == 1
    first = outage("Investigating", "Investigating", "Resolved")
    assert (publish(first)[0], rig.overview.incidents) == ([("Resolved", "info")], ())
    assert (len(rig.screen.open), len(rig.unread)) == (1, 1)
    name = "API" if provider in (status_pages.aws, uptime_kuma, status_pages.azure) else "Web"
    publish(first, outage("Investigating", name=name, start=START + HOUR))
    assert (len(rig.screen.open), len(rig.unread), len(rig.overview.incidents)) == (2, 2, 1)


def test_a_second_outage_is_new_even_if_the_first_has_just_left_the_feed(rig, server):
    rig.configure(server.serve(status_pages.aws([outage("Investigating", "Resolved")])))
    server.serve(status_pages.aws([outage("Investigating", start=START + HOUR)]))
    rig.wait(hours=2)
    assert sorted(notice.state for notice in rig.notices()) == ["open", "resolved"]


@pytest.mark.parametrize(("days", "ongoing"), [(29, 1), (31, 0)])
def test_an_outage_whose_closing_entry_never_came_is_not_ongoing_for_ever(
    rig, server, days, ongoing
):
    last_update = outage("Investigating", start=START - timedelta(days=days))
    rig.configure(server.serve(status_pages.aws([last_update])))
    assert len(rig.overview.incidents) == ongoing


def test_a_week_of_outages_among_releases_misses_nothing_and_tells_nothing_twice(rig, home):
    chance, providers = random.Random(3), [PROVIDERS[n] for n in (0, 1, 3, 4, 8)]
    history = outage("Investigating", "Resolved", start=START - 99 * HOUR)
    pages, counts = {provider: [history] for provider in providers}, dict.fromkeys(range(15), 1)
    files = {each: home / f"{getattr(each, '__name__', each)}.xml" for each in (*pages, *counts)}
    happened, told, released = [], [], []

    def publish():
        for each, path in files.items():
            path.write_bytes(
                each(pages[each]) if each in pages else releases(counts[each], f"p{each}")
            )

    publish()
    rig.configure(*({"name": path.stem, "url": str(path)} for path in files.values()))
    for _ in range(7 * 24):
        for provider, incidents in pages.items():
            is_open = incidents[-1][1][-1][1] != "Resolved"
            if chance.random() < (0.5 if is_open else 0.05):
                if not is_open:
                    incidents.append((f"Outage {len(happened)}", []))
                state = chance.choice(["Investigating", "Resolved"]) if is_open else "Investigating"
                incidents[-1][1].append((rig.now, state, f"Words {chance.random()}"))
                if not (provider is uptime_kuma and is_open and state != "Resolved"):
                    happened.append((provider.__name__, state == "Resolved"))
        for project in chance.sample(sorted(counts), chance.choice([0, 0, 0, 6])):
            counts[project] += 1
        publish()
        for _ in range(4):
            rig.wait(minutes=15)
    rig.wait(hours=8)
    for popup in rig.screen.shown:
        if any(notice.state for notice in popup.notices):
            (notice,) = popup.notices
            told.append((notice.feed, notice.state == "resolved"))
        else:
            released += [(notice.feed, notice.id, notice.type) for notice in popup.notices]
    assert (sorted(told), len(happened) > 60) == (sorted(happened), True)
    assert sorted(released) == sorted(
        (f"{p}", f"{n}", "release") for p in counts for n in range(1, counts[p])
    )


@pytest.mark.parametrize(
    ("title", "text"),
    [
        ("We resolved the outage", "Resolved - all is well."),
        ("RESOLVED: my printer", "It works now."),
        ("Service disruption: what we learnt", "A post."),
        ("The site is down", "It has been down since Monday."),
        ("What really went down", "A story."),
        ("Our plans", "Status: resolved to do better."),
    ],
)
def test_a_post_has_no_state(title, text):
    post = rss({"guid": "1", "link": "https://blog.example/1", "title": title, "description": text})
    document = parse_feed(post, "https://blog.example/")
    assert (document.notices[0].state, document.genre) == (None, "other")


def test_updates_are_ordered_across_the_new_year():
    updates = outage("Investigating", "Resolved", start=START.replace(day=31, hour=23, minute=55))
    (notice,) = parse_feed(status_pages.instatus([updates]), "").notices
    assert (notice.state, notice.summary) == ("resolved", "Resolved - Words 1.")


def test_a_key_that_the_user_set_wins(rig, server):
    page = {"name": "page", "url": server.serve(incident_io([outage("Investigating")]))}
    feed = {"name": "feed", "url": server.serve(releases(1), path="/r"), "type": "news"}
    rig.configure(page | {"interval": "6h", "announce_updates": False}, feed, mute=["release"])
    assert (len(rig.popups()), rig.status.next_check - rig.now > 4 * HOUR) == (1, True)
    server.serve(incident_io([outage("Investigating", "Investigating")]))
    server.serve(releases(2), path="/r")
    rig.check()
    assert rig.popups() == ["Name 1"]
    rig.configure(page, {"name": "feed", "url": feed["url"]}, mute=["release"])
    server.serve(releases(3), path="/r")
    rig.check()
    assert (rig.popups(), rig.status.next_check - rig.now < HOUR / 4) == ([], True)


@pytest.mark.parametrize("how", ["disabled", "left", "emptied"])
def test_an_incident_that_we_no_longer_hear_of_is_not_ongoing(rig, server, how):
    feed = {"name": "test", "url": server.serve(statuspage([outage("Investigating")]))}
    rig.configure(feed)
    rig.store.marking.read_all()
    assert len(rig.overview.incidents) == 1
    server.serve(statuspage([outage("Resolved", name="Other")] * (how == "left")))
    rig.configure(feed | {"enabled": how != "disabled"})
    rig.check()
    assert (rig.overview.incidents, rig.notices(state="open")) == ((), [])


def test_on_gnome_an_outage_is_never_folded_in_with_news(rig, server):
    rig.configure(
        server.serve(rss("old")), {"name": "page", "url": server.serve(statuspage([]), path="/p")}
    )
    rig.service.announcer.screen.slots = 3
    server.serve(rss("a", "b", "c", "old"))
    rig.check()
    server.serve(statuspage([outage("Investigating")]), path="/p")
    server.serve(rss("d", "e", "a", "b", "c", "old"))
    rig.check()
    assert "API" in rig.screen.open.values()


def test_an_upgrade_announces_nothing_again_and_brings_back_no_old_outage(rig, home):
    install_fixture("2-status", rig.paths, home)
    rig.restart()
    rig.check()
    assert (rig.popups(), rig.unread) == ([], [])
    assert [(n.feed, n.title) for n in rig.overview.incidents] == [("incident_io", "Today")]
    assert {n.type for n in rig.notices(feeds=("releases",))} == {"release"}
    assert all(feed.next_check - rig.now < HOUR / 4 for feed in rig.overview.feeds[:-1])


def test_muting_news_does_not_mute_an_outage(rig, server):
    old = outage("Investigating", "Resolved", name="Old", start=START - 99 * HOUR)
    rig.configure(server.serve(statuspage([old])), mute=["news"])
    for states in (["Investigating"], ["Investigating", "Resolved"]):
        server.serve(statuspage([old, outage(*states)]))
        rig.wait(minutes=10)
    assert rig.popups() == ["API", "Resolved: API"]


def test_a_page_that_tells_only_the_end_in_its_title_is_heard(rig, server):
    def page(title):
        return server.serve(rss({"guid": "1", "title": title}, title="Example Status"))

    rig.configure(page("Mail is slow"))
    page("[RESOLVED] Mail is slow")
    rig.wait(minutes=10)
    assert rig.popups() == ["Resolved: Mail is slow"]


def test_cstate_is_understood_in_any_language():
    page = (CASES / "status-resolved-prefix/3.xml").read_bytes().replace(b"Resolved", b"Behoben")
    assert [each.state for each in parse_feed(page, "").notices] == ["resolved"]


def test_a_status_page_never_waits_longer_than_its_interval(rig, server):
    rig.configure(server.serve(statuspage([outage("Investigating")])))
    waits = []
    for reply in [statuspage([outage("Investigating")])] * 9 + [Reply(503)] * 9 + [Reply(404)]:
        server.serve(reply)
        rig.wait_until_due()
        waits.append(rig.status.next_check - rig.now)
    assert max(waits) == timedelta(minutes=10)


@pytest.mark.parametrize("feed", [statuspage([outage("Investigating")]), releases(3)])
def test_checks_by_hand_never_lengthen_the_wait(rig, server, feed):
    rig.configure(server.serve(feed, Reply(503)))
    rig.wait_until_due()
    planned = rig.status.next_check
    for _ in range(8):
        rig.now += timedelta(seconds=5)
        rig.check()
    assert rig.status.next_check == planned
    rig.wait_until_due()
    assert rig.status.next_check - rig.now == timedelta(minutes=4)
