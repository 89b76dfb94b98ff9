"""Kept rows, their replay, and the order of the labels."""
