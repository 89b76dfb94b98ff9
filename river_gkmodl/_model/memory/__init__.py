"""The memory cap, and what gives way to it."""
