"""From format 1, which had a dict for each object, to format 2, which has an array for each field.

Format 1 did not save the constants that it depends on, so they are written out here.
"""

from __future__ import annotations

import collections
from typing import Any

import numpy as np

from river_gkmodl._io.state import State, require

_PRIOR_ROWS, _SMOOTHING_ROWS, _OBSERVER_SMOOTHING_ROWS = 0.5, 4.0, 16.0
_SKETCH_DEPTH, _SKETCH_DEPTH_BELOW_THE_ROOT = 4, 2
_NODE_NUMBERS = {
    "trust": "blend_logit",
    "benefit": "benefit",
    "usual_loss": "usual_loss",
    "n_losses": "n_losses",
    "excess_loss": "excess_loss",
    "rival_lead": "alternate_lead",
    "rival_rows": "alternate_rows",
}
# What each class saved beside its kernels, in a form that has not changed.
_PLAIN_KEYS = {
    "AveragedPETPolicy": ("arms", "ranking_order", "most_arms", "rng"),
    "CountMinSplitter": ("blind", "asked", "asked_at"),
    "GKModlSplitter": ("blind", "asked", "asked_at"),
    "Itemizer": ("cuts", "waits", "expected"),
    "Route": ("nominal",),
    "SketchedHoeffdingTreeClassifier": ("counters",),
}


def to_format_2(class_name: str, parameters: State, old: State) -> State:
    if class_name == "PatternSampler":
        return old
    if class_name == "PatternFeatures":
        return old | {"itemizer": to_format_2("Itemizer", {}, old["itemizer"])}
    new = _Fields()
    if class_name == "GKSummary":
        new.objects["labels"].append(old["labels"])
        new.summary(old["summary"])
    elif class_name == "Route":
        new.partition(old)
    elif class_name.endswith("Splitter"):
        new.splitter(old, parameters.get("depth", _SKETCH_DEPTH))
    else:
        new.core(class_name, old)
    if class_name == "SketchedHoeffdingTreeClassifier":  # a root that has its children already
        new.objects["nodes"] = [] if old["root"] is None else [(old["root"], 0)]
    return new.to_state() | {key: old[key] for key in _PLAIN_KEYS.get(class_name, ())}


def _array(data: bytes) -> Any:
    return np.frombuffer(data, "<f8")


class _Fields:
    """Each method appends one old object, in the order in which format 2 reads its fields."""

    def __init__(self) -> None:
        self.numbers: dict[str, bytearray] = collections.defaultdict(bytearray)
        self.objects: dict[str, list[Any]] = collections.defaultdict(list)

    def to_state(self) -> State:
        return {name: bytes(data) for name, data in self.numbers.items()} | dict(self.objects)

    def put(self, prefix: str, old: State | None = None, copied: str = "", **values: Any) -> None:
        """Append the values, and those of `old` whose keys are named in `copied`."""
        for name, value in (values | {key: (old or {})[key] for key in copied.split()}).items():
            data = value if isinstance(value, bytes) else np.asarray(value, "<f8").tobytes()
            self.numbers[f"{prefix}.{name}"] += data

    def summary(self, old: State, depth: int = _SKETCH_DEPTH) -> None:
        if "values" in old:
            copied = "capacity total room ticks values focus born delta loose tie counts"
            self.put("quantiles", old, copied, size=len(old["values"]) // 8, n_counts=old["width"])
            return
        self.put("categories", old, "capacity cursor victim keys counts", weights=old["heft"])
        self.put("categories", size=len(old["keys"]) // 8, depth=depth, n_counts=old["width"])
        self.put("categories", has_sketch=old["sketch"] is not None)
        self.objects["categories.names"].append(old["names"])
        if old["sketch"] is not None:
            self.put("sketch", old["sketch"], "n_buckets cells totals row_weight")

    def partition(self, old: State | None) -> None:
        self.put("partition", n_parts=0 if old is None else old["n_parts"])
        if old is not None:
            self.put("partition", n_counts=old["width"], n_points=len(old["points"]) // 8)
            self.put("partition", old, "other missing points counts")
            if old["nominal"]:
                self.put("partition", old, "groups")
                self.objects["partition.members"].append(old["members"])

    def splitter(self, old: State, depth: int) -> None:
        observer = old["observer"]
        self.objects["labels"].append(observer["classes"])
        self.put("observer", observer, "counts total refit_at cells", n_rows=observer["rows"])
        self.put("observer", smoothing=_OBSERVER_SMOOTHING_ROWS)
        self.summary(observer["summary"], depth)
        for partition in observer["partition"], old["candidate"], old["in_use"]:
            self.partition(partition)

    def core(self, class_name: str, old: State) -> None:
        schema = old["schema"]
        self.objects["schema.key_hash"].append("XXH3, top 53 bits")
        self.objects["schema.names"].append(schema["features"])
        self.put("schema", schema, "warned", kinds=schema["nominal"])
        self.objects["schema.declared"].append([])
        self.objects["schema.samples"].append([])
        self.put("schema", is_derived=[0] * len(schema["features"]))
        self.objects["labels"].append(schema["classes"])
        self.put("core", old, "clock")
        if class_name == "SketchedHoeffdingTreeClassifier":
            return
        self.put("link", smoothing=_SMOOTHING_ROWS)
        if class_name == "AveragedPETPolicy":
            self.objects["arms.names"].append([arm for arm, _ in old["models"]])
            for model in [old["shared"], *(model for _, model in old["models"])]:
                self.model(model)
                self.speeds()
            self.objects["pending.pulls"].append([])
            self.objects["pending.last_arm"].append(None)
            self.put("pending", last_context=-1, age=0, promptness=1)
            return
        self.put("core", old, "over_budget")
        self.speeds()
        if class_name == "GKModlTreeClassifier":
            self.put("tree", is_cramped=0, alarm_threshold=6)
            self.put("basis", size=0, n_directions=0, chosen_at=0, has_holes=0)
            self.nodes(old["nodes"], old["clock"])
        else:
            self.model(old["model"])
        if class_name == "GKModlDiscretizer":
            self.put("binning", digits_in_full=6, keeps_plain_key=len(schema["classes"]) <= 2)
            self.objects["binning.expected"].append(old["expected"])

    def weights(self, values: Any, squares: Any, moves: Any) -> None:
        self.put("weight", value=values, squared_gradients=squares, recent_steps=moves)
        self.put("weight", steady=values, steady_squared_gradients=squares)

    def speeds(self) -> None:
        """Format 1 had one speed, and kept no rows to replay."""
        self.put("speeds", credit=0)
        self.put("guard", sees_sorting=0, n_classes=0, last_lengths=[], label=-1, run_length=0)
        self.put("guard", run_misses=0, previous_misses=0, suspicion=0, n_runs=0, n_to_wait=0)
        self.put("reservoir", n_strata=0, n_draws=0, n_replays=0)

    def model(self, old: State, depth: int = _SKETCH_DEPTH) -> None:
        self.put("model", n_counts=len(old["counts"]) // 8)
        self.put("optimiser", rate_scale=old["pace"], squared_hypergradients=old["harm_squares"])
        self.weights(old["biases"], old["bias_squares"], old["bias_moves"])
        self.put("tally", old, "counts fitted_counts", n_rows=old["rows"], prior_rows=_PRIOR_ROWS)
        self.put("tally", squares=0, deviation=0, noise=0)
        self.put("bank", old, "absences pending_rows pending_entries faded_at age")
        self.put("bank", steady_absences=old["absences"], born_at=0, now=0)
        columns = {feature: c for feature, c in enumerate(old["columns"]) if c is not None}
        self.put("bank", n_columns=len(columns), features=list(columns))
        self.put("bank", cursor=0, has_queue=0)
        self.weights(0, 0.5, 0)  # of the weak votes, which format 1 did not have
        for column in columns.values():
            self.summary(column["summary"], depth)
            self.partition(column["partition"])
            self.weights(column["weight"], column["squares"], column["move"])
            if "keys" in column["summary"]:
                self.weights(0, 0.5, 0)
            self.put("column", is_weak=0)
            self.put(
                "column", column, "age refit_at gain level", n_rows=column["rows"], fitted_at=0
            )

    def nodes(self, nodes: list[State], clock: float) -> None:
        are_roots = [True]  # an alternate of the root is a root too
        for position, old in enumerate(nodes):
            is_root = are_roots[position]
            self.model(old["model"], _SKETCH_DEPTH if is_root else _SKETCH_DEPTH_BELOW_THE_ROOT)
            self.put("node", feature=old.get("feature", -1), has_alternate=old["has_rival"])
            self.put("node", **{new: old[name] for name, new in _NODE_NUMBERS.items()})
            self.put("node", has_joint=0, steady_logit=old["trust"], alternate_runs=0)
            if "backlog" in old:
                self.backlog(old["backlog"], clock)
            else:
                self.partition(old["split"])
                self.put("node", old, "for_interaction retired")
                are_roots += [False] * old["split"]["n_parts"]
            are_roots += [is_root] * old["has_rival"]

    def backlog(self, old: State, clock: float) -> None:
        """Records of: number of values and of features, label, weight, values, features."""
        cells, at, n_rows = _array(old["cells"]), 0, 0
        while at < len(cells):
            size, n_numbers = int(cells[at]), int(cells[at + 1])
            require(size >= 0 and n_numbers in (0, size), "a row is garbled")
            values, features = np.split(cells[at + 4 : at + 4 + size + n_numbers], [size])
            self.put("store", labels=cells[at + 2], weights=cells[at + 3], targets=0, times=clock)
            self.put("store", n_values=size, has_gaps=n_numbers > 0)
            self.put("store", values=values, features=features)
            at, n_rows = at + 4 + size + n_numbers, n_rows + 1
        self.put("store", size=n_rows)
        self.put("backlog", n_fresh=old["fresh"], oldest=0, is_untried=0, n_seen=n_rows)
