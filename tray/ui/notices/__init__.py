"""The notices window."""
