"""Opens web links. Qt's own way can't pass on a notification's token, or tell if it worked."""

import os
import subprocess

from tray.base.loop import run_on_thread
from tray.base.text import is_web_link

_VERDICT_SECONDS = 3


def open_link(url: str, activation_token: str = "") -> bool:
    """Blocks for up to three seconds."""
    if not is_web_link(url):
        return False
    token = {"XDG_ACTIVATION_TOKEN": activation_token, "DESKTOP_STARTUP_ID": activation_token}
    try:
        opener = subprocess.Popen(
            ["xdg-open", url],
            env=os.environ | token if activation_token else None,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        return opener.wait(_VERDICT_SECONDS) == 0
    except subprocess.TimeoutExpired:  # xdg-open stays running when it starts the browser itself
        run_on_thread(opener.wait, "browser")
        return True
    except OSError:
        return False
