"""Format 4: the machine's sources leave the feeds' rows, and findings name their package manager.

The migrated record of the last scan has no stamps, so the verdict is unknown until a new scan.
"""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tray.base.codec import UNDECODABLE
from tray.base.files import write_atomically
from tray.store.columns import run_script

_HEALTH = """health, problem, failures, fatal_streak, failing_for, halted, needs_secret, alerted,
    last_attempt, last_success, next_check, scan_problem, scan_health, scan_failures, rescan_at"""
_OF_MACHINE = "kind IN ('advisories', 'glsa', 'exploited')"
_SCRIPT = f"""
    ALTER TABLE feeds ADD COLUMN early_failures INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE feeds RENAME COLUMN twinning TO duplicate_role;
    ALTER TABLE notices ADD COLUMN left_to_updater INTEGER NOT NULL DEFAULT 0;
    CREATE INDEX notices_left_to_updater ON notices (feed) WHERE left_to_updater AND NOT withdrawn;
    ALTER TABLE notices RENAME COLUMN twin TO duplicate_of;
    UPDATE notices SET packages = replace(packages, ' ', char(10)) WHERE packages LIKE '% %';

    CREATE TABLE machine_sources (
        name TEXT PRIMARY KEY REFERENCES feeds ON UPDATE CASCADE ON DELETE CASCADE,
        kind TEXT NOT NULL,
        root TEXT NOT NULL,
        settings_hash TEXT NOT NULL DEFAULT '',
        evidence TEXT,  -- JSON, as a findings.Evidence
        health TEXT NOT NULL,
        problem TEXT,
        failures INTEGER NOT NULL,
        early_failures INTEGER NOT NULL DEFAULT 0,
        fatal_streak INTEGER NOT NULL,
        failing_for REAL NOT NULL,
        halted INTEGER NOT NULL,
        needs_secret INTEGER NOT NULL,
        alerted INTEGER NOT NULL,
        last_attempt REAL,
        last_success REAL,
        next_check REAL,
        stamp TEXT,
        scan_problem TEXT,
        scan_health TEXT NOT NULL,
        scan_failures INTEGER NOT NULL,
        rescan_at REAL
    );
    INSERT INTO machine_sources (name, kind, root, evidence, {_HEALTH})
        SELECT name, kind, url, without_stamps(evidence), {_HEALTH}
        FROM feeds WHERE {_OF_MACHINE} AND retired_at IS NULL;

    ALTER TABLE findings RENAME TO old_findings;
    CREATE TABLE findings (
        feed TEXT NOT NULL REFERENCES feeds ON UPDATE CASCADE ON DELETE CASCADE,
        manager TEXT NOT NULL,
        package TEXT NOT NULL,
        installed TEXT NOT NULL,
        advisory TEXT NOT NULL,
        cve TEXT NOT NULL,
        source TEXT NOT NULL,
        fixed TEXT,
        target TEXT,
        obstacle TEXT,
        remedy TEXT NOT NULL,
        is_kernel_tool INTEGER NOT NULL,
        rating TEXT NOT NULL,
        publisher TEXT NOT NULL,
        origin TEXT NOT NULL,
        UNIQUE (package, installed, advisory, cve, feed, manager)
    );
    INSERT INTO findings SELECT feed, manager_of(package), package, installed, advisory, cve,
        source, fixed, target, obstacle, '', 0, rating, 'distribution',
        iif(origin = '', first_origin(feed), origin) FROM old_findings;
    DROP TABLE old_findings;
    CREATE INDEX findings_by_source ON findings (source);

    CREATE TABLE package_facts (
        feed TEXT NOT NULL REFERENCES feeds ON UPDATE CASCADE ON DELETE CASCADE,
        manager TEXT NOT NULL,
        package TEXT NOT NULL,
        installed TEXT NOT NULL,
        title TEXT NOT NULL,
        description TEXT NOT NULL,
        automatic TEXT,
        since REAL,
        UNIQUE (package, installed, manager, feed)
    );

    CREATE TABLE history (
        date REAL NOT NULL,
        manager TEXT NOT NULL,
        package TEXT NOT NULL,
        source TEXT NOT NULL,
        title TEXT NOT NULL,
        old TEXT NOT NULL,
        new TEXT,  -- NULL if it was removed
        cves TEXT NOT NULL
    );

    ALTER TABLE acceptances RENAME TO old_acceptances;
    CREATE TABLE acceptances (
        name TEXT NOT NULL,
        manager TEXT NOT NULL,  -- empty for a CVE
        reason TEXT NOT NULL,
        since REAL NOT NULL,
        until REAL,
        covered TEXT NOT NULL,  -- JSON, as a list of findings.Covered
        lapsed INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (name, manager)
    );
    INSERT INTO acceptances SELECT name, iif(name GLOB '[A-Z]*-[0-9]*-*', '', manager_of(name)),
        reason, since, until, with_managers(name, covered), 0 FROM old_acceptances;
    DROP TABLE old_acceptances;

    ALTER TABLE fixed_packages RENAME TO old_fixed_packages;
    CREATE TABLE fixed_packages (
        manager TEXT NOT NULL,
        package TEXT NOT NULL,
        source TEXT,  -- or its title; NULL if a restart has only finished its fix
        told INTEGER NOT NULL,
        is_quiet INTEGER NOT NULL,
        PRIMARY KEY (manager, package)
    );
    INSERT INTO fixed_packages SELECT manager_of(package), *, 0 FROM old_fixed_packages;
    DROP TABLE old_fixed_packages;

    DROP TABLE summaries;
    CREATE TABLE summaries (
        manager TEXT NOT NULL,
        source TEXT NOT NULL,
        section TEXT NOT NULL,
        is_upgradable INTEGER NOT NULL,
        is_exploited INTEGER NOT NULL,
        needs_reboot INTEGER NOT NULL,
        only_restart INTEGER NOT NULL,
        quiet_until REAL,
        overdue_at REAL,
        package TEXT NOT NULL  -- JSON
    );
    -- No rule or filter keeps an exploited flaw from the user any more.
    UPDATE notices SET left_out = NULL, silent = 0 WHERE exploited != '';
    ALTER TABLE feeds DROP COLUMN evidence;

    -- Until 0.3.0, a config with no feed key meant Bentoo's feed. The profile now writes it out.
    INSERT INTO memos SELECT 'implied feed', 'bentoo' FROM feeds
        WHERE name = 'bentoo' AND url = 'https://obentoo.org/notices.json' AND retired_at IS NULL;
    DELETE FROM memos WHERE name IN ('no config means the default feed', 'summaries made by');
"""


def migrate(connection: sqlite3.Connection) -> None:
    kinds = dict(connection.execute("SELECT name, kind FROM feeds"))
    query = "SELECT title, evidence FROM feeds WHERE kind = 'advisories'"
    system, evidence = connection.execute(query).fetchone() or ("", None)
    system += _parsed(evidence).get("machine", "").rpartition("/")[2]
    # With its advisories turned off, only the acceptances are left, and no word of the system.
    is_apt = re.search("Debian|Ubuntu", system) if system else os.path.exists("/var/lib/dpkg")
    folder = Path(connection.execute("PRAGMA database_list").fetchone()[2]).parent
    origins = _upgraded_index(folder / "advisories/index.json")

    def manager_of(package: str) -> str:
        return "portage" if "/" in package else "apt" if is_apt else "rpm"

    def first_origin(feed: str) -> str:
        """Returns a likely origin for a finding, as 0.2.0 did not note which file it came from."""
        own = next(iter(origins), "updates")
        return {"glsa": "gentoo", "advisories": own}.get(kinds.get(feed, ""), "feed")

    def with_managers(name: str, covered: str) -> str:
        """Adds the package manager to each flaw that an acceptance covers.

        Like the other functions, it leaves a damaged row to be mended when the row is next read.
        """
        with suppress(*UNDECODABLE):
            flaws = _with_reasons(name, json.loads(covered), _parsed(evidence).get("unjudged", ()))
            return json.dumps([[manager_of(flaw[0]), *flaw] for flaw in flaws])
        return covered

    for function in (manager_of, first_origin, with_managers, without_stamps):
        connection.create_function(function.__name__, -1, function)
    run_script(connection, _SCRIPT)


def without_stamps(evidence: str | None) -> str | None:
    old = _parsed(evidence)
    kept = {name: old.get(name) for name in ("machine", "packages_read", "dates")}
    return json.dumps(kept | {"packages_stamp": "", "data_stamp": ""}) if old else None


def _with_reasons(name: str, flaws: list[Any], unjudged: list[Any]) -> Iterator[list[Any]]:
    """Yields an acceptance's flaws in format 4.

    Format 3 stored the flaw "not judged" for a package that could not be checked. That becomes the
    reason why it could not be, so that another reason ends the acceptance.
    """
    yield from (flaw for flaw in flaws if flaw[1] != "not judged")
    sources = {flaw[0] for flaw in flaws if flaw[1] == "not judged"}
    for package, source, text in unjudged:
        problem, kind = json.loads(text), partial(re.sub, r"[\d.]+", "")
        if source in sources and kind(name) in (kind(package), kind(source)):
            yield [source, f"{problem['code']} {kind(problem['with']['package'])}", False, False]


def _upgraded_index(path: Path) -> list[str]:
    """Upgrades the index of downloaded files, and returns the origins of those files.

    The files that 0.2.0 kept become new downloads, for a scan to accept.
    """
    try:
        index = json.loads(path.read_bytes())
        if "downloads" not in index:
            index = {"downloads": {k[:16]: {"arrival": v} for k, v in index["copies"].items()}}
            write_atomically(path, json.dumps(index).encode(), 0o600)
        return list(index["downloads"])
    except UNDECODABLE:
        return []


def _parsed(evidence: str | None) -> dict[str, Any]:
    with suppress(*UNDECODABLE):
        return dict(json.loads(evidence or "{}"))
    return {}
