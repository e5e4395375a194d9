"""Runs the installed command."""

import json
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("notice-tray"))


def run(*arguments, input="", command=COMMAND, **options):
    result = subprocess.run(
        [command, *map(str, arguments)],
        input=input,
        capture_output=True,
        text=True,
        timeout=120,
        **options,
    )
    assert "Traceback" not in result.stderr
    assert "unexpected" not in result.stderr
    return result


def run_json(*arguments, code=0):
    result = run(*arguments, "--json")
    assert result.returncode == code, result.stderr
    return json.loads(result.stdout)
