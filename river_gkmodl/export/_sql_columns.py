"""SQL that reads a column as Python gets it from the engine, whatever its type and collation."""

from __future__ import annotations

import functools
import re
from typing import Any

from sqlglot import exp
from sqlglot.dialects import TSQL, DuckDB, Hive, MySQL, Postgres, Snowflake, SQLite

_EXACT_COLLATIONS = (
    (SQLite, "BINARY"),
    (DuckDB, '"C"'),
    (TSQL, "Latin1_General_BIN2"),
    (Snowflake, "''"),
)


def cast(value: Any, kind: str) -> Any:
    return exp.Cast(
        this=value.copy() if isinstance(value, exp.Column) else value, to=exp.DataType.build(kind)
    )


def call(function: str, *arguments: Any) -> Any:
    """A function under its very name, which sqlglot then does not translate."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def exact_text(column: Any, engine: Any) -> Any:
    """The column as text that equals only `text_literal` of the very same characters."""
    if type(engine) is MySQL:  # its binary collations still ignore trailing spaces
        return call(
            "HEX",
            exp.Cast(
                this=column.copy(),
                to=exp.DataType(this=exp.DataType.Type.CHARACTER_SET, kind=exp.var("utf8mb4")),
            ),
        )
    if type(engine) is Postgres:  # a cast would strip the padding of a CHAR
        return exp.Collate(this=call("CONCAT", column.copy()), expression=exp.var('"C"'))
    for kind, collation in _EXACT_COLLATIONS:
        if isinstance(engine, kind):
            return exp.Collate(this=cast(column, "TEXT"), expression=exp.var(collation))
    return cast(column, "TEXT")


def text_literal(text: str, engine: Any) -> Any:
    if type(engine) is MySQL:
        return exp.Literal.string(text.encode().hex().upper())
    # Hive and Spark substitute ${name}, even inside a string.
    pieces = re.split(r"(?<=\$)(?=\{)", text) if isinstance(engine, Hive) else [text]
    literals = [exp.Literal.string(str.__str__(piece)) for piece in pieces]
    return functools.reduce(lambda a, b: call("CONCAT", a, b), literals)


def as_number(column: Any, engine: Any) -> Any:
    """PostgreSQL and MySQL send a float32 as its shortest decimal, so they go through its text."""
    goes_by_text = type(engine) in (Postgres, MySQL)
    number = cast(cast(column, "TEXT") if goes_by_text else column, "DOUBLE")
    return as_flag(column, number) if type(engine) is Postgres else number


def as_flag(column: Any, otherwise: Any) -> Any:
    """1 or 0 for a boolean, which an engine may store as a word or refuse to cast."""
    words = {"true": 1, "t": 1, "false": 0, "f": 0}
    ifs = [
        exp.If(this=exp.Literal.string(word), true=exp.Literal.number(n))
        for word, n in words.items()
    ]
    return exp.Case(this=exp.Lower(this=cast(column, "TEXT")), ifs=ifs, default=otherwise)
