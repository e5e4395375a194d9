"""Adding, editing, removing and importing feeds."""
