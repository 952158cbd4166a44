"""Medians and their confidence intervals."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from model import Row

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    median: float
    low: float
    high: float


def estimate(values: Sequence[float]) -> Estimate:
    """The interval is by order statistics, which assume nothing of the distribution. Below nine
    values it is their whole range, and below six its confidence falls short of 95%."""
    ordered = sorted(values)
    count = len(ordered)
    # The median lies below the value of index k if at most k of the values fall below it.
    k, ways = 0, 1 + count
    while 2 * ways / 2**count <= 1 - CONFIDENCE:
        k += 1
        ways += math.comb(count, k + 1)
    return Estimate(statistics.median(ordered), ordered[k], ordered[count - 1 - k])


def speedup(row: Row, baseline: Row) -> Estimate:
    """Round by round, which cancels a machine's slow drift."""
    pairs = zip(baseline.values("seconds"), row.values("seconds"), strict=True)
    return estimate([theirs / ours for theirs, ours in pairs])


def median(row: Row, metric: str) -> float | None:
    values = row.values(metric)
    return statistics.median(values) if values else None


def unit_for(rows: Sequence[Row]) -> tuple[str, float]:
    longest = max(statistics.median(row.values("seconds")) for row in rows)
    return ("ms", 1000) if longest < 0.3 else ("s", 1)
