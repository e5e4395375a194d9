"""docs/fetching.md says what the code does."""

import re
from pathlib import Path

import tray.fetch
from tests.support.server import cached
from tray.fetch.status import STATUS_TABLE

MANUAL = (Path(__file__).parents[2] / "docs/fetching.md").read_text()


def test_the_example_runs(server, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(example.replace("https://example.org/feed.json", server.serve(cached(b"abc"))), {})
    assert capsys.readouterr().out == "ok 200 3\nnot-modified 304 0\n"


def test_the_status_table_is_the_codes():
    rows = re.findall(r"(?m)^\| (proceed|follow|retry|fail) \| ([\d ]+) \|", MANUAL)
    documented = {int(code): action for action, codes in rows for code in codes.split()}
    assert documented == {code: action.value for code, (action, _) in STATUS_TABLE.items()}


def test_every_export_is_documented():
    assert [name for name in tray.fetch.__all__ if f"`{name}" not in MANUAL] == []
