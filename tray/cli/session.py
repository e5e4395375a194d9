"""pause, resume, and the commands that start, reach or install the tray."""

from datetime import timedelta

import click
import platformdirs

from tray.check.status import until_words
from tray.cli.context import json_option, open_profile
from tray.cli.output import print_json, say, timestamp
from tray.config.units import parse_duration
from tray.desktop import instance
from tray.desktop.launchers import DesktopEntry, autostart_entry, launcher_entry
from tray.profile.demo import Demo
from tray.profile.paths import Paths
from tray.ui.launch import run_tray

_switch = click.argument("wanted", type=click.Choice(["on", "off", "status"], case_sensitive=False))


@click.command()
@click.argument("duration", type=parse_duration)
@json_option
def pause(duration: timedelta, as_json: bool) -> None:
    """Hold notifications for a while, such as 1h. Critical security ones still come."""
    if not duration:
        raise click.UsageError("DURATION must be above zero")
    profile = open_profile(with_settings=False)
    now = profile.clock()
    profile.store.deadlines.pause(now, now + duration)
    if as_json:
        print_json({"paused_until": timestamp(now + duration)})
    else:
        say(f"Paused {until_words(now + duration, now)}.")


@click.command()
@json_option
def resume(as_json: bool) -> None:
    """End a pause."""
    open_profile(with_settings=False).store.deadlines.resume()
    if as_json:
        print_json({"paused_until": None})
    else:
        say("Resumed.")


@click.command()
def settings() -> int:
    """Open the settings, starting the tray if need be."""
    if instance.send_to_running(instance.Command.SHOW_SETTINGS):
        return 0
    return run_tray(instance.Command.SHOW_SETTINGS)


@click.command("quit")
@json_option
def quit_command(as_json: bool) -> None:
    """Stop the tray."""
    was_running = instance.send_to_running(instance.Command.QUIT)
    if as_json:
        print_json({"was_running": was_running})
    else:
        say("Stopped the tray." if was_running else "The tray is not running.")


@click.command()
def demo() -> int:
    """Run the tray on bundled data, in a throw-away profile, with no network."""
    profile = Demo()
    try:
        return run_tray(demo=profile)
    finally:
        profile.clean_up()


@click.command()
@_switch
def autostart(wanted: str) -> None:
    """Start at login."""
    _operate(autostart_entry(Paths.of_user().config_home), wanted)


@click.command()
@_switch
def launcher(wanted: str) -> None:
    """Put notice-tray and its icon in the application launcher, for this user."""
    _operate(launcher_entry(platformdirs.user_data_path()), wanted)


def _operate(entry: DesktopEntry, wanted: str) -> None:
    if wanted != "status":
        entry.turn(wanted == "on")
    say("on" if entry.is_on else "off")
