"""Single values: what is missing, what is a number, and the stable key of a category."""

from __future__ import annotations

import datetime
import enum
import numbers
import sys
import uuid
from decimal import Decimal
from typing import Any

import cython
import numpy as np
import xxhash
from cython.cimports.cpython.unicode import PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcmp

from river_gkmodl._util.arguments import is_number

_hash_bytes = cython.declare(object, xxhash.xxh3_64_intdigest)
# An empty string, rounded up as allocators do, and a pointer to it.
EMPTY_NAME_BYTES = cython.declare(
    cython.Py_ssize_t, sys.getsizeof("") + 2 * cython.sizeof(cython.p_void)
)
CACHE_SIZE = cython.declare(cython.int, 8192)
cached_keys = cython.declare(cython.double[8192])
cached_values = cython.declare(list, [None] * CACHE_SIZE)
LONGEST_CACHED = cython.declare(cython.int, 64)  # characters, as the cache keeps its strings alive
# Named, since Cython loses a Ctrl-C inside an abstract class's check if the tuple is spelled out.
_WHOLE_TYPES = (numbers.Integral, np.bool_)
_PRINTED_TYPES = (datetime.date, datetime.time, datetime.timedelta, uuid.UUID, enum.Enum)
SINGLE_DIGITS = 7
POWERS_OF_TEN = np.cumprod([1.0] + 22 * [10.0])  # all that are exact


def is_missing(value: Any) -> cython.bint:
    if value is None:
        return True
    if isinstance(value, str):
        return len(value) == 0
    if isinstance(value, int):
        return False
    if isinstance(value, (float, np.floating, np.datetime64, np.timedelta64)):
        return value != value
    if isinstance(value, Decimal):
        return value.is_nan()
    # By name, so that pandas is never imported.
    return type(value).__name__ in ("NAType", "NaTType")


def is_category(value: Any) -> bool:
    """Whether a value is a category even in a feature that is not declared nominal."""
    return isinstance(value, (str, bytes, bool, np.bool_)) or _is_interval(value)


def is_tags(value: Any) -> bool:
    return isinstance(value, (list, set, frozenset)) or (
        isinstance(value, np.ndarray) and value.ndim == 1
    )


def as_decimals(singles: Any) -> Any:
    """Doubles from float32. One that stands for a short decimal, such as 0.1, becomes that."""
    doubles = singles.astype(np.float64)
    with np.errstate(all="ignore"):
        places = np.clip(SINGLE_DIGITS - 1 - np.floor(np.log10(np.abs(doubles))), 0, 22)
        scales = POWERS_OF_TEN[np.nan_to_num(places).astype(int)]
        decimals = np.round(doubles * scales) / scales
    return np.where(decimals.astype(np.float32) == singles, decimals, doubles)


def to_number(value: Any) -> float:
    if type(value) is np.float32:
        return float(as_decimals(np.array(value)))
    try:
        return float(value)
    except OverflowError:
        return INFINITY if value > 0 else -INFINITY


def encode(value: Any) -> bytes:
    """Bytes that are the same for equal values, in every process and on every platform."""
    if isinstance(value, str):
        return encode_text(str.__str__(value))
    if isinstance(value, bytes):
        return b"b" + value
    if isinstance(value, (int, np.bool_)) or is_number(value):
        return b"n" + _ratio(value).encode()
    if isinstance(value, tuple):
        return b"t" + repr(list(map(encode, value))).encode()
    if isinstance(value, frozenset):
        return b"f" + repr(sorted(map(encode, value))).encode()
    if isinstance(value, (np.datetime64, np.timedelta64)):
        return encode(value.astype(f"{value.dtype.kind}8[us]").item())
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.UTC)
    if isinstance(value, datetime.timedelta):
        return b"d" + repr(value.total_seconds()).encode()
    if value is None or isinstance(value, _PRINTED_TYPES) or _is_interval(value):
        return b"p" + str(value).encode()
    raise TypeError(f"a {type(value).__name__} cannot be a category")


def _is_interval(value: Any) -> bool:
    """What `pandas.cut` gives."""
    return type(value).__name__ == "Interval" and hasattr(value, "closed")


def encode_text(text: str) -> bytes:
    try:
        return b"s" + text.encode()
    except UnicodeEncodeError:  # naming an error handler would slow down every new ID
        return b"s" + text.encode("utf-8", "surrogatepass")


def _ratio(value: Any) -> str:
    if isinstance(value, _WHOLE_TYPES):
        return f"{int(value):x}/1"
    try:
        numerator, denominator = value.as_integer_ratio()
    except (OverflowError, ValueError):  # an infinity or NaN
        return str(float(value))
    return f"{numerator:x}/{denominator:x}"


def sort_key(value: Any) -> bytes:
    """Orders hashables of any mix of types, whatever PYTHONHASHSEED is."""
    try:
        return encode(value)
    except TypeError:
        return b"r" + repr(value).encode("utf-8", "surrogatepass")


def canonical(value: Any) -> Any:
    """One of the equal values that `encode` would spell differently."""
    if type(value) is tuple:
        return tuple(map(canonical, value))
    if _is_interval(value):
        return type(value)(_whole(value.left), _whole(value.right), value.closed)
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]").item()
    if isinstance(value, datetime.datetime) and str(value).endswith(" 00:00:00"):
        return value.date()  # a date is its midnight
    return value


def _whole(end: Any) -> Any:
    return int(end) if isinstance(end, (float, np.floating)) and end.is_integer() else end


def category_key(value: Any) -> float:
    """A 53-bit hash, held in a double so that numbers and categories share one row format."""
    if type(value) is str and len(cython.cast(str, value)) <= LONGEST_CACHED:
        text = cython.cast(str, value)
        slot: cython.int = hash(text) & (CACHE_SIZE - 1)
        cached = cached_values[slot]
        # Different values can have one Python hash, so the value itself is compared.
        if type(cached) is not str or not is_same_text(cython.cast(str, cached), text):
            cached_keys[slot], cached_values[slot] = digest(encode_text(text)), text
        return cached_keys[slot]
    if not (type(value) is bool or (type(value) is int and -(2**62) < value < 2**62)):
        return digest(encode(canonical(value)))
    slot = hash(value) & (CACHE_SIZE - 1)
    if type(cached_values[slot]) is not type(value) or cached_values[slot] != value:
        cached_keys[slot], cached_values[slot] = digest(encode(value)), value
    return cached_keys[slot]


@cython.inline
@cython.cfunc
@cython.exceptval(check=False)
def is_same_text(first: str, second: str) -> cython.bint:
    """What `==` does, without its three calls."""
    length, width = PyUnicode_GET_LENGTH(first), PyUnicode_KIND(first)
    return first is second or (
        length == PyUnicode_GET_LENGTH(second)
        and width == PyUnicode_KIND(second)
        and memcmp(PyUnicode_DATA(first), PyUnicode_DATA(second), length * width) == 0
    )


def digest(encoded: bytes) -> float:
    bits: cython.ulonglong = _hash_bytes(encoded)
    return bits >> 11


def size_of_name(name: Any) -> cython.Py_ssize_t:
    """A name's bytes, from its content alone: what `sys.getsizeof` says of a string can change."""
    if name is None:
        return 0
    if isinstance(name, (tuple, frozenset)):
        return EMPTY_NAME_BYTES + size_of_names(name)
    if isinstance(name, str) and not name.isascii():
        return EMPTY_NAME_BYTES + 4 * len(name)
    return EMPTY_NAME_BYTES + (len(name) if isinstance(name, (str, bytes)) else 0)


def size_of_names(names: Any) -> cython.Py_ssize_t:
    size: cython.Py_ssize_t = 0
    for name in names:
        size += size_of_name(name)
    return size
