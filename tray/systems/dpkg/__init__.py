"""Debian, Ubuntu and their descendants, read from dpkg's files and asked of apt."""
