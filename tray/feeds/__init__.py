"""Feeds: reading them, deciding what their entries mean, and storing those as notices."""
