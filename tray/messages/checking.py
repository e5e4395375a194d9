"""Checking feeds, their secrets, and what leaves a notice out."""

TEMPLATES: dict[str, str | tuple[str, str]] = {}
