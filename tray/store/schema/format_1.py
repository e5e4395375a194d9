"""Format 1, of release 0.1.0. Times are Unix seconds."""

SCRIPT = """
    CREATE TABLE feeds (
        name TEXT PRIMARY KEY,
        url TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        title TEXT NOT NULL,
        established INTEGER NOT NULL,
        health TEXT NOT NULL,
        error TEXT,
        package_error TEXT,
        warnings TEXT NOT NULL,
        failures INTEGER NOT NULL,
        fatal_streak INTEGER NOT NULL,
        failing_for REAL NOT NULL,
        halted INTEGER NOT NULL,
        needs_secret INTEGER NOT NULL,
        alerted INTEGER NOT NULL,
        last_attempt REAL,
        last_success REAL,
        next_check REAL,
        max_age INTEGER,
        etag TEXT,
        last_modified TEXT,
        body_hash TEXT,
        moved_to TEXT,
        serial INTEGER,
        expires REAL,
        retired_at REAL  -- when it left the config. Its notices are hidden, and kept for a while
    );
    CREATE TABLE notices (
        ref INTEGER PRIMARY KEY AUTOINCREMENT,
        feed TEXT NOT NULL REFERENCES feeds ON UPDATE CASCADE ON DELETE CASCADE,
        id TEXT NOT NULL,
        read INTEGER NOT NULL,
        revision INTEGER NOT NULL,
        announced INTEGER NOT NULL,  -- the last revision that the user was told of
        cause TEXT NOT NULL,
        matches INTEGER NOT NULL,  -- the installed packages
        finding TEXT,
        filtered TEXT,  -- why the feed's include and exclude words leave it out
        withdrawn INTEGER NOT NULL,
        left_at REAL,
        twin INTEGER REFERENCES notices ON DELETE SET NULL,  -- the notice shown in its place
        own_type TEXT,
        own_severity TEXT,
        type TEXT NOT NULL,
        severity TEXT NOT NULL,
        published REAL,
        updated REAL,
        dated REAL NOT NULL,
        marks TEXT NOT NULL,  -- JSON, as feeds.identity.Marks
        affects TEXT,  -- JSON, as a list of model.AffectedVersions
        url TEXT,
        title TEXT NOT NULL,
        summary TEXT NOT NULL,
        text TEXT NOT NULL,
        UNIQUE (feed, id)
    );
    CREATE INDEX notices_by_date ON notices (dated, ref);
    CREATE INDEX notices_unread ON notices (dated, ref, feed, severity, announced, revision)
        WHERE NOT read AND matches AND NOT withdrawn AND filtered IS NULL AND twin IS NULL;
    CREATE INDEX notices_with_twin ON notices (twin) WHERE twin IS NOT NULL;
    CREATE INDEX notices_gone ON notices (left_at) WHERE left_at IS NOT NULL;
    CREATE TABLE deadlines (name TEXT PRIMARY KEY, since REAL NOT NULL, until REAL NOT NULL);
    CREATE TABLE memos (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE messages (
        name TEXT PRIMARY KEY,
        title TEXT NOT NULL,
        body TEXT NOT NULL,
        delivered INTEGER NOT NULL
    );
    CREATE TABLE inherited (id TEXT PRIMARY KEY, read INTEGER NOT NULL, announced INTEGER NOT NULL);
"""
