"""The memory cap, and how a model shrinks to fit it."""
