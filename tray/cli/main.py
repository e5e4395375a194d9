"""Runs the command line: finds the command, and turns errors into messages and exit codes."""

from collections.abc import Sequence
from importlib import import_module

import click

from tray import __version__
from tray.base.errors import DamagedStoreError, UserError
from tray.base.logs import log_fault, start_logging
from tray.cli.output import EXIT_FAILED, EXIT_RETRY, complain, print_json
from tray.i18n.language import _, use_english
from tray.profile.opening import open_store
from tray.profile.paths import Paths

_EXIT_INTERRUPTED = 130

# The commands of each module in this folder.
_COMMANDS = {
    "affected": "affected why history accept unaccept report",
    "checking": "check",
    "doctor": "doctor",
    "feeds": "add edit remove secret import export",
    "fetching": "fetch",
    "notices": "list show read unread snooze undo",
    "session": "pause resume settings quit demo autostart launcher",
    "status": "status",
    "updating": "update",
    "watching": "watch",
}
_MODULES = {name: module for module, names in _COMMANDS.items() for name in names.split()}


class LazyGroup(click.Group):
    """Loads only the module of the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(import_module(f"tray.cli.{_MODULES[cmd_name]}")).values()
        return next(c for c in defined if isinstance(c, click.Command) and c.name == cmd_name)


cli = click.version_option(__version__, message="notice-tray %(version)s")(
    LazyGroup(
        help=_(
            "Watches notice feeds from the system tray. With no command, starts the tray, and "
            "with --at-login does nothing if it is running already.\n\n"
            "Exit codes: 0 success, 75 a retry may help, 1 it won't, 2 bad usage."
        ),
        context_settings={"help_option_names": ["-h", "--help"]},
    )
)


def run(arguments: Sequence[str]) -> int:
    start_logging("warning")
    if as_json := "--json" in arguments:
        use_english()
    try:
        return _run_repairing(arguments)
    except click.ClickException as error:
        error.show()
        problem, code = error.format_message(), error.exit_code
    except click.Abort:
        problem, code = "interrupted", _EXIT_INTERRUPTED
    except UserError as error:
        problem, code = str(error), EXIT_RETRY if error.retryable else EXIT_FAILED
        complain(error.problem.words)
    except Exception as error:  # noqa: BLE001 - logged with its place; its text may hold a secret
        problem, code = str(log_fault("command", error)), EXIT_FAILED
    if as_json:
        print_json({"error": problem})
    return code


def _run_repairing(arguments: Sequence[str]) -> int:
    def invoke() -> int:
        return int(cli.main(list(arguments), "notice-tray", standalone_mode=False) or 0)

    try:
        return invoke()
    except DamagedStoreError:
        open_store(Paths.of_user(), repair=True).close()
        return invoke()
