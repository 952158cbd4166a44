"""Medians, their confidence intervals, and which differences the data supports."""

import functools
import math
import statistics
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from model import DISK_RATE, Row, Sample, Table

CONFIDENCE = 0.95
ROUNDS_FOR_INTERVAL = 6  # The range of fewer values holds the median with less confidence.
# A busy loop takes half a core or more from the probe, and an idle machine a few hundredths.
DISTURBING_CORES = 0.15
DISTURBING_DISK_BYTES = 2e6  # A second, in most probes.


class Estimate(NamedTuple):
    median: float
    low: float
    high: float
    confidence: float  # That the true median lies from `low` to `high`.

    @property
    def has_interval(self) -> bool:
        return self.confidence >= CONFIDENCE

    def text(self, factor: float = 1, mark: str = "") -> str:
        """To three figures of the median, with the interval only if it is a true one."""
        median = self.median * factor
        places = max(0, 2 - math.floor(math.log10(median))) if median > 0 else 0
        interval = f" ({self.low * factor:.{places}f}-{self.high * factor:.{places}f})"
        return f"{median:.{places}f}{mark}{interval * self.has_interval}"


@functools.cache
def outer_values(count: int) -> tuple[int, float]:
    """How many values an interval leaves out at each end, and the confidence that it then has."""
    # The median lies below the value of index k if at most k of the values fall below it.
    k, ways = 0, 1
    while 2 * (wider := ways + math.comb(count, k + 1)) / 2**count <= 1 - CONFIDENCE:
        k, ways = k + 1, wider
    return k, 1 - 2 * ways / 2**count


def estimate(values: Sequence[float]) -> Estimate:
    """The interval is by order statistics, which assume nothing of the distribution. Below nine
    values it is their whole range."""
    ordered = sorted(values)
    k, confidence = outer_values(len(ordered))
    return Estimate(statistics.median(ordered), ordered[k], ordered[-1 - k], confidence)


def seconds(row: Row) -> Estimate:
    return estimate(row.values("seconds"))


def speedup(row: Row, baseline: Row) -> Estimate:
    """Round by round, which cancels a machine's slow drift."""
    pairs = zip(baseline.values("seconds"), row.values("seconds"), strict=True)
    return estimate([theirs / ours for theirs, ours in pairs])


def median(row: Row, metric: str) -> float | None:
    values = row.values(metric)
    return statistics.median(values) if values else None


def count_of(row: Row, metric: str) -> float | None:
    return row.counts.get(metric, median(row, metric))


def mean_lost_cores(samples: Iterable[Sample]) -> float:
    """How much processor time the probes among these did not get."""
    lost = [sample["lost_cores"] for sample in samples if "lost_cores" in sample]
    return max(0, statistics.fmean(lost or [0]))


def noise(table: Table) -> float:
    """A load that lasts can favour one row in every round, and no interval would show that. So in a
    disturbed table, a difference counts only beyond the part of the cores that others had."""
    lost = mean_lost_cores(table.samples)
    return lost / table.cores if lost >= DISTURBING_CORES else 0


def disturbances(table: Table) -> list[str]:
    found = [f"other work took {noise(table):.0%} of the cores"] if noise(table) else []
    rates = [sample[DISK_RATE] for sample in table.samples if DISK_RATE in sample]
    if table.cache == "cold" and (rate := statistics.median(rates or [0])) >= DISTURBING_DISK_BYTES:
        found.append(f"other work moved {rate / 1e6:,.0f} MB a second on the disks")
    return found


def is_disturbed(table: Table) -> bool:
    return bool(disturbances(table))


def is_above_one(ratio: Estimate, margin: float) -> bool:
    return ratio.has_interval and ratio.low > 1 + margin


def is_faster(row: Row, other: Row, table: Table) -> bool:
    return is_above_one(speedup(row, other), noise(table))


def differ(row: Row, other: Row, table: Table) -> bool:
    return is_faster(row, other, table) or is_faster(other, row, table)


def ranks(row: Row, table: Table) -> tuple[int, int]:
    """The best and the worst place that the data leaves open."""
    ahead = sum(is_faster(other, row, table) for other in table.rows)
    behind = sum(is_faster(row, other, table) for other in table.rows)
    return 1 + ahead, len(table.rows) - behind


def unit_for(rows: Sequence[Row]) -> tuple[str, float]:
    return ("ms", 1000) if max(seconds(row).median for row in rows) < 0.3 else ("s", 1)
