"""The kind of feature that a value belongs in, and the tags in a list."""

from __future__ import annotations

from typing import Any

from river_gkmodl._data import complaints
from river_gkmodl._data.row import Kind
from river_gkmodl._data.times import kind_of_time
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import is_category, is_missing, is_tags


def kind_of_value(value: Any) -> int:
    """Whatever is nothing else counts as a number, and is refused when it is converted."""
    if is_category(value):
        return Kind.CATEGORY
    return Kind.TAGS if is_tags(value) else kind_of_time(value) or Kind.NUMBER


def distinct_tags(name: Any, value: Any) -> set[Any]:
    if not is_tags(value):
        raise complaints.conflict(name, Kind.TAGS, value)
    tags = set()
    for tag in value.tolist() if hasattr(value, "tolist") else value:
        if not is_missing(tag):
            if type(tag) is not str and not (is_category(tag) or is_number(tag)):
                raise complaints.unsupported(name, value)
            tags.add(tag)
    return tags
