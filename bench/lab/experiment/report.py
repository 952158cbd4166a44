"""The results as Markdown and as CSV."""

import csv
from collections.abc import Sequence
from pathlib import Path

from model import STAGES, Row, Table
from summary import Estimate, estimate, median, speedup, unit_for

STAGE_HEADINGS = {"io": "I/O", "decompression": "Decompression", "lexing": "Lexing"}
MODEL_CORES = 64


def syscalls_of(row: Row) -> float | None:
    return row.syscalls if row.syscalls is not None else median(row, "syscalls")


def modelled_speedup(row: Row) -> float | None:
    """Amdahl's law. It knows nothing of the kernel's locks, of caches or of memory's bandwidth."""
    share = row.serial_share
    return None if share is None else 1 / (share + (1 - share) / MODEL_CORES)


def cells(row: Row, table: Table) -> dict[str, str]:
    unit, scale = unit_for(table.rows)

    def number(value: float | None, factor: float, form: str = ".2f") -> str:
        return "" if value is None else format(value * factor, form)

    def interval(value: Estimate, factor: float) -> str:
        return "{:.2f} ({:.2f}-{:.2f})".format(*(factor * part for part in value))

    return {
        "": row.case.name.replace("|", "\\|"),
        f"Time, {unit}": interval(estimate(row.values("seconds")), scale),
        "Speed-up": interval(speedup(row, table.rows[0]), 1),
        f"CPU, {unit}": number(median(row, "cpu_seconds"), scale),
        **{
            STAGE_HEADINGS[stage]: number(median(row, f"{stage}_cpu_seconds"), scale)
            for stage in STAGES
        },
        "Syscalls": number(syscalls_of(row), 1, ",.0f"),
        "Peak MiB": number(row.peak_bytes, 2**-20, ".1f"),
        "Serial, %": number(row.serial_share, 100),
        f"Model for {MODEL_CORES} cores": number(modelled_speedup(row), 1, ".0f"),
    }


def markdown_table(table: Table) -> str:
    rows = [cells(row, table) for row in table.rows]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    widths = [max(len(heading), *(len(row[heading]) for row in rows)) for heading in headings]

    def line(texts: Sequence[str]) -> str:
        padded = (text.rjust(width) for text, width in zip(texts[1:], widths[1:], strict=True))
        return f"| {texts[0].ljust(widths[0])} | {' | '.join(padded)} |\n"

    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    body = "".join(line([row[heading] for heading in headings]) for row in rows)
    rounds = len(table.rows[0].samples)
    return f"## {table.heading}, n = {rounds}\n\n{line(headings)}{line(rule)}{body}"


def markdown(preamble: str, tables: Sequence[Table], remarks: Sequence[str]) -> str:
    parts = [f"{preamble}\n", *map(markdown_table, tables)]
    if remarks:
        parts.append("## Remarks\n\n" + "".join(f"- {remark}\n" for remark in remarks))
    return "\n".join(parts)


def write_csv(path: Path, records: Sequence[dict[str, object]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({key: None for record in records for key in record}))
        writer.writeheader()
        writer.writerows(records)


def write_csvs(directory: Path, tables: Sequence[Table]) -> None:
    samples: list[dict[str, object]] = []
    summary: list[dict[str, object]] = []
    for table in tables:
        for row in table.rows:
            key: dict[str, object] = {
                "group": table.title,
                "file_system": table.file_system,
                "cache": table.cache,
                "name": row.case.name,
                "kind": row.case.kind,
            }
            samples += [{**key, "round": i, **sample} for i, sample in enumerate(row.samples)]
            record = {**key, "syscalls": syscalls_of(row), "peak_bytes": row.peak_bytes}
            for name, value in (
                ("seconds", estimate(row.values("seconds"))),
                ("speedup", speedup(row, table.rows[0])),
            ):
                record |= {name: value.median, f"{name}_low": value.low, f"{name}_high": value.high}
            record["serial_share"] = row.serial_share
            summary.append(record)
    write_csv(directory / "samples.csv", samples)
    write_csv(directory / "summary.csv", summary)
