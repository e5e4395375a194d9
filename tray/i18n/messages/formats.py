"""Messages about reading feeds and OPML."""

from tray.i18n.language import N_, Nn_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    "encoding-unknown": N_(
        "some letters are lost: the feed is not valid {encoding}, and names no other encoding"
    ),
    "encoding-disputed": N_(
        "some letters may be wrong: the feed was read as {encoding}, but its server says {served}"
    ),
    "encoding-is-utf-8": N_(
        "some letters may be wrong: the feed was read as {encoding}, but looks like UTF-8"
    ),
    "encoding-other-script": N_(
        "some letters may be wrong: the feed was read as {encoding}, but looks like another script"
    ),
    # The document can't be read.
    "answer-empty": N_("the answer is empty, not a feed"),
    "web-page": N_("a web page, not a feed: a sign-in portal?"),
    "unknown-format": N_("not a feed: neither RSS, Atom nor JSON Feed"),
    "no-channel": N_("not a feed: it has no channel"),
    "feed-cut-short": N_("the feed is cut short"),
    "xml-too-damaged": N_("not a feed: the XML is too damaged to read"),
    "xml-entries-lost": Nn_(
        "the XML is damaged: only {readable} of {count} entry can be read",
        "the XML is damaged: only {readable} of {count} entries can be read",
    ),
    "xml-entities-refused": N_("refused: its XML entities are nested or expand too far"),
    "xml-too-many-attributes": N_("an element has more than {limit:number} attributes"),
    "xml-too-deep": N_("refused: its elements nest more than {limit} deep"),
    "json-damaged": N_(
        "not a feed: the JSON is damaged or cut short at line {line}, column {column}"
    ),
    "json-not-utf8": N_("not a feed: the JSON is not in UTF-8"),
    "json-too-deep": N_("not a feed: the JSON is too deep, or a number too long"),
    "json-no-items": N_("JSON, but not a feed: it has no list of items"),
    "json-no-version": N_("JSON, but not a feed: it names no JSON Feed version"),
    "json-items-unreadable": N_("JSON, but not a feed: none of its items can be read"),
    "serial-unreadable": N_("the feed's serial is missing or not a whole number"),
    "expiry-unclear": N_("the feed's expiry date '{date}' is unclear"),
    "not-opml": N_("not an OPML file"),
    "opml-damaged": N_("the OPML is damaged near line {line}"),
    # Warnings about the document.
    "feed-ended": N_("the publisher says that this feed has ended, and will get no new entries"),
    "xml-read-leniently": N_("the XML is not well-formed, and was read leniently"),
    "text-before-feed": N_("the server sent other text before the feed, and that was ignored"),
    "more-warnings": Nn_("and {count} more warning", "and {count} more warnings"),
    # Warnings about one item.
    "item-empty": N_("item {item}: skipped, as it has no title, text or link"),
    "item-not-object": N_("item {item}: skipped, as it is not an object"),
    "item-no-id": N_("item {item}: skipped, as it has no id"),
    "item-id-repeated": N_("item {item}: its id is used again, and only the first is kept"),
    "item-date-unclear": N_("item {item}: ignored the unclear date '{date}'"),
    "item-type-unknown": N_("item {item}: its type is missing or unknown"),
    "item-severity-unknown": N_("item {item}: its severity is missing or unknown"),
    "item-skipped": N_("item {item}: skipped, as {reason}"),
    "item-applies-to-all": N_("item {item}: taken to apply to everyone, as {reason}"),
    "affects-wrong-shape": N_("its affects list has the wrong shape"),
    "affects-bad-package": N_("its affects list has a bad package name"),
    "affects-bad-range": N_("its affects list has a bad version range"),
    "affects-bad-value": N_("its affects list has a bad {key}"),
}
