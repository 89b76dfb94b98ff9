"""Itemset patterns, sampled exactly from a sliding window, and used as features."""

from river_gkmodl.patterns._features import PatternFeatures
from river_gkmodl.patterns._intervals import Interval
from river_gkmodl.patterns._itemizer import Itemizer
from river_gkmodl.patterns._sampler import PatternSampler

__all__ = ["Interval", "Itemizer", "PatternFeatures", "PatternSampler"]
