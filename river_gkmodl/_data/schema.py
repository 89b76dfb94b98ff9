"""The features that a model has seen, with the number and the kind of each."""

from __future__ import annotations

import bisect
import operator
from collections.abc import Hashable, Iterable
from typing import Any

import cython
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.river_gkmodl._data.calendar import aspects_at
from cython.cimports.river_gkmodl._data.crosses import Crosses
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
from cython.cimports.river_gkmodl._data.text_check import TextCheck
from cython.cimports.river_gkmodl._data.zeros import Zeros
from cython.cimports.river_gkmodl._io.archive import Archive
from cython.cimports.river_gkmodl._util.buffers import Ints, enlist, index_bytes, ints, ints_from
from cython.cimports.river_gkmodl._util.values import (
    category_key,
    is_missing,
    size_of_name,
    to_number,
)

from river_gkmodl._data import complaints, times
from river_gkmodl._data.derived import Derived, plain_name
from river_gkmodl._data.kinds import distinct_tags, kind_of_value
from river_gkmodl._io.state import FLAG, require
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.spelling import respelled, spelling_of
from river_gkmodl._util.values import is_category, sort_key

MAX_FEATURES = 250_000

MAX_TAGS = 4096  # of one feature. More keeps rarer tags, and takes memory
MOST_ZONES = 8  # of one date. With so many, no zone is strange

KEY_HASH = "XXH3, top 53 bits"  # saved, as the keys in a state mean nothing under another


@cython.no_gc
@cython.cclass
class Schema:
    """The features seen so far. A read that raises leaves it as it was.

    `row` holds the row last read, and `spare_row` is scratch for rows that a model has kept.
    `tags` maps a feature of tags to the feature of each tag, and `aspects` a date to the features
    of its `ASPECTS`. An aspect that the model lacks is -1.
    `zones` maps the name of a date to the time zones that it was learned in. A row brings no new
    feature once it has `widest_row` known ones. `spellings` tells, of each feature that is declared
    nominal, whether its integer IDs were learned as text.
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
        self.warned = self.has_turned_away = False
        self.widest_row, self.most_tags, self.last_turn = MAX_FEATURES, MAX_TAGS, b""
        self.to_sample: Any = ()  # the admitted names whose strings are to be looked at
        self.text_check = TextCheck()
        self.monotonic: dict[Any, int] = {}  # these must be numbers
        self.names: list[Any] = []
        self.numbers: dict[Any, int] = {}
        self.tags: dict[int, Any] = {}
        self.aspects: dict[int, Any] = {}
        self.zones: dict[Any, Any] = {}
        self.crosses, self.zeros = Crosses(), Zeros()
        self.spellings: dict[Any, bool] = {}
        self.kinds, self.name_bytes = ints(0), 0
        self.crowded_tags = -1  # a feature that has just had to turn a tag away
        self.row, self.spare_row = Row(self.kinds), Row(self.kinds)
        self.recent_names: list[Any] = []
        self.recent_numbers = ints(0)
        self.n_recalled = 0  # how many keys of the last row are among the recent ones
        self.newcomers: Any = None  # (name, kind, value) of the unknown keys of the last row
        self.new_tags: Any = None  # (feature, tag) of those in the last row that have no feature

    def find(self, name: Any) -> cython.int:
        return self.numbers.get(name, -1)

    def find_all(self, names: list[Any]) -> list[int]:
        return list(map(self.numbers.get, names, [-1] * len(names)))

    def label_of(self, feature: int) -> Any:
        """What reports call a feature. A derived one gets text that is no user's name."""
        name = self.names[feature]
        if type(name) is not Derived:
            return name
        label = str(name)
        while self.find(label) >= 0:
            label += "'"
        return label

    def find_label(self, label: Any) -> int:
        """The feature that reports call so, or -1."""
        if (feature := self.find(label)) >= 0:
            return feature
        derived = (f for f, name in enumerate(self.names) if type(name) is Derived)
        return next((f for f in derived if self.label_of(f) == label), -1)

    def kind_of(self, feature: cython.int) -> cython.int:
        require(0 <= feature < len(self.names), "no such feature")
        return self.kinds.data[feature]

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
        features = [*self.aspects, *self.crosses.features().ravel().tolist()]
        for feature in self.aspects:
            features += self.aspects_of(feature)
        return sorted(set(features) - {-1})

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
                    return category_key(value)
                except TypeError:
                    raise complaints.unsupported(name, value) from None
        elif kind == TAGS:
            return len(distinct_tags(name, value))
        elif times.kind_of_time(value) == kind:
            if kind == DATETIME:
                return times.microseconds_of(value)
            return times.hours_of(value) if kind == TIME else times.seconds_of(value)
        raise complaints.conflict(name, kind, value, name in self.declared_numeric)

    def value_of(self, name: Any, kind: cython.int, value: Any) -> float:
        """Like `convert`, as a row holds it."""
        number = self.convert(name, kind, value)
        return aspects_at(number).days if kind == DATETIME and not isnan(number) else number

    def spell(self, name: Any, value: Any, learned: dict[Any, Any] | None) -> Any:
        """An ID as it was learned. The first one learned goes into the dict, if one is given."""
        as_text = self.spellings.get(name)
        if as_text is None and learned is not None:
            as_text = learned.get(name)
            if as_text is None and spelling_of(value) is not None:
                learned[name] = spelling_of(value)
        if as_text is None or type(value) is (str if as_text else int):
            return value
        return respelled(value, as_text)

    def drops_zeros(self, feature: cython.int, learning: cython.bint) -> cython.bint:
        """A constraint must hold at 0 too, so there a zero is left out only if it came sparse."""
        is_absent: cython.bint = self.kinds.data[feature] == NUMBER and self.zeros.are_absent(
            feature, learning
        )
        return is_absent and (
            self.names[feature] not in self.monotonic or self.zeros.are_absent(feature, True)
        )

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

    def whose_turn(self, newcomers: list[Any]) -> list[Any]:
        """The admitted newcomers that fit beside the staged features, in the order of their names.

        If some do not fit, the choice goes round: it starts after the last name that had a turn.
        """
        room: cython.int = self.widest_row - self.row.n_staged
        self.has_turned_away |= len(newcomers) > room
        ordered = sorted(newcomers, key=_by_name) if room > 0 else []
        if len(ordered) > room > 0:
            start = bisect.bisect_right(ordered, self.last_turn, key=_by_name)
            ordered = (ordered[start:] + ordered[:start])[:room]
            self.last_turn = _by_name(ordered[room - 1])
        return ordered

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
        self.zeros.make_room(feature + 1)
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
        text_check = self.text_check.renumbered(numbers)
        self.crosses.renumber(numbers)
        self.zeros.keep(kept)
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
        for name, as_text in other.spellings.items():
            if self.spellings.get(name, as_text) != as_text:
                raise complaints.spelling_conflict(name)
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
        self.spellings = other.spellings | self.spellings
        self.zeros.merge(other.zeros, self.find_all(other.names))
        return self.find_all(other.names)

    def nbytes(self) -> cython.Py_ssize_t:
        n_features = len(self.names)
        own = cython.sizeof(Schema) + index_bytes(n_features) + self.name_bytes
        return own + 2 * row_bytes(n_features) + n_features * (2 * cython.sizeof(cython.int) + 24)

    def transfer(self, archive: Archive) -> None:
        require(
            archive.value("schema.key_hash", KEY_HASH) == KEY_HASH, "categories have other keys"
        )
        for feature, plain in enumerate(archive.items("schema.names", map(plain_name, self.names))):
            is_own = not archive.is_reading
            is_derived = archive.flag(
                "schema.is_derived", is_own and type(self.names[feature]) is Derived
            )
            kind = archive.integer(
                "schema.kinds", self.kind_of(feature) if is_own else 0, NUMBER, TAG
            )
            if archive.is_reading:
                name = Derived(*plain) if is_derived else plain
                require(self.find(name) < 0, "a feature is repeated")
                self.add_one(name, kind)
        self.link_aspects()
        self.crosses.transfer(archive, len(self.names))
        for name, zones in archive.items("schema.zones", self.zones.items()):
            self.zones[name] = tuple(map(str, zones))
        archive.attributes(self, "schema", warned=FLAG, has_turned_away=FLAG)
        self.last_turn = archive.value("schema.last_turn", self.last_turn)
        self.declare(archive.items("schema.declared", sorted(self.declared, key=sort_key)))
        self.spellings.update(archive.items("schema.spellings", self.spellings.items()))
        self.zeros.transfer(archive, len(self.names))
        self.text_check.transfer(archive)


def bytes_of_name(name: Any, kind: int) -> int:
    """A tag is held by its `Derived` name, and by the dict of its list's tags."""
    return 3 * size_of_name(name.detail) if kind == TAG else size_of_name(name)


def _by_name(newcomer: Any) -> bytes:
    return sort_key(newcomer[0])
