"""The naive Bayes as plain tables of points, and those as a query."""
