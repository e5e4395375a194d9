"""Shows and runs the steps of a plan in this terminal. We never hold privileges ourselves."""

import shlex
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from tray.cli.output import complain, say
from tray.desktop.launchers import own_command
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.model.plans import Step
from tray.systems.becoming_root import SUDO, commands, root_tools

_ROOT = Path("/")


def show_steps(heading: str, steps: Sequence[Step]) -> None:
    lines = map(shlex.join, commands(steps, root_tools(_ROOT)[0]))
    say("\n  ".join([heading, *lines]))


def run_steps(steps: Sequence[Step]) -> Iterator[str]:
    """Runs the steps, and yields each command that failed. A failure does not stop the next."""
    tool = _working_tool() if any(step.needs_root for step in steps) else ""
    for command in commands(steps, tool):
        say(f"\n$ {shlex.join(command)}")
        is_ours = command[0] == "notice-tray"  # our own script may not be on PATH
        if not _succeeds([*own_command(), *command[1:]] if is_ours else command):
            yield shlex.join(command)
    say("")


def _working_tool() -> str:
    """Returns the tool to become root with, passing over sudo if it refuses this user.

    Only running sudo can show whether it refuses.
    """
    first, *others = root_tools(_ROOT)
    if first == SUDO and others and not _succeeds([SUDO, "true"]):
        say(_("sudo did not let you in, so {tool} is tried.").format(tool=others[0]))
        return others[0]
    return first


def _succeeds(command: Sequence[str]) -> bool:
    """Runs a command, and returns whether it succeeded.

    Ctrl+C reaches the command too, so this waits for it to clean up. `subprocess.run` would not.
    """
    try:
        process = subprocess.Popen(command)
    except OSError:
        complain(Problem("program-not-started", program=command[0]).words)
        return False
    try:
        return process.wait() == 0
    finally:
        process.wait()
