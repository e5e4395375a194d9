"""The commands `pause` and `resume`, and those that start, reach or install the tray."""

from datetime import time, timedelta

import click

from tray.announce import quiet
from tray.base.errors import ConfigError
from tray.cli.context import json_option, open_profile, read_with
from tray.cli.output import answer, say
from tray.config.units import parse_duration, parse_time_of_day
from tray.desktop import instance
from tray.desktop.launchers import DesktopEntry, autostart_entry, launcher_entry
from tray.i18n.language import _
from tray.model.labels import until_time
from tray.profile.demo import Demo
from tray.profile.paths import Paths
from tray.store.as_json import timestamp
from tray.store.records import Pause
from tray.ui.launch import run_tray

_switch = click.argument("wanted", type=click.Choice(["on", "off", "status"], case_sensitive=False))


@click.command(
    help=_("Hold notifications for a while, such as 1h. Critical security ones still come.")
)
@click.argument("duration", type=read_with(parse_duration), required=False)
@click.option(
    "--until", metavar="HH:MM", type=read_with(parse_time_of_day), help=_("Instead of DURATION.")
)
@click.option("--all", "total", is_flag=True, help=_("Hold critical security notices too."))
@json_option
def pause(duration: timedelta | None, until: time | None, total: bool, as_json: bool) -> None:
    if (duration is None) == (until is None):
        raise click.UsageError(_("give either DURATION or --until"))
    if duration == timedelta(0):
        raise click.UsageError(_("DURATION must be above zero"))
    profile = open_profile(with_settings=False)
    now = profile.clock()
    end = now + duration if duration else quiet.next_time_of_day(until or time(), now)
    profile.store.deadlines.pause(now, Pause(end, total))
    words = _("Paused {until}.").format(until=until_time(end, now))
    answer(as_json, {"paused_until": timestamp(end)}, words)


@click.command(help=_("End a pause, and tonight's quiet hours."))
@json_option
def resume(as_json: bool) -> None:
    profile = open_profile(with_settings=False)
    try:
        settings = profile.read_settings()
    except ConfigError:  # the tray also falls back on the last good settings
        settings = profile.last_good_settings()
    was_paused = quiet.resume(profile.store, settings.quiet_hours, profile.clock())
    words = _("Resumed.") if was_paused else _("Nothing was paused.")
    answer(as_json, {"paused_until": None, "quiet_until": None}, words)


@click.command(help=_("Open the settings, starting the tray if need be."))
def settings() -> int:
    if instance.send_to_running(instance.TrayCommand.SHOW_SETTINGS):
        return 0
    return run_tray(instance.TrayCommand.SHOW_SETTINGS)


@click.command("quit", help=_("Stop the tray."))
@json_option
def quit_command(as_json: bool) -> None:
    was_running = instance.send_to_running(instance.TrayCommand.QUIT)
    words = _("Stopped the tray.") if was_running else _("The tray is not running.")
    answer(as_json, {"was_running": was_running}, words)


@click.command(help=_("Run the tray on bundled data, in a throw-away profile, with no network."))
def demo() -> int:
    profile = Demo()
    try:
        return run_tray(demo=profile)
    finally:
        profile.clean_up()


@click.command(help=_("Start at login."))
@_switch
def autostart(wanted: str) -> None:
    _operate(autostart_entry(Paths.of_user().config_home), wanted)


@click.command(help=_("Put notice-tray and its icon in the application launcher, for this user."))
@_switch
def launcher(wanted: str) -> None:
    _operate(launcher_entry(Paths.of_user().data_home), wanted)


def _operate(entry: DesktopEntry, wanted: str) -> None:
    if wanted != "status":
        entry.turn(wanted == "on")
    say("on" if entry.is_on else "off")
