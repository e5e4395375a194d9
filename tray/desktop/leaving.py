"""Opens the desktop's own dialog for logging out or restarting. The user confirms it there."""

import shutil

from jeepney import DBusAddress, MessageType, new_method_call

from tray.base.errors import UserError
from tray.desktop import instance
from tray.desktop.links import start_program, with_token
from tray.desktop.updating import desktop_names
from tray.i18n.problem import Problem
from tray.model.restarts import RestartScope

# For each desktop, the command for logging out, and the one for restarting.
_COMMANDS = {
    "GNOME": ("gnome-session-quit --logout", "gnome-session-quit --reboot"),
    "X-Cinnamon": ("cinnamon-session-quit --logout", "cinnamon-session-quit --reboot"),
    "MATE": ("mate-session-save --logout-dialog", "mate-session-save --shutdown-dialog"),
    "XFCE": ("xfce4-session-logout", "xfce4-session-logout"),
    "LXQt": ("lxqt-leave", "lxqt-leave"),
}
_PLASMA = DBusAddress("/LogoutPrompt", "org.kde.LogoutPrompt", "org.kde.LogoutPrompt")
_VERDICT_SECONDS = 1
_PLASMA_SECONDS = 20


def has_dialog() -> bool:
    return "KDE" in desktop_names() or bool(_command(RestartScope.COMPUTER))


def open_dialog(restart: RestartScope, token: str = "") -> None:
    """Opens the dialog for logging out or restarting. Blocks briefly, and may raise UserError."""
    if "KDE" in desktop_names():
        is_open = _ask_plasma(
            "promptReboot" if restart is RestartScope.COMPUTER else "promptLogout"
        )
    else:
        command = _command(restart)
        is_open = bool(command) and start_program(command, with_token(token), _VERDICT_SECONDS)
    if not is_open:
        raise UserError(Problem("no-logout-dialog"))


def _command(restart: RestartScope) -> list[str]:
    own = (_COMMANDS[name] for name in desktop_names() if name in _COMMANDS)
    commands = (each[restart is RestartScope.COMPUTER].split() for each in own)
    return next((each for each in commands if shutil.which(each[0])), [])


def _ask_plasma(method: str) -> bool:
    if not (connection := instance.connect()):
        return False
    with connection:
        try:
            call = new_method_call(_PLASMA, method)
            reply = connection.send_and_get_reply(call, timeout=_PLASMA_SECONDS)
        except OSError:
            return False
    return bool(reply.header.message_type is MessageType.method_return)
