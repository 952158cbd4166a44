"""Writes a result folder."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

import plot
import records
import report
from header import Header
from model import STAGES, Failure, Row, Table
from summary import Estimate, median, seconds, speedup, unit_for

KIND_NAMES = {"ringfeed": "ringfeed", "strategy": "lab strategy", "peer": "another tool"}
KIND_COLOURS = dict(zip(KIND_NAMES.values(), (plot.BLUE, plot.GREY, plot.ORANGE), strict=True))
STAGE_COLOURS = dict(zip((label for label, _ in STAGES.values()), plot.STAGE_COLOURS, strict=True))
BARS_CAPTION = "Bars are median times, so shorter is better. Whiskers are 95% confidence intervals."
HEADLINE_PANELS = 2


def time_bar(label: str, colour: str, time: Estimate, factor: float, more: str = "") -> plot.Bar:
    interval = (time.low * factor, time.high * factor) if time.has_interval else None
    return plot.Bar(
        label, [(colour, time.median * factor)], time.text(factor).split()[0] + more, interval
    )


def time_panel(table: Table, rows: Sequence[Row]) -> plot.Panel:
    unit, factor = unit_for(rows)
    first = table.rows[0]

    def bar(row: Row) -> plot.Bar:
        ratio = f"{speedup(row, first).text().split()[0]}×{report.doubt_mark(row, table)}"
        more = f" {unit}" if row is first else f" {unit}, {ratio}"
        return time_bar(row.case.name, KIND_NAMES[row.case.kind], seconds(row), factor, more)

    bars = [bar(row) for row in sorted(rows, key=lambda row: seconds(row).median)]
    title = f"{table.file_system}, {table.cache}, n = {table.rounds}"
    return plot.Panel(title, unit, KIND_COLOURS, bars, report.warnings(table))


def stage_panel(table: Table, rows: Sequence[Row]) -> plot.Panel:
    unit, factor = unit_for(rows)

    def bar(row: Row) -> plot.Bar:
        times = ((label, median(row, f"{key}_cpu_seconds")) for key, (label, _) in STAGES.items())
        parts = [(label, time * factor) for label, time in times if time]
        return plot.Bar(row.case.name, parts, f"{sum(length for _, length in parts):.3g} {unit}")

    bars = sorted(map(bar, rows), key=lambda bar: bar.reach)
    title = f"Processor time by stage: {table.file_system}, {table.cache}, n = {table.rounds}"
    return plot.Panel(title, unit, STAGE_COLOURS, bars, report.warnings(table))


def machine_captions(facts: Header) -> list[str]:
    lines = (
        "{Processor}; {Kernel}. File system: {File system}.",
        "{Version}, commit {Commit}; {Date}.",
        "Mitigations: {Mitigations}.",
    )
    return [line.format(**facts) for line in lines]


def time_plot(facts: Header, parts: Sequence[tuple[Table, Sequence[Row]]]) -> str:
    table = parts[0][0]
    captions = [BARS_CAPTION, *machine_captions(facts)]
    if len(table.rows) > 1:
        captions.insert(
            1,
            f'× is the speed-up over "{table.rows[0].case.name}", and ? marks one that the data'
            " does not tell from 1.",
        )
    return plot.svg(title_of(table), [time_panel(*part) for part in parts], captions)


def title_of(table: Table) -> str:
    files = f"{table.rows[0].files:,} files"
    return table.title if "files" in table.title else f"{table.title} ({files})"


def headline_rows(tables: Sequence[Table]) -> list[tuple[Table, Sequence[Row]]]:
    """The headline rows, warm and cold, or else the first table that there is."""
    parts: dict[tuple[str, str], tuple[Table, Sequence[Row]]] = {}
    for table in tables:  # A table of only these rows comes later, and has more rounds.
        if len(rows := [row for row in table.rows if row.case.headline]) > 1:
            parts[table.file_system, table.cache] = (table, rows)
    return [*parts.values()][:HEADLINE_PANELS] or [(tables[0], tables[0].rows)]


def file_name(heading: str) -> str:
    return (
        re.sub(r"[^a-z0-9]+", "-", re.sub(r"(?<=\d),", "", heading.lower())).strip("-")[:100]
        + ".svg"
    )


def write_plots(directory: Path, plots: dict[str, str]) -> None:
    """Takes away the plots of an earlier run, which the new tables would not match."""
    directory.mkdir(exist_ok=True)
    for old in directory.glob("*.svg"):
        if plot.STYLE in old.read_text(encoding="utf-8", errors="replace"):
            old.unlink()
    for heading, drawing in plots.items():
        (directory / file_name(heading)).write_text(drawing, encoding="utf-8")


def check_writable(directory: Path) -> None:
    """Before a run, whose results would otherwise be lost."""
    directory.mkdir(parents=True, exist_ok=True)
    for path in (directory, *directory.glob("*"), *directory.glob("plots/*")):
        if not os.access(path, os.W_OK):
            raise Failure(f"{path} cannot be written: name another folder with --out")


def write(directory: Path, facts: Header, tables: Sequence[Table], remarks: Sequence[str]) -> str:
    """Returns the text of table.md."""
    titles = list(dict.fromkeys(table.title for table in tables))
    tables = sorted(tables, key=lambda table: titles.index(table.title))
    plots = {}
    for table in tables:
        plots[table.heading] = time_plot(facts, [(table, table.rows)])
        if profiled := [row for row in table.rows if row.case.unprofiled]:
            captions = ["Each part is a median, summed over all cores.", *machine_captions(facts)]
            panel = stage_panel(table, profiled)
            plots[f"{table.heading}, by stage"] = plot.svg(title_of(table), [panel], captions)
    texts = {
        "table.md": report.times(facts, tables, remarks),
        "counters.md": report.counters(facts, tables),
        "plot.svg": time_plot(facts, headline_rows(tables)),
        "run.json": json.dumps({"header": facts, "cores": tables[0].cores}, indent=2) + "\n",
    }
    for name, text in texts.items():
        (directory / name).write_text(text, encoding="utf-8")
    write_plots(directory / "plots", plots)
    records.write_csvs(directory, tables)
    return texts["table.md"]
