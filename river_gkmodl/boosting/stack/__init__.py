"""The members that boosting adds up, and the weights that each is given."""
