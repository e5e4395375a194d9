"""Snap as a package manager."""
