"""Parameter-free online learners for river, built on Greenwald-Khanna summaries and MODL."""

import sys as _sys

from river_gkmodl import modl, patterns, pickled
from river_gkmodl._estimator.explanations import Explanation
from river_gkmodl._estimator.predictor import Predictor
from river_gkmodl.backtesting.replay import backtest
from river_gkmodl.bandit.logs import evaluate_logged
from river_gkmodl.bandit.policy import AveragedPETPolicy
from river_gkmodl.boosting.classifier import GKModlBoostingClassifier
from river_gkmodl.boosting.regressor import GKModlBoostingRegressor
from river_gkmodl.drift.detector import GKModlDriftDetector
from river_gkmodl.entities.classifier import EntityClassifier
from river_gkmodl.entities.regressor import EntityRegressor
from river_gkmodl.hoeffding.sketched_tree import SketchedHoeffdingTreeClassifier
from river_gkmodl.hoeffding.splitters import CountMinSplitter, GKModlSplitter
from river_gkmodl.naive_bayes.classifier import GKModlNaiveBayes
from river_gkmodl.naive_bayes.pet import AveragedPETClassifier
from river_gkmodl.preprocessing.discretizer import GKModlDiscretizer
from river_gkmodl.sketch.gk_summary import GKSummary
from river_gkmodl.tree.classifier import GKModlTreeClassifier
from river_gkmodl.tree.regressor import GKModlTreeRegressor

__version__ = "0.6.0"
__all__ = [
    "AveragedPETClassifier",
    "AveragedPETPolicy",
    "CountMinSplitter",
    "EntityClassifier",
    "EntityRegressor",
    "Explanation",
    "GKModlBoostingClassifier",
    "GKModlBoostingRegressor",
    "GKModlDiscretizer",
    "GKModlDriftDetector",
    "GKModlNaiveBayes",
    "GKModlSplitter",
    "GKModlTreeClassifier",
    "GKModlTreeRegressor",
    "GKSummary",
    "Predictor",
    "SketchedHoeffdingTreeClassifier",
    "backtest",
    "evaluate_logged",
    "modl",
    "patterns",
]

pickled._register(_sys.modules[__name__], patterns)
