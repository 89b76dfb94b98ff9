"""MODL's costs written straight from their definitions, and searches that try everything."""

import functools
import itertools
import math

import numpy as np


def part_cost(counts):
    n_classes = len(counts)
    spread = math.lgamma(sum(counts) + n_classes) - math.lgamma(n_classes)
    return spread - sum(math.lgamma(count + 1) for count in counts)


def interval_prior(n_rows, n_parts):
    ways = math.lgamma(n_rows + n_parts) - math.lgamma(n_parts) - math.lgamma(n_rows + 1)
    return math.log(n_rows) + ways


@functools.cache
def stirling(n, k):
    return int(n == k) if n == 0 or k == 0 else k * stirling(n - 1, k) + stirling(n - 1, k - 1)


def group_prior(n_values, n_groups):
    return math.log(n_values * sum(stirling(n_values, k) for k in range(1, n_groups + 1)))


def best_interval_cost(table):
    n_bins = len(table)
    sums = np.vstack([np.zeros(table.shape[1]), table.cumsum(axis=0)])
    span = np.full((n_bins + 1, n_bins + 1), np.inf)
    for end in range(n_bins + 1):
        for start in range(end):
            span[start, end] = part_cost((sums[end] - sums[start]).tolist())
    costs, by_end = [], span[0]
    for n_parts in range(1, n_bins + 1):
        costs.append(interval_prior(table.sum(), n_parts) + by_end[n_bins])
        by_end = (by_end[:, None] + span).min(axis=0)
    return min(costs)


def set_partitions(values):
    if not values:
        yield []
        return
    for rest in set_partitions(values[1:]):
        yield [(values[0],), *rest]
        for i, group in enumerate(rest):
            yield [*rest[:i], (values[0], *group), *rest[i + 1 :]]


def best_group_cost(table):
    cost = functools.cache(lambda group: part_cost(table[list(group)].sum(axis=0).tolist()))
    return min(
        group_prior(len(table), len(groups)) + sum(map(cost, groups))
        for groups in set_partitions(list(range(len(table))))
    )


def mdlp_cuts(table, start=0):
    """The first bin of each new part, by the rule as Fayyad and Irani state it, in bits."""

    def entropy(counts):
        shares = counts[counts > 0] / counts.sum()
        return -(shares * np.log2(shares)).sum()

    whole, n = table.sum(axis=0), table.sum()
    sides = [(table[:i].sum(axis=0), table[i:].sum(axis=0)) for i in range(1, len(table))]
    if not sides:
        return []
    remaining = [sum(side.sum() / n * entropy(side) for side in pair) for pair in sides]
    best = int(np.argmin(np.round(remaining, 12)))
    k = np.count_nonzero
    delta = math.log2(3 ** k(whole) - 2) - k(whole) * entropy(whole)
    delta += sum(k(side) * entropy(side) for side in sides[best])
    if k(whole) < 2 or entropy(whole) - remaining[best] <= (math.log2(n - 1) + delta) / n:
        return []
    cut = best + 1
    return [*mdlp_cuts(table[:cut], start), start + cut, *mdlp_cuts(table[cut:], start + cut)]


def leaves_of(split_nodes, codes):
    """Where each row of codes ends in a boosted tree."""
    codes, rows = codes.astype(int), np.arange(len(codes))
    nodes = np.zeros(len(codes), int)
    while True:
        split_node = split_nodes[nodes]
        total = codes[rows, split_node["first"]] + (
            codes[rows, split_node["second"]] ^ split_node["flip"]
        )
        bins = ((total + split_node["offset"]) // 8 % 64).astype(np.uint64)
        below = split_node["left"] + ((split_node["rightward"] >> bins) & np.uint64(1)).astype(int)
        if (below == nodes).all():
            return nodes
        nodes = below


def boosted_scores(trees, codes, n_outputs):
    scores = np.zeros((len(codes), n_outputs))
    for tree in trees:
        split_nodes, values, _ = tree.tables()
        scores += tree.weight * values[leaves_of(split_nodes, codes)]
    return scores


def shapley_values(worth, players):
    """By the mean gain over every order in which the players can join."""
    values, orders = dict.fromkeys(players, 0.0), list(itertools.permutations(players))
    worth = functools.cache(worth)
    for order in orders:
        for k, player in enumerate(order):
            gain = worth(frozenset(order[: k + 1])) - worth(frozenset(order[:k]))
            values[player] += gain / len(orders)
    return values
