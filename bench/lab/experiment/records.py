"""The results as CSV files, and back."""

import csv
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from counters import HARDWARE
from model import PROBED, Case, Failure, Kind, Row, Table
from summary import count_of, differ, is_disturbed, ranks, seconds, speedup

Record = dict[str, object]

KEYS = ("group", "file_system", "cache", "name", "kind")
KINDS: dict[str, Kind] = {"ringfeed": "ringfeed", "strategy": "strategy"}


def write_csv(path: Path, records: Sequence[Record], first_columns: Sequence[str] = KEYS) -> None:
    columns = dict.fromkeys([*first_columns, *(key for record in records for key in record)])
    order = sorted(columns, key=PROBED.__contains__)  # Older columns keep their places.
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, order)
        writer.writeheader()
        writer.writerows(records)


def key_of(row: Row, table: Table) -> Record:
    values = (table.title, table.file_system, table.cache, row.case.name, row.case.kind)
    return dict(zip(KEYS, values, strict=True))


def summary_of(row: Row, table: Table) -> Record:
    record: Record = {"syscalls": count_of(row, "syscalls"), "peak_bytes": row.peak_bytes}
    for name, value in (("seconds", seconds(row)), ("speedup", speedup(row, table.rows[0]))):
        record |= {name: value.median, f"{name}_low": value.low, f"{name}_high": value.high}
    best, worst = ranks(row, table)
    return record | {
        "serial_share": row.serial_share,
        "rounds": table.rounds,
        "confidence": round(seconds(row).confidence, 4),
        "speedup_supported": int(differ(row, table.rows[0], table)),
        "best_rank": best,
        "worst_rank": worst,
        "disturbed": int(is_disturbed(table)),
        "files": row.files,
        **{name: count_of(row, name) for name in (*HARDWARE, "context_switches", "page_faults")},
    }


def write_csvs(directory: Path, tables: Sequence[Table]) -> None:
    samples: list[Record] = []
    summary: list[Record] = []
    calls: list[Record] = []
    for table in tables:
        for row in table.rows:
            key = key_of(row, table)
            samples += [{**key, "round": i, **sample} for i, sample in enumerate(row.samples)]
            summary.append(key | summary_of(row, table))
            calls += [{**key, "syscall": name, "calls": int(n)} for name, n in row.calls.items()]
    write_csv(directory / "samples.csv", samples)
    write_csv(directory / "summary.csv", summary)
    write_csv(directory / "syscalls.csv", calls, (*KEYS, "syscall", "calls"))


def read_samples(path: Path) -> Iterator[tuple[list[str], dict[str, float]]]:
    with path.open(newline="", encoding="utf-8-sig", errors="replace") as file:
        reader = csv.DictReader(file, restval="")
        if lacking := [
            name for name in (*KEYS, "seconds") if name not in (reader.fieldnames or ())
        ]:
            raise Failure(f"{path}: its first line names no column '{lacking[0]}' between commas")
        for record in reader:
            if not any(str(cell).strip() for cell in record.values()):
                continue
            try:
                sample = {name: float(record[name]) for name in PROBED if record.get(name)}
                sample["seconds"] = float(record["seconds"])
                if not (all(map(math.isfinite, sample.values())) and sample["seconds"] > 0):
                    raise ValueError
            except ValueError:
                raise Failure(
                    f"{path}: line {reader.line_num}: a time or a noise is no measurement"
                ) from None
            yield [record[key].strip() for key in KEYS], sample


def read_tables(directory: Path, cores: int) -> list[Table]:
    """With only the times and the noise."""
    tables: dict[tuple[str, ...], Table] = {}
    rows: dict[tuple[str, ...], Row] = {}
    path = directory / "samples.csv"
    if not path.is_file():
        raise Failure(f"{directory} is no result folder: it has no samples.csv")
    try:
        for (title, file_system, cache, name, kind), sample in read_samples(path):
            key = (title, file_system, cache)
            table = tables.setdefault(key, Table(title, file_system, cache, [], cores))
            if (*key, name) not in rows:
                rows[(*key, name)] = Row(Case(name, KINDS.get(kind, "peer"), (), "digest"))
                table.rows.append(rows[(*key, name)])
            rows[(*key, name)].samples.append(sample)
    except csv.Error as error:
        raise Failure(f"{path}: {error}") from None
    return list(tables.values())
