"""Times every lexer on one core and prints a Markdown table. scripts/bench builds and runs it."""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROUNDS = 11
OFFICIAL_ROUNDS = 5  # Its driver's own choice.
QUICK_BYTES = 40_000_000
QUICK_FILES = 4_000  # They must fit on a command line.
LABELS = {
    "avx2": "ringfeed, AVX2",
    "neon": "ringfeed, NEON",
    "c": "ringfeed, portable C",
    "re2c": "re2c, profile-guided",
    "table": "Table-driven automaton",
    "official": "Official scanner",
    "memcpy": "`memcpy`",
}


@dataclass
class Spread:
    least: float
    median: float
    greatest: float


def spread_of(figures: list[float]) -> Spread:
    return Spread(min(figures), statistics.median(figures), max(figures))


def paths_without(path: Path, left_out: set[Path]) -> list[Path]:
    """The fewest paths that cover the Dart files of `path` outside those directories."""
    if path in left_out:
        return []
    if not any(path in directory.parents for directory in left_out):
        return [path]
    return [
        kept
        for child in sorted(path.iterdir())
        if not child.is_symlink() and (child.is_dir() or child.suffix == ".dart")
        for kept in paths_without(child, left_out)
    ]


def sample(paths: list[Path]) -> list[Path]:
    """Evenly spaced files in order of size, so that the sample keeps the corpus's shape."""
    found = (file for path in paths for file in (path.rglob("*.dart") if path.is_dir() else [path]))
    files = sorted((f.stat().st_size, f) for f in found if f.is_file() and not f.is_symlink())
    step = 1 + max(sum(size for size, _ in files) // QUICK_BYTES, len(files) // QUICK_FILES)
    return [file for _, file in files[step // 2 :: step]]


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        sys.exit(f"bench: {command[0]} failed")
    return result.stdout


def time_official(scanner: Path, paths: list[Path], size: int) -> Spread:
    fields = dict(line.split("\t") for line in output_of(scanner, "bench", *paths).splitlines())
    if int(fields["bytes"]) != size:
        sys.exit(f"bench: the official scanner read {fields['bytes']} bytes, not {size}")
    return Spread(*(float(fields[f"{name}_mb_per_s"]) for name in ("min", "median", "max")))


def measure(title: str, paths: list[Path], program: Path, scanner: Path | None) -> None:
    output_of(program, "--check", *paths)
    report = json.loads(
        output_of(
            program,
            "--benchmark_format=json",
            "--benchmark_filter=in_turns",
            f"--benchmark_repetitions={ROUNDS}",
            "--benchmark_min_time=0.25",
            *paths,
        )
    )
    rounds = [run for run in report["benchmarks"] if run["run_type"] == "iteration"]
    names = [name for name in LABELS if name in rounds[0]]
    speeds = {name: spread_of([run[name] / 1e6 for run in rounds]) for name in names}
    times_re2c = {name: spread_of([run[name] / run["re2c"] for run in rounds]) for name in names}
    files, size = int(report["context"]["files"]), int(report["context"]["bytes"])
    if scanner:
        speeds["official"] = time_official(scanner, paths, size)
    print(f"\n{title}: {files:,} files, {size / 1e6:,.1f} MB\n")
    print_table(table_of(speeds, times_re2c))


def shown(spread: Spread, form: str) -> str:
    return f"{spread.median:{form}} ({spread.least:{form}} to {spread.greatest:{form}})"


def table_of(speeds: dict[str, Spread], times_re2c: dict[str, Spread]) -> list[list[str]]:
    official = speeds.get("official")
    rows = [["Lexer", "MB/s", "Times re2c", *(["Times official"] if official else [])]]
    for name, label in LABELS.items():
        if speed := speeds.get(name):
            ratio = times_re2c.get(name)
            rows.append([label, shown(speed, ",.0f"), shown(ratio, ".2f") if ratio else ""])
            if official:
                rows[-1].append(f"{speed.median / official.median:.1f}")
    return rows


def print_table(rows: list[list[str]]) -> None:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in widths)])
    for label, *cells in rows:
        padded = [label.ljust(first), *map(str.rjust, cells, widths)]
        print(f"| {' | '.join(padded)} |", flush=True)


def processor() -> str:
    for line in output_of("env", "LC_ALL=C", "lscpu").splitlines():
        if line.startswith("Model name:"):
            return line.partition(":")[2].strip()
    return "unknown processor"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--scanner", type=Path)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--without", action="append", default=[])
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()

    corpus = arguments.corpus.resolve()
    parts = {"The whole corpus": [corpus]}
    if arguments.without:
        left_out = {corpus / name for name in arguments.without}
        parts[f"Without {', '.join(arguments.without)}"] = paths_without(corpus, left_out)

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"One core of {processor()} ({platform.machine()}).")
    print(f"Median and range of {ROUNDS} rounds, or {OFFICIAL_ROUNDS} for the official scanner.")
    for title, paths in parts.items():
        if arguments.quick:
            measure(f"{title}, sampled", sample(paths), arguments.program, arguments.scanner)
        else:
            measure(title, paths, arguments.program, arguments.scanner)


if __name__ == "__main__":
    main()
