"""Parameter-free online learners for river, built on Greenwald-Khanna summaries and MODL."""

import sys as _sys

from river_gkmodl import modl, patterns, pickled
from river_gkmodl._learners.discretizer import GKModlDiscretizer
from river_gkmodl._learners.explanations import Explanation
from river_gkmodl._learners.gk_summary import GKSummary
from river_gkmodl._learners.naive_bayes import GKModlNaiveBayes
from river_gkmodl._learners.pet import AveragedPETClassifier
from river_gkmodl._learners.policy import AveragedPETPolicy
from river_gkmodl._learners.regressor import GKModlTreeRegressor
from river_gkmodl._learners.sketched_tree import SketchedHoeffdingTreeClassifier
from river_gkmodl._learners.splitters import CountMinSplitter, GKModlSplitter
from river_gkmodl._learners.tree import GKModlTreeClassifier

__version__ = "0.2.0"
__all__ = [
    "AveragedPETClassifier",
    "AveragedPETPolicy",
    "CountMinSplitter",
    "Explanation",
    "GKModlDiscretizer",
    "GKModlNaiveBayes",
    "GKModlSplitter",
    "GKModlTreeClassifier",
    "GKModlTreeRegressor",
    "GKSummary",
    "SketchedHoeffdingTreeClassifier",
    "modl",
    "patterns",
]

pickled._register(_sys.modules[__name__], patterns)
