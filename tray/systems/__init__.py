"""Holds the package managers and the publishers of advisories, each in a folder of its own.

A folder's `__init__` only tells whether this machine has that system, and loads the rest if so. The
matchers, and the readers of what is installed, are loaded only by the process that scans.
"""
