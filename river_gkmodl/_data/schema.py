"""The row reader that all learners share: it knows each feature's number and kind."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterable
from typing import Any

import cython
import numpy as np
from cython import p_const_int, ulonglong
from cython.cimports.cpython.dict import PyDict_Next
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.cpython.object import PyObject
from cython.cimports.libc.math import INFINITY, NAN, isnan
from cython.cimports.river_gkmodl._data.calendar import aspects_at
from cython.cimports.river_gkmodl._data.cross import Cross
from cython.cimports.river_gkmodl._data.row import (
    CATEGORY,
    DATETIME,
    NUMBER,
    TAG,
    TAGS,
    TIME,
    Row,
    row_bytes,
)
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import (
    Ints,
    doubles,
    doubles_from,
    enlist,
    index_bytes,
    ints,
    ints_from,
)
from cython.cimports.river_gkmodl._util.loops import count_below, scramble
from cython.cimports.river_gkmodl._util.values import (
    category_key,
    is_missing,
    size_of_name,
    to_number,
)

from river_gkmodl._data import complaints, times
from river_gkmodl._data.complaints import LONGEST_JUDGED, warn_of_misread_text
from river_gkmodl._data.derived import HAS, WITH, Derived, plain_name, source_of
from river_gkmodl._data.kinds import distinct_tags, kind_of_value
from river_gkmodl._io.state import FLAG, fields, require
from river_gkmodl._util import values
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import canonical, is_category, sort_key

MAX_FEATURES = 250_000
MAX_TAGS = 4096  # of one feature. More keeps rarer tags, and takes memory

MOST_ZONES = 8  # of one date. With so many, no zone is strange

SAVED = fields("schema", warned=FLAG, has_old_keys=FLAG)
WEEKDAYS = cython.declare(tuple, times.WEEKDAYS)
weekday_keys = cython.declare(cython.double[7], list(map(values.category_key, WEEKDAYS)))
KEY_HASH = "XXH3, top 53 bits"  # saved, as the keys in a state mean nothing under another


@cython.no_gc
@cython.cclass
class Schema:
    """The features seen so far. A read that raises leaves it as it was.

    `row` holds the row last read, and `spare_row` is scratch for rows that a model has kept.
    `tags` maps a feature of tags to the feature of each tag, and `aspects` a date to the features
    of its `ASPECTS`. One from an older format may lack the last, which is then -1.
    `zones` maps the name of a date to the time zones that it was learned in. `crosses` holds a
    `Cross` for each pair of features that a bandit takes together.
    """

    def __init__(
        self,
        nominal_attributes: Iterable[Hashable] | None,
        numeric_attributes: Iterable[Hashable] | None = None,
    ) -> None:
        self.declared = frozenset(nominal_attributes or ())
        self.declared_numeric = frozenset(numeric_attributes or ())
        if both := sorted(self.declared & self.declared_numeric, key=sort_key):
            raise ValueError(f"{both[0]!r} is in both nominal_attributes and numeric_attributes")
        self.warned = self.has_old_keys = False
        self.to_sample: Any = ()  # the admitted names whose strings are to be looked at
        self.text_check = TextCheck()
        self.monotonic: dict[Any, int] = {}  # these must be numbers
        self.names: list[Any] = []
        self.numbers: dict[Any, int] = {}
        self.tags: dict[int, Any] = {}
        self.aspects: dict[int, Any] = {}
        self.zones: dict[Any, Any] = {}
        self.crosses = doubles(0)
        self.kinds, self.name_bytes = ints(0), 0
        self.crowded_tags = -1  # a feature that has just had to turn a tag away
        self.row, self.spare_row = Row(self.kinds), Row(self.kinds)
        self.recent_names: list[Any] = []
        self.recent_numbers = ints(0)
        self.n_recalled = 0  # how many keys of the last row are among the recent ones
        self.new_tags: Any = None  # (feature, tag) of those in the last row that have no feature

    def find(self, name: Any) -> cython.int:
        return self.numbers.get(name, -1)

    def find_all(self, names: list[Any]) -> list[int]:
        return list(map(self.numbers.get, names, [-1] * len(names)))

    def kind_of(self, feature: cython.int) -> cython.int:
        require(0 <= feature < len(self.names), "no such feature")
        return self.kinds.data[feature]

    def read(self, x: Any, learning: cython.bint) -> Row:
        """Read a row into the one shared buffer. Only learning adds new features."""
        mapping = x if type(x) is dict else as_dict(x)
        if not (learning and self.is_last_read(mapping)):
            newcomers = self.stage(mapping)
            if newcomers is not None and learning:
                self.admit(newcomers)
                for name, kind, _ in sorted(newcomers, key=_by_name):
                    self.add(name, kind)
                self.stage(mapping)
            if self.new_tags is not None and learning:
                self.add_tags()
            self.row.seal()
            if self.n_recalled == len(mapping):
                self.row.source_size = self.n_recalled
        if self.crosses.size > 0:
            self.add_crossed(self.row, learning)
        if learning and len(self.aspects):
            self.note_zones(self.row)
        if learning and len(self.text_check.samples):
            self.text_check.see(self.row, self.names)
        return self.row

    def is_last_read(self, x: dict[Any, Any]) -> cython.bint:
        """Whether a row has the very objects of the last one, as when it was just predicted."""
        if len(x) != self.row.source_size:
            return False
        # No Python code runs here, so the references can be borrowed.
        name = cython.declare(cython.pointer[PyObject], cython.NULL)
        value = cython.declare(cython.pointer[PyObject], cython.NULL)
        cursor: cython.Py_ssize_t = 0
        for position in range(self.row.source_size):
            PyDict_Next(x, cython.address(cursor), cython.address(name), cython.address(value))
            original = PyList_GET_ITEM(self.row.originals, self.recent_numbers.data[position])
            if PyList_GET_ITEM(self.recent_names, position) != name or original != value:
                return False
        return True

    def stage(self, x: dict[Any, Any]) -> list[Any]:
        """Stage the known features, and return (name, kind, value) of the others or None."""
        row = self.row
        row.begin()
        self.n_recalled, self.new_tags = 0, None
        newcomers: Any = None
        position: cython.Py_ssize_t = 0
        for name, value in x.items():
            # Rows mostly repeat the same key objects in the same order, which saves a lookup.
            if position < len(self.recent_names) and self.recent_names[position] is name:
                feature = self.recent_numbers.data[position]
                self.n_recalled += 1
            else:
                feature = self.find_and_note(position, name)
            position += 1
            if feature < 0:
                if not is_missing(value):
                    newcomers = newcomers or []
                    newcomers.append((name, self.infer_kind(name, value), value))
            elif type(value) is float and self.kinds.data[feature] == NUMBER:
                row.originals[feature] = value
                row.stage(feature, value)
            elif (
                type(value) is str
                and self.kinds.data[feature] == CATEGORY
                and len(cython.cast(str, value))
            ):
                row.stage(feature, category_key(value))
                row.originals[feature] = value
            elif self.kinds.data[feature] == DATETIME or self.kinds.data[feature] == TAGS:
                self.stage_compound(feature, name, value)
            else:
                row.stage(feature, self.convert(name, self.kinds.data[feature], value))
                row.originals[feature] = value
        return newcomers

    def stage_compound(self, feature: cython.int, name: Any, value: Any) -> cython.int:
        """Stage a moment or a list of tags, with the features that are derived from it."""
        row, kind = self.row, self.kinds.data[feature]
        row.originals[feature] = value
        if is_missing(value):
            return 0
        if kind == DATETIME:
            microseconds = self.convert(name, kind, value)
            self.check_zone(name, times.zone_of(value))
            self.stage_date(feature, microseconds)
            return 0
        self.n_recalled -= 1  # a list can change in place, so this row is never taken as read
        tags, known = distinct_tags(name, value), self.tags[feature]
        row.stage(feature, len(tags))
        for tag in tags:
            number: cython.int = known.get(tag, -1)
            if number >= 0:
                row.stage(number, 1.0)
            else:
                self.new_tags = self.new_tags or []
                self.new_tags.append((feature, tag))
        return 0

    def stage_date(self, feature: cython.int, microseconds: float) -> cython.int:
        places = cython.cast(Ints, self.aspects[feature]).data
        weekday = stage_aspects(self.row, feature, places, microseconds)
        self.row.originals[places[1]] = WEEKDAYS[weekday]
        return 0

    def aspects_of(self, feature: int) -> list[int]:
        return cython.cast(Ints, self.aspects[feature]).to_list(len(times.ASPECTS))

    def note_zones(self, row: Row) -> cython.int:
        """Those of a row that is being learned."""
        for feature in self.aspects:
            if not isnan(row.value_of(feature)):
                self.note_zone(self.names[feature], times.zone_of(row.originals[feature]))
        return 0

    def note_zone(self, name: Any, zone: str | None) -> None:
        known = self.zones.get(name, ())
        if zone is not None and zone not in known and len(known) < MOST_ZONES:
            self.zones[name] = (*known, zone)

    def check_zone(self, name: Any, zone: str | None) -> None:
        known = self.zones.get(name, ())
        if zone is not None and zone not in known and 0 < len(known) < MOST_ZONES:
            complaints.warn_of_zone(name, zone, known)

    def link_aspects(self) -> None:
        """After the features were numbered anew, or came from elsewhere."""
        aspects = {}
        for feature, name in enumerate(self.names):
            if self.kinds.data[feature] == DATETIME:
                places = []
                for aspect, kind in times.ASPECTS:
                    places.append(self.find(Derived(name, aspect)))
                    is_optional = aspect == "day of month" and places[len(places) - 1] < 0
                    require(
                        is_optional or self.kind_of(places[len(places) - 1]) == kind, "an aspect"
                    )
                aspects[feature] = ints_from(places)
        self.aspects = aspects

    def whole_features(self) -> list[int]:
        """Those that cannot be forgotten one by one: dates and crosses, with their parts."""
        features = [*self.aspects, *self.cross_table()[:, :3].astype(int).ravel().tolist()]
        for feature in self.aspects:
            features += self.aspects_of(feature)
        return sorted(set(features) - {-1})

    def add_tags(self) -> cython.int:
        """Add and stage the new tags of the row that is being read, as far as there is room."""
        for feature, tag in sorted(self.new_tags, key=sort_key):
            if len(self.tags[feature]) >= MAX_TAGS:
                self.crowded_tags = feature
            elif self.has_room(1):
                self.row.stage(self.add_one(Derived(self.names[feature], HAS, tag), TAG), 1.0)
        self.new_tags = None
        return 0

    def n_crosses(self) -> cython.int:
        return self.crosses.size // (cython.sizeof(Cross) // 8)

    def cross(self, first: int, second: int, aspect: str, octiles: list[float]) -> None:
        """Make a feature of two: their pair, in which a number counts by octile, or product."""
        name = Derived(
            source_of(self.names[first]),
            aspect,
            f"{self.names[second]}"
            + f" ({self.names[first]})" * (type(self.names[first]) is Derived),
        )
        if self.find(name) < 0 and self.has_room(1):
            cells = [
                *self.crosses.to_list(self.crosses.size),
                len(self.names),
                first,
                second,
                *octiles,
            ]
            crosses = doubles_from(cells)
            self.add_one(name, CATEGORY if aspect == WITH else NUMBER)
            self.crosses = crosses

    def is_nominal(self, feature: cython.int) -> cython.bint:
        return self.kinds.data[feature] in (CATEGORY, TAG)

    def cross_table(self) -> Any:
        return self.crosses.to_array(self.crosses.size).reshape(-1, cython.sizeof(Cross) // 8)

    def add_crossed(self, row: Row, learning: cython.bint) -> cython.int:
        """Extend a sealed row."""
        row.retract()
        for k in range(self.n_crosses()):
            cross = cython.cast(cython.pointer[Cross], self.crosses.data) + k
            feature = cython.cast(cython.int, cross.feature)
            first = cython.cast(cython.int, cross.first)
            second = cython.cast(cython.int, cross.second)
            a, b = row.value_of(first), row.value_of(second)
            if isnan(a + b) or not isnan(row.value_of(feature)):
                continue
            if self.kinds.data[feature] != CATEGORY:
                product = (a - cross.first_cuts[3]) * (b - cross.second_cuts[3])
                row.extend(feature, 0.0 if isnan(product) else product)
                continue
            a = a if self.is_nominal(first) else count_below(cross.first_cuts, 7, a)
            b = b if self.is_nominal(second) else count_below(cross.second_cuts, 7, b)
            high = scramble(scramble(cython.cast(ulonglong, a), 0) ^ cython.cast(ulonglong, b), 1)
            row.extend(feature, high * 1048576.0 + (scramble(cython.cast(ulonglong, a), 2) >> 12))
            if learning:
                row.originals[feature] = (
                    f"{self.side_name(first, a)} and {self.side_name(second, b)}"
                )
        return 0

    def side_name(self, feature: cython.int, value: float) -> Any:
        if self.kinds.data[feature] == CATEGORY:
            return self.row.originals[feature]
        return "yes" if self.kinds.data[feature] == TAG else f"octile {value + 1:.0f}"

    def find_and_note(self, position: cython.Py_ssize_t, name: Any) -> cython.int:
        n_recent = len(self.recent_names)
        feature = self.find(name)
        if feature >= 0 and position <= n_recent:
            self.n_recalled += 1
            self.recent_numbers.reserve(position + 1)
            self.recent_numbers.data[position] = feature
            if position == n_recent:
                self.recent_names.append(name)
            else:
                self.recent_names[position] = name
        return feature

    def convert(self, name: Any, kind: cython.int, value: Any) -> float:
        """A number, a category's key, a date's microseconds, or NaN for a missing value."""
        if kind == CATEGORY and type(value) is str:
            return category_key(value) if len(cython.cast(str, value)) else NAN
        if kind == NUMBER and type(value) is int:
            return to_number(value)
        if is_missing(value):
            return NAN
        if kind == NUMBER:
            if isinstance(value, float) or is_number(value):
                return to_number(value)
            if type(value) is bool and name in self.declared_numeric:
                return value
        elif kind == CATEGORY:
            # A number is a category where it is declared one, or came with a category dtype.
            if type(value) is bool or name in self.declared or is_category(value):
                try:
                    return category_key(self.category(value))
                except TypeError:
                    raise complaints.unsupported(name, value) from None
        elif kind == TAGS:
            return len(distinct_tags(name, value))
        elif times.kind_of_time(value) == kind:
            if kind == DATETIME:
                return times.microseconds_of(value)
            return times.hours_of(value) if kind == TIME else times.seconds_of(value)
        raise complaints.conflict(name, kind, value, name in self.declared_numeric)

    def category(self, value: Any) -> Any:
        """The value that stands for all equal ones. Formats 1 and 2 told some of those apart."""
        is_plain = type(value) is bool or type(value) is int or type(value) is str
        return value if is_plain or self.has_old_keys else canonical(value)

    def value_of(self, name: Any, kind: cython.int, value: Any) -> float:
        """Like `convert`, as a row holds it."""
        number = self.convert(name, kind, value)
        return aspects_at(number).days if kind == DATETIME and not isnan(number) else number

    def infer_kind(self, name: Any, value: Any, is_categorical: bool = False) -> int:
        """The kind that the first value of a feature gives it."""
        kind: cython.int = NUMBER
        if is_categorical or name in self.declared:
            kind = CATEGORY
        elif type(value) not in (float, int) and name not in self.declared_numeric:
            kind = kind_of_value(value)
        if name in self.monotonic and kind in (CATEGORY, DATETIME, TAGS):
            raise TypeError(
                f"feature {name!r} is named in monotonic, which needs numbers, but got {value!r}"
            )
        if not is_categorical:
            self.convert(name, kind, value)
        return kind

    def declare(self, names: Iterable[Any]) -> None:
        """Take these features as if they were in `nominal_attributes`."""
        self.declared = self.declared.union(names)

    def has_room(self, n_new: cython.Py_ssize_t) -> cython.bint:
        return len(self.names) + n_new <= MAX_FEATURES

    def check_room(self, newcomers: list[Any]) -> None:
        n_aspects = len(times.ASPECTS) * list(map(operator.itemgetter(1), newcomers)).count(
            DATETIME
        )
        if not self.has_room(len(newcomers) + n_aspects):
            raise complaints.too_many_features(MAX_FEATURES)

    def admit(self, newcomers: list[Any], categoricals: Any = ()) -> None:
        """The last checks before new features are added."""
        self.check_room(newcomers)
        texts = {}
        for name, _, value in newcomers:
            if isinstance(value, str) and name not in self.declared and name not in categoricals:
                texts[name] = value
        named = [] if self.warned else complaints.warn_of_numbers_as_text(list(texts.items()))
        self.warned = self.warned or len(named) > 0
        self.to_sample = texts.keys() - named

    def add(self, name: Any, kind: cython.int) -> cython.int:
        """Add a user's feature, with those that are derived from it."""
        feature: cython.int = len(self.names)
        try:
            self.add_one(name, kind)
            for aspect, aspect_kind in times.ASPECTS if kind == DATETIME else ():
                self.add_one(Derived(name, aspect), aspect_kind)
            if kind == DATETIME:
                self.aspects[feature] = ints_from(list(range(feature + 1, len(self.names))))
        except BaseException:  # Ctrl-C too, as a date must have all its aspects
            while len(self.names) > feature:
                del self.numbers[self.names.pop()]
            raise
        if name in self.to_sample:
            self.text_check.watch(feature)
        return feature

    def add_one(self, name: Any, kind: cython.int) -> cython.int:
        feature: cython.int = len(self.names)
        self.kinds.reserve(feature + 1)
        self.kinds.data[feature] = kind
        self.row.make_room(feature + 1)
        self.spare_row.make_room(feature + 1)
        n_bytes = bytes_of_name(name, kind)
        if kind == TAGS:
            self.tags[feature] = {}
        siblings = self.tags[self.find(name.source)] if kind == TAG else None
        enlist(self.names, self.numbers, name)
        try:
            if siblings is not None:
                siblings[name.detail] = feature
        except BaseException:
            del self.numbers[self.names.pop()]
            raise
        self.name_bytes += n_bytes
        return feature

    def forget(self, doomed: set[int]) -> list[int]:
        """Drop some features, and return the new number of each old one, or -1.

        The scratch rows keep their room until `fit_scratch`, as kept rows have the old numbers.
        """
        kept = sorted(set(range(len(self.names))) - doomed)
        numbers = [-1] * len(self.names)
        for number, feature in enumerate(kept):
            numbers[feature] = number
        names = list(map(self.names.__getitem__, kept))
        places = dict(zip(names, range(len(names)), strict=True))
        tags = {
            numbers[feature]: {tag: numbers[f] for tag, f in known.items() if f not in doomed}
            for feature, known in self.tags.items()
            if feature < len(numbers) and numbers[feature] >= 0
        }
        text_check, table = self.text_check.renumbered(numbers), self.cross_table()
        table[:, :3] = np.array(numbers)[table[:, :3].astype(int)]
        self.crosses = doubles_from(table)
        for feature in doomed:
            self.name_bytes -= bytes_of_name(self.names[feature], self.kinds.data[feature])
        for number, feature in enumerate(kept):
            self.kinds.data[number] = self.kinds.data[feature]
        self.names, self.numbers, self.tags, self.text_check = names, places, tags, text_check
        self.recent_names = []
        self.link_aspects()
        self.row.begin()
        return numbers

    def fit_scratch(self) -> None:
        row, spare_row = Row(self.kinds), Row(self.kinds)
        row.make_room(len(self.names))
        spare_row.make_room(len(self.names))
        self.row, self.spare_row = row, spare_row

    def take_crowded_tags(self) -> list[int]:
        """The features of the tags that have no room for one more."""
        feature, self.crowded_tags = self.crowded_tags, -1
        return list(self.tags[feature].values()) if feature >= 0 else []

    def newcomers_of(self, other: Schema) -> list[Any]:
        """(name, kind) of the features that only another schema has, if it can be united."""
        newcomers = []
        for feature, name in enumerate(other.names):
            kind = other.kind_of(feature)
            if self.find(name) < 0:
                newcomers.append((name, kind))
            elif self.kind_of(self.find(name)) != kind:
                raise complaints.merge_conflict(name, self.kind_of(self.find(name)), kind)
        self.check_room(newcomers)
        return newcomers

    def unite(self, other: Schema) -> list[int]:
        """Add another schema's features, and return their numbers here."""
        for name, kind in self.newcomers_of(other):
            self.add_one(name, kind)
        self.link_aspects()
        for name, zones in other.zones.items():
            for zone in zones:
                self.note_zone(name, zone)
        self.warned = self.warned or other.warned
        self.declare(other.declared)
        return self.find_all(other.names)

    def nbytes(self) -> cython.Py_ssize_t:
        n_features = len(self.names)
        own = cython.sizeof(Schema) + index_bytes(n_features) + self.name_bytes
        return own + 2 * row_bytes(n_features) + n_features * 2 * cython.sizeof(cython.int)

    def dump(self, archive: Archive) -> None:
        archive.put_object("schema.key_hash", KEY_HASH)
        archive.put_object("schema.names", list(map(plain_name, self.names)))
        for feature in range(len(self.names)):
            archive.put("schema.is_derived", type(self.names[feature]) is Derived)
            archive.put("schema.kinds", self.kinds.data[feature])
        archive.put_fields(self, SAVED)
        archive.put("schema.n_crosses", self.n_crosses())
        archive.put_many("schema.crosses", self.crosses.data, self.crosses.size)
        archive.put_object("schema.zones", list(self.zones.items()))
        archive.put_object("schema.declared", sorted(self.declared, key=sort_key))
        self.text_check.dump(archive)

    def load(self, archive: Archive) -> None:
        require(archive.take_object("schema.key_hash") == KEY_HASH, "categories have other keys")
        names = archive.take_object("schema.names")
        require(type(names) is list, "features")
        for name in names:
            name = Derived(*name) if archive.take_int("schema.is_derived", 0, 1) else name
            require(self.find(name) < 0, "a feature is repeated")
            self.add_one(name, archive.take_int("schema.kinds", NUMBER, TAG))
        self.link_aspects()
        n_cells = archive.take_int("schema.n_crosses", 0, len(names)) * (cython.sizeof(Cross) // 8)
        self.crosses = archive.take_many("schema.crosses", n_cells, -INFINITY, INFINITY)
        pairs = self.cross_table()[:, :3]
        require(((pairs >= 0) & (pairs < len(names))).all(), "a cross has no such feature")
        for name, zones in archive.take_object("schema.zones"):
            self.zones[name] = tuple(map(str, zones))
        archive.take_fields(self, SAVED)
        self.declare(archive.take_object("schema.declared"))
        self.text_check.load(archive)


def bytes_of_name(name: Any, kind: int) -> int:
    """A tag is held by its `Derived` name, and by the dict of its list's tags."""
    return 3 * size_of_name(name.detail) if kind == TAG else size_of_name(name)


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


def _by_name(newcomer: Any) -> bytes:
    return sort_key(newcomer[0])


# A feature is judged by this many distinct values, or after this many rows that bring no new one.
# More of either makes a false warning rarer, and a true one later.
SAMPLE_SIZE = cython.declare(cython.int, 24)
PATIENCE = cython.declare(cython.int, 128)


@cython.no_gc
@cython.cclass
class Sample:
    def __init__(self, patience: cython.int, values: list[str]) -> None:
        self.patience, self.values = patience, dict.fromkeys(values)


@cython.no_gc
@cython.cclass
class TextCheck:
    """`samples` has a `Sample` for each feature that is not judged yet."""

    def __init__(self) -> None:
        self.samples: dict[int, Any] = {}

    def watch(self, feature: int) -> None:
        self.samples[feature] = Sample(PATIENCE, [])

    def see(self, row: Row, names: list[Any]) -> cython.int:
        for k in range(row.size):
            feature = row.features.data[k]
            if row.kinds.data[feature] != CATEGORY or feature not in self.samples:
                continue
            sample: Sample = self.samples[feature]
            value = row.originals[feature]
            sample.patience -= 1
            if isinstance(value, str) and value[:LONGEST_JUDGED] not in sample.values:
                sample.values[value[:LONGEST_JUDGED]], sample.patience = None, PATIENCE
            if sample.patience <= 0 or len(sample.values) >= SAMPLE_SIZE:
                del self.samples[feature]
                warn_of_misread_text(names[feature], list(sample.values), sample.patience <= 0)
        return 0

    def renumbered(self, numbers: list[int]) -> TextCheck:
        result = TextCheck()
        result.samples = {numbers[f]: s for f, s in self.samples.items() if numbers[f] >= 0}
        return result

    def dump(self, archive: Archive) -> None:
        samples = []
        sample: Sample
        for feature, sample in self.samples.items():
            samples.append((feature, sample.patience, list(sample.values)))
        archive.put_object("schema.samples", samples)

    def load(self, archive: Archive) -> None:
        for feature, patience, texts in archive.take_object("schema.samples"):
            self.samples[feature] = Sample(patience, list(map(str, texts)))
