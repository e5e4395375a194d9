"""Where notices come from. Each source gives a document or a problem, and stores nothing."""
