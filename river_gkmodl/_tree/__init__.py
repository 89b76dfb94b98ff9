"""The compiled core of the tree."""
