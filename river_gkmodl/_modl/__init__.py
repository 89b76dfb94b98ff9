"""The two layers: bounded summaries of a feature, and MODL's partitions of them."""
