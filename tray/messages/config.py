"""The config, and subscribing."""

TEMPLATES: dict[str, str | tuple[str, str]] = {}
