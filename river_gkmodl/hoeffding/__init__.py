"""Splitters for river's own trees, and the Hoeffding tree that is built on them."""
