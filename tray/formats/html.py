"""HTML to plain text, in linear time: html.parser is quadratic on unclosed tags."""

import re
from functools import lru_cache
from html import unescape

BULLET = "•"
VOID = frozenset(("br", "hr", "img", "input", "wbr", "col", "area"))  # never closed
TAG = re.compile(
    r"""<(?P<end>/?)(?P<name>[a-zA-Z][\w:-]*+)(?:[\s/](?:"[^"<]*+"|'[^'<]*+'|[^<>])*+)?>"""
)
_HIDDEN = re.compile(
    r"<!--.*?-->|<[!?][a-z][^<>]*+>|<!--.*(?P<open_comment>)"
    r"|<(?P<name>script|style|head|template|svg)(?:\s[^<>]*+)?(?<!/)>"
    r"(?:.*?</(?P=name)\s*>|.*(?P<open_element>))",
    re.IGNORECASE | re.DOTALL,
)
_PARAGRAPHS = (
    "p div h1 h2 h3 h4 h5 h6 ul ol dl table pre blockquote hr section article header footer "
    "figure figcaption details summary aside nav main address center form"
)
_INLINE = (
    "a abbr acronym audio b bdi bdo big body button cite code col colgroup data del dfn em embed "
    "font html i iframe img input ins kbd label link mark meta noscript object option param "
    "picture q rp rt ruby s samp select small source span strike strong sub sup tbody tfoot thead "
    "time track tt u var video wbr"
)
# These stand for the white space that is to be kept, while all the rest is folded.
_NEWLINE, _SPACE, _TAB = "\0", "\1", "\2"
_BREAKS = (
    dict.fromkeys(_PARAGRAPHS.split(), _NEWLINE * 2)
    | dict.fromkeys(_INLINE.split(), "")
    | dict.fromkeys(("br", "tr", "dt", "dd", "caption"), _NEWLINE)
    | {"td": " ", "th": " ", "li": f"{_NEWLINE}{BULLET} "}
)
_CLOSING_BREAKS = _BREAKS | dict.fromkeys(("li", "tr", "dt", "dd"), "")
_KEEP_SPACES = str.maketrans({"\n": _NEWLINE, " ": _SPACE, "\xa0": _SPACE, "\t": _TAB})
_TAG_WITH_PARTS = re.compile(f"({TAG.pattern})")
_ATTRIBUTE = re.compile(r"""\s([\w:.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_ENTITY = re.compile(r"&#?\w{1,32};")
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")
_BLANK_LINES = re.compile(r"\n\n\n+")
_LONE_BULLET = re.compile(rf"{BULLET}(?<![^\n]{BULLET})\n+")


def html_to_text(html: str) -> str:
    if "<" in html:
        html = _HIDDEN.sub(_unless_closed, html)
        if (text := _markup_to_text(html)) is not None:
            return text
    # Plain text in a field meant for HTML: its blank lines are its paragraphs.
    paragraphs = [_folded(decode_entities(part)) for part in _BLANK_LINE.split(html)]
    return "\n\n".join(filter(None, paragraphs))


def looks_like_html(text: str) -> bool:
    """Returns whether a field that may hold HTML or plain text holds HTML.

    It must have an entity or a closing tag, and no unknown tag.
    """
    if "</" not in text and not ("&" in text and _ENTITY.search(text)):
        return False
    return all(tag["name"].lower() in _BREAKS for tag in TAG.finditer(text))


def attributes_of(tag: str) -> dict[str, str]:
    """Returns a tag's attributes, by their names in lower case.

    Values need no quotes. Where a name is repeated, the first value counts.
    """
    found = reversed(_ATTRIBUTE.findall(tag))
    return {name.lower(): decode_entities("".join(value)) for name, *value in found}


def decode_entities(text: str) -> str:
    """Decodes the HTML entities that end in a semicolon, so that `?a=1&copy=2` stays as it is."""
    return _ENTITY.sub(lambda entity: _character(entity[0]), text) if "&" in text else text


_character = lru_cache(maxsize=256)(unescape)


def _unless_closed(hidden: re.Match[str]) -> str:
    """Returns nothing for a script, comment or the like, but keeps one that is never closed.

    An unclosed one is text about markup, such as "XSS through <script>".
    """
    return hidden[0] if hidden.lastgroup in ("open_comment", "open_element") else ""


def _markup_to_text(html: str) -> str | None:
    """Returns the HTML as plain text, or None if it has no markup."""
    html = html.replace(_NEWLINE, "").replace(_SPACE, "").replace(_TAB, "")
    parts = iter(_TAG_WITH_PARTS.split(html))
    pieces = [decode_entities(next(parts))]
    has_markup = has_preformatted = is_preformatted = False
    for tag, is_end, name, after in zip(parts, parts, parts, parts, strict=True):
        name = name.lower()
        # `Vec<T>` and `<version>` are text that an author forgot to escape.
        if is_end or name in _BREAKS or "=" in tag or ":" in name:
            has_markup = True
            pieces.append((_CLOSING_BREAKS if is_end else _BREAKS).get(name, ""))
            if name == "pre":
                has_preformatted, is_preformatted = True, not is_end
        else:
            after = tag + after
        if after:
            after = decode_entities(after)
            pieces.append(after.translate(_KEEP_SPACES) if is_preformatted else after)
    if not has_markup:
        return None
    text = _folded("".join(pieces)).replace(_NEWLINE, "\n")
    text = text.replace(" \n", "\n").replace("\n ", "\n")
    if has_preformatted:
        lines = text.replace(_SPACE, " ").replace(_TAB, "\t").split("\n")
        text = "\n".join(line.rstrip() for line in lines)
    text = text.strip()
    if "\n\n\n" in text:
        text = _BLANK_LINES.sub("\n\n", text)
    return _LONE_BULLET.sub(f"{BULLET} ", text) if BULLET in text else text


def _folded(text: str) -> str:
    """Returns the text with one space for each run of white space.

    Most text is like that already, and takes a quick path.
    """
    if "  " not in text and text.replace(_NEWLINE, "").isprintable():
        return text.strip(" ")
    return " ".join(text.split())
