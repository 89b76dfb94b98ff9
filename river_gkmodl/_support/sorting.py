"""Sorting C arrays that are too short to be worth a call into numpy."""

from __future__ import annotations

import cython
from cython import Py_ssize_t, p_const_double, p_const_int, p_int
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy
from cython.cimports.river_gkmodl._support.buffers import Ints, ints


def argsort(keys: p_const_double, size: Py_ssize_t) -> Ints:
    """A stable bucket sort. Keys are mostly hashes or much tied, so few buckets need sorting."""
    low: cython.double = INFINITY
    high: cython.double = -INFINITY
    for i in range(size):
        low, high = min(low, keys[i]), max(high, keys[i])
    buckets_per_unit = (size - 1) / (high - low)
    order, buckets, starts = ints(size), ints(size), ints(size + 1)
    for i in range(size):
        place = (keys[i] - low) * buckets_per_unit
        buckets.data[i] = cython.cast(cython.int, place) if 0 <= place < size else 0
        starts.data[buckets.data[i]] += 1
    for b in range(size):
        starts.data[b + 1] += starts.data[b]
    for i in range(size - 1, -1, -1):
        starts.data[buckets.data[i]] -= 1
        order.data[starts.data[buckets.data[i]]] = i
    spare = ints(size)
    for k in range(1, size):
        if keys[order.data[k]] < keys[order.data[k - 1]]:
            bucket = starts.data + buckets.data[order.data[k]]
            merge_sort(keys, order.data + bucket[0], spare.data, bucket[1] - bucket[0])
    return order


def merge_sort(keys: p_const_double, order: p_int, spare: p_int, size: Py_ssize_t) -> None:
    run: Py_ssize_t = 1
    while run < size:
        start: Py_ssize_t = 0
        while start < size:
            end: Py_ssize_t = min(start + 2 * run, size)
            merge_runs(keys, order, spare, start, min(start + run, size), end)
            start = end
        memcpy(order, spare, 4 * size)
        run *= 2


def merge_runs(
    keys: p_const_double,
    source: p_const_int,
    target: p_int,
    start: Py_ssize_t,
    middle: Py_ssize_t,
    end: Py_ssize_t,
) -> None:
    left, right = start, middle
    while left < middle and right < end:  # no branch on the keys, which are in random order
        is_right: Py_ssize_t = keys[source[right]] < keys[source[left]]
        target[left + right - middle] = source[left + is_right * (right - left)]
        right += is_right
        left += 1 - is_right
    memcpy(target + left + right - middle, source + left, 4 * (middle - left))
    memcpy(target + right, source + right, 4 * (end - right))
