"""Predictors as ONNX graphs, and the naive Bayes as tables of points and as a query."""
