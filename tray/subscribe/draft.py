"""Changes to the settings before they are saved, and what a new rule would do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tray.config.built_in import with_advisories
from tray.config.changes import ConfigEdits
from tray.config.keys import differences
from tray.config.settings import Auth, Feed, Rule, Settings
from tray.feeds.results import FeedResult
from tray.fetch.urls import as_https, https_origin
from tray.profile.profile import Profile
from tray.profile.treatment import NoticeText, fits
from tray.store.records import StoredNotice

_SHOWN = 200


class RulePreview(NamedTuple):
    """The stored notices that a new rule would catch.

    `newest` are the first few of the `total`. `taken` counts further notices that fit, but that an
    earlier rule decides.
    """

    total: int
    newest: list[StoredNotice]
    taken: int


def preview(profile: Profile, rule: Rule, earlier: Sequence[Rule]) -> RulePreview:
    caught, taken = [], 0
    for ref, name, title, text, state in profile.store.notices.words():
        feed = profile.feeds.get(name) or Feed(name)
        if fits(rule, feed, words := NoticeText(title, text), state):
            if any(fits(other, feed, words, state) for other in earlier):
                taken += 1
            else:
                caught.append(ref)
    newest = filter(None, map(profile.store.notices.get, caught[:_SHOWN]))
    return RulePreview(len(caught), list(newest), taken)


@dataclass(frozen=True)
class DraftFeed:
    """A feed in a draft.

    `saved` is the feed as the config has it, or None for an added feed. `https_guessed` is true if
    its address was given as http. `first_result` is what its trial read. With `has_fixed_size` the
    user has just chosen its `max_size`, so a trial may not raise the limit.
    """

    feed: Feed
    saved: Feed | None = None
    secret: str | None = field(default=None, repr=False)
    https_guessed: bool = False
    first_result: FeedResult | None = field(default=None, repr=False, compare=False)
    has_fixed_size: bool = field(default=False, compare=False)

    @property
    def keeps_secret(self) -> bool:
        """Whether the saved feed's secret still serves the edited feed.

        A secret belongs to one origin, and never follows an edit to another.
        """
        return bool(
            self.saved
            and Auth.NONE not in (self.saved.auth, self.feed.auth)
            and https_origin(as_https(self.saved.url)) == https_origin(as_https(self.feed.url))
        )


class SettingsDraft:
    """The user's unsaved edits, which survive a change made to the config meanwhile.

    `options` holds the wanted values of everything but the feeds, the rules included.
    """

    def __init__(self, base: Settings) -> None:
        self.reset(base)

    def reset(self, base: Settings) -> None:
        self.base = self.options = base
        self.rows = [DraftFeed(feed, feed) for feed in base.feeds]

    def copy(self) -> "SettingsDraft":
        other = SettingsDraft(self.base)
        other.options, other.rows = self.options, list(self.rows)
        return other

    def feeds_besides(self, row: DraftFeed | None) -> list[Feed]:
        """Returns the draft's feeds other than `row`, to check a name or an address against.

        It includes the old names of renamed feeds, which stay taken until the draft is saved.
        """
        others = [other for other in self.rows if other != row]
        old_names = [Feed(other.saved.name, "") for other in others if other.saved]
        return [other.feed for other in others] + old_names

    def put(self, old: DraftFeed | None, new: DraftFeed) -> int:
        """Adds `new`, or applies the edit from `old` to `new` to that feed as it is now.

        Returns the feed's position.
        """
        for position, row in enumerate(self.rows):
            if old and row.feed.name == old.feed.name:
                feed = replace(row.feed, **_edits(old.feed, new.feed))
                self.rows[position] = replace(new, feed=feed, saved=row.saved)
                return position
        self.rows.append(replace(new, saved=None))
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
                edited = replace(feed, **_edits(row.saved, row.feed))
                rows.append(replace(row, feed=edited, saved=feed))
            elif feed.name not in removed:
                rows.append(DraftFeed(feed, feed))
        rules = settings.rules if self.options.rules == self.base.rules else self.options.rules
        self.options = replace(settings, rules=rules, **_edits(self.base, self.options))
        self.base, self.rows = settings, rows + [row for row in self.rows if not row.saved]

    @property
    def changes(self) -> ConfigEdits:
        return ConfigEdits(
            options=differences(self.base, self.options),
            added=tuple(row.feed for row in self.rows if not row.saved),
            edited={
                row.saved.name: differences(row.saved, row.feed)
                for row in self.rows
                if row.saved and row.saved != row.feed
            },
            removed=tuple(feed.name for feed in self.removed),
            rules=None if self.options.rules == self.base.rules else self.options.rules,
        )

    @property
    def is_changed(self) -> bool:
        return self.changes != ConfigEdits() or any(row.secret for row in self.rows)

    def watch_advisories(self, instead_of: str | None = None) -> None:
        """Turns this machine's advisories on in the draft.

        `instead_of` names a feed to remove, because it announces every advisory.
        """
        self.options = with_advisories(self.options, True)
        self.rows = [row for row in self.rows if row.feed.name != instead_of]


def _edits(old: object, new: object) -> dict[str, Any]:
    return {attribute: getattr(new, attribute) for attribute in differences(old, new)}
