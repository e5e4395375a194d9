"""Makes one notice of a Portage news item and the Bentoo feed's item with the same id.

The news row points at its twin and is hidden. Reading or announcing either one marks both.
"""

from tray.config.settings import LocalSource
from tray.store.database import Database

_CARRIED = """
    NOT carried.withdrawn AND carried.feed IN (
        SELECT name FROM feeds WHERE serial IS NOT NULL AND retired_at IS NULL)
"""


def join_twins(database: Database) -> None:
    with database.transaction():
        database.write(f"""
            UPDATE notices SET twin = NULL WHERE twin IS NOT NULL AND NOT EXISTS (
                SELECT 1 FROM notices AS carried WHERE carried.ref = notices.twin AND {_CARRIED})
        """)
        pairs = database.rows(
            f"""
            SELECT news.ref, carried.ref, news.twin IS NULL, news.read, news.withdrawn,
                news.announced > 0, carried.read, carried.announced > 0
            FROM notices AS news CROSS JOIN notices AS carried
            WHERE news.feed = ? AND carried.id = news.id AND {_CARRIED}
                AND coalesce(news.twin, carried.ref) = carried.ref
            """,
            (LocalSource.NEWS.value,),
        )
        for news, carried, just_met, news_read, left_list, news_told, feed_read, feed_told in pairs:
            if just_met or (left_list and not news_read):
                # Leaving Portage's list means it was read there. A quiet first check is no reading.
                read = bool(news_read or left_list or (feed_read and feed_told))
                database.write_each(
                    """UPDATE notices SET twin = ?, read = ?, announced = max(announced, ?)
                    WHERE ref = ?""",
                    [
                        (twin, read, read or news_told or feed_told, ref)
                        for twin, ref in ((carried, news), (None, carried))
                    ],
                )
