"""Decides which entries of a feed are ones we already know. docs/identity.md has examples.

Each entry's fingerprint has its guid, its link, its date, and digests of its title and text that
ignore markup and spacing. Entries are paired with stored ones by the steps below, and whatever is
left is new. The Bentoo feed and Portage have reliable ids, and are matched by those alone.

Release 0.1.0 could garble an entry's encoding or miss its date. Such an entry is still recognised,
unless the feed has changed and no part of its fingerprint survives.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple, Protocol

from tray.formats.fingerprints import (
    Fingerprint,
    StoredFingerprint,
    digest,
    fingerprint_of,
    stable_address,
    upgraded,
)
from tray.formats.misreadings import ascii_outline, could_be_misreading
from tray.model.notices import Notice

__all__ = [
    "Fingerprint",
    "StoredFingerprint",
    "TakenIds",
    "distinct",
    "fingerprint_of",
    "lookup_keys",
    "match",
    "match_by_guid",
    "public_id",
    "upgraded",
]


class MatchStep(NamedTuple):
    """One test that pairs an entry with a stored entry by parts of their fingerprints.

    The parts in `same` must be equal, and those in `needs` must not be empty. Exactly one entry and
    one stored entry must have the `unique` parts. With `listed`, the stored entry must be listed.
    """

    same: tuple[str, ...]
    needs: tuple[str, ...] = ()
    unique: tuple[str, ...] = ()
    listed: bool = False


_PLACE = ("guid", "link")
UNCHANGED = MatchStep((*_PLACE, "title", "words", "date"))
REDATED = MatchStep((*_PLACE, "title", "words"))
TEXT_EDITED = MatchStep((*_PLACE, "title", "date"), needs=("title",))
TEXT_EDITED_AND_REDATED = MatchStep((*_PLACE, "title"), needs=("title",), unique=(*_PLACE, "title"))
REWRITTEN_BEHIND_GUID = MatchStep(_PLACE, needs=("guid",), unique=_PLACE)
REWRITTEN_BEHIND_LINK = MatchStep(_PLACE, needs=("link",), unique=_PLACE, listed=True)
MOVED_WITH_TITLE = MatchStep(
    ("guid", "title"), needs=("guid", "title"), unique=("guid",), listed=True
)
MOVED_WITH_TEXT = MatchStep(
    ("guid", "words"), needs=("guid", "words"), unique=("guid",), listed=True
)
RENUMBERED = MatchStep(("link", "title", "words", "date"))
RENUMBERED_AND_EDITED = MatchStep(("link", "label", "date"), listed=True)
RENUMBERED_AND_REDATED = MatchStep(("link", "label"), listed=True)

_STEPS_WITH_GUIDS = (
    UNCHANGED,
    REDATED,
    TEXT_EDITED,
    TEXT_EDITED_AND_REDATED,
    REWRITTEN_BEHIND_GUID,
    REWRITTEN_BEHIND_LINK,
    MOVED_WITH_TITLE,
    MOVED_WITH_TEXT,
)


class TakenIds(Protocol):
    """The public ids that are in use in one feed."""

    def __contains__(self, notice_id: str, /) -> bool: ...

    def add(self, notice_id: str, /) -> None: ...


def distinct(notices: Iterable[Notice], *, by_guid: bool) -> list[tuple[Notice, Fingerprint]]:
    """Drops repeats of one entry within a document."""
    first: dict[Hashable, tuple[Notice, Fingerprint]] = {}
    for notice in notices:
        fingerprint = fingerprint_of(notice, by_guid=by_guid)
        first.setdefault(fingerprint.guid if by_guid else fingerprint, (notice, fingerprint))
    return list(first.values())


def public_id(notice: Notice, fingerprint: Fingerprint, taken: TakenIds) -> str:
    """Returns an id that no other notice of the feed has, and adds it to `taken`.

    The id is the publisher's guid, if there is one and it is free.
    """
    choice = notice.guid or digest("\n".join((fingerprint.link, fingerprint.label)))
    while choice in taken:
        choice = f"{notice.guid}#{digest(repr((choice, notice.guid, *fingerprint[1:])))}"
    taken.add(choice)
    return choice


def lookup_keys(fingerprint: Fingerprint) -> tuple[int, int]:
    """Returns two signed 64-bit hashes, to index stored entries by.

    A stored entry that is not listed can affect a match only if it shares its first or its second
    key with an entry. The first serves the steps that compare guids, and the second RENUMBERED.
    """
    anchor = stable_address(fingerprint.guid) or f"\n{fingerprint.link or fingerprint.label}"
    return _hash64(anchor), _hash64("\n".join(fingerprint[1:]))


def match_by_guid(
    entries: Sequence[Fingerprint], known: Sequence[StoredFingerprint]
) -> dict[int, int]:
    positions = {stored.fingerprint.guid: index for index, stored in enumerate(known)}
    pairs = {index: positions[e.guid] for index, e in enumerate(entries) if e.guid in positions}
    # An upgrade that did not know the ids to be trusted has shortened those that are addresses.
    taken = set(pairs.values())
    shortened = defaultdict(list)
    for index, stored in enumerate(known):
        if stored.is_inexact and index not in taken:
            shortened[stored.fingerprint.guid].append(index)
    for index, entry in enumerate(entries):
        if index not in pairs and (candidates := shortened.get(stable_address(entry.guid))):
            pairs[index] = candidates.pop()
    return pairs


def match(
    entries: Sequence[Fingerprint], known: Sequence[StoredFingerprint], same_body: bool = False
) -> dict[int, int]:
    """Pairs positions in `entries` with positions in `known`, surest evidence first.

    `known` is in stored order, oldest first. `same_body` says that the document is byte for byte
    the one that the listed entries came from, so that none of its entries is new.
    """
    pairing = _Pairing(entries, known)
    for step in _STEPS_WITH_GUIDS:
        pairing.take(step)
    if _no_guid_survives(entries, known):
        pairing.take(RENUMBERED)
        pairing.take(RENUMBERED_AND_EDITED)
        if _several_return_under_new_guids(entries, known):
            pairing.take(RENUMBERED_AND_REDATED)
    if any(stored.is_inexact and stored.listed for stored in known):
        for clue in (_guid_clue, _link_clue, _text_clue, _title_clue, _time_clue):
            pairing.take_misread(clue)
    if same_body:
        pairing.take_rest_in_order()
    return pairing.pairs


def _no_guid_survives(entries: Sequence[Fingerprint], known: Sequence[StoredFingerprint]) -> bool:
    return {e.guid for e in entries if e.guid}.isdisjoint(
        stored.fingerprint.guid for stored in known
    )


def _several_return_under_new_guids(
    entries: Sequence[Fingerprint], known: Sequence[StoredFingerprint]
) -> bool:
    """Returns whether more than one listed entry is back with the same link and title or text.

    A single entry that is back under a new guid and a new date is as likely to be a recurrence.
    """
    listed = [stored.fingerprint for stored in known if stored.listed]
    before = {(fingerprint.link, fingerprint.label) for fingerprint in listed}
    returning = sum((entry.link, entry.label) in before for entry in entries)
    return returning > 1 and any(fingerprint.guid for fingerprint in (*entries, *listed))


def _guid_clue(fingerprint: Fingerprint) -> str:
    return ascii_outline(fingerprint.guid)


def _link_clue(fingerprint: Fingerprint) -> str:
    return ascii_outline(fingerprint.link)


def _text_clue(fingerprint: Fingerprint) -> str:
    return fingerprint.words


def _title_clue(fingerprint: Fingerprint) -> str:
    return fingerprint.title


def _time_clue(fingerprint: Fingerprint) -> str:
    """Returns the entry's date, or nothing if it has no time: too many entries share a day."""
    return "" if "T00:00:00" in fingerprint.date else fingerprint.date


class _Pairing:
    def __init__(self, entries: Sequence[Fingerprint], known: Sequence[StoredFingerprint]) -> None:
        self.pairs: dict[int, int] = {}
        self._entries = entries
        self._known = known

    def take(self, step: MatchStep) -> None:
        """Pairs, one to one, what is still unpaired and fits the step."""
        if len(self.pairs) == min(len(self._entries), len(self._known)):
            return
        key = attrgetter(*step.same)
        candidates = defaultdict(list)
        # The listed ones go last, and so are taken first.
        for index in sorted(self._unpaired_known(), key=lambda index: self._known[index].listed):
            if self._known[index].listed or not step.listed:
                candidates[key(self._known[index].fingerprint)].append(index)
        fitting = [
            (index, entry)
            for index, entry in self._unpaired_entries()
            if key(entry) in candidates and all(getattr(entry, part) for part in step.needs)
        ]
        if fitting and step.unique:
            unique_key = attrgetter(*step.unique)
            unique = self._unique(unique_key, self._known)
            fitting = [(index, entry) for index, entry in fitting if unique_key(entry) in unique]
        for index, entry in fitting:
            if remaining := candidates[key(entry)]:
                self.pairs[index] = remaining.pop()

    def take_misread(self, clue: Callable[[Fingerprint], str]) -> None:
        """Pairs an entry with one that 0.1.0 stored, if only those two share the `clue`.

        The rest of their fingerprints must not contradict the pairing.
        """
        unique = self._unique(clue, [stored for stored in self._known if stored.listed]) - {""}
        candidates = {
            clue(self._known[index].fingerprint): index
            for index in self._unpaired_known()
            if self._known[index].listed and self._known[index].is_inexact
        }
        for index, entry in self._unpaired_entries():
            stored = candidates.get(clue(entry)) if clue(entry) in unique else None
            if stored is not None and could_be_misreading(entry, self._known[stored].fingerprint):
                self.pairs[index] = stored

    def take_rest_in_order(self) -> None:
        newest_first = [i for i in reversed(self._unpaired_known()) if self._known[i].listed]
        unpaired = [index for index, _ in self._unpaired_entries()]
        self.pairs.update(zip(unpaired, newest_first, strict=False))

    def _unpaired_entries(self) -> list[tuple[int, Fingerprint]]:
        return [(index, e) for index, e in enumerate(self._entries) if index not in self.pairs]

    def _unpaired_known(self) -> list[int]:
        taken = set(self.pairs.values())
        return [index for index in range(len(self._known)) if index not in taken]

    def _unique(
        self, key: Callable[[Fingerprint], Hashable], known: Iterable[StoredFingerprint]
    ) -> set[Hashable]:
        """Returns the keys that exactly one entry and exactly one of `known` have."""
        now, before = Counter(map(key, self._entries)), Counter(key(k.fingerprint) for k in known)
        return {value for value, count in now.items() if count == before[value] == 1}


def _hash64(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)
