"""The discretizer."""
