"""From river's rows to records of items."""

from __future__ import annotations

import bisect
from collections.abc import Hashable, Iterable
from typing import Any

from river import base

from river_gkmodl._data.reading import as_dict
from river_gkmodl._data.row import Kind
from river_gkmodl._data.schema import Schema
from river_gkmodl._estimator.base import CoreOwner, Features
from river_gkmodl._io.archive import Archive
from river_gkmodl._io.state import require
from river_gkmodl._model.additive.features import FeatureState
from river_gkmodl._model.additive.settings import Settings
from river_gkmodl._util import arguments
from river_gkmodl._util.values import is_missing
from river_gkmodl.naive_bayes.core import AdditiveCore
from river_gkmodl.patterns._intervals import Interval, intervals_of, is_improvement, shortened
from river_gkmodl.preprocessing.core import EXPECTED_SHARE

Item = tuple[Any, Any]

FIRST_REVIEW = 32  # rows
LONGEST_GAP = 1000
_UNCUT = ([], intervals_of([]))  # type: ignore[var-annotated]


class Itemizer(CoreOwner, base.Base):
    """Turns rows into records of (feature, value) items for a `PatternSampler`.

    A number becomes an `Interval`, which carries its bounds, so an item keeps its meaning when the
    cuts move. They move only when new ones are clearly better. A missing value becomes None, in the
    features that are in at least one row of 16.

    Parameters
    ----------
    method
        "modl" takes MODL's cuts, or two halves where it finds none, as a feature may still matter
        together with another. "equal_frequency" needs no labels.
    n_bins
        The number of intervals of "equal_frequency".
    nominal_attributes
        Features whose values are categories even if they are numbers.
    numeric_attributes
        Features whose values must be numbers, whatever comes first.
    half_life
        The number of rows after which a row counts half. None never forgets.

    Examples
    --------
    >>> from river_gkmodl.patterns import Itemizer
    >>> itemizer = Itemizer()
    >>> for i in range(1000):
    ...     itemizer.learn_one({"age": i % 80, "town": "Ghent"}, i % 80 >= 18)
    >>> record = itemizer.items({"age": 40, "town": "Lille"})
    >>> sorted(record)
    [('age', Interval(low=17.5, high=inf)), ('town', 'Lille')]
    >>> itemizer.matches(record, {"age": 71, "town": "Lille"})
    True
    """

    def __init__(
        self,
        *,
        method: str = "modl",
        n_bins: int = 5,
        nominal_attributes: Iterable[Hashable] | None = None,
        numeric_attributes: Iterable[Hashable] | None = None,
        half_life: float | None = None,
    ) -> None:
        arguments.check_choice("method", method, ("modl", "equal_frequency"))
        arguments.check_int("n_bins", n_bins, 2, arguments.MAX_BINS)
        self.method = method
        self.n_bins = n_bins
        self.nominal_attributes = arguments.check_names(nominal_attributes)
        self.numeric_attributes = arguments.check_names(numeric_attributes, "numeric_attributes")
        self.half_life = half_life
        self._is_supervised = method == "modl"
        self._start(None)

    def _start(self, max_size: float | None) -> None:
        options: Any = {
            "half_life": self.half_life,
            "method": str(self.method),
            "n_bins": self.n_bins,
        }
        settings = Settings(learn_weights=False, named=False, max_size=max_size, **options)
        schema = Schema(self.nominal_attributes, self.numeric_attributes)
        self._core = AdditiveCore(schema, settings)
        self._bins: dict[Any, tuple[list[float], list[Interval]]] = {}
        self._waits: dict[Any, int] = {}  # rows of each feature until its cuts are reviewed
        self._expected: list[Any] = []

    def learn_one(self, x: Features, y: Hashable = None, w: float = 1.0) -> None:
        """Learn a row, with the relative weight `w`. A row that raises changes nothing."""
        model = self._core.model
        n_refreshes = model.n_refreshes
        self._core.learn_one(x, y if self._is_supervised else 0, w)
        if w > 0:
            self._core.exclusively(
                self._review, self._core.clean(x), model.n_refreshes != n_refreshes
            )

    def items(self, x: Features) -> frozenset[Item]:
        """The items of a row."""
        return frozenset(self._items(self._clean(x)))

    def matches(self, pattern: Iterable[Item], x: Features) -> bool:
        """Whether a row has every item of a pattern, under whichever cuts that was made."""
        row = self._clean(x)
        return all(holds(item, row) for item in pattern)

    def _clean(self, x: Features) -> Features:
        """The values that are present, with numbers as floats."""
        row, schema = self._core.clean(x), self._core.schema
        for name, value in as_dict(x).items():
            if name not in row and not is_missing(value):
                kind = schema.infer_kind(name, value)
                row[name] = value if kind == Kind.CATEGORY else schema.value_of(name, kind, value)
        return row

    def _items(self, row: Features) -> list[Item]:
        items: list[Item] = [(name, None) for name in self._expected if name not in row]
        declared = self._core.schema.declared
        for name, value in row.items():
            if type(value) is float and name not in declared:
                cuts, intervals = self._bins.get(name, _UNCUT)
                value = intervals[bisect.bisect_left(cuts, value)]
            items.append((name, value))
        return items

    def _review(self, row: Features, refreshed: bool) -> None:
        model, schema = self._core.model, self._core.schema
        for name in row:
            self._waits[name] = self._waits.get(name, FIRST_REVIEW) - 1
            if self._waits[name] <= 0:
                state = model.features.state(schema.find(name))
                self._waits[name] = min(int(state.n_rows / 4) + 1, LONGEST_GAP)
                if not state.summary.nominal:
                    self._review_cuts(name, state)
        if len(self._waits) > len(schema.names):  # some tags have been forgotten
            self._waits = {name: n for name, n in self._waits.items() if schema.find(name) >= 0}
            self._bins = {name: bins for name, bins in self._bins.items() if name in self._waits}
        if refreshed and model.statistics.n_rows >= min(
            FIRST_REVIEW, model.settings.half_life or 1e9
        ):
            self._expected = [
                name
                for name, state in zip(schema.names, model.features.states, strict=False)
                if state is not None and state.n_rows >= EXPECTED_SHARE * model.statistics.n_rows
            ]

    def _review_cuts(self, name: Any, state: FeatureState) -> None:
        model = self._core.model
        cuts = [] if state.partition is None else state.partition.cuts()
        supervised = self._is_supervised and bool(cuts)
        if self._is_supervised and not cuts:
            model.features.prepare()
            cuts = model.settings.partitioner.halves(state.summary).cuts()
        tuples = state.summary.tuples()
        cuts = shortened(cuts, tuples[0])
        if is_improvement(self._bins.get(name, _UNCUT)[0], cuts, tuples, supervised):
            self._set_cuts(name, cuts)

    def _set_cuts(self, name: Any, cuts: list[float]) -> None:
        schema = self._core.schema
        self._bins[name] = (
            cuts,
            intervals_of(cuts, schema.kind_of(schema.find(name)) == Kind.DATETIME),
        )

    def _transfer(self, archive: Archive) -> None:
        def transfer() -> None:
            self._core.transfer(archive)
            bins = archive.items(
                "cuts", ((name, list(cuts)) for name, (cuts, _) in self._bins.items())
            )
            for name, cuts in bins if archive.is_reading else ():
                require(cuts == sorted(set(map(float, cuts))), "cuts are not in order")
                self._set_cuts(name, list(cuts))
            self._waits = {name: int(n) for name, n in archive.items("waits", self._waits.items())}
            self._expected = archive.items("expected", self._expected)

        self._core.exclusively(transfer)


def holds(item: Item, row: Features) -> bool:
    """Whether a cleaned row has an item."""
    name, wanted = item
    value = row.get(name)
    if isinstance(wanted, Interval):
        return type(value) is float and value in wanted
    return bool(value == wanted)
