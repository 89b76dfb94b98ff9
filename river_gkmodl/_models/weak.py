"""The shrunk votes of IDs and rare words, which have too few rows to earn a cut."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.libc.math import log
from cython.cimports.libc.string import memset
from cython.cimports.river_gkmodl._models.ballot import Ballot
from cython.cimports.river_gkmodl._models.bank import Bank
from cython.cimports.river_gkmodl._models.column import Column
from cython.cimports.river_gkmodl._models.tally import Tally
from cython.cimports.river_gkmodl._rows.row import CATEGORY, Row
from cython.cimports.river_gkmodl._summaries.categories import Categories
from cython.cimports.river_gkmodl._summaries.summary import p_outcome
from cython.cimports.river_gkmodl._support.buffers import add_to, doubles, total_of

# Imagined rows per class in a weak vote. More makes one sighting count for less.
WEAK_SMOOTHING = cython.declare(cython.double, 0.25)


def collect_weak(bank: Bank, row: Row, left_out: p_outcome, ballot: Ballot) -> None:
    """Cast a vote for each ID, and one for all the rare features together."""
    n_scores, pooled = bank.tally.n_counts, ballot.free_cells
    memset(pooled, 0, 8 * n_scores)
    ballot.free_cells += n_scores
    n_pooled = 0
    for k in range(row.size):
        column, evidence = bank.column(row.features.data[k]), ballot.free_cells
        if column is None or not column.is_weak:
            continue
        if not weak_evidence(column, row.values.data[k], bank.tally, left_out, evidence):
            continue
        if column.kind == CATEGORY:
            ballot.cast(cython.address(column.weak_voter), evidence)
            ballot.free_cells += n_scores
        else:
            add_to(pooled, evidence, n_scores)
            n_pooled += 1
    if n_pooled:
        ballot.cast(cython.address(bank.rare_voter), pooled)


def weak_evidence(
    column: Column, value: float, tally: Tally, left_out: p_outcome, evidence: cython.p_double
) -> cython.bint:
    """Write the evidence of a category, or of a number's presence. False if it has no counts."""
    summary, n_classes = column.summary, tally.n_counts
    first, end = 0, summary.size
    if summary.nominal:
        first = cython.cast(Categories, summary).find(value)
        end = first + 1
    if first < 0:
        return False
    memset(evidence, 0, 8 * n_classes)
    for j in range(min(n_classes, summary.n_counts)):
        counts, count = summary.cells + summary.head + j, 0.0
        for i in range(first, end):
            count += counts[i * summary.stride]
        evidence[j] = count
    if left_out != cython.NULL and left_out.label < n_classes:
        evidence[left_out.label] = max(evidence[left_out.label] - left_out.w, 0.0)
    weight, total = total_of(evidence, n_classes), tally.total()
    if weight == 0:
        return False
    imagined = WEAK_SMOOTHING * n_classes
    dilution = log(1 + weight / imagined)
    for j in range(n_classes):
        ratio = evidence[j] * total / (imagined * (tally.counts[j] + 0.5))
        evidence[j] = (log(1 + ratio) if ratio > 0 else 0.0) - dilution
    return True


def weak_votes(bank: Bank, column: Column) -> list[tuple[Any, list[float]]]:
    """Each value with a weak vote, and what it adds to the scores. A number's value is None."""
    votes, evidence, tally = [], doubles(bank.tally.n_counts), bank.tally
    is_nominal = column.kind == CATEGORY
    weight = column.weak_voter.weight.value if is_nominal else bank.rare_voter.weight.value
    known = column.summary.known_values() if is_nominal else [(0.0, None)]
    for key, name in known if column.is_weak else ():
        if weak_evidence(column, key, tally, cython.NULL, evidence.data):
            votes.append((name, [weight * evidence.data[j] for j in range(tally.n_counts)]))
    return votes
