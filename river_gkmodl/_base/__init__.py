"""Buffers, argument checks, text and the lock."""
