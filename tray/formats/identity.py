"""Decides which entries of a feed are ones we already know. docs/identity.md gives the rule.

Marks are stored with users' data: changing how one is computed needs a migration.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from tray.formats.html import BULLET
from tray.model import Notice


class Marks(NamedTuple):
    """What an entry is recognised by. `title` and `words` are digests; any may be empty."""

    guid: str
    link: str
    title: str
    words: str
    date: str

    @property
    def label(self) -> str:
        return self.title or self.words


class Known(NamedTuple):
    """A stored entry; `listed` if it was in the feed when that last had any entries."""

    marks: Marks
    listed: bool


def marks_of(notice: Notice) -> Marks:
    return Marks(
        guid=notice.guid,
        link=re.sub(r"(?i)^https?:", "", notice.url or ""),
        title=_digest_words(notice.title) if notice.titled else "",
        words=_digest_words(notice.text),
        date=notice.published.isoformat() if notice.published else "",
    )


def distinct(notices: Iterable[Notice], *, by_guid: bool) -> list[tuple[Notice, Marks]]:
    """Drops repeats of one entry within a document."""
    first: dict[Hashable, tuple[Notice, Marks]] = {}
    for notice in notices:
        marks = marks_of(notice)
        first.setdefault(marks.guid if by_guid else marks, (notice, marks))
    return list(first.values())


def public_id(marks: Marks, taken: set[str]) -> str:
    """An id that no other notice of the feed has; adds it to `taken`."""
    choice = marks.guid or _digest("\n".join((marks.link, marks.label)))
    while choice in taken:
        choice = f"{marks.guid}#{_digest(repr((choice, *marks)))}"
    taken.add(choice)
    return choice


def match_by_guid(entries: Sequence[Marks], known: Sequence[Known]) -> dict[int, int]:
    positions = {stored.marks.guid: index for index, stored in enumerate(known)}
    return {index: positions[e.guid] for index, e in enumerate(entries) if e.guid in positions}


def match(entries: Sequence[Marks], known: Sequence[Known]) -> dict[int, int]:
    """Pairs positions in `entries` with positions in `known`, surest evidence first."""
    pairing = _Pairing(entries, known)
    pairing.pair(lambda m: m)
    pairing.pair(lambda m: (m.guid, m.link, m.title, m.words))
    pairing.pair(lambda m: m.title and (m.guid, m.link, m.title, m.date))
    pairing.pair(lambda m: m.title and (m.guid, m.link, m.title), unique=True)
    pairing.pair(lambda m: m.guid and (m.guid, m.link), unique=True)
    pairing.pair(lambda m: m.link and (m.guid, m.link), unique=True, listed=True)
    moved = pairing.unique(lambda m: m.guid)
    pairing.pair(lambda m: m.guid in moved and m.title and (m.guid, m.title), listed=True)
    pairing.pair(lambda m: m.guid in moved and m.words and (m.guid, m.words), listed=True)

    if {e.guid for e in entries if e.guid}.isdisjoint(stored.marks.guid for stored in known):
        # No id survives, so ids say nothing.
        pairing.pair(lambda m: (m.link, m.title, m.words, m.date))
        pairing.pair(lambda m: (m.link, m.label, m.date), listed=True)
        # One entry back under a new id and a new date is as likely to be a recurrence.
        listed = {(stored.marks.link, stored.marks.label) for stored in known if stored.listed}
        returning = sum((entry.link, entry.label) in listed for entry in entries)
        if returning > 1 and any(e.guid for e in (*entries, *(k.marks for k in known))):
            pairing.pair(lambda m: (m.link, m.label), listed=True)
    return pairing.pairs


_Key = Callable[[Marks], Hashable]


class _Pairing:
    def __init__(self, entries: Sequence[Marks], known: Sequence[Known]) -> None:
        self.pairs: dict[int, int] = {}
        self._entries = entries
        self._known = known

    def unique(self, key: _Key) -> set[Hashable]:
        """The keys that exactly one entry and exactly one known entry have."""
        if self._finished:
            return set()
        now, before = Counter(map(key, self._entries)), Counter(key(k.marks) for k in self._known)
        return {value for value, count in now.items() if value and count == before[value] == 1}

    def pair(self, key: _Key, *, unique: bool = False, listed: bool = False) -> None:
        """Pairs, one to one, what is still unpaired and has the same true key."""
        if self._finished:
            return
        allowed = self.unique(key) if unique else None
        taken = set(self.pairs.values())
        candidates = defaultdict(list)
        for index, stored in sorted(enumerate(self._known), key=lambda item: item[1].listed):
            if index not in taken and (stored.listed or not listed):
                candidates[key(stored.marks)].append(index)
        for index, entry in enumerate(self._entries):
            value = index not in self.pairs and key(entry)
            if value and candidates.get(value) and (allowed is None or value in allowed):
                self.pairs[index] = candidates[value].pop()

    @property
    def _finished(self) -> bool:
        return len(self.pairs) == min(len(self._entries), len(self._known))


def _digest_words(text: str) -> str:
    """Blind to spacing, and to the bullets that stand for list markup."""
    words = "".join(text.split()).replace(BULLET, "")
    return _digest(words) if words else ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
