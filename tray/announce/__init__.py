"""Decides which notifications to show and when, words them, and delivers them."""
