"""Flatpak as a package manager."""
