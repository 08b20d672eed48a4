"""Optimal one-to-one pairing."""

import math
from collections.abc import Mapping

Pair = tuple[int, int]


def assign(scores: Mapping[Pair, float]) -> dict[int, int]:
    """The row-to-column pairing with the highest total, from positive scores for the allowed pairs.

    This is the Hungarian method by shortest augmenting paths. It visits only allowed pairs, so objects
    that are far apart cost nothing more than each would alone.
    """
    costs: dict[int, dict[int, float]] = {}
    for (row, column), score in scores.items():
        costs.setdefault(row, {~row: 0.0})[column] = -score  # column ~row stands for "no partner"
    price: dict[int, float] = {}
    row_of: dict[int, int] = {}
    column_of: dict[int, int] = {}
    for start in costs:
        frontier: dict[int, float] = {}
        settled: dict[int, float] = {}
        reached_from: dict[int, int] = {}
        row, offset = start, 0.0
        while True:
            for column, cost in costs[row].items():
                distance = offset + cost - price.get(column, 0.0)
                if column not in settled and distance < frontier.get(column, math.inf):
                    frontier[column], reached_from[column] = distance, row
            column = min(frontier, key=frontier.__getitem__)
            settled[column] = frontier.pop(column)
            if column not in row_of:
                break
            row = row_of[column]
            offset = settled[column] - costs[row][column] + price.get(column, 0.0)
        for passed, distance in settled.items():
            price[passed] = price.get(passed, 0.0) + distance - settled[column]
        while True:
            row = row_of[column] = reached_from[column]
            column, column_of[row] = column_of.get(row, column), column
            if row == start:
                break
    return {row: column for row, column in column_of.items() if column >= 0}
