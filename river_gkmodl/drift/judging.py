"""Whether a difference between two windows is beyond what a feature usually does."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._io.archive import Archive

# By Markov's inequality, a feature's gain passes ln(features / this) in under this share of the
# windows of independent rows, all features together.
FALSE_ALARM_RATE = 0.01
REMEMBERED_WINDOWS = 32  # more takes in longer seasons, and is slower to forget a bad spell
# The history has so many windows, each with at most so many features, the highest levels first.
HISTORY_WINDOWS, HISTORY_FEATURES = 100, 200
# Blocks of a window must vary this much more than chance before rows count as dependent.
CLEAR_DEPENDENCE = 3.0


class Comparison(NamedTuple):
    """One feature in two windows. `counts` are by MODL's part and window, or None for one part.

    `dependence` is the factor by which its blocks vary more than independent rows would, and
    `shifts` has the squared changes of its share of missing values and of its quantiles.
    """

    name: Any
    gain: float
    level: float
    counts: Any
    dependence: float = 1.0
    shifts: tuple[float, float] = (0.0, 0.0)


class Judge:
    """`past` has, for each feature, the number and the distances of recent windows that differed.

    `drifted` has the level of each feature behind the current alarm.
    """

    def __init__(self) -> None:
        self.n_windows = 0
        self.past: dict[Any, list[tuple[float, ...]]] = {}
        self.drifted: dict[Any, float] = {}
        self.records: list[tuple[int, Any, float, float, bool]] = []

    def judge(self, comparisons: list[Comparison]) -> bool:
        """Take a new window. True if some feature has drifted in it."""
        self.n_windows += 1
        price, records = math.log(max(len(comparisons), 1) / FALSE_ALARM_RATE), []
        for each in comparisons:
            psi, has_drifted = 0.0, False
            if each.counts is not None:
                psi, distance = _distances(each.counts)
                distances, past = (distance, *each.shifts), self.past.setdefault(each.name, [])
                dependence = each.dependence if each.dependence > CLEAR_DEPENDENCE else 1.0
                has_drifted = each.gain > dependence * price and self._is_unusual(
                    distances, past, price
                )
                past.append((self.n_windows, *distances))
            if has_drifted:
                self.drifted[each.name] = max(each.level, self.drifted.get(each.name, 0.0))
            records.append((self.n_windows, each.name, each.level, psi, has_drifted))
        records.sort(key=lambda record: (not record[4], -record[2]))
        self._forget()
        self.records += records[:HISTORY_FEATURES]
        return any(record[4] for record in records)

    def _is_unusual(self, distances: tuple[float, ...], past: list[Any], price: float) -> bool:
        """Each distance is taken for a multiple of a chi-square, whose scale the past shows.

        The largest of the past is left out, so that one break does not hide the next.
        """
        n_usual = min(self.n_windows - 1, REMEMBERED_WINDOWS) - 1
        if n_usual < 1 or len(past) < 2:
            return True
        usual = np.sort(np.array(past)[:, 1:], axis=0)[:-1]
        # As in Student's t, a scale from few windows is less sure.
        limits = 2 * price * (1 + 4 / n_usual) * usual.sum(axis=0) / n_usual
        return bool(np.any(np.array(distances) > np.maximum(limits, 2 * usual[-1])))

    def _forget(self) -> None:
        oldest = self.n_windows - REMEMBERED_WINDOWS
        recent = ((name, [e for e in past if e[0] > oldest]) for name, past in self.past.items())
        self.past = {name: past for name, past in recent if past}
        self.records = [r for r in self.records if r[0] > self.n_windows - HISTORY_WINDOWS]

    def nbytes(self) -> int:
        return 200 * (len(self.records) + len(self.past) + sum(map(len, self.past.values())))

    def transfer(self, archive: Archive) -> None:
        self.n_windows = archive.integer("judge.n_windows", self.n_windows)
        past = archive.items("judge.past", ((name, list(own)) for name, own in self.past.items()))
        self.past = {
            name: [(int(n), float(a), float(b), float(c)) for n, a, b, c in own]
            for name, own in past
        }
        drifted = archive.items("judge.drifted", self.drifted.items())
        self.drifted = {name: float(level) for name, level in drifted}
        records = archive.items("judge.records", self.records)
        self.records = [(int(n), name, float(a), float(b), bool(c)) for n, name, a, b, c in records]


def _distances(counts: Any) -> tuple[float, float]:
    """The population stability index, and Bhattacharyya's distance. A cell has half a row more."""
    before, now = ((counts + 0.5) / (counts + 0.5).sum(axis=0)).T
    return float((now - before) @ np.log(now / before)), -math.log(np.sqrt(before * now).sum())
