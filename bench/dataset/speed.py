"""Usage: speed.py CORPUS. Times ingest and count against their peers, in turns, when warm."""

import os
import sys
import tempfile
from pathlib import Path

from runs import INGEST, NEAR, Run, regular_files, run, spread, write

INGEST_ROUNDS = 3
COUNT_ROUNDS = 7
LEXED = "c h cc cpp cxx hh hpp hxx java go rs py pyi js mjs cjs jsx ts mts cts tsx dart"
Job = tuple[int, list[str | Path]]  # Cores, and the command.


def compare(jobs: dict[str, Job], rounds: int) -> None:
    """Each job is set against the one before it in the same round."""
    runs: dict[str, list[Run]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, (cores, command) in jobs.items():
            runs[name].append(run(cores, *command))
    before: list[Run] = []
    for name, timed in runs.items():
        ratios = [old.seconds / new.seconds for old, new in zip(before, timed, strict=False)]
        seconds = spread([one.seconds for one in timed])
        peak = max(one.peak_mib for one in timed)
        cells = [name, jobs[name][0], seconds, spread(ratios) if ratios else "", f"{peak:.0f}"]
        print("|", " | ".join(map(str, cells)), "|")
        before = timed


def main(corpus: Path, scratch: Path) -> None:
    for file in regular_files(corpus):
        data = file.read_bytes()  # Which also warms the cache.
        if file.suffix[1:] in LEXED.split():
            write(scratch / "lexed" / file.relative_to(corpus), data)
    os.sync()
    print("| Job | Cores | Seconds | Times as fast as the row above | Peak MiB |")
    print("|---|--:|--:|--:|--:|")
    ingest: list[str | Path] = [*INGEST, NEAR, "-o", scratch / "data.jsonl.zst", corpus]
    peer = Path(__file__).with_name("dataset_job.py")
    ingests: dict[str, Job] = {
        "`dataset_job.py`": (1, [sys.executable, peer, corpus, scratch / "data.parquet"]),
        "`ingest`": (1, ingest),
        "`ingest`, again": (2, ingest),
    }
    compare(ingests, INGEST_ROUNDS)
    counts: dict[str, Job] = {
        "tokei": (2, ["tokei", "--hidden", "--no-ignore", scratch / "lexed"]),
        "`count`": (2, ["ringfeed", "count", scratch / "lexed"]),
    }
    compare(counts, COUNT_ROUNDS)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(sys.argv[1]), Path(directory))
