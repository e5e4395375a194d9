"""The tables of the machine: its findings, and what the user has decided about them."""
