"""This machine's state as a file to keep or hand on."""
