"""Times the Python package beside what it replaces. See docs/performance.md.

The contestants of a job must agree on the number of files and, where they read, of bytes.
"""

import argparse
import hashlib
import logging
import os
import runpy
import socket
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import ringfeed

Totals = tuple[int, int]
Contestants = dict[str, Callable[[], Totals]]  # The peer comes first.

EXAMPLE = str(Path(__file__).resolve().parents[2] / "examples/to_parquet.py")


def walk(root: str) -> Iterator[tuple[str, bytes]]:
    for directory, _, names in os.walk(root):
        for name in names:
            path = os.path.join(directory, name)
            with open(path, "rb") as file:
                yield path, file.read()


def total_files(files: Iterable[tuple[str, bytes]]) -> Totals:
    count = size = 0
    for _, data in files:
        count += 1
        size += len(data)
    return count, size


def total_tables(tables: Iterable[pa.Table], column: str = "content") -> Totals:
    count = size = 0
    for table in tables:
        count += len(table)
        size += pc.sum(pc.binary_length(table[column]), min_count=0).as_py()
    return count, size


def read_job(root: str, _: str) -> Contestants:
    return {
        "os.walk, open, read": lambda: total_files(walk(root)),
        "ringfeed.read": lambda: total_files(ringfeed.read(root)),
        "ringfeed.batches": lambda: total_tables(map(pa.table, ringfeed.batches(root))),
    }


def walk_to_parquet(root: str, out: str) -> None:
    """The example's job, with the same compression and row groups of the same size."""
    schema = pa.schema(
        {"path": pa.large_string(), "content": pa.large_binary(), "hash": pa.binary(32)}
    )
    seen = set()
    paths: list[str] = []
    contents: list[bytes] = []
    hashes: list[bytes] = []
    size = 0
    with pq.ParquetWriter(out, schema, compression="zstd", use_dictionary=False) as writer:
        for path, data in walk(root):
            digest = hashlib.sha256(data).digest()
            if digest not in seen:
                seen.add(digest)
                paths.append(path)
                contents.append(data)
                hashes.append(digest)
            size += len(data)
            if size >= 32 << 20:
                writer.write_table(pa.table([paths, contents, hashes], schema=schema))
                paths, contents, hashes, size = [], [], [], 0
        writer.write_table(pa.table([paths, contents, hashes], schema=schema))


def parquet_job(root: str, scratch: str) -> Contestants:
    def example(root: str, out: str) -> None:
        sys.argv = [EXAMPLE, root, out]
        runpy.run_path(EXAMPLE)

    def run(write: Callable[[str, str], None]) -> Totals:
        with tempfile.NamedTemporaryFile(dir=scratch) as out:
            write(root, out.name)
            metadata = pq.read_metadata(out.name)
            # Reading the content back would take as long as writing it.
            return metadata.num_rows, 0

    return {
        "os.walk, hashlib, pyarrow": lambda: run(walk_to_parquet),
        "examples/to_parquet.py": lambda: run(example),
    }


def ray_job(root: str, _: str) -> Contestants:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Ray contacts cloud metadata addresses: run this under scripts/without-network")
    import ray
    import ringfeed.ray

    def total(dataset: Any, column: str) -> Totals:
        return total_tables(dataset.iter_batches(batch_size=None, batch_format="pyarrow"), column)

    def peer(root: str) -> Totals:
        return total(ray.data.read_binary_files(root, include_paths=True), "bytes")

    ray.init(address="local", include_dashboard=False, logging_level=logging.ERROR)
    ray.data.DataContext.get_current().enable_progress_bars = False
    # Neither side pays for starting the workers.
    small = os.path.dirname(EXAMPLE)
    peer(small)
    total(ringfeed.ray.read(small), "content")
    return {
        "ray.data.read_binary_files": lambda: peer(root),
        "ringfeed.ray.read": lambda: total(ringfeed.ray.read(root), "content"),
    }


def race(contestants: Contestants, runs: int, peer_runs: int) -> None:
    times: dict[str, list[float]] = {name: [] for name in contestants}
    totals = {}
    for run in range(runs):
        for name, contestant in list(contestants.items())[0 if run < peer_runs else 1 :]:
            start = time.perf_counter()
            totals[name] = contestant()
            times[name].append(time.perf_counter() - start)
        if len(set(totals.values())) != 1:
            sys.exit(f"the results differ: {totals}")

    peer = statistics.median(next(iter(times.values())))
    for name, seconds in times.items():
        median = statistics.median(seconds)
        print(
            f"{name:28} {median:7.3f} s  ({min(seconds):.3f} to {max(seconds):.3f})"
            f"  {peer / median:5.2f}x  {totals[name][0]} files"
        )


def main() -> None:
    jobs = {"read": read_job, "parquet": parquet_job, "ray": ray_job}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("directory", help="a tree of regular files, with no links")
    parser.add_argument("--runs", type=int, default=7, help="of each contestant, interleaved")
    parser.add_argument("--peer-runs", type=int, help="fewer, for a slow peer")
    arguments = parser.parse_args()
    root = os.path.abspath(arguments.directory)
    with tempfile.TemporaryDirectory() as scratch:
        contestants = jobs[arguments.job](root, scratch)
        total_files(ringfeed.read(root))  # Warms the cache.
        race(contestants, arguments.runs, arguments.peer_runs or arguments.runs)


if __name__ == "__main__":
    main()
