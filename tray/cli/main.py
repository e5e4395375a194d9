"""The command line as a whole: its commands, and what an error turns into."""

from collections.abc import Sequence

import click

from tray import __version__
from tray.cli import checking, doctor, feeds, fetching, notices, session
from tray.cli.output import EXIT_FAILED, EXIT_RETRY, complain, print_json
from tray.errors import UserError
from tray.logs import log_fault, start_logging

_EXIT_INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="notice-tray %(version)s")
def cli() -> None:
    """Watches notice feeds from the system tray. With no command, starts the tray.

    \b
    Exit codes: 0 success, 75 a retry may help, 1 it won't, 2 bad usage.
    """


for module in (checking, doctor, feeds, fetching, notices, session):
    for command in vars(module).values():
        if isinstance(command, click.Command):
            cli.add_command(command)


def run(arguments: Sequence[str]) -> int:
    start_logging("warning")
    try:
        return int(cli.main(list(arguments), "notice-tray", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        problem, code = error.format_message(), error.exit_code
    except click.Abort:
        problem, code = "interrupted", _EXIT_INTERRUPTED
    except UserError as error:
        problem, code = str(error), EXIT_RETRY if error.retryable else EXIT_FAILED
        complain(problem)
    except Exception as error:  # noqa: BLE001 - logged with its place; its text may hold a secret
        problem, code = str(log_fault("command", error)), EXIT_FAILED
    if "--json" in arguments:
        print_json({"error": problem})
    return code
