"""Fetching."""

TEMPLATES: dict[str, str | tuple[str, str]] = {}
