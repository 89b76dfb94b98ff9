"""Saved states, their checks, and the migrations from older formats."""
