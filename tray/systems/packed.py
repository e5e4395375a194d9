"""Many notices in little memory, on their way from the child to the store.

Python seldom returns the memory of small objects to the system. A tray that held thousands of
notices at once would stay that much larger, so it unpacks and stores a few at a time.
"""

import gc
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain, islice, starmap
from operator import attrgetter

from tray.model import Notice
from tray.systems.heap import returning_freed_memory

_BATCH = 25
_values = attrgetter(*(field.name for field in fields(Notice)))  # which pickle twice as fast


class PackedNotices:
    """All that are in force, each with a trusted guid of its own."""

    def __init__(self, notices: Iterable[Notice]) -> None:
        self._batches: list[bytes] = []
        self._count = 0
        rest = iter(notices)
        while batch := tuple(islice(rest, _BATCH)):
            self._batches.append(pickle.dumps(list(map(_values, batch))))
            self._count += len(batch)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, notice: object) -> bool:
        return any(each == notice for each in self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PackedNotices | tuple) and tuple(self) == tuple(other)

    def __iter__(self) -> Iterator[Notice]:
        return chain.from_iterable(map(_unpacked, self._batches))

    def batches_from_last(self) -> Iterator[tuple[Notice, ...]]:
        return map(_unpacked, reversed(self._batches))

    def discard(self) -> None:
        """Gives their memory back to the system. Reading them afterwards raises."""
        with returning_freed_memory():
            del self._batches
            gc.collect()  # also empties Python's lists of spare tuples, which unpacking has filled


def _unpacked(batch: bytes) -> tuple[Notice, ...]:
    return tuple(starmap(Notice, pickle.loads(batch)))
