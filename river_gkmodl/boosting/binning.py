"""Which features get columns, and how their bins follow the rows of the window."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._data.row import Kind
from river_gkmodl._data.schema import Schema
from river_gkmodl._model.additive.model import Model
from river_gkmodl.boosting.columns import N_CODES, Column, Encoding, Sample
from river_gkmodl.tree.timelines import rises_with_time

LOWEST_CODE = (256 - N_CODES) // 2
# A category's code is a multiple of 4, so that it has one of a fork's 64 bins to itself.
OTHER_VALUES, *VALUE_CODES = range(4, 256, 4)[:62]
FEWEST_FOR_MEANS = 5  # categories; a tree can tell fewer apart by their codes alone
MOST_MEANS = 3  # of one feature, for the commonest classes
FEATURES_AT_A_TIME = 48  # more lengthens the slowest row


class Change(NamedTuple):
    """A new column for a place, with the new code and the new threshold for each old one."""

    place: int
    column: Column
    codes: Any = np.zeros(256, int)
    thresholds: Any = np.arange(256)


def review(
    columns: list[Column],
    sample: Sample,
    root: Model,
    schema: Schema,
    free_places: list[int],
    room: int,
    cursor: int,
) -> tuple[list[Change], int]:
    """The changes for some features from `cursor` on, and the next cursor: 0 once all are done."""
    held = collections.defaultdict(list)
    for place, column in enumerate(columns):
        held[column.feature].append(place)
    held.pop(-1, None)
    ranked = _ranked(sample, root, held)
    changes = [Change(place, Column()) for f in ranked[room:] for place in held.get(f, ())]
    due = sorted(
        f for f in set(ranked[:room]).intersection(sample.features.tolist()) if f >= cursor
    )
    for feature in due[:FEATURES_AT_A_TIME]:
        own = [columns[place] for place in held[feature]]
        where = int(np.searchsorted(sample.features, feature))
        places = {columns[place]: place for place in held[feature]}
        old = next((column for column in own if column.encoding != Encoding.MEANS), None)
        is_nominal = schema.kind_of(feature) == Kind.CATEGORY
        found = (_recode if is_nominal else _recut)(feature, old, sample, where)
        current = found[0] if found else old
        if schema.kind_of(feature) == Kind.DATETIME and current is not None:
            current.is_timeline = rises_with_time(sample.values(where))
        if found is not None and (old or free_places):
            changes.append(Change(places[old] if old else free_places.pop(0), *found))
        if is_nominal and len(np.unique(sample.values(where)[:256])) >= FEWEST_FOR_MEANS:
            for label in _labels_to_add(own, root)[: len(free_places)]:
                changes.append(Change(free_places.pop(0), Column(feature, Encoding.MEANS, label)))
    return changes, due[FEATURES_AT_A_TIME] if len(due) > FEATURES_AT_A_TIME else 0


def _ranked(sample: Sample, root: Model, held: dict[int, Any]) -> list[int]:
    """By MODL gain and by presence. One that has a column yields only to one twice as good."""
    is_present = sample.sizes >= max(sample.n_rows / 1000, 3)
    sizes = dict(zip(sample.features[is_present].tolist(), sample.sizes[is_present], strict=True))

    def merit(feature: int) -> float:
        state = root.features.state(feature)
        own = (state.gain if state else 0.0) + 10 * sizes.get(feature, 0) / sample.n_rows
        return own * (2 if feature in held else 1)

    return sorted(sorted({*sizes, *held}), key=merit, reverse=True)


def _labels_to_add(own: list[Column], root: Model) -> list[int]:
    known = [column.label for column in own if column.encoding == Encoding.MEANS]
    if root.statistics.holds_sums:
        return [] if known else [0]
    commonest = np.argsort(np.negative(root.statistics.class_counts()), kind="stable").tolist()
    n_wanted = min(len(commonest) - 1, MOST_MEANS)
    return [label for label in commonest if label not in known][: max(n_wanted - len(known), 0)]


def _recut(feature: int, old: Column | None, sample: Sample, where: int) -> Any:
    """A number's new column with its two tables, or None if the old one still fits the sample."""
    values, shares, cuts, is_exact = sample.tuples(where)
    size = int(sample.sizes[where])
    if old is None:
        is_constant = len(values) == 1 and size == sample.n_rows
        return None if is_constant else (_intervals(feature, cuts, values, shares, sample, size),)
    old_cuts, old_codes = old.bins()
    old_bins = np.searchsorted(old_cuts, values)
    if is_exact:  # cuts that stay keep the trees exact
        united = np.union1d(old_cuts, cuts[np.diff(old_bins) == 0])
        is_exact = len(united) < N_CODES
        cuts = united if is_exact else cuts
    new = _intervals(feature, cuts, values, shares, sample, size)
    codes = new.bins()[1]
    new_codes = codes[np.searchsorted(cuts, values)]
    # The Wasserstein distance in ranks, against what two samples of these sizes show by chance.
    moved = shares @ np.abs(new_codes - old_codes[old_bins]) / N_CODES
    old.is_drifting = new.is_drifting = moved > 1 / np.sqrt(max(min(size, old.n_sampled), 1))
    if not (
        new.is_drifting or size > 1.2 * old.n_sampled or (is_exact and len(cuts) > len(old_cuts))
    ):
        return None
    # An old interval's rows go where most of the sample's rows in it go.
    recoded, by_share = np.zeros(256, int), np.argsort(shares, kind="stable")
    recoded[old_codes] = codes[np.searchsorted(cuts, np.append(old_cuts, np.inf))]
    recoded[old_codes[old_bins[by_share]]] = new_codes[by_share]
    above = np.append(codes, 255)[np.searchsorted(cuts, old_cuts) + 1]
    thresholds = np.concatenate([[LOWEST_CODE], above, [255]])
    return new, recoded, thresholds[np.searchsorted(old_codes, np.arange(256))]


def _intervals(
    feature: int, cuts: Any, values: Any, shares: Any, sample: Sample, size: int
) -> Column:
    """Codes follow the ranks, so that sums of two mean the same after the cuts have changed."""
    n_bins, column = len(cuts) + 1, Column(feature, Encoding.INTERVALS)
    shares, places = np.bincount(np.searchsorted(cuts, values), shares, n_bins), np.arange(n_bins)
    spread = (shares.cumsum() - shares / 2 + (places + 0.5) / n_bins) / 2
    codes = LOWEST_CODE + places + (spread * (N_CODES - n_bins)).astype(int)
    return _finished(column, cuts, codes, shares * size, sample.n_rows)


def _recode(feature: int, old: Column | None, sample: Sample, where: int) -> Any:
    """A category's new column and table, or None. A value keeps its code while it is frequent."""
    keys, counts = np.unique(sample.values(where), return_counts=True)
    if old is None and counts.max() == sample.n_rows:
        return None
    old_keys, old_codes = old.bins() if old else ((), ())
    code_of = dict(zip(map(float, old_keys), map(int, old_codes), strict=False))
    frequent = np.argsort(-counts, kind="stable")[: 4 * len(VALUE_CODES)]
    count_of = dict(zip(keys[frequent].tolist(), counts[frequent].tolist(), strict=True))
    free, recoded = sorted(set(VALUE_CODES) - set(code_of.values())), np.arange(256)
    newcomers = [key for key, count in count_of.items() if count > 1 and key not in code_of]
    rarest = sorted(code_of, key=lambda key: count_of.get(key, 0))
    for key in newcomers:
        if not free and rarest and count_of[key] > 2 * count_of.get(rarest[0], 1) + 4:
            free.append(code_of.pop(rarest.pop(0)))
            recoded[free[0]] = OTHER_VALUES
        if free:
            code_of[key] = free.pop(0)
    if old is not None and not code_of.keys() & set(newcomers):
        return None
    known = sorted(code_of)
    sizes = [count_of.get(key, 0) for key in known]
    codes, sizes = [*map(code_of.get, known), OTHER_VALUES], [*sizes, counts.sum() - sum(sizes)]
    column = _finished(Column(feature, Encoding.VALUES), known, codes, sizes, sample.n_rows)
    return (column, recoded) if old else (column,)


def _finished(column: Column, points: Any, codes: Any, sizes: Any, n_rows: int) -> Column:
    column.set_bins(points, codes)
    column.n_sampled, commonest = round(np.sum(sizes)), np.argmax(sizes)
    if 2 * column.n_sampled < n_rows:
        column.usual_code = 0
    elif 2 * sizes[commonest] > n_rows:
        column.usual_code = codes[commonest]
    return column
