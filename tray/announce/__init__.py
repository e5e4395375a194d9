"""What pops up, when and how."""
