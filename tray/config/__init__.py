"""config.toml: its keys, and reading and editing it."""
