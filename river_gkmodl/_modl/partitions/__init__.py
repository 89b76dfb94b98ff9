"""Layer 2: supervised partitions of a summary."""
