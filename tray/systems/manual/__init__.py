"""Browsers that were unpacked by hand, and so have no package manager."""
