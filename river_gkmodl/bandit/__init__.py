"""The contextual bandit, and the evaluation of a policy on a log."""
