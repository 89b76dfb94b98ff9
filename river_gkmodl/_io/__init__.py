"""Saving: the archive, and the base class that pickles through it."""
