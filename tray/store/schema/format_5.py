"""Format 5: every scan leaves an inventory, and each publisher has an id of its own.

The evidence that it makes has no stamps, so the verdict is not known until a new scan. It keeps
what that scan needs to tell nothing again.
"""

import json
import sqlite3
from contextlib import suppress

from tray.base.codec import UNDECODABLE
from tray.store.columns import run_script

_SCRIPT = """
    CREATE TABLE inventories (
        source TEXT PRIMARY KEY REFERENCES machine_sources ON UPDATE CASCADE ON DELETE CASCADE,
        entries BLOB NOT NULL,  -- zlib, of JSON: a list of inventory.InventoryEntry
        mentions BLOB NOT NULL  -- zlib, of the text that machine/mentions.py describes
    );
    ALTER TABLE history ADD COLUMN has_flaws_left INTEGER NOT NULL DEFAULT 0;
    UPDATE findings SET publisher = CASE manager
        WHEN 'portage' THEN 'gentoo'
        WHEN 'rpm' THEN 'updateinfo'
        ELSE iif(EXISTS (SELECT 1 FROM machine_sources WHERE name = feed AND is_ubuntu(evidence)),
            'ubuntu', 'debian') END
        WHERE publisher = 'distribution';
    UPDATE machine_sources SET evidence = with_coverage(evidence), stamp = NULL;
    DELETE FROM memos WHERE name = 'summaries made by';
"""


def migrate(connection: sqlite3.Connection) -> None:
    for function in (is_ubuntu, with_coverage):
        connection.create_function(function.__name__, 1, function)
    run_script(connection, _SCRIPT)


def is_ubuntu(evidence: str | None) -> bool:
    with suppress(*UNDECODABLE):
        return "Ubuntu " in json.loads(evidence or "")["machine"].rpartition("/")[2]
    return False


def with_coverage(evidence: str | None) -> str | None:
    """The first updater was the distribution's, and the date of the lists was its."""
    with suppress(*UNDECODABLE):
        old = json.loads(evidence or "")
        gaps = old.get("gaps", {})
        updaters = gaps.get("updaters", [])
        updaters[:1] = [[*each, gaps.get("lists_from")] for each in updaters[:1]]
        coverage = {"unchecked": gaps.get("unjudged", []), "waiting": gaps.get("waiting", [])}
        new = {"machine": old["machine"], "dates": old["dates"], "wanted": gaps.get("wanted", [])}
        new |= {"packages_stamp": "", "data_stamp": "", "coverage": coverage, "updaters": updaters}
        return json.dumps(new)
    return None
