"""Layer 1: bounded summaries of one feature, with class counts."""
