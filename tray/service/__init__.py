"""The running notifier, with no Qt: what is due, and what to show."""
