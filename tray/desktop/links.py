"""Opens links and programs. Qt can't pass on a notification's token, or tell if that worked."""

import os
import subprocess
from collections.abc import Mapping, Sequence

from tray.base.loop import run_on_thread
from tray.base.text import is_web_link

_VERDICT_SECONDS = 3


def open_link(url: str, activation_token: str = "") -> bool:
    """Opens a web link, and returns whether that worked. Blocks for up to three seconds."""
    command = ["xdg-open", url]
    return is_web_link(url) and start_program(
        command, with_token(activation_token), _VERDICT_SECONDS
    )


def with_token(activation_token: str) -> dict[str, str]:
    """Returns our environment plus the token that lets a program's window come to the front."""
    token = {"XDG_ACTIVATION_TOKEN": activation_token, "DESKTOP_STARTUP_ID": activation_token}
    return os.environ | token if activation_token else dict(os.environ)


def start_program(command: Sequence[str], environment: Mapping[str, str], seconds: float) -> bool:
    """Starts a program, and returns False if it can't start or fails within `seconds`.

    The program gets a session of its own, and so outlives us.
    """
    try:
        program = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return program.wait(seconds) == 0
    except subprocess.TimeoutExpired:  # it stays running, as xdg-open does with a new browser
        run_on_thread(program.wait, "program")
        return True
    except OSError:
        return False
