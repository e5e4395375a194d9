"""Format 4."""

SCRIPT = """
    ALTER TABLE feeds ADD COLUMN early_failures INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE feeds RENAME COLUMN twinning TO duplicate_role;
    ALTER TABLE notices RENAME COLUMN twin TO duplicate_of;
    ALTER TABLE findings ADD COLUMN remedy TEXT NOT NULL DEFAULT '';
    ALTER TABLE acceptances ADD COLUMN lapsed INTEGER NOT NULL DEFAULT 0;

    -- Until 0.3.0, a config with no feed key meant Bentoo's feed. The profile now writes it out.
    INSERT INTO memos SELECT 'implied feed', 'bentoo' FROM feeds
        WHERE name = 'bentoo' AND url = 'https://obentoo.org/notices.json' AND retired_at IS NULL;
    DELETE FROM memos WHERE name IN ('no config means the default feed', 'summaries made by');
"""
