"""Reads one element of an XML feed: its name whatever its prefix, and its text as plain text."""

import base64
from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from tray.formats.html import VOID, html_to_text, looks_like_html
from tray.formats.xmlrecovery import AS_WRITTEN

# The prefix that the mappings use for each namespace. The feed formats themselves have none.
_PREFIXES = {
    "www.w3.org/2005/atom": "",
    "purl.org/atom/ns": "",
    "purl.org/rss/1.0": "",
    "my.netscape.com/rdf/simple/0.9": "",
    "backend.userland.com/rss2": "",
    "purl.org/dc/elements/1.1": "dc",
    "purl.org/dc/terms": "dcterms",
    "purl.org/rss/1.0/modules/content": "content",
    "search.yahoo.com/mrss": "media",
    "www.itunes.com/dtds/podcast-1.0.dtd": "itunes",
    "www.w3.org/1999/xhtml": "xhtml",
}


def usual_names(root: Element) -> dict[str, str]:
    """Maps each tag in the document to its name in lower case, with its namespace's usual prefix.

    A prefix's first declaration holds throughout, and one never declared is taken as written.
    """
    prefixes: dict[str, str] = {}
    for element in filter(Element.keys, root.iter()):
        for key, address in element.items():
            if key.startswith("xmlns:"):
                usual = _PREFIXES.get(address.lower().partition("//")[2].rstrip("/#"))
                if usual is not None:
                    prefixes.setdefault(key.removeprefix("xmlns:").lower(), usual)
    root_prefix, _, root_name = root.tag.lower().rpartition(":")
    if root_name != "rdf":
        prefixes[root_prefix] = ""  # else a misspelt namespace would hide every entry
    names = {}
    for tag in {element.tag for element in root.iter()}:
        written, _, name = tag.lower().rpartition(":")
        prefix = prefixes.get(written, written)
        names[tag] = f"{prefix}:{name}" if prefix else name
    return names


def attribute(element: Element, name: str, default: str = "") -> str:
    """Returns the value of an attribute, whatever the letter case of its name."""
    for key, value in element.items():
        if key.lower() == name:
            return value.strip()
    return default


def bare_text(element: Element | None) -> str:
    if element is None:
        return ""
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def plain_text(element: Element, kind: str) -> str:
    """Returns an element's content as plain text.

    `kind` is text, html, xhtml or unknown, and holds unless the element gives its own type.
    """
    text = element.text or ""
    if element.keys():
        kind = _declared_kind(element) or kind
        if kind == "binary":
            return ""
        if element.get("mode") == "base64":
            text = _from_base64(text)
    if len(element):
        return html_to_text("".join(_inner_html(element, is_escaped=kind != "html")))
    if kind in ("html", "xhtml") or (kind == "unknown" and looks_like_html(text)):
        return html_to_text(text)
    return text.strip()


def _declared_kind(element: Element) -> str | None:
    declared = attribute(element, "type").lower()
    if "html" in declared:
        return "xhtml" if "xhtml" in declared else "html"
    if declared.startswith(("text", "plain")) or declared.endswith("xml"):
        return "text"
    return "binary" if "/" in declared else None


def _from_base64(text: str) -> str:
    try:
        return base64.b64decode(text).decode(errors="replace")
    except ValueError:
        return text


def _inner_html(parent: Element, *, is_escaped: bool) -> Iterator[str]:
    """Yields an element's content as HTML, piece by piece.

    In a field meant for HTML, the text between real tags is itself HTML, and stays as it is.
    """
    pending: list[Element | str] = []

    def push_content(element: Element) -> None:
        for child in reversed(element):
            pending.extend((as_html(child.tail), child))
        pending.append(as_html(element.text))

    def as_html(text: str | None) -> str:
        return escape(text, quote=False) if text and is_escaped else text or ""

    push_content(parent)
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif written := item.get(AS_WRITTEN):
            yield written
        else:
            name = item.tag.rpartition(":")[2].lower()
            yield f'<{name} tag="">'  # with an attribute, even an unknown tag counts as markup
            if name not in VOID:
                pending.append(f"</{name}>")
            push_content(item)
