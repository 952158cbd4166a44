"""Files as Arrow tables, through Arrow's PyCapsule protocol. No Arrow library is imported."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Literal, TypeAlias

from ringfeed import _native
from ringfeed._option_table import Options
from ringfeed._options import Sources, join_languages
from ringfeed._reader import DropHandler, Reader

if TYPE_CHECKING:
    from typing_extensions import Unpack

# For type checkers. What is accepted is the library's own list.
Column: TypeAlias = Literal[
    "default",
    "path",
    "path_bytes",
    "content",
    "size",
    "mtime",
    "mode",
    "hash",
    "tokens",
    "source",
    "sha256",
    "git_id",
    "binary",
    "text",
    "language",
    "generated",
    "vendored",
    "lines",
    "longest_line",
    "alphanumeric_bytes",
    "code_lines",
    "comment_lines",
    "blank_lines",
    "comment_bytes",
    "string_bytes",
    "token_count",
    "identifiers",
    "errors",
    "minhash",
]

DEFAULT_COLUMNS: tuple[Column, ...] = ("path", "content")
BATCH_BYTES = 1 << 20


class Batch:
    """An Arrow table with a row for each file. It owns its memory, and never changes."""

    nbytes: int
    """About how much memory the columns take."""

    def __init__(self, columns: tuple[str, ...]) -> None:
        self.nbytes = 0
        self._columns = columns
        self._chunks: list[_native.Chunk] = []
        self._rows = 0

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        return f"<ringfeed.Batch of {self._rows} files: {', '.join(self._columns)}>"

    def __arrow_c_schema__(self) -> object:
        return _native.export_schema(self._columns)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.export_stream(self._columns, self._chunks)


class BatchReader(Reader):
    """An iterator of `Batch`, made by `batches`. It is also one Arrow stream of all the files."""

    def __init__(
        self,
        source: Sources,
        options: Options,
        columns: tuple[str, ...],
        batch_bytes: int,
        language: str | None = None,
        on_drop: DropHandler | None = None,
    ) -> None:
        # The library still loads the content if a column or a filter needs it.
        settings = {"content": False, "columns": ",".join(columns), "language": language}
        super().__init__(source, options, settings, on_drop)
        self._columns = columns
        self._batch_bytes = batch_bytes
        self._started = False
        # These two outlive an exception, so that reading can go on after it with nothing lost.
        self._batch = Batch(columns)
        self._notices: deque[_native.Notice] = deque()

    def __next__(self) -> Batch:
        self._started = True
        while self._facts is None:
            while self._notices:
                self._handle(self._notices.popleft())
            if self._batch.nbytes >= self._batch_bytes:
                break
            self._gather()
        if not self._batch:
            raise StopIteration
        batch, self._batch = self._batch, Batch(self._columns)
        return batch

    def __arrow_c_schema__(self) -> object:
        return _native.export_schema(self._columns)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.export_stream(self._columns, self._all_chunks())

    def _gather(self) -> None:
        converted = self._feed.next_chunk()
        if converted is None:
            self._finish()
            return
        chunk, rows, size, notices = converted
        self._notices.extend(notices)
        if rows:
            self._batch._chunks.append(chunk)
            self._batch._rows += rows
            self._batch.nbytes += size

    def _all_chunks(self) -> Iterator[_native.Chunk]:
        # Checked at the first read, since DuckDB also opens a stream only to see its schema.
        if self._started:
            raise RuntimeError("this reader has already been read: call ringfeed.batches() again")
        self._batch_bytes = 1
        for batch in self:
            yield from batch._chunks


def check_columns(columns: Iterable[Column]) -> tuple[str, ...]:
    """Returns the names, with those that "default" stands for in its place."""
    if isinstance(columns, str):
        raise TypeError(f"columns takes a list of names, such as [{columns!r}]")
    names = tuple(columns)
    known = ("default", *_native.all_columns())
    if not names or len(set(names) & set(known)) != len(names):
        raise ValueError(f"columns takes some of {', '.join(known)}, each once; not {list(names)}")
    return _native.expand_columns(names)


def batches(
    source: Sources,
    *,
    columns: Iterable[Column] = DEFAULT_COLUMNS,
    batch_bytes: int = BATCH_BYTES,
    language: str | Iterable[str] | None = None,
    on_drop: DropHandler | None = None,
    **options: Unpack[Options],
) -> BatchReader:
    """Iterates over the files that `read` would give, as Arrow tables of about `batch_bytes`.

    pyarrow, Polars and DuckDB take each table, or the whole reader as one stream. The loading
    threads compute the columns, and read a file's content only if a column or a filter needs it.

    `language` keeps the files in those languages, or with "auto" every file. The column `tokens`
    is then in each file's own language. Without it, that column lexes every file as Dart.
    """
    if batch_bytes < 1:
        raise ValueError(f"batch_bytes must be positive, not {batch_bytes}")
    names = check_columns(columns)
    return BatchReader(source, options, names, batch_bytes, join_languages(language), on_drop)
