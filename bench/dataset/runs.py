"""What the measurements of datasets share: the job, and one timed run of a command."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

INGEST = ("ringfeed", "ingest", "--text-only", "--columns=default,text")
NEAR = "--dedup=near"


@dataclass
class Run:
    seconds: float
    peak_mib: float
    errors: str


def run(cores: int, *command: str | Path) -> Run:
    """GNU time reports the peak, since a child of ours would inherit our own."""
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    with tempfile.NamedTemporaryFile("r") as peak:
        prefix = ["taskset", "-c", chosen, "time", "-f", "%M", "-o", peak.name]
        started = time.perf_counter()
        result = subprocess.run([*prefix, *command], capture_output=True, text=True, check=True)
        return Run(time.perf_counter() - started, int(peak.read()) / 1024, result.stderr)


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def regular_files(directory: Path) -> Iterator[Path]:
    return (path for path in directory.rglob("*") if path.is_file() and not path.is_symlink())


def write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
