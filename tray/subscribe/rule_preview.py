"""Shows what a rule would do before it is saved."""

from collections.abc import Sequence
from typing import NamedTuple

from tray.config.settings import Feed, Rule
from tray.profile.profile import Profile
from tray.profile.treatment import Words, fits
from tray.store.records import StoredNotice

_SHOWN = 200


class Preview(NamedTuple):
    """`newest` are the first few of the `total`. `taken` also fit, but an earlier rule decides."""

    total: int
    newest: list[StoredNotice]
    taken: int


def preview(profile: Profile, rule: Rule, earlier: Sequence[Rule]) -> Preview:
    caught, taken = [], 0
    for ref, name, title, text in profile.store.notices.words():
        feed = profile.feeds.get(name) or Feed(name)
        if fits(rule, feed, words := Words(title, text)):
            if any(fits(other, feed, words) for other in earlier):
                taken += 1
            else:
                caught.append(ref)
    newest = filter(None, map(profile.store.notices.get, caught[:_SHOWN]))
    return Preview(len(caught), list(newest), taken)
