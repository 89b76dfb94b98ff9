"""The bandit's arms and pending pulls."""
