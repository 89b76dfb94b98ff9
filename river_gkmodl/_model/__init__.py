"""The additive model that every learner is built from, and what trains and bounds it."""
