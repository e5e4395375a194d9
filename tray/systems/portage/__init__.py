"""What Portage knows, read from its files. Nothing here writes, or runs Portage."""
