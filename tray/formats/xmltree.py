"""Parses untrusted XML with expat, which is never shown a DTD and so opens and expands nothing.

Names stay as they are written, prefix and all, because feeds use prefixes that they never declare.
"""

from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from tray.base.errors import UnreadableError
from tray.formats import xmltext
from tray.i18n.problem import Problem

MAX_DEPTH = 200


class NotWellFormedError(Exception):
    """Mending the text was not enough. `line` counts from the root element."""

    def __init__(self, mended: str, line: int) -> None:
        super().__init__(line)
        self.mended = mended
        self.line = line


def read_tree(prolog: str, markup: str) -> Element:
    """Raises NotWellFormedError, or UnreadableError past a limit."""
    try:
        return parse(markup)
    except expat.ExpatError:
        mended = xmltext.mend(prolog, markup)
    try:
        return parse(mended)
    except expat.ExpatError as error:
        raise NotWellFormedError(mended, error.lineno) from None


def parse(markup: str) -> Element:
    """`markup` starts at its root element. Raises ExpatError, or UnreadableError if too deep."""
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
