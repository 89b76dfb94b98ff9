"""What river's own trees need to split on summaries: observers, branches and leaves."""
