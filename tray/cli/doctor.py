"""doctor: checks what the tray depends on, and says how to fix what is wrong."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from enum import StrEnum
from shutil import which
from typing import NamedTuple

import click

from tray.cli.context import json_option
from tray.cli.output import EXIT_FAILED, print_json, print_table
from tray.config.reading import load_settings
from tray.config.settings import Auth, Settings
from tray.desktop import instance, keyring
from tray.desktop.display import unreachable_display
from tray.desktop.launchers import autostart_entry
from tray.errors import UserError
from tray.profile.paths import Paths
from tray.store import Store
from tray.text import counted


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Finding(NamedTuple):
    name: str
    level: Level
    detail: str


@click.command()
@json_option
def doctor(as_json: bool) -> int:
    """Check the desktop, the config and the store, and say how to fix each."""
    paths = Paths.of_user()
    config, settings = _config(paths)
    findings = [_display(), _libraries(), *_services(), _keyring(settings), _link_opener()]
    findings += [config, _store(paths), _autostart(paths)]
    if as_json:
        print_json([finding._asdict() for finding in findings])
    else:
        print_table([(level, name, detail) for name, level, detail in findings])
    return EXIT_FAILED if any(finding.level is Level.PROBLEM for finding in findings) else 0


def _judged(name: str, problem: str | None, fine: str) -> Finding:
    return Finding(name, Level.PROBLEM, problem) if problem else Finding(name, Level.OK, fine)


def _display() -> Finding:
    problem = unreachable_display() if instance.has_display() else "none is set"
    return _judged("display", problem and f"{problem}: run this in a graphical session", "found")


def _libraries() -> Finding:
    # In another process, since loading Qt can abort.
    probe = [sys.executable, "-P", "-m", "tray.desktop.display"]
    result = subprocess.run(probe, capture_output=True, text=True, check=False)
    crashed = "they crash on loading: install notice-tray again" if result.returncode else None
    return _judged("Qt libraries", result.stdout or crashed, "all load")


def _services() -> Iterator[Finding]:
    bus = instance.connect()
    advice = "not reachable: log in to a desktop, or set DBUS_SESSION_BUS_ADDRESS"
    yield _judged("session bus", None if bus else advice, "connected")
    if bus is None:
        for name in ("tray host", "notification server"):
            yield Finding(name, Level.NOTE, "unknown until the session bus works")
        return
    with bus:
        if instance.has_owner(bus, instance.WATCHER_NAME):
            yield Finding("tray host", Level.OK, "found")
        else:
            yield Finding("tray host", Level.NOTE, f"none found. {instance.NO_TRAY_ADVICE}")
        has_server = instance.is_available(bus, instance.NOTIFICATIONS_NAME)
        advice = "none found: install and start one, such as dunst or mako"
        yield _judged("notification server", None if has_server else advice, "found")


def _keyring(settings: Settings) -> Finding:
    is_needed = any(feed.enabled and feed.auth is not Auth.NONE for feed in settings.feeds)
    try:
        if not keyring.is_locked():
            return Finding("keyring", Level.OK, "unlocked")
        problem = "locked: choose Unlock in the tray's menu"
    except UserError as error:
        problem = f"{error}: start one, such as gnome-keyring, KWallet or KeePassXC"
    if is_needed:
        return Finding("keyring", Level.PROBLEM, problem)
    return Finding("keyring", Level.NOTE, f"{problem} (only private feeds need it)")


def _link_opener() -> Finding:
    advice = "xdg-open is missing: install xdg-utils"
    return _judged("links", None if which("xdg-open") else advice, "opened by xdg-open")


def _config(paths: Paths) -> tuple[Finding, Settings]:
    try:
        settings = load_settings(paths.config)
    except UserError as error:
        return _judged("config", f"{error}. Correct it in an editor", ""), Settings(feeds=())
    detail = "; ".join(
        [f"{paths.config}: {counted(len(settings.feeds), 'feed')}", *settings.warnings]
    )
    return Finding("config", Level.NOTE if settings.warnings else Level.OK, detail), settings


def _store(paths: Paths) -> Finding:
    try:
        with closing(Store(paths.state)) as store, store.transaction():
            store.write("DELETE FROM memos WHERE name IS NULL")  # fails if it is read-only
    except UserError as error:
        return _judged("store", f"{error}. Check its folder's permissions and free space", "")
    if store.set_aside:
        return Finding("store", Level.NOTE, f"was damaged, and is set aside as {store.set_aside}")
    return Finding("store", Level.OK, str(paths.state))


def _autostart(paths: Paths) -> Finding:
    entry = autostart_entry(paths.config_home)
    if entry.is_on and entry.is_current:
        return Finding("autostart", Level.OK, "on")
    state = "starts another command" if entry.is_on else "off"
    return Finding("autostart", Level.NOTE, f"{state}: run `notice-tray autostart on`")
