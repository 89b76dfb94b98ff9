"""The quantile summary, as a river sketch."""
