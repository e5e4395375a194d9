"""Translates into the user's language, and defines problems, which are worded only when shown."""
