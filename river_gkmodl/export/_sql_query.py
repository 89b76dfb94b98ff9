"""A scorecard as a query: each feature's part, then the scores, then their softmax."""

from __future__ import annotations

import decimal
import functools
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from sqlglot import exp
from sqlglot.dialects import (
    BigQuery,
    ClickHouse,
    Databricks,
    DuckDB,
    Hive,
    Postgres,
    Snowflake,
    SQLite,
)

from river_gkmodl.export._scorecard import Attribute, Scorecard
from river_gkmodl.export._sql_columns import as_flag, as_number, cast, exact_text, text_literal

LOWEST_EXPONENT = -200  # as in the model. PostgreSQL raises where EXP underflows
MOST_OPERANDS = 16  # in one sum or call, as engines limit their depth and their arguments
# Plain SQL repeats each condition for every pair of classes. Past the first of these numbers of
# conditions an engine's own means are used, and an engine that has none is refused past the second.
MOST_PLAIN, MOST_CONDITIONS = 2000, 200_000
_CAN_EXCLUDE_COLUMNS = (BigQuery, ClickHouse, Databricks, DuckDB, Snowflake)

Steps = list[dict[str, Any]]  # each has the columns that it adds, by name


def query(card: Scorecard, table: str, engine: Any) -> Any:
    for name in (
        [table, *card.labels, *(a.name for a in card.attributes)]
        if isinstance(engine, Hive)
        else ()
    ):
        if "${" in name:
            raise ValueError(
                f"{name!r} cannot be a name in this dialect, which substitutes ${{...}}"
            )
    selection = _selection(card, table, engine)
    # No score is NULL, so the engine's own functions need no guard against one.
    for extreme in selection.find_all(exp.Greatest, exp.Least):
        extreme.set(
            "ignore_nulls", engine.LEAST_GREATEST_IGNORES_NULLS and not isinstance(engine, SQLite)
        )
    return selection


def _selection(card: Scorecard, table: str, engine: Any) -> Any:
    source = exp.Table(this=exp.to_identifier(table, quoted=True)).as_("t")
    n_classes = len(card.labels)
    size = n_classes * (n_classes - 1) * sum(len(a.points) for a in card.attributes)
    if size > MOST_PLAIN and isinstance(engine, (*_CAN_EXCLUDE_COLUMNS, Postgres, SQLite)):
        return _stepwise_query(card, source, engine)
    if size > MOST_CONDITIONS:
        raise ValueError(
            f"this dialect needs {size:,} conditions for {n_classes} classes, and the limit is "
            f"{MOST_CONDITIONS:,}. Use to_onnx, or the dialect of DuckDB, PostgreSQL or SQLite"
        )
    conditions = [_conditions(attribute, engine) for attribute in card.attributes]
    outputs = [_plain_probability(card, conditions, j) for j in range(n_classes)]
    return _select([_every_column(), *_labelled(card, outputs)], source)


def _plain_probability(card: Scorecard, conditions: list[Any], label: int) -> Any:
    """1 over the sum of every class's odds against this one."""
    odds = [_number(1)]
    for rival in sorted(set(range(len(card.labels))) - {label}):
        gap = [_number(card.baseline[rival] - card.baseline[label])]
        for attribute, cases in zip(card.attributes, conditions, strict=True):
            gap.append(
                _case(
                    cases,
                    list(map(_number, attribute.points[:, rival] - attribute.points[:, label])),
                )
            )
        low = _greatest(cast(_folded(exp.Add, gap), "DOUBLE"), _number(LOWEST_EXPONENT))
        odds.append(
            exp.Exp(
                this=exp.Least(this=low, expressions=[_number(-LOWEST_EXPONENT)], ignore_nulls=True)
            )
        )
    return exp.Div(this=_number(1), expression=exp.Paren(this=_folded(exp.Add, odds)), typed=True)


def _every_column() -> Any:
    return exp.Column(this=exp.Star(), table=exp.to_identifier("t"))


def _stepwise_query(card: Scorecard, source: Any, engine: Any) -> Any:
    """The table's other columns are unknown, and engines differ in how to add only some to them."""
    steps, probabilities = _steps(card, engine)
    if isinstance(engine, _CAN_EXCLUDE_COLUMNS):
        for step in steps:
            source = _select([exp.Star(), *_named(step)], source).subquery("t", copy=False)
        helpers = [_column(name) for step in steps for name in step]
        return _select([exp.Star(except_=helpers), *_labelled(card, probabilities)], source)
    row, every = _one_row(steps), _every_column()
    if isinstance(engine, SQLite):  # it has no LATERAL, but a table function may see the row
        pieces = [piece for p in probabilities for piece in (exp.Literal.string(","), p)][1:]
        text = _folded(exp.DPipe, [exp.Literal.string("[["), *pieces, exp.Literal.string("]]")])
        each = exp.Anonymous(this="json_each", expressions=[_select([text], row).subquery()])
        side = exp.Table(this=each).as_("p")
        outputs = [
            exp.Anonymous(
                this="json_extract",
                expressions=[exp.column("value", "p"), exp.Literal.string(f"$[{j}]")],
            )
            for j in range(len(probabilities))
        ]
    else:
        columns = {_helper("probability", j): p for j, p in enumerate(probabilities)}
        subquery = _select(_named(columns), row).subquery(copy=False)
        side = exp.Lateral(this=subquery, alias=exp.TableAlias(this=exp.to_identifier("p")))
        outputs = list(map(_column, columns))
    selection = _select([every, *_labelled(card, outputs)], source)
    return selection.join(side, join_type="cross", copy=False)


def _steps(card: Scorecard, engine: Any) -> tuple[Steps, list[Any]]:
    parts = {
        _helper("part", f): _case(
            _conditions(a, engine), list(map(exp.Literal.number, range(len(a.points))))
        )
        for f, a in enumerate(card.attributes)
    }
    scores = {}
    for j, base in enumerate(card.baseline):
        terms = [
            _points(part, a.points[:, j]) for part, a in zip(parts, card.attributes, strict=True)
        ]
        scores[_helper("score", j)] = cast(_folded(exp.Add, [_number(base), *terms]), "DOUBLE")
    best, total = _helper("best", 0), _helper("total", 0)

    def odds(score: str) -> Any:
        gap = exp.Sub(this=_column(score), expression=_column(best))
        return exp.Exp(this=_greatest(gap, _number(LOWEST_EXPONENT)))

    steps = [
        parts,
        scores,
        {best: _folded(_greatest, list(map(_column, scores)))},
        {total: _folded(exp.Add, list(map(odds, scores)))},
    ]
    shares = [exp.Div(this=odds(score), expression=_column(total), typed=True) for score in scores]
    return list(filter(None, steps)), list(map(exp.paren, shares))


def _one_row(steps: Steps) -> Any:
    """The steps for the outer query's row. LIMIT stops an engine from copying one into the next."""
    source = None
    for number, step in enumerate(steps):
        kept = [exp.Star()] if number and _helper("score", 0) not in step else []
        selection = _select([*kept, *_named(step)], source).limit(1, copy=False)
        source = selection.subquery(f"s{number}", copy=False)
    return source


def _conditions(attribute: Attribute, engine: Any) -> list[Any]:
    """That a value is missing, and then that it takes each row of `points` but the last two."""
    column = exp.column(attribute.name, "t", quoted=True)
    column.set("table", exp.to_identifier("t"))
    values = [value for group in attribute.groups or () for value in group]
    if attribute.groups is not None and all(isinstance(value, str) for value in values):
        text = exact_text(column, engine)
        tests = [
            text.isin(*(text_literal(v, engine) for v in group))
            for group in [[""], *attribute.groups]
        ]
        return [exp.or_(column.is_(exp.null()), tests[0]), *tests[1:]]
    is_missing = exp.or_(
        column.is_(exp.null()), cast(column, "TEXT").isin("", "nan", "-nan", "NaN")
    )
    if attribute.drops_zeros:
        is_missing = exp.or_(is_missing, as_number(column, engine).eq(0))
    if attribute.cuts is not None:
        return [is_missing, *(_at_most(as_number(column, engine), cut) for cut in attribute.cuts)]
    if all(isinstance(value, (bool, np.bool_)) for value in values):
        column = as_flag(column, cast(column, "INT"))
    elif not all(value == int(value) for value in values):
        column = as_number(column, engine)
    return [is_missing, *(column.isin(*map(_category, group)) for group in attribute.groups or ())]


def _case(conditions: list[Any], results: list[Any]) -> Any:
    """`results` has one for each row of `points`."""
    pairs = zip(conditions, [results[-1], *results[:-2]], strict=True)
    return exp.Case(
        ifs=[exp.If(this=test.copy(), true=result) for test, result in pairs], default=results[-2]
    )


def _points(part: str, points: Any) -> Any:
    ifs = [exp.If(this=exp.Literal.number(k), true=_number(p)) for k, p in enumerate(points)]
    return exp.Case(this=_column(part), ifs=ifs)


def _at_most(number: Any, cut: float) -> Any:
    if cut == -math.inf:
        return exp.LT(this=number, expression=_exact(-sys.float_info.max))
    return exp.LTE(this=number, expression=_exact(cut))


def _category(value: Any) -> Any:
    return (
        exp.Literal.number(int(value))
        if abs(value) < 2**63 and value == int(value)
        else _exact(float(value))
    )


def _number(value: float) -> Any:
    """With an exponent, or DuckDB would take it for a decimal."""
    text = repr(float(value))
    return exp.Literal(this=text if "e" in text else f"{text}e0", is_string=False)


def _exact(value: float) -> Any:
    """SQLite can misread the shortest form of a number by its last bit, and rows lie on cuts."""
    is_short = decimal.Decimal(repr(value)) == decimal.Decimal(value)
    return _number(value) if is_short else exp.Literal(this=f"{value:.18e}", is_string=False)


def _folded(operator: Callable[..., Any], operands: list[Any]) -> Any:
    def joined(some: list[Any]) -> Any:
        return functools.reduce(lambda a, b: operator(this=a, expression=b), some)

    while len(operands) > MOST_OPERANDS:
        starts = range(0, len(operands), MOST_OPERANDS)
        operands = [exp.Paren(this=joined(operands[i : i + MOST_OPERANDS])) for i in starts]
    return joined(operands)


def _greatest(this: Any, expression: Any) -> Any:
    if isinstance(this, exp.Greatest):
        this.append("expressions", expression)
        return this
    return exp.Greatest(this=this, expressions=[expression], ignore_nulls=True)


def _helper(role: str, number: int) -> str:
    return f"_gkmodl_{role}_{number}"


def _column(name: str) -> Any:
    return exp.column(name, quoted=True)


def _named(columns: dict[str, Any]) -> list[Any]:
    return [exp.Alias(this=v, alias=exp.to_identifier(n, quoted=True)) for n, v in columns.items()]


def _labelled(card: Scorecard, probabilities: list[Any]) -> list[Any]:
    return _named(dict(zip(card.labels, probabilities, strict=True)))


def _select(columns: list[Any], source: Any) -> Any:
    selection = exp.Select(expressions=columns)
    return selection if source is None else selection.from_(source, copy=False)
