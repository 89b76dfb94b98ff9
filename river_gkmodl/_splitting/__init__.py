"""What river's own trees need to split on summaries: observers and their candidate splits."""
