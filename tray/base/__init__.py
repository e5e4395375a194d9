"""Plumbing that every layer uses: errors, files, text, threads and processes."""
