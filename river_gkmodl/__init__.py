"""Parameter-free online learners for river, built on Greenwald-Khanna summaries and MODL."""

import sys as _sys

from river_gkmodl import modl, patterns, pickled
from river_gkmodl._bandit.logs import evaluate_logged
from river_gkmodl._estimators.detector import GKModlDriftDetector
from river_gkmodl._estimators.discretizer import GKModlDiscretizer
from river_gkmodl._estimators.explanations import Explanation
from river_gkmodl._estimators.gk_summary import GKSummary
from river_gkmodl._estimators.naive_bayes import GKModlNaiveBayes
from river_gkmodl._estimators.pet import AveragedPETClassifier
from river_gkmodl._estimators.policy import AveragedPETPolicy
from river_gkmodl._estimators.predictor import Predictor
from river_gkmodl._estimators.regressor import GKModlTreeRegressor
from river_gkmodl._estimators.sketched_tree import SketchedHoeffdingTreeClassifier
from river_gkmodl._estimators.splitters import CountMinSplitter, GKModlSplitter
from river_gkmodl._estimators.tree import GKModlTreeClassifier

__version__ = "0.3.0"
__all__ = [
    "AveragedPETClassifier",
    "AveragedPETPolicy",
    "CountMinSplitter",
    "Explanation",
    "GKModlDiscretizer",
    "GKModlDriftDetector",
    "GKModlNaiveBayes",
    "GKModlSplitter",
    "GKModlTreeClassifier",
    "GKModlTreeRegressor",
    "GKSummary",
    "Predictor",
    "SketchedHoeffdingTreeClassifier",
    "evaluate_logged",
    "modl",
    "patterns",
]

pickled._register(_sys.modules[__name__], patterns)
