"""Adapters to the desktop session. A missing service is a state, not an exception."""
