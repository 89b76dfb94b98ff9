"""The public estimators: plain Python classes that own a compiled core."""
