"""Decides which tables get another round.

All tables take turns, a round each, so that each one's rounds are spread over the whole run. Rounds
in a row would share one state of the machine, and give an interval that the next run misses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from model import Table
from summary import ROUNDS_FOR_INTERVAL, seconds

# Stopping at the first narrow interval favours lucky ones, which are right only 92 times in 100. So
# a table stops only at counts of rounds that give some confidence to spare: 10, 11, 13 and more.
STOPPING_CONFIDENCE = 0.975
LEAST_ROUNDS = 10
MOST_ROUNDS = 100


@dataclass
class Progress:
    table: Table
    spent: float = 0  # Seconds, with the probes, and the mounts of a cold run.
    wasted: float = 0  # The part of that in which runs only warmed the cache, as few later ones do.

    @property
    def round_seconds(self) -> float:
        """By the rounds so far."""
        return (self.spent - self.wasted) / self.table.rounds

    @property
    def need(self) -> float:
        """The seconds of the next round or, without an interval, of all that are due for one."""
        return self.round_seconds * max(1, ROUNDS_FOR_INTERVAL - self.table.rounds)


P = TypeVar("P", bound=Progress)


def is_narrow(table: Table, precision: float) -> bool:
    return all(
        time.confidence >= STOPPING_CONFIDENCE
        and time.high - time.low <= 2 * precision * time.median
        for time in map(seconds, table.rows)
    )


def is_done(table: Table, precision: float) -> bool:
    return table.rounds >= (LEAST_ROUNDS if is_narrow(table, precision) else MOST_ROUNDS)


def urgency(progress: Progress) -> tuple[bool, bool, float]:
    is_headline = any(row.case.headline for row in progress.table.rows)
    return progress.table.rounds >= ROUNDS_FOR_INTERVAL, not is_headline, progress.need


def choose(tables: Sequence[P], precision: float, budget: float) -> list[P]:
    """Every table gets a first round. After that, those that lack an interval come first, as far
    as the budget reaches: the headline's, and then the cheaper before the dearer."""
    if new := [progress for progress in tables if not progress.table.rounds]:
        return new
    left = budget - sum(progress.spent for progress in tables)
    chosen = []
    for progress in sorted(tables, key=urgency):
        if not is_done(progress.table, precision) and progress.need <= left:
            left -= progress.need
            chosen.append(progress)
    return chosen
