"""The row reader that all learners share: it turns a dict into the schema's typed row."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_const_int
from cython.cimports.cpython.dict import PyDict_Next
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.cpython.object import PyObject
from cython.cimports.river_gkmodl._data.calendar import aspects_at
from cython.cimports.river_gkmodl._data.row import CATEGORY, DATETIME, NUMBER, TAG, TAGS, Row
from cython.cimports.river_gkmodl._data.schema import Schema
from cython.cimports.river_gkmodl._data.structs import VALUE
from cython.cimports.river_gkmodl._util.buffers import Ints
from cython.cimports.river_gkmodl._util.values import category_key, is_missing

from river_gkmodl._data import times
from river_gkmodl._data.derived import HAS, Derived
from river_gkmodl._data.kinds import distinct_tags
from river_gkmodl._util import values
from river_gkmodl._util.values import sort_key

WEEKDAYS = cython.declare(tuple, times.WEEKDAYS)
weekday_keys = cython.declare(cython.double[7], list(map(values.category_key, WEEKDAYS)))


def read_row(schema: Schema, x: Any, learning: cython.bint) -> Row:
    """Read a row into the one shared buffer. Only learning adds new features."""
    mapping, row = x if type(x) is dict else as_dict(x), schema.row
    if not (learning and is_last_read(schema, mapping)):
        spellings: Any = {} if learning and len(schema.declared) else None
        schema.newcomers = newcomers = stage_row(schema, mapping, learning, spellings)
        if newcomers is not None and learning:
            schema.admit(newcomers)
            for name, kind, _ in schema.whose_turn(newcomers):
                schema.add(name, kind)
            stage_row(schema, mapping, learning, spellings)
        if spellings:
            schema.spellings.update(spellings)
        if schema.new_tags is not None and learning:
            add_tags(schema)
        row.seal()
        if schema.n_recalled == len(mapping):
            row.source_size = schema.n_recalled
    if schema.crosses.size > 0:
        schema.crosses.extend(row, learning)
    if learning and len(schema.aspects):
        schema.note_zones(row)
    if learning and len(schema.text_check.samples):
        schema.text_check.see(row, schema.names)
    return row


def is_last_read(schema: Schema, x: dict[Any, Any]) -> cython.bint:
    """Whether a row has the very objects of the last one, as when it was just predicted."""
    if len(x) != schema.row.source_size:
        return False
    # No Python code runs here, so the references can be borrowed.
    name = cython.declare(cython.pointer[PyObject], cython.NULL)
    value = cython.declare(cython.pointer[PyObject], cython.NULL)
    cursor: cython.Py_ssize_t = 0
    for position in range(schema.row.source_size):
        PyDict_Next(x, cython.address(cursor), cython.address(name), cython.address(value))
        original = PyList_GET_ITEM(schema.row.originals, schema.recent_numbers.data[position])
        if PyList_GET_ITEM(schema.recent_names, position) != name or original != value:
            return False
    return True


def stage_row(
    schema: Schema, x: dict[Any, Any], learning: cython.bint, spellings: dict[Any, Any] | None
) -> list[Any]:
    """Stage the known features, and return (name, kind, value) of the others or None."""
    row = schema.row
    row.begin()
    schema.n_recalled, schema.new_tags = 0, None
    newcomers: Any = None
    position: cython.Py_ssize_t = 0
    for name, value in x.items():
        # Rows mostly repeat the same key objects in the same order, which saves a lookup.
        if position < len(schema.recent_names) and schema.recent_names[position] is name:
            feature = schema.recent_numbers.data[position]
            schema.n_recalled += 1
        else:
            feature = find_and_note(schema, position, name)
        position += 1
        if feature < 0:
            if not is_missing(value):
                newcomers = newcomers or []
                newcomers.append((name, schema.infer_kind(name, value), value))
        elif type(value) is float and schema.kinds.data[feature] == NUMBER:
            number: cython.double = value
            if number == 0 and schema.zeros.records[feature].meaning != VALUE:
                stage_number(schema, feature, number, value, learning)
            else:  # the commonest case saves a call
                row.stage(feature, number)
                row.originals[feature] = value
        elif schema.kinds.data[feature] == NUMBER:
            stage_number(schema, feature, schema.convert(name, NUMBER, value), value, learning)
        elif len(schema.declared) and name in schema.declared:
            spelled = schema.spell(name, value, spellings)
            row.stage(feature, schema.convert(name, schema.kinds.data[feature], spelled))
            row.originals[feature] = spelled
            if name not in schema.spellings and not (
                type(value) is str and not value.lstrip("-").isdigit()
            ):
                schema.n_recalled -= 1  # learning must read it again, to note its spelling
        elif (
            type(value) is str
            and schema.kinds.data[feature] == CATEGORY
            and len(cython.cast(str, value))
        ):
            row.stage(feature, category_key(value))
            row.originals[feature] = value
        elif schema.kinds.data[feature] == DATETIME or schema.kinds.data[feature] == TAGS:
            stage_compound(schema, feature, name, value)
        else:
            row.stage(feature, schema.convert(name, schema.kinds.data[feature], value))
            row.originals[feature] = value
    return newcomers


def stage_number(
    schema: Schema, feature: cython.int, number: float, original: Any, learning: cython.bint
) -> cython.int:
    schema.row.originals[feature] = original
    if (
        number == 0
        and schema.zeros.records[feature].meaning != VALUE
        and schema.drops_zeros(feature, learning)
    ):
        schema.n_recalled -= 1  # learning may read it otherwise
    else:
        schema.row.stage(feature, number)
    return 0


def stage_compound(schema: Schema, feature: cython.int, name: Any, value: Any) -> cython.int:
    """Stage a moment or a list of tags, with the features that are derived from it."""
    row, kind = schema.row, schema.kinds.data[feature]
    row.originals[feature] = value
    if is_missing(value):
        return 0
    if kind == DATETIME:
        microseconds = schema.convert(name, kind, value)
        schema.check_zone(name, times.zone_of(value))
        stage_date(schema, feature, microseconds)
        return 0
    schema.n_recalled -= 1  # a list can change in place, so this row is never taken as read
    tags, known = distinct_tags(name, value), schema.tags[feature]
    row.stage(feature, len(tags))
    for tag in tags:
        number: cython.int = known.get(tag, -1)
        if number >= 0:
            row.stage(number, 1.0)
        else:
            schema.new_tags = schema.new_tags or []
            schema.new_tags.append((feature, tag))
    return 0


def stage_date(schema: Schema, feature: cython.int, microseconds: float) -> cython.int:
    places = cython.cast(Ints, schema.aspects[feature]).data
    weekday = stage_aspects(schema.row, feature, places, microseconds)
    schema.row.originals[places[1]] = WEEKDAYS[weekday]
    return 0


def find_and_note(schema: Schema, position: cython.Py_ssize_t, name: Any) -> cython.int:
    n_recent = len(schema.recent_names)
    feature = schema.find(name)
    if feature >= 0 and position <= n_recent:
        schema.n_recalled += 1
        schema.recent_numbers.reserve(position + 1)
        schema.recent_numbers.data[position] = feature
        if position == n_recent:
            schema.recent_names.append(name)
        else:
            schema.recent_names[position] = name
    return feature


def add_tags(schema: Schema) -> cython.int:
    """Add and stage the new tags of the row that is being read, as far as there is room."""
    for feature, tag in sorted(schema.new_tags, key=sort_key):
        if len(schema.tags[feature]) >= schema.most_tags:
            schema.crowded_tags = feature
        elif schema.has_room(1):
            schema.row.stage(schema.add_one(Derived(schema.names[feature], HAS, tag), TAG), 1.0)
    schema.new_tags = None
    return 0


def stage_aspects(
    row: Row, feature: cython.int, places: p_const_int, microseconds: float
) -> cython.int:
    """Stage a date and its aspects, and return its weekday."""
    aspects = aspects_at(microseconds)
    row.stage(feature, aspects.days)
    row.stage(places[0], aspects.hours)
    row.stage(places[1], weekday_keys[aspects.weekday])
    row.stage(places[2], aspects.month)
    if places[3] >= 0:
        row.stage(places[3], aspects.day)
    return aspects.weekday


def as_dict(x: Any) -> Any:
    if not hasattr(x, "items"):
        raise TypeError(f"a row must be a dict of features, got a {type(x).__name__}")
    return dict(x.items())
