"""The store's format. Step n takes `PRAGMA user_version` from n - 1 to n.

A released step is never edited: a change of format is a new step here, and a new fixture in
`tests/fixtures/format-N`. The fingerprints in `formats/fingerprints.py` are part of the format.

The old file is copied first. All steps then run in one transaction with foreign keys off, since
rebuilding `feeds` would otherwise delete every notice.
"""

import sqlite3
from collections.abc import Callable

from tray.store.columns import run_script
from tray.store.schema import format_1, format_2, format_3, format_4, format_5

Step = Callable[[sqlite3.Connection], None]

STEPS: list[Step] = [
    lambda connection: run_script(connection, format_1.SCRIPT),
    format_2.migrate,
    lambda connection: run_script(connection, format_3.SCRIPT),
    format_4.migrate,
    format_5.migrate,
]
