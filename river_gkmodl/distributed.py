"""Learning from a Dask frame. Needs the `dask` extra."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import dask
from dask.dataframe.dispatch import concat
from river import base

from river_gkmodl._data.complaints import look_of
from river_gkmodl._util.warning import warn_caller
from river_gkmodl.boosting import sampling
from river_gkmodl.boosting.core import UNCAPPED_BYTES
from river_gkmodl.boosting.learner import BoostingLearner
from river_gkmodl.naive_bayes.classifier import GKModlNaiveBayes
from river_gkmodl.preprocessing.discretizer import GKModlDiscretizer

__all__ = ["fit"]

_Model = TypeVar("_Model", BoostingLearner, GKModlNaiveBayes, GKModlDiscretizer)
_MERGED_AT_ONCE = 8
_ROW_BYTES = 24  # that boosting keeps beside a byte for each feature


def fit(model: _Model, dask_dataframe: Any, target: Hashable) -> _Model:
    """Let `model` learn a Dask frame, whose partitions are read in parallel, and return it.

    For boosting the workers draw a weighted sample, whose size follows `max_size`, and the caller
    learns that. The other models learn each partition apart, and are merged.

    It runs on the current Dask scheduler. Learning holds the GIL, so only worker processes speed it
    up. Each row counts once even if a worker dies, and an error leaves `model` unchanged.

    Parameters
    ----------
    model
        A boosting model, a `GKModlNaiveBayes` or a `GKModlDiscretizer`, without a `half_life`. It
        keeps what it knows.
    dask_dataframe
        The features and the labels. In any order, even sorted by class.
    target
        The name of the column of labels.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from river_gkmodl import GKModlNaiveBayes, distributed
    >>> ages = [i % 80 for i in range(1000)]
    >>> frame = dd.from_dict({"age": ages, "adult": [age >= 18 for age in ages]}, npartitions=4)
    >>> distributed.fit(GKModlNaiveBayes(), frame, "adult").cuts("age")[0] // 0.5 * 0.5
    17.5
    """
    if not isinstance(model, (BoostingLearner, GKModlNaiveBayes, GKModlDiscretizer)):
        raise TypeError(
            f"a {type(model).__name__} cannot be merged: "
            "fit takes a boosting model, a GKModlNaiveBayes or a GKModlDiscretizer"
        )
    if not hasattr(dask_dataframe, "to_delayed"):
        raise TypeError(
            f"dask_dataframe must be a Dask frame, got a {type(dask_dataframe).__name__}: "
            "use learn_many for a frame in memory"
        )
    if target not in list(dask_dataframe.columns):
        raise ValueError(f"target must name a column of the frame, got {target!r}")
    partitions = dask_dataframe.to_delayed()
    checks = [dask.delayed(_spelled_out)(partition) for partition in partitions]
    if isinstance(model, BoostingLearner):
        whole = _sampled(model, dask_dataframe, partitions, target)
    else:
        model._check_mergeable(blank := model.clone())
        learn = dask.delayed(functools.partial(_learned, blank, target))
        whole = _reduced(_merged, [learn(partition) for partition in partitions])
    merged, spelled = dask.compute(whole, checks)
    # Text that only looks converted is meant as text where the user has declared it nominal.
    names = set().union(*spelled).difference(model._parameters()["nominal_attributes"] or ())
    if dask.config.get("dataframe.convert-string", None) is False:
        names.clear()
    names = names.union(_conversions(dask_dataframe))
    if suspects := [name for name in dask_dataframe.columns if name in names]:
        warn_caller(
            f"columns {', '.join(map(repr, suspects))} hold other values as strings. "
            "Dask turns object columns into strings, and rows with the real values will not match. "
            "Build the frame under dask.config.set({'dataframe.convert-string': False})",
            UserWarning,
        )
    if not isinstance(model, BoostingLearner):
        return model.merge(merged)
    model.learn_many(merged.rows.drop(columns=[target]), merged.rows[target], merged.weights())
    return model


def _reduced(merge: Callable[..., Any], parts: list[Any]) -> Any:
    while len(parts) > 1:
        starts = range(0, len(parts), _MERGED_AT_ONCE)
        parts = [dask.delayed(merge)(*parts[i : i + _MERGED_AT_ONCE]) for i in starts]
    return parts[0]


def _sampled(learner: Any, frame: Any, partitions: list[Any], target: Hashable) -> Any:
    """The labels are counted in a pass of their own, so that no partition waits in memory."""
    if learner.half_life is not None:
        raise ValueError("fit takes no model with a half_life: use learn_many on the latest rows")
    count = dask.delayed(functools.partial(_counted, learner.clone()))
    census = _reduced(sampling.pooled, list(map(count, frame[target].to_delayed()))).compute()
    # That is about twice what the model can keep, and it samples the rest well by itself.
    n_bytes = learner.max_size * 2**20 if learner.max_size else UNCAPPED_BYTES
    size = int(n_bytes / 2 / (len(frame.columns) + _ROW_BYTES))
    draw = functools.partial(sampling.sample_of, target=target, census=census, size=size + 1)
    samples = [
        dask.delayed(draw)(partition, seed=[abs(learner._core.seed), i])
        for i, partition in enumerate(partitions)
    ]
    return _reduced(functools.partial(sampling.merged, size + 1, concat), samples)


def _counted(blank: Any, labels: Any) -> sampling.Census:
    blank._core.target.check_many(labels.tolist())  # also those that will not be drawn
    return sampling.census_of(labels, isinstance(blank, base.Classifier))


def _conversions(frame: Any) -> list[Hashable]:
    """The columns of a pandas frame whose objects Dask has turned into strings.

    Other sources are not looked at, as that would read them again, excluded partitions too.
    """
    return [
        name
        for step in frame.expr.walk()
        if type(step).__name__ == "FromPandas" and step.operand("pyarrow_strings_enabled")
        for name in _not_text(step.operand("frame")._data)
    ]


def _not_text(table: Any) -> list[Hashable]:
    columns = table.items() if table.ndim == 2 else [(table.name, table)]
    return [
        name
        for name, column in columns
        if column.dtype == object and not all(isinstance(v, str) for v in column.dropna())
    ]


def _spelled_out(partition: Any) -> list[Hashable]:
    """The columns of strings that spell booleans, numbers or dates, as read from a file."""
    suspects = []
    for name, column in partition.select_dtypes("string").items():
        texts = column.dropna().head(100).tolist()
        if texts and all(
            t in ("True", "False") or look_of(t) in ("dates", "numbers") for t in texts
        ):
            suspects.append(name)
    return suspects


def _learned(blank: Any, target: Hashable, partition: Any) -> Any:
    model = blank.clone()
    model.learn_many(partition.drop(columns=[target]), partition[target])
    return model


def _merged(first: Any, *others: Any) -> Any:
    model = copy.copy(first)  # Dask may run a task again, on the same inputs
    for other in others:
        model.merge(other)
    return model
