"""Names in the parameters that match nothing in the data, as after a typo."""

from __future__ import annotations

import difflib
from collections.abc import Collection
from typing import Any

from river_gkmodl._data.derived import Derived
from river_gkmodl._data.schema import Schema
from river_gkmodl._util.warning import warn_caller

MOST_NAMED = 20


def warn_of_unknown_features(schema: Schema, columns: Collection[Any]) -> None:
    known = [*columns, *schema.names]
    for parameter, names in (
        ("monotonic", schema.monotonic),
        ("nominal_attributes", schema.declared),
        ("numeric_attributes", schema.declared_numeric),
    ):
        if unknown := [name for name in names if name not in columns and schema.find(name) < 0]:
            warn_caller(f"{parameter} {_mismatch(unknown, known, 'feature')}", UserWarning)


def warn_of_unknown_labels(keys: Collection[Any], labels: Collection[Any]) -> bool:
    """False if it cannot tell yet: a key like the one label so far may be that of a rare class."""
    unknown = [key for key in keys if key not in labels]
    if len(labels) < 2 and all(
        isinstance(key, str) == isinstance(label, str) for key in unknown for label in labels
    ):
        return not unknown
    if unknown:
        warn_caller(f"class_weight {_mismatch(unknown, labels, 'label')}", UserWarning)
    return True


def check_constraints(schema: Schema) -> None:
    """What is served must obey every constraint that was asked for."""
    if unknown := [name for name in schema.monotonic if schema.find(name) < 0]:
        raise ValueError(
            f"monotonic {_mismatch(unknown, schema.names, 'feature')}. Correct or remove it"
        )


def _mismatch(unknown: list[Any], known: Collection[Any], kind: str) -> str:
    spellings = {
        str(name).casefold(): name for name in list(known)[:2000] if type(name) is not Derived
    }
    words = []
    for name in sorted(unknown, key=repr)[:MOST_NAMED]:
        nearest = difflib.get_close_matches(str(name).casefold(), spellings, 1, 0.0)
        words.append(repr(name) + "".join(f" (the nearest is {spellings[n]!r})" for n in nearest))
    more = f" and {len(unknown) - MOST_NAMED} more" if len(unknown) > MOST_NAMED else ""
    return f"names {', '.join(words)}{more}, but no such {kind} has come"
