"""The schedule, the runner, and storing what a source gave."""
