"""The names by which pickles find this package's classes. Nothing here is for direct use.

A public class goes by the module that exports it, and a class inside a pickled object by this
one. So files can move. The private paths that format 1 wrote stay as aliases.
"""

from __future__ import annotations

import sys
from types import ModuleType

from river_gkmodl._data.derived import Derived
from river_gkmodl._estimator.explanations import Explanations
from river_gkmodl._io.old_formats.paths import FORMER_PATHS
from river_gkmodl._util.text import Report
from river_gkmodl.backtesting.replay import Backtest
from river_gkmodl.bandit.logs import Estimate
from river_gkmodl.hoeffding.branches import (
    AdaptivePartitionBranch,
    EFDTPartitionBranch,
    PartitionBranch,
    Route,
)
from river_gkmodl.hoeffding.leaves import AdaptiveLeaf, MajorityLeaf, NaiveBayesLeaf
from river_gkmodl.patterns._intervals import DateInterval

__all__: list[str] = []

_INNER_CLASSES = (
    AdaptiveLeaf,
    AdaptivePartitionBranch,
    Backtest,
    DateInterval,
    Derived,
    EFDTPartitionBranch,
    Estimate,
    Explanations,
    MajorityLeaf,
    NaiveBayesLeaf,
    PartitionBranch,
    Report,
    Route,
)


def _register(*public_modules: ModuleType) -> None:
    for module in public_modules:
        for exported in (getattr(module, name) for name in module.__all__):
            if isinstance(exported, type):
                exported.__module__ = module.__name__
    for cls in _INNER_CLASSES:
        cls.__module__ = __name__
    for former, present in FORMER_PATHS.items():
        sys.modules[former] = sys.modules[present]
