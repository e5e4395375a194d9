"""Finds the entries in the tree of an XML feed, and reads each by its format's mapping."""

from xml.etree.ElementTree import Element

from tray.base.text import is_web_link
from tray.formats.notice_builder import NoticeBuilder, absolute
from tray.formats.xmlfields import attribute, bare_text, plain_text, usual_names
from tray.formats.xmlmappings import KINDS, EntryElements
from tray.model.notices import Notice

_ALTERNATE = ("", "alternate", "http://www.iana.org/assignments/relation/alternate")
_LONGEST_BASE = 512  # every link may repeat it, so a longer one would multiply the feed's size


class EntryReader:
    """Reads the title, description and entries of a parsed XML feed.

    Only an entry's own children are its fields: the `title` of its `image` is not.
    """

    def __init__(self, root: Element, mapping: EntryElements, builder: NoticeBuilder) -> None:
        self._root = root
        self._builder = builder
        self._names = usual_names(root)
        # These go by the tag as it is written.
        places = mapping.places()
        self._places = {tag: places[name] for tag, name in self._names.items() if name in places}
        self._kinds = {tag: KINDS.get(self._names[tag], mapping.title_kind) for tag in self._places}
        self._entry_tags = {tag for tag, name in self._names.items() if name in ("item", "entry")}

    @property
    def channel(self) -> Element | None:
        return next((e for e in self._root.iter() if self._names[e.tag] == "channel"), None)

    def title_of(self, channel: Element) -> str:
        return self._text(self._fields(channel)[0].get("title"))

    def description_of(self, channel: Element) -> str:
        fields = self._fields(channel)[0]
        return self._text(fields.get("summary", fields.get("text")))

    def notices(self) -> list[Notice | None]:
        """Returns a notice for each entry, or None where the entry was skipped.

        It empties the entries' elements as it goes, to save memory.
        """
        notices: list[Notice | None] = []
        pending = [(self._root, self._builder.base)]
        while pending:  # in the document's order, wherever the publisher put them
            element, base = pending.pop()
            base = _base_in(element, base)
            is_entry = element.tag in self._entry_tags
            for child in element[::-1]:
                if child.tag in self._entry_tags or (not is_entry and len(child)):
                    pending.append((child, base))
            if is_entry:
                notices.append(self._notice(len(notices) + 1, element, base))
                element.clear()
        return notices

    def _fields(self, entry: Element) -> tuple[dict[str, Element], list[Element]]:
        """Returns the preferred element for each field of an entry, and the entry's links."""
        places = self._places
        fields: dict[str, Element] = {}
        links = []
        children = entry[:]
        for child in children:
            if place := places.get(child.tag):
                field, rank = place
                is_filled = (child.text and not child.text.isspace()) or len(child)
                if is_filled and (field not in fields or rank < places[fields[field].tag][1]):
                    fields[field] = child
            elif (name := self._names[child.tag]) == "link":
                links.append(child)
            elif name in ("media:group", "media:content"):  # a video may have no other text
                children.extend(e for e in child if self._names[e.tag].startswith("media:"))
        return fields, links

    def _notice(self, position: int, entry: Element, base: str) -> Notice | None:
        fields, links = self._fields(entry)
        guid = fields.get("guid")
        return self._builder.notice(
            position=position,
            guid=bare_text(guid) or _about(entry),
            title=self._text(fields.get("title")),
            link=_page_link(links, base) or _permalink(guid),
            summary=self._text(fields.get("summary")),
            text=self._text(fields.get("text")),
            published=bare_text(fields.get("published")),
            updated=bare_text(fields.get("updated")),
        )

    def _text(self, element: Element | None) -> str:
        return "" if element is None else plain_text(element, self._kinds[element.tag])


def _page_link(links: list[Element], base: str) -> str:
    """Returns the first link to the entry as a web page, or else the first in another form."""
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


def _permalink(guid: Element | None) -> str:
    if guid is None:
        return ""
    address = bare_text(guid)
    is_permalink = attribute(guid, "ispermalink", "true").lower() == "true"
    return address if is_permalink and is_web_link(address) else ""


def _about(entry: Element) -> str:
    return next((value for key, value in entry.items() if key.lower().endswith(":about")), "")


def _base_in(element: Element, outer: str) -> str:
    own = element.get("xml:base")
    base = own and absolute(own, outer)
    return base if base and len(base) <= _LONGEST_BASE else outer
