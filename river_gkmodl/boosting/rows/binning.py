"""The bins of one feature, fitted to all rows: the latest by value, and older ones by bin."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from river_gkmodl.boosting.rows.columns import N_CODES, Column, Encoding
from river_gkmodl.boosting.rows.vocabulary import FIRST, Vocabulary

LOWEST_CODE = (256 - N_CODES) // 2
# A category's code is a multiple of 4, so that it has one of a split node's 64 bins to itself.
OTHER_VALUES, *VALUE_CODES = range(4, 256, 4)[:62]
CROWDED = 2.5  # a bin is split once it has so many times its share of the rows


class Recut(NamedTuple):
    """A number's new column, with the new code and the new threshold for each old one."""

    column: Column
    codes: Any = np.zeros(256, int)
    thresholds: Any = np.arange(256)


def recut(feature: int, old: Column | None, values: Any, older: Any, n_rows: float) -> Recut | None:
    """None if the old column still fits. `older` counts the rows before these values, by code.

    An old cut stays or goes, and only a crowded bin gets new ones. So an older row never crosses a
    cut that it was coded by, in whatever order the values come.
    """
    old_cuts, old_codes = old.bins() if old else (np.zeros(0), np.zeros(1, int))
    counts = older[old_codes] if old else np.zeros(1)
    centres = old.centres if old else np.zeros(1)
    atoms, masses = _atoms(values, centres[counts > 0], counts[counts > 0])
    if len(atoms) == 0:
        return None
    bins = _places(old_cuts, atoms)
    step = _even_step(masses)
    is_old = np.diff(bins) > 0
    is_open = is_old | (len(atoms) <= N_CODES) | (not counts.any())
    is_open |= np.bincount(bins, np.minimum(masses, step))[bins[1:]] > CROWDED * step
    if old is not None:
        old.lowest, old.highest = min(old.lowest, atoms[0]), max(old.highest, atoms[-1])
        if not (is_open & ~is_old).any():
            return None
    gaps = _even_gaps(np.minimum(masses, step), np.flatnonzero(is_open))
    kept = np.append(old_cuts, 0.0)[bins[gaps]]
    cuts = np.where(is_old[gaps], kept, _between(atoms[gaps], atoms[gaps + 1]))
    new = _intervals(feature, cuts, atoms, masses, n_rows)
    if old is None:
        return Recut(new)
    new.lowest, new.highest, new.has_stepped = old.lowest, old.highest, old.has_stepped
    codes, recoded = new.bins()[1], np.zeros(256, int)
    recoded[old_codes] = codes[np.searchsorted(cuts, centres)]
    above = np.append(codes, 255)[np.searchsorted(cuts, old_cuts) + 1]
    thresholds = np.concatenate([[LOWEST_CODE], above, [255]])
    return Recut(new, recoded, thresholds[np.searchsorted(old_codes, np.arange(256))])


def _atoms(values: Any, centres: Any, counts: Any) -> tuple[Any, Any]:
    """The distinct numbers, and their rows. A stable sort merges two sorted lists at once."""
    merged = np.concatenate([np.sort(values), centres])
    order = merged.argsort(kind="stable")
    merged, masses = merged[order], np.concatenate([np.ones(len(values)), counts])[order]
    is_first = np.ones(len(merged), bool)
    is_first[1:] = merged[1:] != merged[:-1]
    starts = is_first.nonzero()[0]
    return merged[starts], np.add.reduceat(masses, starts)


def _places(cuts: Any, atoms: Any) -> Any:
    """The number of cuts below each sorted atom. The few are looked up among the many."""
    return np.bincount(atoms.searchsorted(cuts, "right"), minlength=len(atoms) + 1)[:-1].cumsum()


def _even_step(masses: Any) -> float:
    """The rows of a bin. A value with more fills just one, and leaves the others more."""
    step = masses.sum() / N_CODES
    for _ in range(6):
        light, before = masses[masses <= step], step
        step = light.sum() / max(N_CODES - len(masses) + len(light), 1) or masses.min()
        if step == before:
            break
    return step


def _even_gaps(masses: Any, gaps: Any) -> Any:
    if len(gaps) < N_CODES:
        return gaps
    below = masses.cumsum()
    wanted = np.arange(1, N_CODES) * below[-1] / N_CODES
    middles = (below[gaps[1:]] + below[gaps[:-1]]) / 2
    return gaps[np.unique(np.searchsorted(middles, wanted))]


def _between(lows: Any, highs: Any) -> Any:
    with np.errstate(invalid="ignore"):
        middles = lows / 2 + highs / 2
    return np.where((lows <= middles) & (middles < highs), middles, lows)


def _intervals(feature: int, cuts: Any, atoms: Any, masses: Any, n_rows: float) -> Column:
    """Codes follow the ranks, so that sums of two mean the same after the cuts have changed."""
    n_bins, column = len(cuts) + 1, Column(feature, Encoding.INTERVALS)
    sizes, places = np.bincount(_places(cuts, atoms), masses, n_bins), np.arange(n_bins)
    middles = sizes.cumsum() - sizes / 2
    spread = (middles / masses.sum() + (places + 0.5) / n_bins) / 2
    column.centres = atoms[np.searchsorted(masses.cumsum(), middles).clip(max=len(atoms) - 1)]
    column.lowest, column.highest = atoms[0], atoms[-1]
    codes = LOWEST_CODE + places + (spread * (N_CODES - n_bins)).astype(int)
    return _finished(column, cuts, codes, sizes, n_rows)


def regroup(vocabulary: Vocabulary, old: Column | None, n_rows: float) -> Column:
    """A category's column. A value keeps its code while it is frequent."""
    keys, counts = vocabulary.tables()
    old_keys, old_codes = old.bins() if old else ((), ())
    code_of = dict(zip(map(float, old_keys), map(int, old_codes), strict=False))
    frequent = FIRST + np.argsort(-counts[FIRST:], kind="stable")[: 4 * len(VALUE_CODES)]
    count_of = dict(zip(keys[frequent].tolist(), counts[frequent].tolist(), strict=True))
    free = sorted(set(VALUE_CODES) - set(code_of.values()))
    rarest = sorted(code_of, key=lambda key: count_of.get(key, 0))
    for key in [key for key, count in count_of.items() if count > 1 and key not in code_of]:
        if not free and rarest and count_of[key] > 2 * count_of.get(rarest[0], 1) + 4:
            free.append(code_of.pop(rarest.pop(0)))
        if free:
            code_of[key] = free.pop(0)
    known = sorted(code_of)
    sizes = [count_of.get(key, 0) for key in known]
    codes, sizes = [*map(code_of.get, known), OTHER_VALUES], [*sizes, counts[1:].sum() - sum(sizes)]
    column = Column(vocabulary.feature, Encoding.VALUES)
    column.vocabulary = vocabulary
    return _finished(column, known, codes, np.array(sizes), n_rows)


def codes_of(column: Column, values: Any) -> Any:
    """As the column codes values that are not missing."""
    points, codes = column.bins()
    places = np.searchsorted(points, values)
    if column.encoding == Encoding.VALUES:
        places[np.append(points, -1)[places] != values] = len(points)
    return codes[places]


def _finished(column: Column, points: Any, codes: Any, sizes: Any, n_rows: float) -> Column:
    column.set_bins(points, codes)
    n_rows, commonest = max(n_rows, sizes.sum()), np.argmax(sizes)
    if 2 * sizes.sum() < n_rows:
        column.usual_code = 0
    elif 2 * sizes[commonest] > n_rows:
        column.usual_code, sizes = codes[commonest], np.delete(sizes, commonest)
    if sizes.any():
        column.surprise = max(np.log(n_rows * sizes.sum() / (sizes @ sizes)), 0.0)
    return column
