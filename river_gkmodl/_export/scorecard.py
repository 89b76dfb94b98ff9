"""What each value of each feature adds to the scores, in terms that a database has too."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._base.arguments import is_number
from river_gkmodl._base.text import distinct_names
from river_gkmodl._partitions.naming import members_by_part
from river_gkmodl._partitions.odds import pad
from river_gkmodl._rows.derived import Derived, source_of
from river_gkmodl._rows.row import Kind


class Attribute(NamedTuple):
    """A numeric column has `cuts`, and a nominal one `groups`.

    `points` has a row for each interval or group, one for any other category, and last for missing.
    """

    name: str
    cuts: list[float] | None
    groups: list[list[Any]] | None
    points: Any


class Scorecard(NamedTuple):
    labels: list[str]
    baseline: list[float]
    attributes: list[Attribute]


def scorecard(core: Any) -> Scorecard:
    """Features that have no say are left out."""
    labels, features = distinct_names(core.target.labels), core.model.features
    if not labels:
        raise ValueError("the model has learned no row yet")
    tables = core.model.terms.tables()
    attributes = [
        _attribute(name, features, tables, state, len(labels))
        for name, state in zip(core.schema.names, features.states, strict=False)
        if state is not None and (state.partition is not None or features.weak_votes(state))
    ]
    for label in filter(_is_unwritable, labels):
        raise ValueError(f"class {label!r} cannot be the name of a SQL column")
    uses = collections.Counter(attribute.name.casefold() for attribute in attributes)
    for attribute in attributes:
        if uses[attribute.name.casefold()] > 1:
            raise _refusal(attribute.name, "SQL cannot tell its name from that of another")
    return Scorecard(labels, core.baseline(), attributes)


def _attribute(name: Any, features: Any, tables: Any, state: Any, n_classes: int) -> Attribute:
    if type(name) is Derived or state.kind not in (Kind.NUMBER, Kind.CATEGORY):
        raise _refusal(source_of(name), "it holds dates, times or tags")
    if not isinstance(name, (str, int, np.integer)) or _is_unwritable(str(name)):
        raise _refusal(name, "its name cannot be that of a column")
    partition, nothing = state.partition, np.zeros(n_classes)
    if partition is None:
        values_by_vote = collections.defaultdict(list)
        for _, value, vote in features.weak_votes(state):
            values_by_vote[tuple(vote)].append(value)
        points = list(pad(np.array(list(values_by_vote)), n_classes))
        cuts, groups, other, missing = [], list(values_by_vote.values()), nothing, nothing
    else:
        points = list(pad(tables[state.feature][2], n_classes))
        cuts, groups = partition.cuts(), members_by_part(partition)
        other, missing = ([*points, nothing][part] for part in (partition.other, partition.missing))
    if state.kind == Kind.NUMBER:
        return Attribute(str(name), cuts, None, np.array([*points[: len(cuts) + 1], missing]))
    if partition is not None and list(map(len, groups)) != partition.group_sizes():
        raise _refusal(name, "some of its categories are known only by their hashes")
    _check_categories(name, [value for group in groups for value in group])
    points = [row for row, group in zip(points, groups, strict=True) if group]
    return Attribute(
        str(name), None, list(filter(None, groups)), np.array([*points, other, missing])
    )


def _check_categories(name: Any, values: list[Any]) -> None:
    for value in values:
        if isinstance(value, str):
            is_plain = not _is_unwritable(value)
        elif isinstance(value, (int, np.integer, np.bool_)):
            is_plain = abs(int(value)) < 2**63
        else:
            is_plain = is_number(value) and np.isfinite(float(value)) and float(value) == value
        if not is_plain:
            raise _refusal(name, f"SQL has no literal for its category {value!r}")
    if len({isinstance(value, str) for value in values}) > 1:
        raise _refusal(name, "it mixes text with other categories")


def _is_unwritable(text: str) -> bool:
    return not text or any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text)


def _refusal(name: Any, reason: str) -> ValueError:
    return ValueError(
        f"feature {name!r} cannot be exported, as {reason}. Learn it as a column of numbers or "
        "of text with a name of its own, or leave it out"
    )
