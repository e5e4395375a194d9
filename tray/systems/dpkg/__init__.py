"""Debian, Ubuntu and their descendants, read from dpkg's files. Nothing here runs dpkg."""
