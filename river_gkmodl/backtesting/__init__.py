"""Replaying a table in time order, as a deployed model meets it."""
