"""The running notifier, without Qt. It decides which checks are due, and what to show."""
