"""Runs steps as root with the tool that the machine has: sudo, doas, run0, pkexec or su."""

import grp
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from tray.model.plans import Cure, Step, in_order
from tray.systems.installation import is_this_machine

SUDO = "sudo"
# Each tool, and the file that must exist for it to work, if any.
_TOOLS = {SUDO: "", "doas": "etc/doas.conf", "run0": "usr/bin/pkttyagent", "pkexec": "", "su": ""}
_REMEMBER_PASSWORD = (SUDO, "doas", "")
_ADMINISTRATORS = ("sudo", "wheel", "admin")


def root_tools(root: Path) -> list[str]:
    """Returns the tools that may work for becoming root, the likeliest first.

    If the user is already root, the list has only an empty string, which means no tool.
    """
    is_here = is_this_machine(root)
    if is_here and os.geteuid() == 0:
        return [""]
    tools = [
        tool
        for tool, needed in _TOOLS.items()
        if (shutil.which(tool) if is_here else os.path.lexists(root / "usr/bin" / tool))
        and (root / needed).exists()
    ]
    # Debian that was installed with a root password may have sudo, and refuse it to everyone.
    is_refused = is_here and not _is_administrator()
    return sorted(tools, key=lambda tool: tool == SUDO and is_refused) or [SUDO]


def cure(root: Path, *steps: Step) -> Cure:
    """Puts the steps in order, and returns them with one shell command that runs them all."""
    ordered = in_order(steps)
    return Cure(ordered, "; ".join(map(shlex.join, commands(ordered, root_tools(root)[0]))))


def commands(steps: Iterable[Step], tool: str) -> Iterator[list[str]]:
    """Yields the command lines that run the steps, through `tool` where they need root.

    A tool that asks for the password each time gets all of one manager's steps in one command.
    """
    for (_manager, needs_root), group in groupby(steps, key=lambda s: (s.manager, s.needs_root)):
        own = [list(step.arguments) for step in group]
        script = "; ".join(map(shlex.join, own))
        if not needs_root or tool in _REMEMBER_PASSWORD:
            yield from ([tool, *each] if needs_root and tool else each for each in own)
        elif tool == "su":
            yield [tool, "-l", "-c", script]  # without -l, dpkg would not find its own programs
        else:
            yield [tool, "sh", "-c", script] if len(own) > 1 else [tool, *own[0]]


def _is_administrator() -> bool:
    for group in os.getgroups():
        with suppress(KeyError):
            if grp.getgrgid(group).gr_name in _ADMINISTRATORS:
                return True
    return False
