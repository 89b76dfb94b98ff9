"""What each value of each feature adds to the scores, in terms that a database has too."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple

import numpy as np

from river_gkmodl._data.derived import Derived, source_of
from river_gkmodl._data.row import Kind
from river_gkmodl._estimator.names import check_constraints
from river_gkmodl._model.additive.features import Features, FeatureState
from river_gkmodl._modl.partitions.naming import members_by_part
from river_gkmodl._modl.partitions.odds import pad
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.text import distinct_names
from river_gkmodl._util.warning import warn_caller
from river_gkmodl.export._refusals import is_unwritable, refusal
from river_gkmodl.naive_bayes.core import AdditiveCore


class Attribute(NamedTuple):
    """A numeric column has `cuts`, and a nominal one `groups`.

    `points` has a row for each interval or group, one for any other category, and last for missing.
    """

    name: str
    cuts: list[float] | None
    groups: list[list[Any]] | None
    points: Any
    drops_zeros: bool = False


class Scorecard(NamedTuple):
    labels: list[str]
    baseline: list[float]
    attributes: list[Attribute]


def scorecard(core: AdditiveCore) -> Scorecard:
    """Features that have no say are left out."""
    labels, features = distinct_names(core.target.sorted_labels), core.model.features
    if not labels:
        raise ValueError("the model has learned no row yet")
    check_constraints(core.schema)
    tables, order = core.model.terms.tables(), core.target.order
    attributes = []
    for name, state in zip(core.schema.names, features.states, strict=False):
        if state is not None and (state.partition is not None or features.weak_votes(state)):
            found = _attribute(name, features, tables, state, len(labels))
            drops_zeros = core.schema.drops_zeros(state.feature, False)
            attributes.append(
                found._replace(points=found.points[:, order], drops_zeros=drops_zeros)
            )
    for label in filter(is_unwritable, labels):
        raise ValueError(f"class {label!r} cannot be the name of a SQL column")
    uses = collections.Counter(attribute.name.casefold() for attribute in attributes)
    for attribute in attributes:
        if uses[attribute.name.casefold()] > 1:
            raise refusal(attribute.name, "SQL cannot tell its name from that of another")
    columns = collections.Counter(label.casefold() for label in labels)
    columns.update({str(name).casefold() for name in core.schema.names})
    if clashes := [label for label in labels if columns[label.casefold()] > 1]:
        warn_caller(
            f"the columns of the classes {', '.join(map(repr, clashes))} would have the name of a "
            "feature or of another class, as SQL ignores case. Rename those, or read by position",
            UserWarning,
        )
    return Scorecard(labels, [core.baseline()[j] for j in order], attributes)


def _attribute(
    name: Any, features: Features, tables: Any, state: FeatureState, n_classes: int
) -> Attribute:
    if type(name) is Derived or state.kind not in (Kind.NUMBER, Kind.CATEGORY):
        raise refusal(source_of(name), "it holds dates, times or tags")
    if not isinstance(name, (str, int, np.integer)) or is_unwritable(str(name)):
        raise refusal(name, "its name cannot be that of a column")
    partition, nothing = state.partition, np.zeros(n_classes)
    points, cuts, groups, other, missing = [], [], [], nothing, nothing
    if partition is not None:
        points = list(pad(tables[state.feature][2], n_classes))
        cuts, groups = partition.cuts(), members_by_part(partition)
        other, missing = ([*points, nothing][part] for part in (partition.other, partition.missing))
        if partition.nominal and list(map(len, groups)) != partition.group_sizes():
            raise refusal(name, "some of its categories are known only by their hashes")
    values_by_vote = collections.defaultdict(list)
    for _, value, vote in features.weak_votes(state):
        values_by_vote[tuple(vote)].append(value)
    points += [other + pad(np.array([vote]), n_classes)[0] for vote in values_by_vote]
    groups += values_by_vote.values()
    if state.kind == Kind.NUMBER:
        return Attribute(str(name), cuts, None, np.array([*points[: len(cuts) + 1], missing]))
    _check_categories(name, [value for group in groups for value in group])
    points = [row for row, group in zip(points, groups, strict=True) if group]
    return Attribute(
        str(name), None, list(filter(None, groups)), np.array([*points, other, missing])
    )


def _check_categories(name: Any, values: list[Any]) -> None:
    for value in values:
        if isinstance(value, str):
            is_plain = not is_unwritable(value)
        elif isinstance(value, (int, np.integer, np.bool_)):
            is_plain = abs(int(value)) < 2**63
        else:
            is_plain = is_number(value) and np.isfinite(float(value)) and float(value) == value
        if not is_plain:
            raise refusal(name, f"SQL has no literal for its category {value!r}")
    if len({isinstance(value, str) for value in values}) > 1:
        raise refusal(name, "it mixes text with other categories")
