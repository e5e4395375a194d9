"""Reading feeds and OPML."""

TEMPLATES: dict[str, str | tuple[str, str]] = {}
