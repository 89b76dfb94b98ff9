"""The additive model and its training."""
