"""Rewrites a feed whose tags don't balance as well-formed XML, mostly for unescaped HTML.

An element that is never closed must not swallow what follows it. So it is left empty, unless it is
an entry or the channel, which end where they must, or a field, which keeps its first text.
"""

import re
from html import escape

from tray.base.errors import UnreadableError
from tray.formats.html import VOID, attributes_of
from tray.formats.xmltree import LITERAL, MAX_DEPTH, MAX_SLIPS
from tray.i18n.problem import Problem

AS_WRITTEN = "as-written"  # the attribute that holds an unclosed tag, which may be text: Vec<T>

_TOKEN = re.compile(rf"""({LITERAL}|<(?:=\s*+"[^"<]*+"|=\s*+'[^'<]*+'|[^<>])*+>)""", re.DOTALL)
_TAG_NAME = re.compile(r"</?([A-Za-z_][\w:.-]*+)(?=[\s/>])", re.ASCII)
_ATTRIBUTE_NAME = re.compile(r"[a-z_][a-z0-9_:.-]*")
_SECTION = "<![CDATA["
_NEXT_ENTRY = re.compile(r"</(?:item|entry)\s*+>\s*+<(?:item|entry)[\s>]", re.IGNORECASE)
_OPENED = re.compile(r"<([\w:.-]++)[^<>]*+>[^<>]*+$")
_ENTRIES = ("item", "entry")
_CONTAINERS = (*_ENTRIES, "channel", "feed", "rss", "rdf")


def with_sections_closed(markup: str) -> str:
    """Closes each CDATA section that was cut off before its `]]>`.

    Such a section would run on into a later entry. That is still well-formed XML, so it is
    recognised by a section that holds the start of another.
    """
    pieces, done, position, end = [], 0, 0, -1
    while (start := markup.find(_SECTION, position)) >= 0:
        if end < start and (end := markup.find("]]>", start)) < 0:
            break
        inner = markup.find(_SECTION, start + 1, end)
        cut = _NEXT_ENTRY.search(markup, start, inner) if inner > 0 else None
        field = _OPENED.search(markup, max(start - 200, 0), start) if cut else None
        if cut and field:
            closing = markup.rfind(f"</{field[1]}", start, cut.start())
            place, tag = (closing, "") if closing > 0 else (cut.start(), f"</{field[1]}>")
            pieces += [markup[done:place], f"]]>{tag}"]
            done = position = place
        else:
            position = end
    return "".join((*pieces, markup[done:])) if pieces else markup


def balanced(mended: str) -> str:
    """Rewrites the markup so that every tag is closed, or raises UnreadableError.

    `mended` is the root element as `xmltree.mend` returns it.
    """
    _, root, *pieces = _TOKEN.split(mended)
    if len(pieces) < 3 or not pieces[-2].startswith("</"):  # a comment or CDATA has no end
        raise UnreadableError(Problem("xml-too-damaged"))
    writer = _Writer(root)
    for text, token in zip(pieces[:-3:2], pieces[1:-2:2], strict=True):
        writer.add_text(text)
        writer.add_token(token)
    return writer.finish()


class _Writer:
    def __init__(self, root: str) -> None:
        found = _TAG_NAME.match(root)
        if not found:
            raise UnreadableError(Problem("xml-too-damaged"))
        self._output = [_start_tag(found[1].lower(), root)]
        self._names = [found[1].lower()]  # of the open elements
        self._starts = [(0, root)]  # where each is in the output, and how it was written
        self._slips = 0

    def add_text(self, text: str) -> None:
        self._output.append(text.replace("<", "&lt;").replace(">", "&gt;"))

    def add_token(self, token: str) -> None:
        if token.startswith("<![CDATA["):
            self._output.append(token)
        elif found := _TAG_NAME.match(token):
            name = found[1].lower()
            if name == self._names[0]:
                return  # the seam between two documents sent as one
            if token[1] == "/":
                self._end(name)
            else:
                self._start(name, token)
        elif token[1] not in "!?":
            self.add_text(token)  # such as <someone@example.org>

    def finish(self) -> str:
        while len(self._names) > 1:
            self._abandon()
        return "".join((*self._output, f"</{self._names[0]}>"))

    def _start(self, name: str, token: str) -> None:
        if name == self._names[-1] and _local(name) in _ENTRIES:
            self._abandon()
        if token.endswith("/>") or name in VOID:
            if not token.endswith("/>"):
                self._count_slip()
            self._output.append(f"{_start_tag(name, token)}</{name}>")
            return
        self._names.append(name)
        self._starts.append((len(self._output), token))
        self._output.append(_start_tag(name, token))
        if len(self._names) > MAX_DEPTH:
            raise UnreadableError(Problem("xml-too-deep", limit=MAX_DEPTH))

    def _end(self, name: str) -> None:
        if name not in self._names:
            self._count_slip()
            return
        while self._names[-1] != name:
            self._abandon()
        self._starts.pop()
        self._output.append(f"</{self._names.pop()}>")

    def _abandon(self) -> None:
        """Ends the innermost open element, which has no closing tag."""
        self._count_slip()
        name, (start, token) = self._names.pop(), self._starts.pop()
        output = self._output
        if _local(self._names[-1]) not in _CONTAINERS:
            output[start] = f'<{name} {AS_WRITTEN}="{escape(token)}"/>'
        elif _local(name) in _CONTAINERS:
            output.append(f"</{name}>")
        else:
            end = start + 1
            while end < len(output) and not _TAG_NAME.match(output[end]):
                end += 1
            output[end - 1] += f"</{name}>"

    def _count_slip(self) -> None:
        self._slips += 1
        if self._slips > MAX_SLIPS:
            raise UnreadableError(Problem("xml-too-damaged"))


def _start_tag(name: str, token: str) -> str:
    if "=" not in token:
        return f"<{name}>"
    attributes = "".join(
        f' {key}="{escape(value)}"'
        for key, value in attributes_of(token).items()
        if _ATTRIBUTE_NAME.fullmatch(key)
    )
    return f"<{name}{attributes}>"


def _local(name: str) -> str:
    return name.rpartition(":")[2]
