"""Package systems and their advisories."""

TEMPLATES: dict[str, str | tuple[str, str]] = {}
