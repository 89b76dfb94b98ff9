"""Fading gradient boosting on a sample of all rows, stacked with the MODL tree and levels."""
