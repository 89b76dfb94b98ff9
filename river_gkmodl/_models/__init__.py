"""Compiled cores that combine the partitions of many features."""
