"""The store, and taking over from bentoo-tray."""

TEMPLATES: dict[str, str | tuple[str, str]] = {}
