"""Learning from a Dask frame. Needs the `dask` extra."""

from __future__ import annotations

import copy
import functools
from collections.abc import Hashable
from typing import Any, TypeVar

import dask
from dask.dataframe.dask_expr import new_collection

from river_gkmodl._data.complaints import look_of
from river_gkmodl._util.warning import warn_caller
from river_gkmodl.naive_bayes.classifier import GKModlNaiveBayes
from river_gkmodl.preprocessing.discretizer import GKModlDiscretizer

__all__ = ["fit"]

_Model = TypeVar("_Model", GKModlNaiveBayes, GKModlDiscretizer)
_MERGED_AT_ONCE = 8


def fit(model: _Model, dask_dataframe: Any, target: Hashable) -> _Model:
    """Learn the frame's partitions in parallel, merge them into `model`, and return it.

    It runs on the current Dask scheduler. Learning holds the GIL, so only worker processes speed it
    up. Each row counts once even if a worker dies, and an error leaves `model` unchanged.

    Parameters
    ----------
    model
        A `GKModlNaiveBayes` or `GKModlDiscretizer` without a `half_life`. It keeps what it knows.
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
    if not isinstance(model, (GKModlNaiveBayes, GKModlDiscretizer)):
        raise TypeError(
            f"a {type(model).__name__} cannot be merged: "
            "fit takes a GKModlNaiveBayes or a GKModlDiscretizer"
        )
    if not hasattr(dask_dataframe, "to_delayed"):
        raise TypeError(
            f"dask_dataframe must be a Dask frame, got a {type(dask_dataframe).__name__}: "
            "use learn_many for a frame in memory"
        )
    if target not in list(dask_dataframe.columns):
        raise ValueError(f"target must name a column of the frame, got {target!r}")
    blank = model.clone()
    model._check_mergeable(blank)
    learn = dask.delayed(functools.partial(_learned, blank, target))
    partitions = dask_dataframe.to_delayed()
    shards = [learn(partition) for partition in partitions]
    while len(shards) > 1:
        starts = range(0, len(shards), _MERGED_AT_ONCE)
        shards = [dask.delayed(_merged)(*shards[i : i + _MERGED_AT_ONCE]) for i in starts]
    checks = [dask.delayed(_spelled_out)(partition) for partition in partitions]
    merged, spelled, converted = dask.compute(shards[0], checks, _conversions(dask_dataframe))
    # Text that only looks converted is meant as text where the user has declared it nominal.
    names = set().union(*spelled).difference(model.nominal_attributes or ())
    if dask.config.get("dataframe.convert-string", None) is False:
        names.clear()
    names = names.union(*converted)
    if suspects := [name for name in dask_dataframe.columns if name in names]:
        warn_caller(
            f"columns {', '.join(map(repr, suspects))} hold other values as strings. "
            "Dask turns object columns into strings, and rows with the real values will not match. "
            "Build the frame under dask.config.set({'dataframe.convert-string': False})",
            UserWarning,
        )
    return model.merge(merged)


def _conversions(frame: Any) -> list[Any]:
    """For each place where Dask turns objects into strings: the columns that held others."""
    found = []
    for step in frame.expr.walk():
        if type(step).__name__ == "FromPandas" and step.operand("pyarrow_strings_enabled"):
            found.append(_not_text(step.operand("frame")._data))
        elif type(step).__name__ == "ArrowStringConversion":
            found += map(dask.delayed(_not_text), new_collection(step.frame).to_delayed())
    return found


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
