"""From format 2 to format 3. Both have an array for each field, with every object's value in turn.

The constants that the two formats depend on are written out here.
"""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from river_gkmodl._io.old_formats.arrays import Arrays
from river_gkmodl._io.state import State

_OWNERS = {
    "column": "feature",
    "guard": "order",
    "link": "loss",
    "tally": "statistics",
    "bank": "model",
}
_NAMES = {
    "bank.cursor": "features.cursor",
    "bank.features": "features.numbers",
    "bank.n_columns": "features.n_states",
    "guard.previous_misses": "order.previous_cost",
    "guard.run_misses": "order.run_cost",
    "reservoir.n_draws": "sampler.n_draws",
    "reservoir.n_replays": "sampler.n_replays",
    "speeds.credit": "order.credit",
}
_SUM_UNIT = 2.0**200  # in which format 2 held the sums of numbers
_FIELDS_WITH_SUMS = (
    *("quantiles.counts", "categories.counts", "sketch.cells", "sketch.totals"),
    *("partition.counts", "statistics.counts", "statistics.fitted_counts"),
)
_DIRECTION, _LITERAL, _JUMP = 2, 1, 2


class _Row(NamedTuple):
    time: float
    label: int
    w: float
    target: float
    entries: tuple[tuple[int, float], ...]


def to_format_3(class_name: str, parameters: State, old: State) -> State:
    if class_name == "PatternFeatures":
        return old | {"itemizer": to_format_3("Itemizer", {}, old["itemizer"])}
    state = Arrays()
    for name, value in old.items():
        owner, dot, field = name.partition(".")
        state[_NAMES.get(name, _OWNERS.get(owner, owner) + dot + field)] = value
    if "core.clock" in state and "core.over_budget" not in state:
        state.put("core", over_budget=0)
    if "schema.names" in state:
        state["schema.zones"] = [[]]
        state.put("schema", n_crosses=0, crosses=[], has_old_keys=1)
    if class_name == "GKModlTreeRegressor":
        for name in state.keys() & _FIELDS_WITH_SUMS:
            state[name] = (
                (state.array(name).reshape(-1, 2) * [1, _SUM_UNIT]).astype("<f8").tobytes()
            )
        state.put("residuals", trust=1, usual_contrast=0)
        state.put("loss", smoothing=[*state.each("loss.smoothing"), 3])  # the residuals' own
        state.put("loss", repetition=[1, 1])
        state.put("numbers", n_wild=0, wild_since=0, are_whole=0)
        state.put("statistics", len(state.array("statistics.noise")), trimmed=0)
        state.put("regression", last_row=-1, last_target=0, first_forecast=[0, 0, 0])
    if "pending.pulls" in state:
        state.put("pending", n_due=0, is_late=state.array("pending.promptness") <= 0.9)
    if "model.n_counts" in state:
        _upgrade_models(state)
    if "node.feature" in state:
        _gather_window(state, class_name == "GKModlTreeRegressor")
    return dict(state)


def _upgrade_models(state: Arrays) -> None:
    state.put("model", len(state.array("model.n_counts")), has_summaries=1)
    state.put("feature", len(state.array("feature.age")), has_term=0)
    state["features.population"] = state["statistics.counts"]
    state["features.n_rows"], state["features.age"] = state["statistics.n_rows"], state["model.age"]
    state.put("stratum", len(state.array("stratum.n_seen")), mean_interest=1)
    state.put("store", len(state.array("store.labels")), interests=1)
    n_orders = len(state.array("order.label"))
    state.put("order", n_orders, previous_length=0, n_rounds=0, rows_in_round=0)
    if "order.first" not in state:
        state.put("order", n_orders, first=0, last=0)


def _gather_window(state: Arrays, is_regression: bool) -> None:
    """The reservoir, the leaves' backlogs and the nodes' queues become one window."""
    stores, is_leaf = _stores(state), state.array("node.feature") < 0
    queues = _queues(state, is_regression)[: len(is_leaf)]
    rows = sorted(set(itertools.chain(*stores)))
    numbers, backlogs, lists, counted_to = dict(zip(rows, itertools.count())), iter(stores), [], []
    n_rows = len(rows) + sum(map(len, queues))
    for leaf, queue in zip(is_leaf, queues, strict=True):
        kept = sorted({numbers[row] for row in next(backlogs)}) if leaf else []
        # A leaf's queue repeats the end of its backlog.
        lists.append(
            [*kept[: max(len(kept) - len(queue), 0)], *range(len(rows), len(rows) + len(queue))]
        )
        counted_to.append(len(rows) if queue else n_rows)
        rows += queue
    labels = np.array([row.label for row in rows], int)
    by_class = [np.flatnonzero(labels == label) for label in range(labels.max(initial=-1) + 1)]
    lists = [*by_class, *lists]  # type: ignore[list-item]
    state.put(
        "rows",
        numbers=np.concatenate(lists),
        spare=np.zeros(len(lists)),
        size=list(map(len, lists)),
    )
    records = list(map(_record, rows))
    state.put("window", first=0, n_rows=n_rows, n_spare=0, n_coded=0, dictionary=[])
    state.put(
        "window", n_classes=len(by_class), mean_weight=sum(row.w for row in rows) / max(n_rows, 1)
    )
    state.put("window", shapes=[r[0] for r in records], cells=[c for r in records for c in r[1:]])
    state.put("node", len(is_leaf), has_model=1, is_ripe=0, n_fresh=0, round=0, round_lead=0)
    state.put("node", counted_to=counted_to, alternate_from=np.zeros(len(is_leaf)))
    state.put("tree", n_switches=0)


def _stores(state: Arrays) -> list[list[_Row]]:
    heads = zip(
        *(
            state.each(f"store.{name}")
            for name in ("times", "labels", "weights", "targets", "n_values", "has_gaps")
        ),
        strict=True,
    )
    values = state.each("store.values")
    features = state.each("store.features")
    kinds = state.array("schema.kinds")

    def read(
        time: float, label: float, w: float, target: float, size: float, has_gaps: float
    ) -> _Row:
        entries = [(int(next(features)) if has_gaps else k, next(values)) for k in range(int(size))]
        return _Row(
            time, int(label), w, target, tuple(e for e in entries if kinds[e[0]] != _DIRECTION)
        )

    return [
        [read(*head) for head in itertools.islice(heads, int(size))]
        for size in state.each("store.size")
    ]


def _queues(state: Arrays, is_regression: bool) -> list[list[_Row]]:
    """Each model's waiting rows. Its summaries lack them, so they are taken off its population."""
    heads = zip(
        *(state.each(f"queue.{name}") for name in ("labels", "weights", "targets")), strict=True
    )
    cells = zip(state.each("queue.is_missing"), state.each("queue.values"), strict=True)
    shapes = zip(state.each("queue.n_rows"), state.each("queue.width"), strict=True)
    population, n_rows = (
        state.array(f"features.{name}").copy() for name in ("population", "n_rows")
    )
    starts = np.cumsum([0, *state.each("model.n_counts")]).astype(int)
    kinds = state.array("schema.kinds")
    queues = []
    [clock] = state.each("core.clock")
    for model, has_queue in enumerate(state.each("model.has_queue")):
        size, width = map(int, next(shapes)) if has_queue else (0, 0)
        queue = []
        for label, w, target in itertools.islice(heads, size):
            row = enumerate(itertools.islice(cells, width))
            entries = tuple(
                (f, v) for f, (is_missing, v) in row if not is_missing and kinds[f] != _DIRECTION
            )
            queue.append(_Row(clock, int(label), w, target, entries))
            population[starts[model] + int(label)] -= w
            if is_regression:
                population[starts[model] + 1] -= w * target
        n_rows[model] -= size
        queues.append(queue)
    state.put(
        "features", population=population if is_regression else population.clip(0), n_rows=n_rows
    )
    return queues


def _record(row: _Row) -> list[float]:
    """A window's record, with a jump and a literal for each value."""
    cells = [row.w, row.target, row.time]
    for start in range(0, len(row.entries), 3):
        entries = row.entries[start : start + 3]
        cells.append(sum((_JUMP + 256 * _LITERAL) << 16 * k for k in range(len(entries))))
        cells += itertools.chain(*entries)
    return [1024 * (len(cells) + 1) + row.label, *cells]
