"""Makes one notice of two that a leading and a following source carry under one id.

The follower's row points at the leader's, and is hidden. Marking either one marks both. While the
leader's feed is disabled, it is the leader that hides.
"""

from tray.store.conditions import APPLIES
from tray.store.database import Database

# A duplicate hides only behind a notice that is shown.
_LEADS = """
    leader.matches AND NOT leader.withdrawn AND leader.left_out IS NULL AND leader.feed IN (
        SELECT name FROM feeds WHERE duplicate_role = 'leads' AND enabled AND retired_at IS NULL)
"""
_DISABLED_LEADER = "feed IN (SELECT name FROM feeds WHERE duplicate_role = 'leads' AND NOT enabled)"
_PAIRS = f"""
    SELECT follower.ref, leader.ref, follower.duplicate_of IS NULL, follower.read,
        follower.withdrawn, follower.announced > 0, leader.read, leader.announced > 0
    FROM notices AS follower CROSS JOIN notices AS leader
    WHERE follower.feed IN (SELECT name FROM feeds WHERE duplicate_role = 'follows')
        AND leader.id = follower.id AND {_LEADS}
        AND coalesce(follower.duplicate_of, leader.ref) = leader.ref
"""


def join_duplicates(database: Database) -> None:
    with database.transaction():
        database.write(f"""UPDATE notices SET read = 1
            WHERE duplicate_of IS NOT NULL AND {_DISABLED_LEADER} AND (
                SELECT withdrawn FROM notices AS other WHERE other.ref = notices.duplicate_of)""")
        database.write(f"""UPDATE notices SET duplicate_of = NULL
            WHERE duplicate_of IS NOT NULL AND NOT EXISTS (SELECT 1 FROM notices AS leader
                WHERE leader.ref = notices.duplicate_of AND {_LEADS})""")
        for follower, leader, just_met, *marks in database.rows(_PAIRS):
            follower_read, read_at_source, follower_told, leader_read, leader_told = marks
            if just_met or (read_at_source and not follower_read):
                # An item leaves a following source when the user reads it there. A leader that
                # is read but was never announced was only filed as history, which doesn't count.
                read = bool(follower_read or read_at_source or (leader_read and leader_told))
                database.write_each(
                    """UPDATE notices SET duplicate_of = ?, read = ?, announced = max(announced, ?)
                    WHERE ref = ?""",
                    [
                        (duplicate_of, read, read or follower_told or leader_told, ref)
                        for duplicate_of, ref in ((leader, follower), (None, leader))
                    ],
                )

        database.write(f"""UPDATE notices SET duplicate_of = (
                SELECT ref FROM notices AS follower WHERE follower.id = notices.id AND {APPLIES}
                AND feed IN (
                    SELECT name FROM feeds WHERE duplicate_role = 'follows' AND retired_at IS NULL))
            WHERE {_DISABLED_LEADER}""")
