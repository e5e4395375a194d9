"""Takes apart GLib's GVariant serialisation, as far as Flatpak's files need it.

A container ends with the offsets at which its parts end. Each function splits one level, so that
nothing is decoded that is not needed. All raise ValueError for damaged data.
"""

from collections.abc import Iterator

# The letters for the members of a tuple: text or bytes, a 64-bit number, and any container that
# holds a variant. The last two are aligned to 8 bytes.
TEXT, NUMBER, CONTAINER = "s", "t", "v"
_ALIGNMENT = 8


def members(data: bytes, kinds: str) -> list[bytes]:
    """Splits a tuple into its members. `kinds` has one letter for each member."""
    width, found, start, limit = _offset_width(data), [], 0, len(data)
    for position, kind in enumerate(kinds, 1):
        start = start if kind == TEXT else _aligned(start)
        if kind == NUMBER:
            end = start + 8
        elif position == len(kinds):
            end = limit
        else:
            limit -= width
            end = int.from_bytes(data[limit : limit + width], "little")
        if not start <= end <= limit:
            raise ValueError("a member lies outside its tuple")
        found.append(data[start:end])
        start = end
    return found


def elements(data: bytes) -> Iterator[bytes]:
    """Splits an array of containers."""
    width, start = _offset_width(data), 0
    table = int.from_bytes(data[-width:], "little")
    if table > len(data) or (len(data) - table) % width:
        raise ValueError("an array has no table of offsets")
    for place in range(table, len(data), width):
        end = int.from_bytes(data[place : place + width], "little")
        if not start <= end <= table:
            raise ValueError("an element lies outside its array")
        yield data[start:end]
        start = _aligned(end)


def by_name(data: bytes) -> dict[str, bytes]:
    """Splits an array of pairs, each of a name and a container."""
    pairs = (members(each, TEXT + CONTAINER) for each in elements(data))
    return {text(name): value for name, value in pairs}


def dictionary(data: bytes) -> dict[str, bytes]:
    """Splits an `a{sv}`, and gives each value without its type."""
    return {name: variant(value) for name, value in by_name(data).items()}


def variant(data: bytes) -> bytes:
    return data.rpartition(b"\0")[0]


def text(data: bytes) -> str:
    return data.removesuffix(b"\0").decode(errors="replace")


def _offset_width(data: bytes) -> int:
    return 1 if len(data) < 2**8 else 2 if len(data) < 2**16 else 4


def _aligned(offset: int) -> int:
    return -(-offset // _ALIGNMENT) * _ALIGNMENT
