"""Writing a dataset as Parquet. pyarrow is imported only once it is needed."""

from __future__ import annotations

import contextlib
import io
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ringfeed import _native
from ringfeed._arrow import BatchReader, Column, batches
from ringfeed._option_table import Options, Path
from ringfeed._options import Sources, list_sources
from ringfeed._reader import DropHandler, TaintedError

if TYPE_CHECKING:
    from typing_extensions import Unpack

# A row group of narrow columns ends at this many rows, long before it has its bytes.
ROW_GROUP_ROWS = 1 << 17
SMALL_BATCH_BYTES = 64 << 10
# Only these have few enough values to gain from a dictionary.
REPETITIVE_COLUMNS = ["source", "language", "mode"]
# Their least and greatest values help no query, and would be copied into the file's footer.
BULKY_COLUMNS = {"content", "text"}


@dataclass(frozen=True)
class Summary:
    """What `to_parquet` did. All but `kept` and `failed` are as on a finished reader."""

    kept: int
    """How many rows were written."""
    failed: int
    """How many errors `on_error` received."""
    dropped: Counter[str]
    skipped: int
    removed: list[str]
    cursor: str | None
    cursor_reset: bool


class _Failures:
    """A reader's `on_error` that lets the output be finished before an error is raised."""

    def __init__(self, on_error: Callable[[OSError], object] | None) -> None:
        if on_error is not None and not callable(on_error):
            raise TypeError("on_error must be callable")
        self.on_error = on_error
        self.count = 0
        self.first: OSError | None = None

    def __call__(self, error: OSError) -> None:
        if isinstance(error, TaintedError):
            raise error
        self.count += 1
        self.first = self.first or error
        if self.on_error is not None:
            self.on_error(error)


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fsdecode(path)) from None


class _Sink(io.RawIOBase):
    """Where pyarrow writes."""

    def __init__(self, output: _native.Output, path: Path) -> None:
        self.abandoned = False
        self._output = output
        self._path = path

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        with _naming(self._path):
            while rest and not self.abandoned:
                rest = rest[os.write(self._output.fileno(), rest) :]
        return len(data)


def _require_pyarrow() -> None:
    try:
        import pyarrow.parquet  # noqa: F401
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            "ringfeed.to_parquet needs pyarrow: install ringfeed with its extra, [parquet]",
            name=error.name,
        ) from error


def _row_groups(reader: BatchReader, row_group_bytes: int) -> Iterator[Any]:
    import pyarrow

    tables = []
    rows = size = 0
    for batch in reader:
        # A chunk takes tens of kilobytes beyond `nbytes`, and may hold a single row.
        tables.append(pyarrow.table(batch).combine_chunks())
        rows += len(batch)
        size += batch.nbytes
        if size >= row_group_bytes or rows >= ROW_GROUP_ROWS:
            yield pyarrow.concat_tables(tables)
            tables = []
            rows = size = 0
    if tables:
        yield pyarrow.concat_tables(tables)


def _write(reader: BatchReader, sink: _Sink, row_group_bytes: int, failures: _Failures) -> int:
    """Returns the number of rows."""
    import pyarrow.parquet

    schema = pyarrow.schema(reader)
    with pyarrow.parquet.ParquetWriter(
        sink,
        schema,
        compression="zstd",
        use_dictionary=REPETITIVE_COLUMNS,
        write_statistics=[name for name in schema.names if name not in BULKY_COLUMNS],
    ) as writer:
        try:
            rows = 0
            for table in _row_groups(reader, row_group_bytes):
                writer.write_table(table)
                rows += len(table)
                del table  # Or two row groups would be in memory at once.
            read_any = rows or reader.removed or reader.dropped.keys() - {"output"}
            if failures.first and not read_any:
                raise failures.first
        except BaseException:
            # The writer still adds its footer, and in a pipe that would pass for a whole dataset.
            sink.abandoned = True
            raise
    return rows


def to_parquet(
    source: Sources,
    path: Path,
    *,
    columns: Iterable[Column] = ("default",),
    row_group_bytes: int = 32 << 20,
    language: str | Iterable[str] | None = None,
    on_drop: DropHandler | None = None,
    **options: Unpack[Options],
) -> Summary:
    """Writes the rows that `batches` would give as one Parquet file. Needs the extra `[parquet]`.

    The file takes its name only once it is whole. A file that cannot be read does not prevent
    that: the first such error is raised afterwards, unless `on_error` is given to receive them.
    Any other exception leaves an older file as it was. So do a TaintedError, and the first error
    when no file at all could be read, both of which are raised even with `on_error`.
    """
    _require_pyarrow()
    if row_group_bytes < 1:
        raise ValueError(f"row_group_bytes must be positive, not {row_group_bytes}")
    sources = list_sources(source)
    failures = options["on_error"] = _Failures(options.get("on_error"))
    reader = batches(
        sources,
        columns=columns,
        batch_bytes=min(SMALL_BATCH_BYTES, row_group_bytes),
        language=language,
        on_drop=on_drop,
        **options,
    )
    with reader:
        with _naming(path):
            output = _native.Output(os.fsencode(path))
        # The reader is closed before the output, since its threads ask that about each path.
        with contextlib.closing(output), reader, contextlib.ExitStack() as first:
            first.callback(output.discard)  # Closing the reader can hang on a dead mount.
            directory = os.fsencode(options.get("directory") or "")
            for name in sources:
                named = os.path.join(directory, name)
                if output.covers(os.path.realpath(named) if os.path.islink(named) else named):
                    raise ValueError(f"the output cannot also be a source: {os.fsdecode(name)!r}")
            reader._feed.leave_out(output)
            rows = _write(reader, _Sink(output, path), row_group_bytes, failures)
            with _naming(path):
                output.commit()
    if failures.first and failures.on_error is None:
        raise failures.first
    return Summary(
        kept=rows,
        failed=failures.count,
        dropped=reader.dropped,
        skipped=reader.skipped,
        removed=reader.removed,
        cursor=reader._fact("cursor"),
        cursor_reset=reader.cursor_reset,
    )
