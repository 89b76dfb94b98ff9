"""Plumbing that every layer may use: buffers, argument checks, saved states and text."""
