"""Settings, store, schedule and announcement policy, and the check that joins them. No Qt."""
