"""Runs the command: in the test's own process, which is quick, or as the installed program."""

import json
import logging
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from click.testing import CliRunner

from tray.cli import main
from tray.i18n import language

COMMAND = str(Path(sys.executable).with_name("notice-tray"))


def run(*arguments, input=""):
    runner = CliRunner()
    runner.mix_stderr = False  # for click 8.1
    with _as_in_a_new_process(), runner.isolation(input) as (stdout, stderr, *_both):
        code = main.run(list(map(str, arguments)))
        sys.stdout.flush()
        sys.stderr.flush()
        output = stdout.getvalue().decode(), stderr.getvalue().decode()
    return _without_faults(subprocess.CompletedProcess(arguments, code, *output))


def run_installed(*arguments, input="", command=COMMAND, **options):
    line = [command, *map(str, arguments)]
    return _without_faults(
        subprocess.run(line, input=input, capture_output=True, text=True, timeout=120, **options)
    )


def run_json(*arguments, code=0, run=run):
    result = run(*arguments, "--json")
    assert result.returncode == code, result.stderr
    return json.loads(result.stdout)


@contextmanager
def _as_in_a_new_process():
    """Undoes what a command sets for its whole process: the log handler and the language."""
    logger = logging.getLogger("tray")
    level = logger.level
    with (
        mock.patch.object(logger, "handlers", []),
        mock.patch.object(language, "_is_english", False),
    ):
        language.choose_again()
        yield
    logger.setLevel(level)
    language.choose_again()


def _without_faults(result):
    assert "Traceback" not in result.stderr
    assert "unexpected" not in result.stderr, result.stderr
    return result
