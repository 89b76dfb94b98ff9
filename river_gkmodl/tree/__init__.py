"""The classification and regression trees."""
