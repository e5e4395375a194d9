import time
from itertools import combinations, product

import pytest
from PySide6.QtCore import QThread

from tests.support.commands import run
from tests.support.documents import advisory, below, bentoo, fixed_in, item
from tests.support.rig import write_config
from tests.support.server import Reply, stall
from tray.model.notices import AttentionLevel, Health, Severity
from tray.service import runner, scheduler
from tray.systems.portage import glsa
from tray.ui.icons import UNWATCHED, IconState, state_image


def flaws(count, **fields):
    return bentoo(*(item(f"flaw {n}", "security", **fields) for n in range(count)))


def move_to_where_it_is(hour, monkeypatch):
    monkeypatch.setenv("TZ", f"XXX{time.gmtime().tm_hour - hour:+}")
    time.tzset()


@pytest.mark.parametrize("size", [16, 22, 48])
@pytest.mark.parametrize("is_monochrome", [False, True])
def test_every_state_differs_from_every_other_in_light_and_shade_alone(qapp, size, is_monochrome):
    healths = [health for health in Health if health is not Health.PENDING]
    shades = {}
    dangers = [
        (attention, "ok", False, d)
        for attention in AttentionLevel
        for d in ("unknown", "vulnerable")
    ]
    others = [*dangers, (UNWATCHED,), ("critical", "ok", False, "exploited")]
    others += [(attention, "ok", False, "none", True) for attention in ("none", "critical")]
    for state in [*product(AttentionLevel, healths, (False, True)), *others]:
        image = state_image(IconState(*state, is_monochrome=is_monochrome), size)
        colours = [image.pixelColor(x, y) for x in range(size) for y in range(size)]
        assert not (is_monochrome and any(colour.saturation() for colour in colours))
        shades[state] = [
            (colour.lightness() * colour.alphaF(), colour.alpha()) for colour in colours
        ]
    for one, other in combinations(shades, 2):
        pairs = zip(shades[one], shades[other], strict=True)
        changed = sum(max(abs(a[0] - b[0]), abs(a[1] - b[1])) > 64 for a, b in pairs)
        assert changed > size * size / 25, (one, other)


def test_the_menu_has_the_status_the_newest_notices_and_the_commands(app, server, monkeypatch):
    move_to_where_it_is(12, monkeypatch)
    app.start(server.serve(flaws(12)))
    labels = list(app.menu())
    assert labels[0] == "12 unread notices"
    assert labels[1].startswith("test: last checked at ")
    assert labels[2:] == [
        *(f"test: flaw {n}" for n in range(5)),
        *("7 more…", "Check now", "Mark all as read", "Pause notifications", "Pause for 1 hour"),
        *("Pause until 08:00 tomorrow", "Pause…", "Notices…", "Add feed…", "Settings…", "Quit"),
    ]
    app.choose("Mark all as read")
    app.until(lambda: "No unread notices" in app.menu() and app.notifications.closed == [1])
    app.choose("Undo marking 12 notices as read")
    app.until(lambda: "12 unread notices" in app.menu())
    assert not [label for label in app.menu() if label.startswith("Undo")]


@pytest.mark.parametrize(
    ("hour", "pause", "end"),
    [
        (12, "Pause for 1 hour", "1"),
        (12, "Pause until 08:00 tomorrow", "tomorrow at 08:00"),
        (1, "Pause until 08:00", "08:00"),
    ],
)
def test_pause_and_resume(app, monkeypatch, hour, pause, end):
    move_to_where_it_is(hour, monkeypatch)
    app.start()
    app.choose(pause)
    app.until(lambda: any(label.startswith(f"Paused until {end}") for label in app.menu()))
    app.choose("Resume")
    app.until(lambda: pause in app.menu())


def test_checks_are_stored_on_the_worker_and_a_stalled_one_blocks_nothing(
    app, server, qapp, monkeypatch
):
    threads, store = [], runner.store_result
    monkeypatch.setattr(
        runner, "store_result", lambda *a: threads.append(QThread.isMainThread()) or store(*a)
    )
    app.start(server.serve(flaws(1), stall))
    app.choose("Check now")
    app.until(lambda: len(server.requests) == 2)
    app.choose("Mark all as read")
    app.until(lambda: app.overview.unread == 0)
    assert (threads, app.overview.checking) == ([False], {"test"})


def test_the_icon_is_updated_on_the_gui_thread(app, server):
    threads = set()
    app.icon.show_tooltip = lambda lines: threads.add(QThread.isMainThread())
    app.start(server.serve(flaws(1)))
    assert threads == {True}


@pytest.mark.real_child
def test_advisories_are_scanned_in_another_process(app, portage, monkeypatch):
    monkeypatch.delattr(glsa, "_parsed")
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2"), title="Foo"))
    app.start()
    assert app.announced(1)[0]["title"] == "1 package needs security updates"
    app.until(lambda: app.overview.health == "ok")


def test_the_tick_notices_an_emerge_unaided(app, portage, server, monkeypatch):
    monkeypatch.setattr(scheduler, "TICK_SECONDS", 1)
    app.start(server.serve(flaws(1, affects=below("2"))))
    portage.install("dev-libs/foo-1")
    app.until(lambda: app.notifications.shown)
    assert len(server.requests) == 1


def test_a_hand_edit_is_picked_up_live_also_through_a_symlink(app, server, home):
    app.paths.config.parent.mkdir(parents=True)
    (home / "dotfile").touch()
    app.paths.config.symlink_to(home / "dotfile")
    app.start()
    for name in ("one", "two"):
        write_config(app.paths, {"name": name, "url": server.serve(Reply(404))})
        app.until(lambda name=name: f"{name}: feed not found" in app.icon._icon.toolTip())


@pytest.mark.parametrize(
    ("capabilities", "body", "actions"),
    [
        (
            ["body-markup", "actions"],
            "foo &lt;1.2 &amp; b",
            ["default", "Open", "mark-read", "Mark as read", "snooze", "Snooze 1 hour"],
        ),
        (["body"], "foo <1.2 & b", []),
    ],
)
def test_notifications_suit_the_servers_capabilities(app, server, capabilities, body, actions):
    app.notifications.capabilities = capabilities
    app.start(server.serve(flaws(1, title="<b>a\0\ud800</b> & c", summary="foo <1.2 & b")))
    (shown,) = app.until(lambda: app.notifications.shown)
    assert (shown["title"], shown["body"], shown["actions"]) == (
        "test: <b>a</b> & c",
        body,
        actions,
    )
    assert "test: <b>a</b> && c" in app.menu()


@pytest.mark.parametrize(("product", "info"), [("dunst", 0), ("gnome-shell", 1), ("Plasma", 1)])
def test_severities_map_to_urgencies_that_the_server_shows_and_keeps(app, server, product, info):
    app.notifications.product = product
    app.start(server.serve(bentoo(*(item(s, "security", s) for s in Severity))))
    urgencies = {
        each["title"].split()[-1]: each["hints"]["urgency"][1] for each in app.announced(3)
    }
    assert urgencies == {"info": info, "warning": 1, "critical": 2}


def test_a_refused_notification_goes_out_later(app, server):
    app.notifications.refusing = True
    app.start(server.serve(flaws(1)))
    app.choose("Check now")
    app.until(lambda: len(server.requests) == 2 and not app.overview.checking)
    app.notifications.refusing = False
    app.choose("Check now")
    assert len(app.until(lambda: app.notifications.shown)) == 1


def test_open_passes_the_token_on_and_marks_read(app, server, browser):
    app.start(server.serve(flaws(1, url="https://notices.example/a")))
    app.announced(1)
    app.notifications.act(1, "default", token="t0ken")
    app.until(lambda: app.overview.unread == 0)
    assert browser() == ["https://notices.example/a", "t0ken"]


def test_a_link_that_fails_to_open_stays_unread(app, server, browser):
    app.start(server.serve(flaws(1, url="https://notices.example/broken")))
    app.choose("test: flaw 0")
    app.until(
        lambda: (
            app.notifications.shown[-1:] and "not be opened" in app.notifications.shown[-1]["title"]
        )
    )
    assert app.overview.unread == 1


@pytest.mark.parametrize("url", ["file:///etc/passwd", "javascript:alert(1)"])
def test_a_link_that_is_not_for_the_web_is_shown_and_never_opened(app, server, browser, pages, url):
    app.start(server.serve(flaws(3, url=url)))
    app.choose("test: flaw 2")
    app.until(lambda: app.overview.unread == 2)
    assert (browser(), [(page, notice.title) for page, notice in pages]) == (
        [],
        [("show_notice", "flaw 2")],
    )


def test_a_summary_opens_the_unread_list(app, server, pages):
    app.start(server.serve(flaws(4)))
    app.announced(1)
    app.notifications.act(1, "default")
    assert app.until(lambda: pages) == [("show_unread",)]


def test_only_a_critical_notification_asks_for_a_sound_and_never_in_a_pause(app, server):
    app.start(server.serve(bentoo(*(item(s, "security", s) for s in Severity))))
    sounds = [each["title"] for each in app.announced(3) if "sound-name" in each["hints"]]
    assert [title.split()[-1] for title in sounds] == ["critical"]
    run("pause", "1h")
    server.serve(bentoo(item("later", "security", "critical"), serial=9))
    app.choose("Check now")
    hints = app.announced(4)[-1]["hints"]
    assert ("sound-name" in hints, hints["suppress-sound"]) == (False, ("b", True))
