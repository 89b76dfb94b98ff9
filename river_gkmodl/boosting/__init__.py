"""Fading gradient boosting on a window of binned rows, stacked with the MODL tree."""
