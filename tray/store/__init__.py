"""The state: one SQLite file, shared by the tray and the commands."""
