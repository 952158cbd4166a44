"""Times every lexer on one core and prints Markdown tables. scripts/bench builds and runs it."""

import argparse
import contextlib
import json
import os
import platform
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from languages import by_language, files_under, link_by_number

ROUNDS = 11
OFFICIAL_ROUNDS = 5  # Its driver's own choice.
QUICK_BYTES = 40_000_000
QUICK_FILES = 4_000  # They must fit on a command line.
# For the table of languages. The slowest references take seconds for each pass over a sample.
LANGUAGE_BYTES = 16_000_000
QUICK_LANGUAGE_BYTES = 2_000_000
LANGUAGE_ROUNDS = 7
WARM_ROUNDS = 4  # These do not count: Java and Node.js compile as they run.
LABELS = {
    "avx512": "ringfeed, AVX-512",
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


def dart_files(paths: list[Path]) -> list[Path]:
    found = (file for path in paths for file in (files_under(path) if path.is_dir() else [path]))
    return [file for file in found if file.suffix == ".dart"]


def sample(paths: list[Path], most_bytes: int, most_files: int = sys.maxsize) -> list[Path]:
    """Evenly spaced files in order of size, so that the sample keeps the corpus's shape."""
    files = sorted((path.stat().st_size, path) for path in paths)
    step = 1 + max(sum(size for size, _ in files) // most_bytes, len(files) // most_files)
    step = min(step, len(files)) or 1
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


def measure_dart(
    parts: dict[str, list[Path]], program: Path, scanner: Path | None, quick: bool
) -> None:
    print(f"Median and range of {ROUNDS} rounds, or {OFFICIAL_ROUNDS} for the official scanner.")
    for title, paths in parts.items():
        if quick:
            files = sample(dart_files(paths), QUICK_BYTES, QUICK_FILES)
            measure(f"{title}, sampled", files, program, scanner)
        else:
            measure(title, paths, program, scanner)


@dataclass
class Timer:
    """A process that holds files in memory, and times a pass over them whenever it is asked."""

    process: subprocess.Popen[str]
    name: str
    size: int

    def speed(self, lexer: str) -> float:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        with contextlib.suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), f"{lexer}\n".encode())
        size, _, seconds = self.process.stdout.readline().partition("\t")
        # Or else its compiler and garbage collector would run on in the next one's time.
        self.process.send_signal(signal.SIGSTOP)
        if not seconds:
            sys.exit(f"bench: {self.name} failed")
        if int(size) != self.size:
            sys.exit(f"bench: {self.name} read {size} bytes, not {self.size}")
        return self.size / float(seconds) / 1e6


@contextlib.contextmanager
def timer(command: Sequence[str | Path], language: str, files: list[Path]) -> Iterator[Timer]:
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=directory) as process,
    ):
        assert process.stdin
        names = link_by_number(files, language, Path(directory))
        print(*names, "", sep="\n", file=process.stdin, flush=True)
        try:
            yield Timer(process, f"{command[0]}, for {language},", size_of(files))
        finally:
            process.send_signal(signal.SIGCONT)


def size_of(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)


# For each language and lexer: in each round its MB/s, and that divided by Dart's and by the
# reference's, or 0 where it has no such ratio.
Rounds = dict[tuple[str, str], list[tuple[float, float, float]]]


def time_languages(
    samples: dict[str, list[Path]], dart_sample: list[Path], program: Path, references: Path
) -> Rounds:
    """A shared host's speed drifts, so each ratio is of passes that ran close together."""
    lexers = output_of(program, "--lexers").split()
    passes = (program, "--passes")
    rounds: Rounds = {}
    with contextlib.ExitStack() as stack:
        dart = stack.enter_context(timer(passes, "dart", dart_sample))
        timers = {
            language: [
                stack.enter_context(timer(command, language, files))
                for command in (passes, (references / f"scan-{language}", "bench"))
            ]
            for language, files in samples.items()
        }
        for number in range(WARM_ROUNDS + LANGUAGE_ROUNDS):
            if number == WARM_ROUNDS:
                rounds.clear()
            for language, (ours, theirs) in timers.items():
                reference = theirs.speed("reference")
                for lexer in lexers:
                    # A processor with AVX-512 lexes Dart with AVX2.
                    beside = dart.speed("avx2" if lexer == "avx512" else lexer)
                    speed = ours.speed(lexer)
                    figures = (speed, speed / beside, speed / reference)
                    rounds.setdefault((language, lexer), []).append(figures)
                    if lexer != "avx512":
                        rounds.setdefault(("dart", lexer), []).append((beside, 0, 0))
                rounds.setdefault((language, "reference"), []).append((reference, 0, 0))
    return rounds


def measure_languages(
    samples: dict[str, list[Path]], dart_sample: list[Path], program: Path, references: Path
) -> None:
    print(f"\nEach language: median and range of {LANGUAGE_ROUNDS} rounds\n", flush=True)
    rounds = time_languages(samples, dart_sample, program, references)
    rows = [["Language", "Files", "MB", "Lexer", "MB/s", "Times Dart", "Times reference"]]
    for language, files in {"dart": dart_sample, **samples}.items():
        heading = [language, f"{len(files):,}", f"{size_of(files) / 1e6:.1f}"]
        for lexer in [*LABELS, "reference"]:
            if figures := rounds.get((language, lexer)):
                speed, *ratios = (spread_of(list(column)) for column in zip(*figures, strict=True))
                cells = [shown(ratio, ".2f") if ratio.median else "" for ratio in ratios]
                rows.append([*heading, lexer, shown(speed, ",.1f"), *cells])
                heading = [""] * len(heading)
    print_table(rows)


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
    parser.add_argument("--languages", type=Path)
    parser.add_argument("--references", type=Path)
    parser.add_argument("--only-languages", action="store_true")
    parser.add_argument("corpus", type=Path)
    arguments = parser.parse_args()

    corpus = arguments.corpus.resolve()
    parts = {"The whole corpus": [corpus]}
    if arguments.without:
        left_out = {corpus / name for name in arguments.without}
        parts[f"Without {', '.join(arguments.without)}"] = paths_without(corpus, left_out)

    samples = {}
    most_bytes = QUICK_LANGUAGE_BYTES if arguments.quick else LANGUAGE_BYTES
    if arguments.languages:
        found = by_language(files_under(arguments.languages))
        samples = {name: sample(files, most_bytes) for name, files in found.items()}
        samples = {name: files for name, files in samples.items() if size_of(files)}
        if not samples:
            sys.exit(f"bench: {arguments.languages}: no source in a language other than Dart")

    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print(f"One core of {processor()} ({platform.machine()}).")
    if not arguments.only_languages:
        measure_dart(parts, arguments.program, arguments.scanner, arguments.quick)
    if samples:
        dart_sample = sample(dart_files(list(parts.values())[-1]), most_bytes)
        measure_languages(samples, dart_sample, arguments.program, arguments.references.resolve())


if __name__ == "__main__":
    main()
