"""Buffers, single values, argument checks, text and the lock."""
