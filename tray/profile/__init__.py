"""One user's settings and store, kept in step."""
