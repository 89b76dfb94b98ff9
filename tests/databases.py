"""A table in each SQL engine at hand. with_databases.sh starts the two servers."""

import contextlib
import os
import sqlite3

import duckdb
import pandas as pd

PORTS = {"postgres": "GKMODL_POSTGRES_PORT", "mysql": "GKMODL_MARIADB_PORT"}
DIALECTS = ["sqlite", "duckdb", *(name for name, port in PORTS.items() if port in os.environ)]
TYPES = {"floating": "double precision", "integer": "bigint", "boolean": "boolean"}


def connect(dialect):
    if dialect not in PORTS:
        return sqlite3.connect(":memory:") if dialect == "sqlite" else duckdb.connect()
    address = {"host": "127.0.0.1", "port": int(os.environ[PORTS[dialect]])}
    if dialect == "postgres":
        import psycopg

        return psycopg.connect(**address, user="tester", dbname="postgres")
    import pymysql

    return pymysql.connect(**address, user="root", database="test")


def run(query, table, X, dialect, types=None):
    """The result of a query on a temporary table of these rows."""
    mark, blank = "`" if dialect == "mysql" else '"', "%s" if dialect in PORTS else "?"

    def quoted(name):
        return mark + name.replace(mark, 2 * mark) + mark

    types = {k: TYPES.get(pd.api.types.infer_dtype(X[k]), "text") for k in X} | (types or {})
    columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
    rows = X.astype(object).where(X.notna(), None).to_numpy().tolist()
    with contextlib.closing(connect(dialect)) as database:
        cursor = database.cursor()
        charset = " CHARACTER SET utf8mb4" if dialect == "mysql" else ""
        cursor.execute(f"CREATE TEMPORARY TABLE {quoted(table)} ({columns}){charset}")
        blanks = ", ".join([blank] * len(types))
        cursor.executemany(f"INSERT INTO {quoted(table)} VALUES ({blanks})", rows)
        cursor.execute(query)
        return pd.DataFrame(list(cursor.fetchall()), columns=[c[0] for c in cursor.description])
