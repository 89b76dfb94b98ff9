"""The read-only tables and the scratch space that every prediction goes through."""
