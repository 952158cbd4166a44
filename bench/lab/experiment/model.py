"""What the experiment's modules pass to each other."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["strategy", "ringfeed", "peer"]
Sample = dict[str, float]

# How a check's output is compared with what the plain loop read.
Evidence = Literal[
    "digest",  # ringfeed-lab's line: files, bytes and a hash of every file.
    "bytes",  # The contents, one after another.
    "lines",  # A line for each file.
    "rows",  # The same, with names escaped.
    "some lines",  # The same, from a peer that passes over files on purpose.
    "totals",  # The files in any language that has a lexer, and their bytes, as JSON.
    "dart totals",  # Those of Dart alone, as JSON or as the official scanner prints them.
    "counted",  # A table's total of files. Each tool has its own idea of a source file.
    "kept",  # The rows of a dataset. Each tool finds somewhat other near duplicates.
]

# The stages of `ringfeed profile`, as the experiment groups them: a label, and the stages under it.
# A group's column in samples.csv is its key and "_cpu_seconds". A tar has nothing to decompress,
# but its headers are parsed and its members copied, so that group's label says "Unpacking".
STAGES = {
    "io": ("I/O", "list open read close stat"),
    "decompression": ("Unpacking", "decode"),
    "lexing": ("Lexing", "lex"),
    "columns": (
        "Columns",
        "language lines authorship line_kinds token_totals identifiers errors tokens hash sha256"
        " git_id alphanumeric table",
    ),
    "duplicates": ("Duplicates", "minhash dedup"),
    "output": ("Output", "json compress write"),
}

# What a sample also holds if a probe came just before it.
DISK_RATE = "other_disk_bytes_per_second"
PROBED = ("lost_cores", "empty_syscall_ns", DISK_RATE)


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
    # If `command` prints the JSON of `ringfeed profile`: the same work without the profiling, whose
    # clocks and calibration make system calls of their own.
    unprofiled: tuple[str, ...] = ()
    serial: bool = False  # Measure how much of its time only one thread can spend.
    headline: bool = False  # It is in --quick and in the headline plot.

    @property
    def program(self) -> str:
        return self.command[3 if self.command[0] == "taskset" else 0]

    @property
    def reports_memory(self) -> bool:
        return self.evidence in ("totals", "dart totals", "counted", "kept") and not self.unprofiled


@dataclass(frozen=True)
class Group:
    """Cases that do the same work. Each is compared with the first."""

    title: str
    cases: list[Case]
    brief: bool = False  # Milliseconds each: many runs make a round, with no perf around them.


@dataclass
class Row:
    case: Case
    files: int = 0  # That the work reads.
    counts: Sample = field(default_factory=dict)  # From runs apart: system calls, cycles and such.
    calls: Sample = field(default_factory=dict)  # The system calls by name.
    peak_bytes: float | None = None
    serial_share: float | None = None
    samples: list[Sample] = field(default_factory=list)  # One a round.

    def values(self, metric: str) -> list[float]:
        return [sample[metric] for sample in self.samples if metric in sample]


@dataclass
class Table:
    title: str
    file_system: str
    cache: str
    rows: list[Row]
    cores: int = 1

    @property
    def heading(self) -> str:
        return f"{self.title}: {self.file_system}, {self.cache}"

    @property
    def rounds(self) -> int:
        return len(self.rows[0].samples)

    @property
    def samples(self) -> list[Sample]:
        return [sample for row in self.rows for sample in row.samples]
