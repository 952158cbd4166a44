"""The results as Markdown: the times, and the counters."""

from collections.abc import Sequence

import markdown
from counters import HARDWARE
from header import Header
from model import STAGES, Row, Table
from summary import (
    ROUNDS_FOR_INTERVAL,
    count_of,
    differ,
    disturbances,
    median,
    noise,
    ranks,
    seconds,
    speedup,
    unit_for,
)

MODEL_CORES = 64
NAMED_CALLS = 9  # Columns of a table. syscalls.csv has all the names.

TIMES_LEGEND = """\
Times are medians of n rounds. Brackets hold a 95% confidence interval, and a figure without them
has none. A speed-up is over the first row, round by round, and "?" marks one that the data does not
tell from 1. A rank such as 2-4 gives the places, from the fastest, that the data leaves open. CPU
and the stages beside it are processor time, as medians of the same rounds. Syscalls and peak memory
are from one run apart, except that most cold rounds count their own syscalls.
"""
COUNTERS_LEGEND = """\
Context switches and page faults are medians of n rounds. Cycles, instructions and syscalls are from
one run apart, except that most cold rounds count their own syscalls. A profiled row has the counts
of the same work without profiling. A daemon's client has only its own.
"""


def number(value: float | None, factor: float = 1, form: str = ".2f") -> str:
    return "" if value is None else format(value * factor, form)


def modelled_speedup(row: Row) -> float | None:
    """Amdahl's law. It knows nothing of the kernel's locks, of caches or of memory's bandwidth."""
    share = row.serial_share
    return None if share is None else 1 / (share + (1 - share) / MODEL_CORES)


def doubt_mark(row: Row, table: Table) -> str:
    is_doubtful = table.rounds >= ROUNDS_FOR_INTERVAL and not differ(row, table.rows[0], table)
    return "?" if is_doubtful else ""


def speedup_text(row: Row, table: Table) -> str:
    if row is table.rows[0]:
        return "1" if len(table.rows) > 1 else ""
    return speedup(row, table.rows[0]).text(mark=doubt_mark(row, table))


def rank_text(row: Row, table: Table) -> str:
    if table.rounds < ROUNDS_FOR_INTERVAL or len(table.rows) == 1:
        return ""
    best, worst = ranks(row, table)
    return str(best) if best == worst else f"{best}-{worst}"


def time_cells(row: Row, table: Table) -> dict[str, str]:
    unit, scale = unit_for(table.rows)
    form = ".2f" if unit == "s" else ".1f"
    return {
        "": row.case.name,
        f"Time, {unit}": seconds(row).text(scale),
        "Speed-up": speedup_text(row, table),
        "Rank": rank_text(row, table),
        f"CPU, {unit}": number(median(row, "cpu_seconds"), scale, form),
        **{
            label: number(median(row, f"{stage}_cpu_seconds"), scale, form)
            for stage, (label, _) in STAGES.items()
        },
        "Syscalls": number(count_of(row, "syscalls"), 1, ",.0f"),
        "Peak MiB": number(row.peak_bytes, 2**-20, ".1f"),
        "Serial, %": number(row.serial_share, 100),
        f"Model for {MODEL_CORES} cores": number(modelled_speedup(row), 1, ".0f"),
    }


def warnings(table: Table) -> list[str]:
    found = [f"Disturbed: {cause}." for cause in disturbances(table)]
    if noise(table):
        found[0] += " A difference of less than that counts as none."
    if table.rounds < ROUNDS_FOR_INTERVAL:
        found.append(
            f"An interval needs {ROUNDS_FOR_INTERVAL} rounds, so the data confirms no difference"
            " here."
        )
    return found


def cautions(table: Table) -> list[str]:
    fastest = min(table.rows, key=lambda row: seconds(row).median)
    close = [
        row.case.name
        for row in table.rows
        if row is not fastest and not differ(row, fastest, table)
    ]
    if not close or table.rounds < ROUNDS_FOR_INTERVAL:
        return warnings(table)
    doubt = f'The data does not tell the fastest row, "{fastest.case.name}", from these:'
    return [*warnings(table), f"{doubt} {'; '.join(close)}."]


def heading(table: Table) -> str:
    return f"## {table.heading}, n = {table.rounds}\n"


def times(facts: Header, tables: Sequence[Table], remarks: Sequence[str]) -> str:
    parts = ["# Results of scripts/experiment\n", markdown.header(facts), TIMES_LEGEND]
    for table in tables:
        parts += [heading(table), markdown.table([time_cells(row, table) for row in table.rows])]
        parts.append(markdown.bullets(cautions(table)))
    if remarks:
        parts += ["## Remarks\n", markdown.bullets(remarks)]
    return "\n".join(filter(None, parts))


def cells_for_each_file(row: Row) -> dict[str, str]:
    def each(metric: str, form: str) -> str:
        value = row.counts.get(metric) if row.case.unprofiled else count_of(row, metric)
        return number(value, 1 / row.files, form)

    return {
        "For each file": row.case.name,
        "Syscalls": each("syscalls", ".2f"),
        **{name.replace("_", " ").capitalize(): each(name, ",.0f") for name in HARDWARE},
        "Context switches": each("context_switches", ".3f"),
        "Page faults": each("page_faults", ".3f"),
    }


def calls_table(rows: Sequence[Row]) -> str:
    """Its columns are the calls that make up the largest part of any row."""
    weights: dict[str, float] = {}
    for row in rows:
        for name, count in row.calls.items():
            weights[name] = weights.get(name, 0) + count / sum(row.calls.values())
    weights.pop("other", None)
    names = sorted(weights, key=weights.__getitem__, reverse=True)[:NAMED_CALLS]

    def cells(row: Row) -> dict[str, str]:
        counts = {name: row.calls.get(name, 0) for name in names}
        counts["Others"] = sum(row.calls.values()) - sum(counts.values())
        return {"Syscalls by name": row.case.name} | {
            name: f"{count:,.0f}" for name, count in counts.items()
        }

    return markdown.table([cells(row) for row in rows])


def counters(facts: Header, tables: Sequence[Table]) -> str:
    parts = ["# Counters of scripts/experiment\n", markdown.header(facts), COUNTERS_LEGEND]
    for table in tables:
        parts += [heading(table), markdown.table(list(map(cells_for_each_file, table.rows)))]
        if counted := [row for row in table.rows if row.calls]:
            parts.append(calls_table(counted))
    return "\n".join(parts)
