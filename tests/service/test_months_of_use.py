"""Months of simulated life, against a model of what the user should have been told."""

import json
import shutil
import tempfile
from collections import Counter
from datetime import timedelta
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.support.documents import below, bentoo, item, json_feed, status_update
from tests.support.rig import Rig
from tests.support.server import Reply, raw
from tray.model.notices import Health, Severity

PACKAGES = ["foo", "bar"]
INVESTIGATING = status_update("Investigating")
picks = st.integers(0, 99)


class Publisher:
    """A feed whose content and faults the machine sets. `served` is what it last gave out whole."""

    def __init__(self, server, life, render):
        self.items, self.served, self.fault = {}, {}, None
        self.last_status, self.closed_until, self.early_requests = 200, None, 0
        self._life, self._render = life, render
        self.url = server.serve(self._answer)

    def _answer(self, handler):
        if self.closed_until and self._life.true_time < self.closed_until:
            self.early_requests += 1
        self.last_status = self.fault or 200
        if self.fault == 429:
            self.closed_until = self._life.true_time + timedelta(hours=3)
            Reply(429, headers={"Retry-After": "10800"})(handler)
        elif self.fault == "portal":
            Reply(200, b"<html>Sign in</html>")(handler)
        elif self.fault == "cut":
            raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{")(handler)
        elif self.fault:
            Reply(self.fault)(handler)
        else:
            self.served = json.loads(json.dumps(self.items))
            self._life.delivered(self)
            Reply(200, self._render(*self.items.values()))(handler)

    @property
    def health(self):
        return {200: Health.OK, 404: Health.FAILED, "portal": Health.FAILED}.get(
            self.last_status, Health.RETRYING
        )


class Life(RuleBasedStateMachine):
    def __init__(self, servers, totals):
        super().__init__()
        self.home = Path(tempfile.mkdtemp())
        self.rig, self.totals = Rig(self.home), totals
        self.true_time = timedelta(0)
        self.installed, self.matched = set(), {}
        self.seen, self.owed, self.told, self.unread = {}, Counter(), Counter(), set()
        self.due = set()  # ids that deserve an announcement as soon as they apply
        self.catalog = Publisher(servers[0], self, bentoo)
        self.window = Publisher(servers[1], self, json_feed)
        self.snoozed = {}  # when each ends, by the computer's clock, and when it began
        self.reminders, self.effect, self.quiet_hours = set(), None, ""
        self.configure()
        self.ids = iter(range(10**6))

    def configure(self):
        updating = {"name": "window", "url": self.window.url, "announce_updates": True}
        rules = [{"title": "ruled-*", "then": self.effect}] if self.effect else []
        self.rig.configure(self.catalog.url, updating, rule=rules, quiet_hours=self.quiet_hours)

    def teardown(self):
        self.totals.update(days=self.true_time.days, announcements=self.told.total())
        self.rig.stop()
        shutil.rmtree(self.home)

    def delivered(self, publisher):
        for id, entry in publisher.served.items():
            before, self.seen[id] = self.seen.get(id), entry
            if before is None:
                deserves = True
            elif publisher is self.window:
                deserves = words(entry) != words(before)
            else:
                deserves = severity(entry).rank > severity(before).rank
            if deserves:
                self.is_news(id)
        self.follow_the_packages()

    def is_news(self, id):
        self.due.add(id)
        self.unread.add(id)
        self.snoozed.pop(id, None)
        self.reminders.discard(id)

    def follow_the_packages(self):
        """A security notice is news each time that it comes to apply."""
        for id, entry in self.catalog.served.items():
            before, self.matched[id] = self.matched.get(id, True), self.matches(id)
            is_told = id not in self.due
            if (
                is_told
                and not before
                and self.matched[id]
                and entry["_bentoo"]["type"] == "security"
            ):
                self.is_news(id)

    def effect_on(self, id):
        return self.effect if self.seen[id]["title"].startswith("ruled") else None

    def urgency(self, id):
        entry = self.seen[id]
        if "Resolved" in entry.get("content_html", ""):
            return Severity.INFO
        return Severity.named(self.effect_on(id)) or severity(entry)

    def applies(self, id):
        return self.matches(id) and self.effect_on(id) != "hide"

    def is_quiet(self):
        return bool(self.quiet_hours) and not 7 <= self.rig.now.hour < 22

    def is_urgent(self, id):
        is_security = self.seen[id]["_bentoo"]["type"] == "security"
        return is_security and self.urgency(id) is Severity.CRITICAL

    def matches(self, id):
        if id.startswith("window"):
            return True
        affects = self.seen[id]["_bentoo"]["affects"]
        return id in self.catalog.served and (not affects or affects[0]["cp"] in self.installed)

    def pass_time(self, duration):
        self.true_time += duration
        for id, (until, _) in list(self.snoozed.items()):
            if until <= self.rig.now + duration:
                del self.snoozed[id]
                self.due.add(id)
                self.reminders.add(id)
                self.totals["reminders"] += 1
        self.rig.wait(seconds=duration.total_seconds())

    @rule(
        kind=st.sampled_from(["security", "release"]),
        level=st.sampled_from(list(Severity)),
        package=st.sampled_from([None, *PACKAGES]),
        prefix=st.sampled_from(["", "ruled-"]),
    )
    def publish_notice(self, kind, level, package, prefix):
        id = f"notice-{next(self.ids)}"
        affects = below("2", f"dev-libs/{package}") if package else []
        self.catalog.items[id] = item(id, kind, level, affects, title=prefix + id)

    @rule(count=st.integers(1, 5))
    def publish_entries(self, count):
        for id in [f"window-{next(self.ids)}" for _ in range(count)]:
            self.window.items[id] = item(id)
        self.window.items = dict(list(self.window.items.items())[-6:])

    @precondition(lambda self: self.catalog.items)
    @rule(pick=picks, level=st.sampled_from([None, *Severity]))
    def revise_or_withdraw_notice(self, pick, level):
        id = list(self.catalog.items)[pick % len(self.catalog.items)]
        if level:
            self.catalog.items[id]["_bentoo"]["severity"] = level
            self.catalog.items[id]["content_text"] += " More."
        else:
            del self.catalog.items[id]

    @precondition(lambda self: self.window.items)
    @rule(pick=picks)
    def reword_entry(self, pick):
        entry = list(self.window.items.values())[pick % len(self.window.items)]
        entry["content_text"] += " More." if entry["content_text"] else ""

    @rule(pick=picks)
    def open_or_resolve_an_incident(self, pick):
        ongoing = [e for e in self.window.items.values() if e.get("content_html") == INVESTIGATING]
        if ongoing and pick % 3:
            ongoing[0]["content_html"] = status_update("Resolved") + INVESTIGATING
        else:
            id = f"window-{next(self.ids)}"
            self.window.items[id] = item(id, content_text="", content_html=INVESTIGATING)

    @rule(effect=st.sampled_from([None, "hide", "silent", "critical", "info"]))
    def change_the_rule(self, effect):
        if self.effect == "hide" and effect != "hide":  # what comes back into view is no news
            self.due -= {id for id in self.due if self.effect_on(id) and self.matches(id)}
        self.effect = effect
        self.configure()

    @rule()
    def toggle_quiet_hours(self):
        self.quiet_hours = "" if self.quiet_hours else "22:00-07:00"
        self.configure()

    @precondition(lambda self: self.rig.unread)
    @rule(pick=picks, hours=st.sampled_from([1, 30]))
    def snooze(self, pick, hours):
        unread, now = self.rig.notices(unread_only=True), self.rig.now
        notice = unread[pick % len(unread)]
        self.rig.store.marking.snooze([notice], now, now + timedelta(hours=hours))
        self.snoozed[notice.id] = now + timedelta(hours=hours), now
        self.due.discard(notice.id)
        self.rig.settle()

    @rule(package=st.sampled_from(PACKAGES))
    def install_or_remove(self, package):
        name = f"dev-libs/{package}"
        change = self.rig.portage.uninstall if name in self.installed else self.rig.portage.install
        change(f"{name}-1")
        self.installed ^= {name}
        self.follow_the_packages()
        self.rig.wait()

    @rule(
        on_window=st.booleans(),
        fault=st.sampled_from([None, None, None, 503, 404, 429, "portal", "cut"]),
    )
    def set_fault(self, on_window, fault):
        (self.window if on_window else self.catalog).fault = fault

    @rule(minutes=st.sampled_from([1, 70, 8 * 60, 3 * 1440, 30 * 1440]))
    def wait(self, minutes):
        self.pass_time(timedelta(minutes=minutes))

    @rule(days=st.sampled_from([1, 400]))
    def set_the_clock_back(self, days):
        now = self.rig.now - timedelta(days=days)
        for id, (until, since) in self.snoozed.items():
            self.snoozed[id] = (now + (until - since), now) if since > now else (until, since)
        self.rig.wait(days=-days)

    @rule()
    def suspend_for_a_season(self):
        self.pass_time(timedelta(days=100))

    @rule()
    def check_now(self):
        self.rig.check()

    @rule()
    def restart(self):
        self.rig.restart()

    @rule(total=st.booleans())
    def pause(self, total):
        self.rig.pause(total, hours=5)
        self.rig.settle()

    @rule()
    def toggle_notification_server(self):
        self.rig.screen.accepting ^= True
        self.rig.settle()

    @rule()
    def read_everything(self):
        self.rig.store.marking.read_all()
        read = {id for id in self.unread if self.applies(id)} - self.snoozed.keys()
        self.unread -= read
        self.due -= read
        self.rig.settle()

    @invariant()
    def each_notice_that_applies_is_announced_exactly_once(self):
        pause = self.rig.overview.pause
        silenced = {id for id in self.due if self.applies(id) and self.effect_on(id) == "silent"}
        self.due -= silenced - self.reminders
        ready = {
            id
            for id in self.due
            if self.applies(id)
            and self.rig.screen.accepting
            and not (pause and pause.total)
            and (self.is_urgent(id) or not (pause or self.is_quiet()))
        }
        self.due -= ready
        self.owed.update(ready)
        self.told.update(notice.id for popup in self.rig.screen.shown for notice in popup.notices)
        self.rig.screen.shown.clear()
        assert self.told == self.owed

    @invariant()
    def no_request_breaks_a_retry_after(self):
        assert self.catalog.early_requests == self.window.early_requests == 0

    @invariant()
    def the_icon_matches_the_store_and_the_model(self):
        unread = {id for id in self.unread if self.applies(id)} - self.snoozed.keys()
        overview = self.rig.overview
        assert {notice.id for notice in self.rig.notices(unread_only=True)} == unread
        is_critical = any(self.urgency(id) is Severity.CRITICAL for id in unread)
        attention = "critical" if is_critical else "unread" if unread else "none"
        health = max(self.catalog.health, self.window.health, key=lambda health: health.rank)
        assert (overview.unread, overview.attention, overview.health) == (
            len(unread),
            attention,
            health,
        )

    @invariant()
    def incidents_are_listed_while_they_are_open(self):
        ongoing = {id for id, e in self.window.served.items() if words(e) == INVESTIGATING}
        assert {incident.id for incident in self.rig.overview.incidents} == ongoing
        self.totals["incidents"] += len(ongoing)


def words(entry):
    return entry["content_text"] or entry["content_html"]


def severity(entry):
    return Severity(entry["_bentoo"]["severity"])


def test_nothing_is_missed_or_repeated_and_no_server_is_pressed(new_server):
    servers, totals = (new_server(), new_server()), Counter()
    budget = settings(max_examples=30, stateful_step_count=80)
    run_state_machine_as_test(lambda: Life(servers, totals), settings=budget)
    assert totals["days"] > 20 * 90
    assert totals["announcements"] > 100
    assert min(totals["reminders"], totals["incidents"]) > 5
