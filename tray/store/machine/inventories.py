"""The last scan's inventory, and its index of advisories. Both are read only on demand."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from tray.base.codec import decode, encode
from tray.model.inventory import InventoryEntry
from tray.store.database import Database

_QUICKEST = 1


class PackedInventory(NamedTuple):
    """A scan's inventory and its index of advisories, both compressed.

    The scan's child process packs them, so that the tray can store them without unpacking.
    """

    entries: bytes
    mentions: bytes

    @classmethod
    def of(cls, entries: Sequence[InventoryEntry], mentions: Iterable[str]) -> Self:
        texts = encode(entries), "".join(mentions)
        return cls(*(zlib.compress(text.encode(errors="replace"), _QUICKEST) for text in texts))


class Inventories:
    """Stores the packed inventory from the last scan of each of the machine's sources."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def entries(self) -> list[InventoryEntry]:
        lists = self._database.stream(
            "SELECT entries FROM inventories",
            (),
            lambda row: decode(_unpacked(row[0]), list[InventoryEntry]),
        )
        return [entry for each in lists for entry in each]

    def mentions(self) -> str:
        query = "SELECT mentions FROM inventories"
        return "".join(self._database.stream(query, (), lambda row: _unpacked(row[0])))

    def has(self, source: str, packed: PackedInventory) -> bool:
        query = "SELECT 1 FROM inventories WHERE (source, entries, mentions) = (?, ?, ?)"
        return bool(self._database.rows(query, (source, *packed)))

    def save(self, source: str, packed: PackedInventory) -> None:
        self._database.write("REPLACE INTO inventories VALUES (?, ?, ?)", (source, *packed))


def _unpacked(data: bytes) -> str:
    try:
        return zlib.decompress(data).decode()
    except zlib.error as error:
        raise ValueError("it can't be unpacked") from error
