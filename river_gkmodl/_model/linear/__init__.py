"""Models of the numeric features taken together."""
