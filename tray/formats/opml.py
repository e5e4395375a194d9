"""Lists of feeds in OPML."""

from collections.abc import Iterable
from typing import NamedTuple
from xml.etree import ElementTree

from tray.errors import UnreadableError
from tray.formats import xmltext
from tray.text import one_line


class Outline(NamedTuple):
    """`url` is empty for an outline that is neither a feed nor a folder."""

    title: str
    url: str


def read_opml(data: bytes) -> list[Outline]:
    prolog, markup = xmltext.split_prolog(xmltext.decode(data))
    if not markup[:5].lower() == "<opml":
        raise UnreadableError("not an OPML file")
    try:
        root = ElementTree.fromstring(xmltext.repair(prolog, markup))
    except ElementTree.ParseError as error:
        # Decoding may add a line before the root, so count from the end of the original's prolog.
        line = error.position[0] + data.lower().partition(b"<opml")[0].count(b"\n")
        raise UnreadableError(f"the OPML is damaged near line {line}") from None
    outlines = []
    for element in root.iter():
        fields = {name.lower(): one_line(value, 4096) for name, value in element.attrib.items()}
        is_outline = element.tag.rpartition("}")[2].lower() == "outline"
        is_folder = len(element) or not fields.keys() & {"type", "url", "htmlurl", "xmlurl"}
        if is_outline and (fields.get("xmlurl") or not is_folder):
            title = fields.get("text") or fields.get("title", "")
            outlines.append(Outline(title, fields.get("xmlurl", "")))
    return outlines


def write_opml(outlines: Iterable[Outline]) -> bytes:
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "notice-tray feeds"
    body = ElementTree.SubElement(root, "body")
    for title, url in outlines:
        ElementTree.SubElement(body, "outline", type="rss", text=title, title=title, xmlUrl=url)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
