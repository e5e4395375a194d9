"""Format 3: the machine gets tables of its own, in place of the notices' `exposures` column.

The migrated record of the last scan has no stamps, so the verdict is unknown until a new scan.
"""

SCRIPT = """
    CREATE TABLE findings (
        feed TEXT NOT NULL REFERENCES feeds ON UPDATE CASCADE ON DELETE CASCADE,
        package TEXT NOT NULL,
        installed TEXT NOT NULL,
        advisory TEXT NOT NULL,
        cve TEXT NOT NULL,
        source TEXT NOT NULL,
        fixed TEXT,
        target TEXT,
        obstacle TEXT,
        rating TEXT NOT NULL,
        origin TEXT NOT NULL,
        UNIQUE (package, installed, advisory, cve, feed)
    );
    CREATE TABLE advisories (
        feed TEXT NOT NULL REFERENCES feeds ON UPDATE CASCADE ON DELETE CASCADE,
        id TEXT NOT NULL,
        title TEXT NOT NULL,
        url TEXT,
        summary TEXT NOT NULL,
        text TEXT NOT NULL,
        rating TEXT NOT NULL,
        cves TEXT NOT NULL,
        published REAL,
        updated REAL,
        advice TEXT NOT NULL,
        UNIQUE (feed, id)
    );
    CREATE INDEX findings_by_source ON findings (source);
    CREATE TABLE cve_facts (
        feed TEXT NOT NULL REFERENCES feeds ON UPDATE CASCADE ON DELETE CASCADE,
        cve TEXT NOT NULL,
        description TEXT NOT NULL,
        score REAL,
        vector TEXT NOT NULL,
        is_remote INTEGER NOT NULL,
        exploited_since REAL,
        UNIQUE (cve, feed)
    );
    CREATE TABLE acceptances (
        name TEXT PRIMARY KEY,
        reason TEXT NOT NULL,
        since REAL NOT NULL,
        until REAL,
        covered TEXT NOT NULL  -- JSON, as a list of findings.Covered
    );
    CREATE TABLE fixed_packages (
        package TEXT PRIMARY KEY,
        source TEXT,  -- NULL if a restart has only finished a fix that was told before
        told INTEGER NOT NULL
    );
    -- Only a cache of the tables above. It is rebuilt when its memo is missing.
    CREATE TABLE summaries (
        source TEXT NOT NULL,
        section TEXT NOT NULL,
        is_upgradable INTEGER NOT NULL,
        is_exploited INTEGER NOT NULL,
        needs_reboot INTEGER NOT NULL,
        package TEXT NOT NULL  -- JSON
    );
    CREATE TRIGGER summaries_outdated AFTER DELETE ON feeds
        BEGIN DELETE FROM memos WHERE name = 'summaries made by'; END;

    -- 0.2.0 added a version to Leap 16's ids, which are whole without one.
    UPDATE OR IGNORE notices SET id = rtrim(rtrim(id, '0123456789'), '-'),
        marks = json_set(marks, '$[0]', rtrim(rtrim(id, '0123456789'), '-'))
        WHERE id GLOB 'openSUSE-Leap-16.[0-9]-[0-9]*-[0-9]*' AND json_valid(marks)
            AND feed IN (SELECT name FROM feeds WHERE kind = 'advisories');
    UPDATE notices SET exposures = NULL WHERE NOT json_valid(exposures);
    INSERT INTO advisories
        SELECT feed, id, title, url, summary, text, coalesce(own_severity, ''), cves,
            published, updated, ''
        FROM notices WHERE exposures IS NOT NULL AND NOT withdrawn AND type = 'security'
            AND feed IN (SELECT name FROM feeds WHERE retired_at IS NULL);
    INSERT OR IGNORE INTO findings
        SELECT feed, json_extract(hit.value, '$[0]'), json_extract(hit.value, '$[1]'),
            notices.id, cve.value, json_extract(hit.value, '$[3]'), json_extract(hit.value, '$[2]'),
            json_extract(hit.value, '$[4]'), json_extract(hit.value, '$[5]'), rating, ''
        FROM advisories JOIN notices USING (feed, id), json_each(exposures) AS hit,
            json_each('[' || replace(json_quote(notices.cves), ' ', '","') || ']') AS cve;

    DROP INDEX notices_exposing;
    ALTER TABLE notices RENAME COLUMN exposures TO packages;
    ALTER TABLE notices RENAME COLUMN marks TO fingerprint;
    ALTER TABLE notices RENAME COLUMN held TO deferred;
    ALTER TABLE notices ADD COLUMN exploited TEXT NOT NULL DEFAULT '';
    CREATE INDEX notices_exploited ON notices (ref) WHERE exploited != '';
    ALTER TABLE notices ADD COLUMN urgent INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE notices ADD COLUMN incident TEXT;
    ALTER TABLE notices ADD COLUMN shown_as TEXT;
    ALTER TABLE notices ADD COLUMN shown_at REAL;
    UPDATE notices SET packages = (
        SELECT replace(group_concat(DISTINCT json_extract(value, '$[3]')), ',', ' ')
        FROM json_each(packages)) WHERE packages IS NOT NULL;
    -- Only the advisories that apply are notices now. The others are forgotten in the usual time.
    UPDATE notices SET affects = NULL,
        left_at = coalesce(left_at, iif(matches, NULL, strftime('%s')))
        WHERE feed IN (SELECT name FROM feeds WHERE kind IN ('glsa', 'advisories'));
    UPDATE notices SET shown_as = severity, shown_at = dated
        WHERE announced AND packages IS NOT NULL AND left_out IS NULL AND NOT silent;

    ALTER TABLE feeds RENAME COLUMN fingerprint TO settings_hash;
    ALTER TABLE feeds RENAME COLUMN haste TO halvings;
    ALTER TABLE feeds RENAME COLUMN by_old_reader TO match_leniently;
    ALTER TABLE feeds RENAME COLUMN package_problem TO scan_problem;
    ALTER TABLE feeds RENAME COLUMN coverage TO evidence;
    ALTER TABLE feeds ADD COLUMN scan_health TEXT NOT NULL DEFAULT 'ok';
    ALTER TABLE feeds ADD COLUMN scan_failures INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE feeds ADD COLUMN rescan_at REAL;
    ALTER TABLE feeds ADD COLUMN genre TEXT NOT NULL DEFAULT 'other';
    UPDATE feeds SET genre = 'status' WHERE name IN (SELECT feed FROM notices WHERE state NOTNULL);
    -- Each feed is read once more, even if it has not changed, to learn its genre and incidents.
    UPDATE feeds SET body_hash = 'of format 2', body_seen_at = NULL
        WHERE kind = 'web' AND body_hash NOTNULL AND NOT match_leniently;
    UPDATE feeds SET scan_health = 'failed' WHERE scan_problem IS NOT NULL;
    UPDATE feeds SET stamp = NULL, evidence = iif(json_valid(evidence), json_object(
        'machine', url || ' ' || json_extract(evidence, '$[0]'), 'packages_stamp', '',
        'data_stamp', '', 'packages_read', json_extract(evidence, '$[1]'), 'dates', json_object(),
        'doubts', '', 'failure', NULL, 'unjudged', json_array(), 'notes', ''), NULL);
"""
