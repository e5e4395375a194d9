"""The command `doctor`, which checks what the tray depends on and says how to fix faults."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from enum import StrEnum
from shutil import which
from typing import NamedTuple

import click

from tray.announce.hook import last_failure
from tray.base.errors import ConfigError, DamagedStoreError, UserError
from tray.cli.context import json_option, open_keyring
from tray.cli.output import EXIT_FAILED, print_json, print_table
from tray.config.reading import load_settings
from tray.config.settings import Auth, Settings
from tray.desktop import instance
from tray.desktop.display import unreachable_display
from tray.desktop.launchers import autostart_entry, has_enabled_unit
from tray.i18n.language import _, chosen, counted
from tray.i18n.problem import Problem
from tray.machine.concerns import concerns_of
from tray.machine.following import follow_settings
from tray.machine.status_words import basis_words
from tray.model.concerns import ConcernKind
from tray.profile.opening import open_store
from tray.profile.paths import Paths
from tray.profile.profile import Profile
from tray.service.machine import named_status_of
from tray.service.machine_status import follow_the_clock


class DiagnosisLevel(StrEnum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


class Diagnosis(NamedTuple):
    """The result of one check, which is one line of the output."""

    name: str
    level: DiagnosisLevel
    detail: str


@click.command(help=_("Check the desktop, the config and the store, and say how to fix each."))
@json_option
def doctor(as_json: bool) -> int:
    paths = Paths.of_user()
    settings, of_profile = _profile(paths)
    diagnoses = [_display(), _libraries(), *_services(), _keyring(settings), _link_opener()]
    diagnoses += [*of_profile, _autostart(paths)]
    if as_json:
        print_json([diagnosis._asdict() for diagnosis in diagnoses])
    else:
        levels = {
            DiagnosisLevel.OK: _("ok"),
            DiagnosisLevel.NOTE: _("note"),
            DiagnosisLevel.PROBLEM: _("problem"),
        }
        print_table([(levels[level], name, detail) for name, level, detail in diagnoses])
    return (
        EXIT_FAILED
        if any(diagnosis.level is DiagnosisLevel.PROBLEM for diagnosis in diagnoses)
        else 0
    )


def _judged(name: str, problem: str | None, fine: str) -> Diagnosis:
    return (
        Diagnosis(name, DiagnosisLevel.PROBLEM, problem)
        if problem
        else Diagnosis(name, DiagnosisLevel.OK, fine)
    )


def _display() -> Diagnosis:
    problem = unreachable_display() if instance.has_display() else _("none is set")
    advice = _("{problem}: run this in a graphical session").format(problem=problem)
    return _judged(_("display"), problem and advice, _("found"))


def _libraries() -> Diagnosis:
    # In another process, since loading Qt can abort.
    probe = [sys.executable, "-P", "-m", "tray.desktop.qt_libraries"]
    environment = os.environ | {"LANGUAGE": chosen()}  # "en" when the output is JSON
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)  # a package has a private folder
    result = subprocess.run(probe, capture_output=True, text=True, check=False, env=environment)
    crashed = _("they crash on loading: install notice-tray again") if result.returncode else None
    return _judged(_("Qt libraries"), result.stdout or crashed, _("all load"))


def _services() -> Iterator[Diagnosis]:
    bus, host, server = instance.connect(), _("tray host"), _("notification server")
    advice = _("not reachable: log in to a desktop, or set DBUS_SESSION_BUS_ADDRESS")
    yield _judged(_("session bus"), None if bus else advice, _("connected"))
    if bus is None:
        for name in (host, server):
            yield Diagnosis(name, DiagnosisLevel.NOTE, _("unknown until the session bus works"))
        return
    with bus:
        if instance.has_owner(bus, instance.WATCHER_NAME):
            yield Diagnosis(host, DiagnosisLevel.OK, _("found"))
        else:
            advice = Problem("no-tray-advice").words
            yield Diagnosis(
                host, DiagnosisLevel.NOTE, _("none found. {advice}").format(advice=advice)
            )
        has_server = instance.is_available(bus, instance.NOTIFICATIONS_NAME)
        advice = _("none found: install and start one, such as dunst or mako")
        yield _judged(server, None if has_server else advice, _("found"))


def _keyring(settings: Settings) -> Diagnosis:
    name = _("keyring")
    try:
        if not open_keyring().is_locked():
            return Diagnosis(name, DiagnosisLevel.OK, _("unlocked"))
        problem = _("locked: choose Unlock in the tray's menu")
    except UserError as error:
        advice = _("{problem}: start one, such as gnome-keyring, KWallet or KeePassXC")
        problem = advice.format(problem=error.problem.words)
    if any(feed.enabled and feed.auth is not Auth.NONE for feed in settings.feeds):
        return Diagnosis(name, DiagnosisLevel.PROBLEM, problem)
    return Diagnosis(
        name,
        DiagnosisLevel.NOTE,
        _("{problem} (only private feeds need it)").format(problem=problem),
    )


def _link_opener() -> Diagnosis:
    advice = _("xdg-open is missing: install xdg-utils")
    return _judged(_("links"), None if which("xdg-open") else advice, _("opened by xdg-open"))


def _profile(paths: Paths) -> tuple[Settings, list[Diagnosis]]:
    try:
        with closing(open_store(paths)) as store:
            store.verify()
            store.write("DELETE FROM memos WHERE name IS NULL")  # fails if it is read-only
            profile = Profile(paths, store)
            settings, config = _config(paths, profile.read_settings)
            diagnoses = [config, Diagnosis(_("store"), DiagnosisLevel.OK, str(paths.state))]
            if aside := store.opened.set_aside:
                detail = _("was damaged, and is set aside as {path}").format(path=aside)
                diagnoses[1] = Diagnosis(_("store"), DiagnosisLevel.NOTE, detail)
            if config.level is not DiagnosisLevel.PROBLEM:
                profile.adopt(settings)
                follow_settings(profile)
                follow_the_clock(profile)
                diagnoses += [*_machine(profile), *_hook(profile)]
            return settings, diagnoses
    except DamagedStoreError:
        raise  # it is repaired, and the command runs again
    except UserError as error:
        settings, config = _config(paths, lambda: load_settings(paths.config))
        advice = _("{problem}. Check its folder's permissions and free space")
        return settings, [
            config,
            _judged(_("store"), advice.format(problem=error.problem.words), ""),
        ]


def _config(paths: Paths, read: Callable[[], Settings]) -> tuple[Settings, Diagnosis]:
    try:
        settings = read()
    except ConfigError as error:
        advice = _("{problem}. Correct it in an editor").format(problem=error.problem.words)
        return Settings(), _judged(_("config"), advice, "")
    count = len(settings.feeds)
    feeds = counted("{count} feed", "{count} feeds", count)
    detail = "; ".join([f"{paths.config}: {feeds}", *(each.words for each in settings.warnings)])
    return settings, Diagnosis(
        _("config"), DiagnosisLevel.NOTE if settings.warnings else DiagnosisLevel.OK, detail
    )


def _machine(profile: Profile) -> Iterator[Diagnosis]:
    machine = named_status_of(profile)
    concerns = concerns_of(machine)
    faults = [
        each
        for each in concerns
        if each.kind in (ConcernKind.UNFINISHED, ConcernKind.BUSY, ConcernKind.UPDATER)
    ]
    notes = dict.fromkeys((*machine.warnings, *(each.problem for each in concerns)))
    words = [each.words for each in notes if each not in (fault.problem for fault in faults)]
    level = DiagnosisLevel.NOTE if machine.is_watched and words else DiagnosisLevel.OK
    basis = basis_words(machine, profile.clock())
    yield Diagnosis(_("advisories"), level, "; ".join(filter(None, (basis, *words))))
    for fault in faults:
        name = _("automatic updates") if fault.kind is ConcernKind.UPDATER else _("package manager")
        command = fault.cure.command if fault.cure else ""
        is_named = command in fault.problem.words
        advice = "{problem}" if is_named else _("{problem}. To mend that, run: {command}")
        yield Diagnosis(
            name,
            DiagnosisLevel.PROBLEM,
            advice.format(problem=fault.problem.words, command=command),
        )
    updater = machine.updater
    if (
        updater
        and updater.is_on is not None
        and ConcernKind.UPDATER not in (f.kind for f in faults)
    ):
        fine = _("on") if updater.is_on else _("off, so you are told of every fix")
        yield Diagnosis(_("automatic updates"), DiagnosisLevel.OK, fine)


def _hook(profile: Profile) -> Iterator[Diagnosis]:
    if command := profile.settings.on_notice:
        failure = last_failure(profile.store, command)
        missing = _("{program} is not found, or can't be run").format(program=command[0])
        problem = None if which(os.path.expanduser(command[0])) else missing
        yield _judged("on_notice", failure.words if failure else problem, command[0])


def _autostart(paths: Paths) -> Diagnosis:
    entry = autostart_entry(paths.config_home)
    if (entry.is_on and entry.is_current) or has_enabled_unit(paths.config_home):
        return Diagnosis(_("autostart"), DiagnosisLevel.OK, _("on"))
    state = _("starts another command") if entry.is_on else _("off")
    advice = _("{state}: run `notice-tray autostart on`").format(state=state)
    return Diagnosis(_("autostart"), DiagnosisLevel.NOTE, advice)
