"""Format 2: problems as codes, and the columns for advisories, rules, snoozing and incidents.

The columns that held English are renamed. That also stops a 0.1.0 tray that is still running,
whose statements now fail.
"""

import json
import re
import sqlite3
from contextlib import suppress
from typing import Any

from tray.base.codec import UNDECODABLE, decode
from tray.formats.fingerprints import Fingerprint, upgraded
from tray.formats.identity import lookup_keys
from tray.formats.titles import advisory_key
from tray.i18n.problem import Problem
from tray.store.columns import run_script, to_json

_NEW_COLUMNS = {
    "feeds": """
        kind TEXT NOT NULL DEFAULT 'web'
        enabled INTEGER NOT NULL DEFAULT 1
        label TEXT NOT NULL DEFAULT ''
        twinning TEXT NOT NULL DEFAULT 'none'
        gap_at REAL
        haste INTEGER NOT NULL DEFAULT 0
        newest_at REAL
        stale_after REAL
        etag_frozen INTEGER NOT NULL DEFAULT 0
        last_modified_frozen INTEGER NOT NULL DEFAULT 0
        body_seen_at REAL
        by_old_reader INTEGER NOT NULL DEFAULT 0
        https_guessed INTEGER NOT NULL DEFAULT 0
        stamp TEXT
        coverage TEXT
    """,
    "notices": """
        id_key INTEGER NOT NULL DEFAULT 0
        content_key INTEGER NOT NULL DEFAULT 0
        advisory TEXT
        cves TEXT NOT NULL DEFAULT ''
        state TEXT
        exposures TEXT
        silent INTEGER NOT NULL DEFAULT 0
        held INTEGER NOT NULL DEFAULT 0
        snoozed_at REAL
        snoozed_until REAL
    """,
}
_RESHAPE = """
    DROP INDEX notices_unread;
    ALTER TABLE feeds RENAME COLUMN error TO problem;
    ALTER TABLE feeds RENAME COLUMN package_error TO package_problem;
    ALTER TABLE notices RENAME COLUMN finding TO reason;
    ALTER TABLE notices RENAME COLUMN filtered TO left_out;
    CREATE TABLE markings (
        number INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        count INTEGER NOT NULL,
        earlier TEXT NOT NULL  -- JSON: what each notice was like before, to undo it
    );
    CREATE TABLE hook_calls (number INTEGER PRIMARY KEY, notice TEXT NOT NULL);
"""
_CONVERT = """
    UPDATE feeds SET problem = as_problem(problem), package_problem = as_problem(package_problem),
        warnings = as_problems(warnings), label = name;
    UPDATE feeds SET kind = name, body_hash = NULL WHERE name IN ('portage-news', 'glsa');
    UPDATE feeds SET by_old_reader = established WHERE kind = 'web';
    UPDATE feeds SET twinning = 'leads' WHERE serial IS NOT NULL;
    UPDATE feeds SET twinning = 'follows' WHERE kind = 'portage-news';
    UPDATE notices SET marks = upgraded_marks(marks)
        WHERE feed IN (SELECT name FROM feeds WHERE kind = 'web' AND serial IS NULL);
    UPDATE notices SET reason = as_problem(reason), left_out = as_problem(left_out),
        id_key = lookup_key(marks, 0), content_key = lookup_key(marks, 1),
        advisory = advisory_key(iif(feed = 'glsa', id, title)),
        cves = cves_in(title || ' ' || text);
    UPDATE messages SET title = as_problem(title), body = as_problem(body);
    INSERT INTO memos SELECT 'no config means the default feed', 'yes'
        FROM memos WHERE name = 'first run';
"""
_INDEXES = """
    CREATE INDEX notices_unread ON notices (dated, ref, feed, severity, state)
        WHERE NOT read AND snoozed_until IS NULL
            AND matches AND NOT withdrawn AND left_out IS NULL AND twin IS NULL;
    CREATE INDEX notices_unannounced ON notices (dated, ref)
        WHERE announced < revision AND NOT read
            AND matches AND NOT withdrawn AND left_out IS NULL AND twin IS NULL;
    CREATE INDEX notices_listed ON notices (feed) WHERE left_at IS NULL;
    CREATE INDEX notices_of_feed ON notices (feed, dated);
    CREATE INDEX notices_by_id_key ON notices (id_key);
    CREATE INDEX notices_by_content_key ON notices (content_key);
    CREATE INDEX notices_by_advisory ON notices (advisory) WHERE advisory IS NOT NULL;
    CREATE INDEX notices_conditional ON notices (feed) WHERE affects IS NOT NULL AND NOT withdrawn;
    CREATE INDEX notices_exposing ON notices (ref) WHERE exposures IS NOT NULL AND NOT withdrawn;
    CREATE INDEX notices_open ON notices (dated, ref) WHERE state = 'open' AND left_at IS NULL;
    CREATE INDEX notices_snoozed ON notices (snoozed_until) WHERE snoozed_until IS NOT NULL;
    CREATE INDEX feeds_retired ON feeds (name) WHERE retired_at IS NOT NULL;
"""
# The sentences of 0.1.0 that can stay stored for long, or that the tray acts on. Any other is kept
# as it stands, until its feed's next check replaces it.
_SENTENCES = {
    "the keyring is locked": "keyring-locked",
    "no keyring is available": "keyring-absent",
    "the keyring does not answer": "keyring-silent",
    "no secret is stored for (?P<host>.*)": "secret-missing",
    "the computer is offline": "offline",
    "the connection is metered": "metered",
    "the feed expired on (?P<day>.*)": "feed-expired",
    "the package database could not be read": "unjudged",
    "has none of the feed's include words": "not-included",
    "has the excluded word “(?P<word>.*)”": "excluded",
}


def migrate(connection: sqlite3.Connection) -> None:
    run_script(connection, _RESHAPE)
    for table, columns in _NEW_COLUMNS.items():
        for column in columns.strip().splitlines():
            connection.execute(f"ALTER TABLE {table} ADD COLUMN {column}")
    functions: dict[str, Any] = {
        "as_problem": _as_problem,
        "as_problems": lambda text: "\n".join(filter(None, map(_as_problem, text.splitlines()))),
        "upgraded_marks": _upgraded_marks,
        "lookup_key": _lookup_key,
        "advisory_key": advisory_key,
        "cves_in": lambda text: " ".join(
            list(dict.fromkeys(re.findall(r"\bCVE-[0-9]{4}-[0-9]{4,12}\b", text.upper())))[:500]
        ),
    }
    for name, function in functions.items():
        connection.create_function(name, -1, function)
    run_script(connection, _CONVERT + _INDEXES)


def _as_problem(sentence: str | None) -> str | None:
    if sentence is None:
        return None
    for pattern, code in _SENTENCES.items():
        if found := re.fullmatch(pattern, sentence):
            return json.dumps({"code": code, "with": found.groupdict()})
    return Problem("other", text=sentence).to_json()


def _upgraded_marks(text: str) -> str:
    """Converts a stored fingerprint to the new form.

    Like `_lookup_key`, it leaves a damaged row to be mended when the row is next read.
    """
    with suppress(*UNDECODABLE):
        return to_json(upgraded(decode(text, Fingerprint)))
    return text


def _lookup_key(text: str, which: int) -> int:
    with suppress(*UNDECODABLE):
        return lookup_keys(decode(text, Fingerprint))[which]
    return 0
