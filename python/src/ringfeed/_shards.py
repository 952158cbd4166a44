"""What one of Ray's tasks does with its shard. Nothing here needs Ray itself.

To drop duplicates, each shard is read twice. `scan` gives each file's hash, sketch and place in
the order of the sources. `read_without` then leaves out the files that were found to be duplicates.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import pyarrow

from ringfeed import _native
from ringfeed._arrow import BATCH_BYTES, BatchReader
from ringfeed._option_table import Options
from ringfeed._reader import DropHandler, Dropped

# A rank is the number of a file's source, followed by this many bits for its place there.
PLACE_BITS = 40

SCAN_SCHEMA = pyarrow.schema(
    {
        "rank": pyarrow.int64(),
        "shard": pyarrow.int32(),
        "path_bytes": pyarrow.large_binary(),
        "hash": pyarrow.binary(16),
        "sketch": pyarrow.large_binary(),  # Empty for a file that has none.
    }
)


class Verdict(NamedTuple):
    """Why the files with one path and one content are dropped. A path can come more than once."""

    reason: str
    duplicate_of: bytes
    keeps_first: bool


Verdicts: TypeAlias = dict[tuple[bytes, bytes], Verdict]  # By path and hash.


@dataclass(frozen=True)
class Reading:
    """The arguments of a reader, in a form that can be sent to a worker."""

    sources: list[bytes]
    columns: tuple[str, ...]
    language: str | None
    on_drop: DropHandler | None
    options: Options

    def open(self) -> BatchReader:
        return BatchReader(
            self.sources, self.options, self.columns, BATCH_BYTES, self.language, self.on_drop
        )

    def with_options(self, options: Options) -> Reading:
        return replace(self, options={**self.options, **options})

    def each_source(self) -> Iterator[Reading]:
        for source in self.sources:
            yield replace(self, sources=[source]).with_options({"files_from": None})
        if self.options.get("files_from") is not None:
            yield replace(self, sources=[])


def read(reading: Reading, shard: int, shards: int) -> Iterator[pyarrow.Table]:
    with reading.with_options({"shard": (shard, shards)}).open() as reader:
        for batch in reader:
            yield pyarrow.table(batch)


def read_without(
    verdicts: Verdicts, reading: Reading, shard: int, shards: int
) -> Iterator[pyarrow.Table]:
    """A file that has changed since the scan has no verdict, and is kept."""
    spared = set()

    def keeps(path: bytes, digest: bytes) -> bool:
        verdict = verdicts.get((path, digest))
        if verdict is None:
            return True
        if verdict.keeps_first and (path, digest) not in spared:
            spared.add((path, digest))
            return True
        if reading.on_drop is not None:
            original = os.fsdecode(verdict.duplicate_of)
            reading.on_drop(Dropped(os.fsdecode(path), verdict.reason, original))
        return False

    columns = _native.expand_columns((*reading.columns, "path_bytes", "hash"))
    for part in replace(reading, columns=columns).each_source():
        for table in read(part, shard, shards):
            kept = list(map(keeps, table["path_bytes"].to_pylist(), table["hash"].to_pylist()))
            table = table.select(reading.columns)
            yield table if all(kept) else table.filter(kept)


class _Listing:
    """Finds where a shard's files lie in their whole source, by going through its names in step.

    No rule could give that from the paths: an archive or a list can be in any order.
    """

    def __init__(self, reader: BatchReader) -> None:
        self._reader = reader
        self._paths: list[bytes] = []
        self._next = 0
        self._passed = 0

    def find(self, path: bytes) -> int:
        while True:
            try:
                self._next = self._paths.index(path, self._next) + 1
                return self._passed + self._next - 1
            except ValueError:
                batch = next(self._reader, None)
            if batch is None:
                raise RuntimeError(f"a source changed while it was read, at {os.fsdecode(path)!r}")
            self._passed += len(self._paths)
            self._paths = pyarrow.table(batch)["path_bytes"].to_pylist()
            self._next = 0


class _Scanner(BatchReader):
    """A reader that calls no handler and gives no warning: the second reading does that."""

    def __init__(self, reading: Reading, batch_bytes: int) -> None:
        super().__init__(
            reading.sources, reading.options, reading.columns, batch_bytes, reading.language
        )
        self.gaps: dict[int, list[bytes]] = {}  # The paths dropped before each row of a chunk.

    def _report(self, error: OSError) -> None:
        if self._on_error is None:
            raise error

    def _handle(self, notice: _native.Notice) -> None:
        kind, _, path, _, _, row = notice
        if kind == _native.RF_DROPPED:
            self.gaps.setdefault(row, []).append(os.fsencode(path))
        elif kind != _native.RF_WARNING:
            super()._handle(notice)


def _sketches(table: pyarrow.Table) -> pyarrow.Array:
    """As bytes, which cost far less than lists to turn into Python's objects."""
    if "minhash" not in table.column_names:
        return pyarrow.array([b""] * len(table), pyarrow.large_binary())
    lists = table["minhash"].chunk(0)
    offsets = lists.offsets.to_numpy() * lists.type.value_type.byte_width
    buffers = [None, pyarrow.py_buffer(offsets), lists.values.buffers()[1]]
    return pyarrow.Array.from_buffers(pyarrow.large_binary(), len(lists), buffers)


def _scan_source(
    reading: Reading, first_rank: int, shard: int, shards: int
) -> Iterator[pyarrow.Table]:
    names = Reading(reading.sources, ("path_bytes",), None, None, reading.options).with_options(
        {
            "text_only": None,
            "skip_larger": None,
            "no_generated": None,
            "no_vendored": None,
            "on_error": lambda _: None,
        }
    )
    own = reading.with_options({"shard": (shard, shards)})
    # With so few bytes, each of the scanner's batches is one chunk.
    with _Scanner(names, BATCH_BYTES) as lister, _Scanner(own, 1) as scanner:
        listing = _Listing(lister)
        for batch in scanner:
            table = pyarrow.table(batch)
            ranks = []
            for row, path in enumerate(table["path_bytes"].to_pylist()):
                # A dropped file may have the same path as a later one, and must not lend its place.
                for dropped in scanner.gaps.pop(row, ()):
                    listing.find(dropped)
                ranks.append(first_rank + listing.find(path))
            for dropped in scanner.gaps.pop(len(table), ()):
                listing.find(dropped)
            columns = [ranks, [shard] * len(table), table["path_bytes"], table["hash"]]
            yield pyarrow.table([*columns, _sketches(table)], schema=SCAN_SCHEMA)


def scan(reading: Reading, near: bool, shard: int, shards: int) -> Iterator[pyarrow.Table]:
    """Gives tables of SCAN_SCHEMA for the files that pass the filters."""
    columns = ("path_bytes", "hash", "minhash") if near else ("path_bytes", "hash")
    for number, part in enumerate(replace(reading, columns=columns).each_source()):
        yield from _scan_source(part, number << PLACE_BITS, shard, shards)
