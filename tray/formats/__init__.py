"""Turns the bytes of a feed into notices."""
