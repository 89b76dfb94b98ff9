"""What the row reader says about data it cannot take as it is."""

from __future__ import annotations

import collections
import difflib
import re
import reprlib
from collections.abc import Hashable
from typing import Any

from river_gkmodl._data.row import Kind
from river_gkmodl._data.times import kind_of_time
from river_gkmodl._util.arguments import is_number
from river_gkmodl._util.values import is_category, is_tags
from river_gkmodl._util.warning import warn_caller

_NUMBER = re.compile(r"\s*[+-]?(\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?\s*")
_GROUPED_NUMBER = re.compile(
    r"\s*[-+(]?[$€£¥]?\s?-?(\d{1,3}([,. '’\xa0\u202f]\d{3})+|\d+)([.,]\d+)?\s?[%€)]?\s*"
)
_IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DAY = "|".join(
    [
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.]\d\d?[-/.]\d{4}",
        r"\d\d?/\d\d?/\d\d",
        rf"\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}",
        rf"{_MONTH} \d\d?,? \d{{2,4}}",
    ]
)
_DATE = re.compile(rf"\s*([a-z]{{3,9}},? )?({_DAY}|\d\d?:\d\d(:\d\d)?)([T ,].{{0,30}})?", re.I)
LONGEST_JUDGED = 200  # characters
_MOST_NAMED = 20
_FEWEST_WORDS = 5
_ADVICE = {
    "dates": "Convert them to datetime, for example with stream.iter_csv(..., parse_dates=...)",
    "numbers": "Remove their separators and convert them, with None for a cell that is no number",
    "prose": "Pass the column through river's feature_extraction.BagOfWords",
}
_CONTENTS = {
    Kind.NUMBER: "numbers",
    Kind.CATEGORY: "categories",
    Kind.DATETIME: "dates",
    Kind.TIME: "times of day",
    Kind.DURATION: "durations",
    Kind.TAGS: "lists of tags",
}


def conflict(name: Hashable, kind: int, value: Any, is_declared: bool = False) -> TypeError:
    if not (is_number(value) or is_category(value) or is_tags(value) or kind_of_time(value)):
        return unsupported(name, value)
    start = f"feature {name!r} holds {_CONTENTS[kind]}, but got"
    if kind == Kind.CATEGORY and is_number(value):
        return TypeError(
            f"{start} the number {reprlib.repr(value)}. "
            "Name the feature in nominal_attributes to treat all its values as categories, "
            "or in numeric_attributes so that its text is refused from the first row"
        )
    wanted = " to a number" if kind == Kind.NUMBER else ""
    cure = f"Convert that value{wanted}, or to None if it means missing"
    if not is_declared:
        cure += ", or name the feature in nominal_attributes to treat all its values as categories"
    return TypeError(f"{start} {reprlib.repr(value)}. {cure}")


def unsupported(name: Hashable, value: Any) -> TypeError:
    return TypeError(
        f"feature {name!r} got the {type(value).__name__} {reprlib.repr(value)}, which is no "
        "number, category, date or list of tags. Convert it to one of those first"
    )


def merge_conflict(name: Hashable, mine: int, theirs: int) -> ValueError:
    return ValueError(
        f"cannot merge: feature {name!r} holds {_CONTENTS[mine]} in one model and "
        f"{_CONTENTS[theirs]} in the other. Give it one type, or name it in "
        "nominal_attributes of both"
    )


def spelling_conflict(name: Hashable) -> ValueError:
    return ValueError(
        f"cannot merge: feature {name!r} holds IDs as integers in one model and as text in the "
        "other. Give it one type"
    )


def too_many_features(limit: int) -> ValueError:
    return ValueError(
        f"the limit is {limit:,} features, and this stream has more. "
        "If the keys are IDs, pass them as the values of one feature, or hash them"
    )


def warn_of_numbers_as_text(first_values: list[tuple[Hashable, Any]]) -> list[Hashable]:
    """Warn if some features start with a string that spells a number, and return those."""
    found = [n for n, v in first_values if isinstance(v, str) and _NUMBER.fullmatch(v)]
    if not found:
        return []
    names = list(map(repr, found))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    warn_caller(
        f"features {', '.join(names[:_MOST_NAMED])}{more} hold numbers as strings, which are "
        "treated as categories. Convert them, for example with "
        "stream.iter_csv(..., converters={name: float}), or name them in nominal_attributes",
        UserWarning,
    )
    return found


def warn_of_misread_text(name: Hashable, values: list[str], are_few: bool) -> None:
    """Warn if most of a feature's distinct values are no categories. A few sentences can be."""
    looks = collections.Counter(map(look_of, values))
    look = next((look for look, count in looks.items() if 2 * count > len(values)), None)
    if look is not None and not (are_few and look == "prose"):
        warn_caller(
            f"feature {name!r} holds {look} as strings, so each different one is a category of "
            f"its own. {_ADVICE[look]}, or name the feature in nominal_attributes",
            UserWarning,
        )


def warn_of_zone(name: Hashable, zone: str, known: tuple[str, ...]) -> None:
    given, *learned = (f"the time zone {z}" if z else "no time zone" for z in (zone, *known))
    warn_caller(
        f"feature {name!r} has {given}, and was learned with {' or '.join(learned)}. Times are "
        "read on their own wall clock, so convert them first",
        UserWarning,
    )


def warn_of_lacking(lacking: list[Hashable], unknown: Any, is_row: bool = False) -> None:
    """Name the features that a batch or a row lacks, and its unknown ones with a like name."""
    spellings = {str(name).casefold(): name for name in unknown[:1000]}
    words = []
    for name in lacking[:_MOST_NAMED]:
        alike = difflib.get_close_matches(str(name).casefold(), spellings, 1)
        words.append(repr(name) + "".join(f" (is it {spellings[text]!r}?)" for text in alike))
    more = f" and {len(lacking) - _MOST_NAMED} more" if len(lacking) > _MOST_NAMED else ""
    warn_caller(
        f"this {'row has no key' if is_row else 'batch has no column'} for {', '.join(words)}{more}"
        ", which every learned row had. "
        "A feature that is left out counts as missing",
        UserWarning,
    )


def look_of(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    text = value[:LONGEST_JUDGED]
    if _DATE.fullmatch(text):
        return "dates"
    if _NUMBER.fullmatch(text) or (
        _GROUPED_NUMBER.fullmatch(text) and not _IP_ADDRESS.fullmatch(text)
    ):
        return "numbers"
    return "prose" if len(text.split()) >= _FEWEST_WORDS else None
