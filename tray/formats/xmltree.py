"""Mends the slips that real feeds have in their untrusted XML, and parses it with expat.

expat is never shown a DTD, and so opens and expands nothing. Names stay as they are written,
prefix and all, because feeds use prefixes that they never declare.
"""

import re
from functools import lru_cache, partial
from html.entities import html5
from itertools import count
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from tray.base.errors import UnreadableError
from tray.formats.notice_builder import TERMINAL_CODE
from tray.i18n.problem import Problem

MAX_EXPANSION = 2**20
MAX_SLIPS = 20_000
LITERAL = r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"

_FORBIDDEN = re.compile("[\0-\b\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_PROLOG = re.compile(
    r"<!--.*?(?:-->|\Z)|<!ENTITY(?:\"[^\"]*+\"|'[^']*+'|[^>])*+|<(?=[^\W\d])", re.S
)
_ENTITY = re.compile(r"""<!ENTITY\s++([\w.-]++)\s++(?:"([^"]*+)"|'([^']*+)')""")
_ESCAPE_REFERENCE = re.compile(r"&#(?:0*+27|[xX]0*+1[bB]);")
_SLIP = re.compile(
    rf"(?P<literal>{LITERAL})"
    r"|&(?!(?:amp|lt|gt|quot|apos);)(?:(?P<name>#?[\w.-]{1,40});)?"
    r"|<(?![^\W\d][^<>]*+>|/[^\W\d][^<>]*+>|\?[^<>]*+>)"
    # A tag after all, if its other "<" is inside an attribute.
    r"(?P<tag>[\w:-]++(?:\s++[\w:-]++=(?:\"[^\"]{0,4096}+\"|'[^']{0,4096}+')){1,40}+\s*+/?>)?",
    re.DOTALL,
)


def without_forbidden(text: str) -> str:
    """Removes the characters that XML forbids, and a terminal's colour codes."""
    return _FORBIDDEN.sub("", TERMINAL_CODE.sub("", _ESCAPE_REFERENCE.sub("\x1b", text)))


def split_prolog(text: str) -> tuple[str, str]:
    """Splits the text into what comes before the first element, and the rest."""
    root = next((found for found in _PROLOG.finditer(text) if found[0] == "<"), None)
    return (text[: root.start()], text[root.start() :]) if root else (text, "")


def mend(prolog: str, markup: str) -> str:
    """Escapes each bare `&` and `<`, and expands entities, so that the parser needs no DTD."""
    entities = {found[1]: found[2] or found[3] or "" for found in _ENTITY.finditer(prolog)}
    budget, slips = MAX_EXPANSION, count(1)

    def mended(slip: re.Match[str], nested: bool = False) -> str:
        nonlocal budget
        name = slip["name"]
        if slip["literal"]:
            return slip[0]
        if not name:
            if next(slips) > MAX_SLIPS:
                raise UnreadableError(Problem("xml-too-damaged"))
            if slip["tag"]:
                inside = slip["tag"].replace("<", "&lt;")
                return "<" + _SLIP.sub(partial(mended, nested=nested), inside)
            return f"&#{ord(slip[0])};"
        if name not in entities:
            return _reference(name)
        budget -= len(entities[name]) + 32
        if nested or budget < 0:
            raise UnreadableError(Problem("xml-entities-refused"))
        return _SLIP.sub(partial(mended, nested=True), entities[name])

    return _SLIP.sub(mended, markup)


@lru_cache(maxsize=256)
def _reference(name: str) -> str:
    if number := re.fullmatch(r"#(?:([0-9]+)|[xX]([0-9a-fA-F]+))", name):
        code = int(number[1]) if number[1] else int(number[2], 16)
        allowed = code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
        return f"&#{code};" if allowed and not _FORBIDDEN.match(chr(code)) else ""
    characters = html5.get(f"{name};")
    return "".join(f"&#{ord(c)};" for c in characters) if characters else f"&amp;{name};"


MAX_DEPTH = 200
MAX_ATTRIBUTES = 1000
_ATTRIBUTE = r"""\s++[^\s<>=]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+')"""
_CROWDED_TAG = re.compile(rf"<[^\s<>]++(?:{_ATTRIBUTE}){{{MAX_ATTRIBUTES + 1}}}+")


class NotWellFormedError(Exception):
    """The XML can't be parsed even after mending. `line` counts from the root element."""

    def __init__(self, mended: str, line: int) -> None:
        super().__init__(line)
        self.mended = mended
        self.line = line


def read_tree(prolog: str, markup: str) -> Element:
    """Parses the markup, mending it if need be, and returns the root element.

    Raises NotWellFormedError, or UnreadableError if the markup exceeds a limit.
    """
    if _CROWDED_TAG.search(markup):  # expat's time grows faster than a tag's attributes
        raise UnreadableError(Problem("xml-too-many-attributes", limit=MAX_ATTRIBUTES))
    try:
        return parse(markup)
    except expat.ExpatError:
        mended = mend(prolog, markup)
    try:
        return parse(mended)
    except expat.ExpatError as error:
        raise NotWellFormedError(mended, error.lineno) from None


def parse(markup: str) -> Element:
    """Parses markup that starts at its root element, and returns that element.

    Raises ExpatError, or UnreadableError if it is nested too deeply.
    """
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    # In pieces, so that other threads get a turn; in few, as expat rereads a token that spans them.
    size = max(2**18, len(markup) // 16)
    for start in range(0, len(markup), size):
        parser.Parse(markup[start : start + size], False)
    parser.Parse("", True)
    root = builder.close()
    _check_depth(root)
    return root


def _check_depth(root: Element) -> None:
    parents = [root]
    for _ in range(MAX_DEPTH - 1):
        parents = [child for parent in parents for child in parent if len(child)]
    if parents:
        raise UnreadableError(Problem("xml-too-deep", limit=MAX_DEPTH))
