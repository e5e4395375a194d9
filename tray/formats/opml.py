"""Lists of feeds in OPML."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tray.base.errors import UnreadableError
from tray.base.text import one_line, printable
from tray.formats import xmltree
from tray.formats.decoding import decode
from tray.i18n.problem import Problem

_LONGEST_GROUP = 300


class Outline(NamedTuple):
    """One item of an OPML list, which is usually a feed.

    `url` is as written, and empty for an outline that is neither a feed nor a folder. `group` is
    the path of its folders, joined with "/".
    """

    title: str
    url: str
    group: str = ""


def read_opml(data: bytes) -> list[Outline]:
    prolog, markup = xmltree.split_prolog(xmltree.without_forbidden(decode(data).text))
    if markup[:5].lower() != "<opml":
        raise UnreadableError(Problem("not-opml"))
    try:
        return list(_outlines(xmltree.read_tree(prolog, markup), ""))
    except xmltree.NotWellFormedError as error:
        line = error.line + len(re.findall(r"\r\n?|\n", prolog))
        raise UnreadableError(Problem("opml-damaged", line=line)) from None


def _outlines(parent: Element, group: str) -> Iterator[Outline]:
    for element in parent:
        if element.tag.rpartition(":")[2].lower() != "outline":
            yield from _outlines(element, group)
            continue
        fields = {name.lower(): one_line(value, 4096) for name, value in element.items()}
        if fields.get("iscomment", "").lower() == "true":
            continue
        title, url = fields.get("text") or fields.get("title", ""), fields.get("xmlurl", "")
        is_folder = len(element) or not fields.keys() & {"type", "url", "htmlurl", "xmlurl"}
        if url or not is_folder:
            yield Outline(title, url, group)
        if len(element):
            path = group if url else "/".join(filter(None, (group, title)))
            yield from _outlines(element, path[:_LONGEST_GROUP].rstrip())


def write_opml(outlines: Iterable[Outline]) -> bytes:
    root = Element("opml", version="2.0")
    SubElement(SubElement(root, "head"), "title").text = "notice-tray feeds"
    folders: dict[tuple[str, ...], Element] = {(): SubElement(root, "body")}
    for outline in outlines:
        title, url, group = map(printable, outline)
        path: tuple[str, ...] = ()
        for name in _folder_names(group):
            parent, path = folders[path], (*path, name)
            if path not in folders:
                folders[path] = SubElement(parent, "outline", text=name, title=name)
        SubElement(folders[path], "outline", type="rss", text=title, title=title, xmlUrl=url)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _folder_names(group: str) -> list[str]:
    """Splits a group into the names of its nested folders.

    A group such as "CI / CD" stays one folder, since two would not be read back the same.
    """
    names = group.split("/")
    if all(name and name == name.strip() for name in names):
        return names
    return [group] if group else []
