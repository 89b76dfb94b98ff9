"""The compiled cores that take users' rows and frames."""
