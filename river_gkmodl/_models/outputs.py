"""What the discretizer emits for each part of a feature."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from river_gkmodl._partitions import naming
from river_gkmodl._partitions.odds import log_odds, pad
from river_gkmodl._rows.values import sort_key
from river_gkmodl._support.text import distinct_names

OUTPUTS = ("interval", "index", "log_odds")


def outputs_by_key(
    output: str, name: Hashable, nominal: bool, partition: Any, labels: list[Any]
) -> list[tuple[Any, list[Any]]]:
    """Each output key of a feature, with a value per part and a last one that part -1 finds."""
    if output == "interval":
        if partition is None:
            return [(name, [naming.EVERY_CATEGORY if nominal else naming.EVERY_NUMBER])]
        return [(name, [*naming.part_names(partition), naming.UNSEEN])]
    if output == "index":
        return [(name, [0] if partition is None else [*range(partition.n_parts), -1])]
    if partition is None:
        by_class = [[0.0]] * max(len(labels), 1)
    else:
        table = log_odds(pad(partition.class_counts(), len(labels)))
        by_class = [[*values, 0.0] for values in table.T.tolist()]
    if len(labels) <= 2:
        return [(name, by_class[_positive_class(labels)])]
    texts = distinct_names(labels)
    keys = [f"{name}|{text}" if isinstance(name, str) else (name, text) for text in texts]
    return list(zip(keys, by_class, strict=True))


def _positive_class(labels: list[Any]) -> int:
    """The greater label, so that the sign does not depend on which class came first."""
    if len(labels) < 2:
        return 0
    try:
        return int(labels[1] > labels[0])
    except TypeError:
        return int(sort_key(labels[1]) > sort_key(labels[0]))
