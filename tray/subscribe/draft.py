"""Changes to the settings: gathered in a draft, then applied to the config and the store."""

from dataclasses import dataclass, field, replace
from typing import Any

from tray.config.editing import Changes, save_changes
from tray.config.keys import FEED_KEYS, GENTOO_KEYS, OPTION_KEYS, differences, written
from tray.config.settings import Auth, Feed, Settings
from tray.fetch.urls import https_origin
from tray.profile.profile import Profile


def apply_changes(profile: Profile, changes: Changes) -> Settings:
    """Raises UserError. A removed feed's notices go with it; a renamed one keeps them."""
    settings = save_changes(profile.paths.config, changes)
    feeds = profile.store.feeds
    with profile.store.transaction():
        for name in changes.removed:
            feeds.delete(name)
        for name, values in changes.edited.items():
            if "name" in values and feeds.get(name):
                feeds.delete(values["name"])
                feeds.rename(name, values["name"])
        profile.adopt(settings)
    return settings


@dataclass(frozen=True)
class Row:
    """A feed in a draft. `saved` is the feed as the config has it; None for an added one."""

    feed: Feed
    saved: Feed | None = None
    secret: str | None = field(default=None, repr=False)

    @property
    def keeps_secret(self) -> bool:
        """A secret belongs to one origin, and never follows an edit to another."""
        return bool(
            self.saved
            and Auth.NONE not in (self.saved.auth, self.feed.auth)
            and https_origin(self.saved.url) == https_origin(self.feed.url)
        )


class Draft:
    """The user's unsaved edits, which survive a change made to the config meanwhile."""

    def __init__(self, base: Settings) -> None:
        self.reset(base)

    def reset(self, base: Settings) -> None:
        self.base = base
        self.rows = [Row(feed, feed) for feed in base.feeds]

    def feeds_besides(self, row: Row | None) -> list[Feed]:
        """With the old names of renamed feeds, which stay taken until the draft is saved."""
        others = [other for other in self.rows if other != row]
        old_names = [Feed(other.saved.name, "") for other in others if other.saved]
        return [other.feed for other in others] + old_names

    def put(self, old: Row | None, new: Row) -> int:
        """Adds `new`, or makes the edit from `old` to it on that feed as it is now."""
        for position, row in enumerate(self.rows):
            if old and row.feed.name == old.feed.name:
                edits = _edits(Row(new.feed, old.feed))
                self.rows[position] = Row(replace(row.feed, **edits), row.saved, new.secret)
                return position
        self.rows.append(Row(new.feed, None, new.secret))
        return len(self.rows) - 1

    @property
    def removed(self) -> list[Feed]:
        kept = {row.saved for row in self.rows}
        return [feed for feed in self.base.feeds if feed not in kept]

    def rebase(self, settings: Settings) -> None:
        removed = {feed.name for feed in self.removed}
        mine = {row.saved.name: row for row in self.rows if row.saved}
        rows = []
        for feed in settings.feeds:
            if row := mine.get(feed.name):
                rows.append(Row(replace(feed, **_edits(row)), feed, row.secret))
            elif feed.name not in removed:
                rows.append(Row(feed, feed))
        self.base, self.rows = settings, rows + [row for row in self.rows if not row.saved]

    def changes(self, options: Settings) -> Changes:
        """`options` holds the wanted values of everything but the feeds."""
        return Changes(
            options=differences(self.base, options, OPTION_KEYS),
            gentoo=differences(self.base, options, GENTOO_KEYS, "gentoo_"),
            added=tuple(row.feed for row in self.rows if not row.saved),
            edited={
                row.saved.name: {key: written(value) for key, value in _edits(row).items()}
                for row in self.rows
                if row.saved and row.saved != row.feed
            },
            removed=tuple(feed.name for feed in self.removed),
        )


def _edits(row: Row) -> dict[str, Any]:
    return {key: getattr(row.feed, key) for key in differences(row.saved, row.feed, FEED_KEYS)}
