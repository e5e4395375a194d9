"""HTML to plain text, in linear time: html.parser is quadratic on unclosed tags."""

import re
from html import unescape

BULLET = "•"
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
_BREAKS = (
    dict.fromkeys(_PARAGRAPHS.split(), "\n\n")
    | dict.fromkeys(_INLINE.split(), "")
    | dict.fromkeys(("br", "tr", "dt", "dd", "caption"), "\n")
    | {"td": " ", "th": " ", "li": f"\n{BULLET} "}
)


def html_to_text(html: str) -> str:
    # What is never closed is no script or comment, but text about one: "XSS through <script>".
    html = _HIDDEN.sub(lambda found: found[0] if "open" in str(found.lastgroup) else "", html)
    if not any(map(_is_markup, TAG.finditer(html))):
        # Plain text in a field meant for HTML: its blank lines are its paragraphs.
        paragraphs = (" ".join(_unescape(part).split()) for part in re.split(r"\n[ \t]*\n", html))
        return "\n\n".join(filter(None, paragraphs))
    pieces, position, preformatted = [], 0, False
    for tag in filter(_is_markup, TAG.finditer(html)):
        pieces.append(_text(html[position : tag.start()], preformatted))
        name, position = tag["name"].lower(), tag.end()
        if not tag["end"] or name not in ("li", "tr", "dt", "dd"):
            pieces.append(_BREAKS.get(name, ""))
        if name == "pre":
            preformatted = not tag["end"]
    pieces.append(_text(html[position:], preformatted))
    lines = (" ".join(filter(None, line.split(" "))) for line in "".join(pieces).split("\n"))
    text = "\n".join(line.replace("\xa0", " ").rstrip() for line in lines)
    return re.sub(rf"(?m)^{BULLET}\n+", f"{BULLET} ", re.sub(r"\n{3,}", "\n\n", text)).strip()


def _is_markup(tag: re.Match[str]) -> bool:
    """`Vec<T>` and `<version>` are text that an author forgot to escape."""
    name = tag["name"].lower()
    return name in _BREAKS or bool(tag["end"]) or "=" in tag[0] or ":" in name


def _text(html: str, preformatted: bool) -> str:
    if preformatted or not html:
        return _unescape(html).replace(" ", "\xa0")  # survives the folding of spaces
    return re.sub(r"\s+", " ", _unescape(html))


def _unescape(html: str) -> str:
    return decode_entities(html) if "&" in html else html


def decode_entities(text: str) -> str:
    """Only those closed by a semicolon, so that `?a=1&copy=2` stays as it is."""
    return re.sub(r"&#?\w{1,32};", lambda entity: unescape(entity[0]), text)
