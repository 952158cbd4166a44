"""What the experiment's modules pass to each other."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["strategy", "ringfeed", "peer"]

# How a check's output is compared with what the plain loop read.
Evidence = Literal[
    "digest",  # ringfeed-lab's line: files, bytes and a hash of every file.
    "bytes",  # The contents, one after another.
    "lines",  # A line for each file.
    "rows",  # The same, with names escaped.
    "some lines",  # The same, from a peer that passes over files on purpose.
    "totals",  # The Dart files and their bytes, as JSON or as the official scanner prints them.
]

# Stages of `ringfeed profile`, as the experiment groups them.
STAGES = {
    "io": ("list", "open", "read", "close", "stat"),
    "decompression": ("decode",),
    "lexing": ("lex",),
}


class Unavailable(Exception):
    """Something cannot run here. The experiment says so and goes on."""


class Failure(Exception):
    """Something that should have worked did not. The experiment ends."""


@dataclass(frozen=True)
class Case:
    """One row of a table. In a command, SOURCE, OUTPUT and SOCKET stand for their paths."""

    name: str
    kind: Kind
    command: tuple[str, ...]
    evidence: Evidence
    check: tuple[str, ...] = ()  # What gives the evidence, if `command` does not.
    source: str = "tree"  # A name that sources.py can make.
    daemon: tuple[str, ...] = ()  # A daemon that must be running.
    cold: bool = True
    statuses: tuple[int, ...] = (0,)
    profiled: bool = False  # It prints the JSON of `ringfeed profile`.
    serial: bool = False  # Measure how much of its time only one thread can spend.


@dataclass(frozen=True)
class Group:
    """Cases that do the same work. Each is compared with the first."""

    title: str
    cases: list[Case]
    brief: bool = False  # Milliseconds each: many more rounds, and no perf around them.


@dataclass
class Row:
    case: Case
    syscalls: float | None = None
    peak_bytes: float | None = None
    serial_share: float | None = None
    samples: list[dict[str, float]] = field(default_factory=list)  # One a round.

    def values(self, metric: str) -> list[float]:
        return [sample[metric] for sample in self.samples if metric in sample]


@dataclass
class Table:
    title: str
    file_system: str
    cache: str
    rows: list[Row]

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.file_system}, {self.cache}"
