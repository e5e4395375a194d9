"""The user's language, and the problems that are put into its words only when shown."""
