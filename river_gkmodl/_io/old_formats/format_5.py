"""From format 5 to format 6, which has one log of what was served, and one combiner."""

from __future__ import annotations

from typing import Any

import numpy as np

from river_gkmodl._io.old_formats.arrays import Arrays
from river_gkmodl._io.state import LARGEST, State

_ANSWER = np.dtype("<f8,<f8,<f8,<f8,<f8,<i4,<i4,<i4")
_OF_ANSWERS = ("horizon", "n_judged", "n_waiting", "reach")
_KEPT = (
    *("thinning", "n_answered", "longest_wait", "lap_start", "n_labels", "last_answer"),
    *("mean_sketch", "spread", "cursor_gap", "newest_gap"),
)
_RENAMED = {
    "booster.price_share": "booster.penalty_share",
    "booster.n_unreviewed": "booster.n_since_rebinning",
    "booster.review_cursor": "booster.rebinning_cursor",
    "coder.most_strange": "coder.most_out_of_range",
    "column.n_strange": "column.n_out_of_range",
}
GROWN_UP = 1e5  # rows, after which lasting weights leave out the offsets, as they then all did
_SURENESS = 200  # the Hessian that holds a served weight until new rows move it


def to_format_6(class_name: str, parameters: State, old: State) -> State:
    state = Arrays(old)
    if "history.size" in state:
        blocks = state.array("history.blocks").reshape(-1, 7)
        state.put("history", blocks=np.column_stack([blocks, np.full(len(blocks), -LARGEST)]))
        is_settled = bool(parameters.get("stationary") or parameters.get("monotonic"))
        if "stack.trust" in state:
            _combine(state, is_settled)
        _log(state)
    return {_RENAMED.get(name, name): cells for name, cells in state.items()}


def _log(state: Arrays) -> None:
    """A tree's forecasts go on waiting. Boosting's lack their scores, so only its counts stay."""
    kept = {name: state.array(f"forecasts.{name}")[-1:].sum() for name in _KEPT}
    is_regressor, of_answers = "residuals.trust" in state, "answers.horizon" in state
    delay = state.array("forecasts.usual_delay")[:1].sum()
    asked_at = state.array("forecasts.last_answer")[0] if is_regressor else -LARGEST
    if is_regressor:
        state.put("residuals", delay=max(delay, 0.0))
        asked_at += kept["n_labels"] - state.array("forecasts.n_labels")[0]
    elif not of_answers:
        kept |= {"last_answer": -LARGEST, "cursor_gap": 1, "newest_gap": 1}
    columns = {name: state.array(f"forecast.{name}") for name in ("prediction", "scale", "band")}
    answers = np.zeros(0, _ANSWER)
    if is_regressor and not (of_answers or "boosting.format_4" in state):
        fingerprints = state.array("forecast.fingerprint")
        answers = np.ones(np.count_nonzero(fingerprints), _ANSWER)
        cells = [state.array("forecast.sketch"), state.array("forecast.n_labels")]
        cells = [fingerprints[fingerprints > 0], *cells, *(each[1:] for each in columns.values())]
        for name, values in zip(_ANSWER.names or (), cells, strict=False):
            answers[name] = values
    horizon = state.array("answers.horizon")[0] if of_answers else max(delay, 1.0)
    for name in [n for n in state if n.partition(".")[0] in ("forecast", "forecasts", "answers")]:
        del state[name]
    state.put("forecast", **{name: each[: int(is_regressor)] for name, each in columns.items()})
    state.put("served", **kept, horizon=horizon, n_judged=100, last_interval=asked_at, last_asked=0)
    state.put("served", width=0, size=len(answers), place=0, cursor=0, n_live=len(answers))
    state["served.places"] = [np.arange(len(answers), dtype="<u2").tobytes()]
    state["served.answers"], state["served.cells"] = [answers.tobytes()], [b""]


def _combine(state: Arrays, is_settled: bool) -> None:
    """The weights were of the calibration, the next rows, two experts and the levels."""
    weights, hessians = state.array("newton.weights"), state.array("newton.hessian")
    live, n_labels = state.array("stack.live"), state.array("forecasts.n_labels")[-1]
    numbers = {name: state.array(f"answers.{name}")[0] for name in _OF_ANSWERS}
    patience = max(2000 * (1 + state.array("forecasts.thinning")[-1]), 4 * numbers["horizon"])
    is_live = n_labels - state.array("forecasts.last_answer")[-1] < patience
    is_live &= numbers["n_waiting"] + 1 <= 64 + 4 * numbers["reach"]
    n_judged = numbers["n_judged"] * is_live
    served = np.append(live[:4], live[4] * weights[14:])
    fits = [
        (weights[:1], [1.0], hessians[:1], 1000),
        (weights[1:4], weights[1:4], hessians[1:10], GROWN_UP),
        (served, np.zeros(46), _SURENESS * np.eye(46), n_judged),
    ]
    for name in ("weights", "gradient", "hessian"):
        del state[f"newton.{name}"]
    state |= combiners(fits)
    is_frozen = state.array("stack.is_settled")[0] > is_settled
    state.put("stack", is_frozen=is_frozen, last_lesson=0)
    state.put("column", len(state.array("column.feature")), has_stepped=0, is_passing=0)
    state.put("booster", n_owed_trees=0, closeness=1)
    state.put("continuity", live=live[: 5 * int(state.array("boosting.has_continuity")[0])])


def combiners(fits: list[tuple[Any, Any, Any, float]]) -> Arrays:
    """From the weights, the prior, the Hessian and the number of rows of each."""
    state, size = Arrays(), len(fits)
    weights = [np.append(own, prior) for own, prior, _, _ in fits]
    parabolas = [np.append(np.zeros(len(own)), hessian) for own, _, hessian, _ in fits]
    state.put("combiner", weights=np.concatenate(weights), parabola=np.concatenate(parabolas))
    state.put("combiner", n_rows=[n_rows for *_, n_rows in fits], outcomes=[])
    state.put("combiner", size, n_open=0, noise=0, products=0, squares=0, n_outputs=1, n_waiting=0)
    state["combiner.scores"] = [b""] * size
    return state
