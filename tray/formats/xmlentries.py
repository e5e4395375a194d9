"""Finds the entries in the tree of an XML feed, and reads each by its format's mapping."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tray.formats.notice_builder import NoticeBuilder, absolute
from tray.formats.xmlfields import attribute, bare_text, declared_prefixes, plain_text, usual_name
from tray.formats.xmlmappings import KINDS, Mapping
from tray.model import Notice
from tray.text import is_web_link

_ENTRIES = ("item", "entry")
_ALTERNATE = ("", "alternate", "http://www.iana.org/assignments/relation/alternate")
_LONGEST_BASE = 512  # every link may repeat it, so a longer one would multiply the feed's size


class _Field(NamedTuple):
    rank: int
    name: str
    element: Element


class EntryReader:
    """Only an entry's own children are its fields: the `title` of its `image` is not."""

    def __init__(self, root: Element, mapping: Mapping, builder: NoticeBuilder) -> None:
        self._root = root
        self._builder = builder
        self._places = mapping.places()
        self._title_kind = mapping.title_kind
        # Prefixes are taken to hold for the whole document, where the first declaration wins.
        prefixes = (
            {root.tag.lower().rpartition(":")[0]: ""} if "rdf" not in root.tag.lower() else {}
        )
        tags = set()
        for element in root.iter():
            tags.add(element.tag)
            if element.keys():
                for written, usual in declared_prefixes(element).items():
                    prefixes.setdefault(written, usual)
        self._names = {tag: usual_name(tag, prefixes) for tag in tags}

    @property
    def channel(self) -> Element | None:
        return next((e for e in self._root.iter() if self._names[e.tag] == "channel"), None)

    def title_of(self, channel: Element) -> str:
        return self._text(self._fields(channel)[0].get("title"))

    def notices(self) -> list[Notice | None]:
        """One for each entry; None where it was skipped."""
        entries = self._entries(self._builder.base)
        return [self._notice(position, *entry) for position, entry in enumerate(entries, 1)]

    def _entries(self, root_base: str) -> Iterator[tuple[Element, str]]:
        """Each with its base address, in the document's order, wherever a publisher put it."""
        names = self._names
        pending = [(self._root, root_base)]
        while pending:
            element, base = pending.pop()
            base = _base_in(element, base)
            is_entry = names[element.tag] in _ENTRIES
            if is_entry:
                yield element, base
            pending += [
                (child, base)
                for child in element[::-1]
                if names[child.tag] in _ENTRIES or (not is_entry and len(child))
            ]

    def _fields(self, entry: Element) -> tuple[dict[str, _Field], list[Element]]:
        """The preferred element for each field, and the links."""
        fields: dict[str, _Field] = {}
        links = []
        children = list(entry)
        for child in children:
            name = self._names[child.tag]
            if place := self._places.get(name):
                field, rank = place
                is_filled = len(child) or (child.text and not child.text.isspace())
                if is_filled and (field not in fields or rank < fields[field].rank):
                    fields[field] = _Field(rank, name, child)
            elif name == "link":
                links.append(child)
            elif name in ("media:group", "media:content"):  # a video may have no other text
                children.extend(e for e in child if self._names[e.tag].startswith("media:"))
        return fields, links

    def _notice(self, position: int, entry: Element, base: str) -> Notice | None:
        fields, links = self._fields(entry)
        guid, published, updated = (
            fields.get("guid"),
            fields.get("published"),
            fields.get("updated"),
        )
        link = _page_link(links, base) or (_permalink(guid.element) if guid else "")
        return self._builder.notice(
            position=position,
            guid=bare_text(guid.element) if guid else _about(entry),
            title=self._text(fields.get("title")),
            link=link,
            summary=self._text(fields.get("summary")),
            text=self._text(fields.get("text")),
            published=bare_text(published.element) if published else "",
            updated=bare_text(updated.element) if updated else "",
        )

    def _text(self, field: _Field | None) -> str:
        return plain_text(field.element, KINDS.get(field.name, self._title_kind)) if field else ""


def _page_link(links: list[Element], base: str) -> str:
    """The first link to the entry as a web page, or else to it in another form."""
    other_form = ""
    for link in links:
        if link.keys():
            if attribute(link, "rel").lower() not in _ALTERNATE:
                continue
            address = attribute(link, "href") or bare_text(link)
            is_page = "html" in attribute(link, "type", "html").lower()
        else:
            address, is_page = bare_text(link), True
        if address and (is_page or not other_form):
            # Links are often escaped twice.
            address = absolute(address.replace("&amp;", "&"), _base_in(link, base)) or ""
            if is_page:
                return address
            other_form = address
    return other_form


def _permalink(guid: Element) -> str:
    address = bare_text(guid)
    is_permalink = attribute(guid, "ispermalink", "true").lower() == "true"
    return address if is_permalink and is_web_link(address) else ""


def _about(entry: Element) -> str:
    return next((value for key, value in entry.items() if key.lower().endswith(":about")), "")


def _base_in(element: Element, outer: str) -> str:
    own = element.get("xml:base")
    base = own and absolute(own, outer)
    return base if base and len(base) <= _LONGEST_BASE else outer
