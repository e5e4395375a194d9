"""Which elements hold the fields of an entry in RSS, RDF and Atom.

The names for each field are in order of preference. Feeds borrow from each other's formats, so the
borrowed ones follow a format's own.
"""

from typing import NamedTuple


class EntryElements(NamedTuple):
    """The names of the elements that hold each field of an entry, in one format."""

    fields: dict[str, str]
    title_kind: str  # what a title holds when it doesn't say: see `xmlfields.plain_text`

    def places(self) -> dict[str, tuple[str, int]]:
        """Maps each element's name to the field that it fills, and its rank of preference there."""
        return {
            name: (field, rank)
            for field, own in self.fields.items()
            for rank, name in enumerate(dict.fromkeys(f"{own} {_BORROWED[field]}".split()))
        }


RSS = EntryElements(
    {
        "guid": "guid",
        "title": "title",
        "summary": "description",
        "text": "content:encoded",
        "published": "pubdate",
        "updated": "updated",
    },
    title_kind="unknown",
)
RDF = EntryElements(
    {
        "guid": "",  # the item's rdf:about
        "title": "title",
        "summary": "description",
        "text": "content:encoded",
        "published": "dcterms:issued",
        "updated": "dcterms:modified",
    },
    title_kind="unknown",
)
ATOM = EntryElements(
    {
        "guid": "id",
        "title": "title",
        "summary": "summary",
        "text": "content",
        "published": "published issued",
        "updated": "updated modified",
    },
    title_kind="text",
)
BY_ROOT = {"rss": RSS, "rdf": RDF, "feed": ATOM}

_BORROWED = {
    "guid": "guid id",
    "title": "dc:title media:title",
    "summary": "description summary dc:description abstract itunes:summary media:description",
    "text": "content:encoded content xhtml:body body fullitem",
    "published": "pubdate published issued dcterms:issued",
    "updated": "updated modified dcterms:modified dc:date",
}

# What these elements hold when they don't say. Any other holds what a title does.
KINDS = {
    "description": "html",
    "dc:description": "html",
    "content:encoded": "html",
    "fullitem": "html",
    "body": "xhtml",
    "xhtml:body": "xhtml",
}
