"""Text for people: distinct names, numbers of the right precision, and aligned tables."""

from __future__ import annotations

import collections
import html
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

ROUNDED, READABLE, EXACT = 6, 12, 17  # significant digits


def distinct_names(values: Iterable[Any]) -> list[str]:
    """`str` of each value, or `repr` where two would read the same, as 1 and "1" do."""
    values = list(values)
    uses = collections.Counter(map(str, values))
    return [str(value) if uses[str(value)] == 1 else repr(value) for value in values]


def format_cuts(cuts: Sequence[float], in_full: int = READABLE) -> list[str]:
    """Cuts of up to `in_full` digits as they are. Others get six, or as many as tell them apart.

    A large cut keeps its whole part and a decimal, or whole numbers would fall on its wrong side.
    """
    for digits in range(ROUNDED, EXACT + 1):
        texts = [_decimal(cut, digits, in_full) for cut in cuts]
        if len(set(texts)) == len(texts):
            break
    return texts


def _decimal(cut: float, digits: int, in_full: int) -> str:
    if in_full > ROUNDED and float(f"{cut:.{in_full}g}") == cut:
        return repr(cut).removesuffix(".0")
    return f"{cut:.{min(max(digits, len(f'{abs(cut):.0f}') + 1), EXACT)}g}"


class Report(list[dict[str, Any]]):
    """A list of rows that prints as a table. `pandas.DataFrame` and `polars.DataFrame` take it."""

    def __repr__(self) -> str:
        if not self:
            return "(no rows)"
        columns = []
        for name in self[0]:
            cells = [name, *(_cell(row[name]) for row in self)]
            align = str.rjust if type(self[0][name]) in (int, float) else str.ljust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
        return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Iterable[Any]) -> str:
            return f"<tr>{''.join(f'<{tag}>{_markup(cell)}</{tag}>' for cell in cells)}</tr>"

        lines = [line("th", self[0] if self else ()), *(line("td", row.values()) for row in self)]
        return f"<table>{''.join(lines)}</table>"


def _markup(value: Any) -> str:
    """A notebook typesets what lies between two dollars, unless each has a span of its own."""
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(_cell(value)))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_cell(item)}" for key, item in value.items())
    if isinstance(value, (list, frozenset)):
        items = sorted(map(str, value)) if isinstance(value, frozenset) else list(map(str, value))
        return ", ".join(items if len(items) <= 8 else [*items[:8], "..."])
    return one_line(str(value))


def one_line(text: str) -> str:
    """Spell out line breaks and other control characters."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def percent(share: float, decimals: int = 0) -> str:
    """With as many decimals as it takes to read neither as none nor as all."""
    gap = 100 * min(share, 1 - share)
    if 0 < gap < 1e-5:
        return "<0.00001%" if share < 0.5 else ">99.99999%"
    needed = 1 - math.floor(math.log10(gap)) if 0 < gap < 1 else 0
    return f"{share:.{max(decimals, needed)}%}"
