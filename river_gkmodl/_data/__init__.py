"""Rows and frames as users have them, read into typed features."""
