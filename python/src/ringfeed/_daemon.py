"""Telling a daemon what to watch, and following the changes that it sees."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Generic, TypeVar, cast, overload

from ringfeed import _native
from ringfeed._arrow import BatchReader, Column, batches
from ringfeed._option_table import Options, Path
from ringfeed._options import Sources, join_languages, list_sources
from ringfeed._reader import DropHandler, Dropped, FileReader, read

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_Reader = TypeVar("_Reader", FileReader, BatchReader)


def _find_socket(socket: Path | None) -> bytes:
    if socket is not None and not os.fsencode(socket):
        raise ValueError("socket takes a path")
    return os.fsencode(os.environ.get("RINGFEED_SOCKET", "") if socket is None else socket)


def watch(source: Sources, *, socket: Path | None = None, directories_only: bool = False) -> None:
    """Has a running daemon hold these directories in memory. Returns once it has read them."""
    for directory in list_sources(source):
        _native.watch(_find_socket(socket), directory, directories_only)


def unwatch(source: Sources, *, socket: Path | None = None) -> None:
    """Has the daemon let go of these directories. One that it does not watch raises OSError."""
    for directory in list_sources(source):
        _native.unwatch(_find_socket(socket), directory)


class ChangeSet(Generic[_Reader]):
    """What has changed since the set before. Read `files` to its end, and then the rest."""

    files: _Reader
    """The files that are new or have changed."""
    reset: str | None
    """If not None, why `files` has every file. Forget all that you had."""

    def __init__(self, files: _Reader, reset: str | None, dropped: list[Dropped]) -> None:
        self.files = files
        self.reset = reset
        self._dropped = dropped

    @property
    def removed(self) -> list[str]:
        """The files to forget: those that are gone, and those that a filter now drops."""
        self.files._fact("cursor", "removed")
        return [] if self.reset else [*self.files.removed, *(file.path for file in self._dropped)]

    @property
    def cursor(self) -> str:
        """What to store with these changes, and to pass as `since` after a restart."""
        cursor = self.files.cursor
        if cursor is None:
            raise OSError("there is no cursor, since no source could be opened")
        return cursor


class ChangeStream(Generic[_Reader]):
    """An endless iterator of `ChangeSet`, made by `changes`."""

    def __init__(
        self,
        source: Sources,
        columns: Iterable[Column] | None,
        language: str | Iterable[str] | None,
        on_drop: DropHandler | None,
        options: Options,
    ) -> None:
        self._on_drop = on_drop
        self._sources = list_sources(source)
        self._columns = columns if columns is None or isinstance(columns, str) else list(columns)
        self._language = join_languages(language)
        self._options: Options = {**options, "wait": True}
        self._options["directory"] = os.path.abspath(options.get("directory") or ".")
        if options.get("socket") is None and options.get("daemon") is None:
            self._options["daemon"] = True
        self._last: ChangeSet[_Reader] | None = None
        self._reader: FileReader | BatchReader | None = None
        self._closed = False

    def close(self) -> None:
        """Ends the iteration, and any wait for a change. Any thread may call this."""
        self._closed = True
        if self._reader is not None:
            self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def _open(self, dropped: list[Dropped]) -> FileReader | BatchReader:
        def on_drop(file: Dropped) -> None:
            dropped.append(file)
            if self._on_drop is not None:
                self._on_drop(file)

        if self._columns is None:
            return read(self._sources, language=self._language, on_drop=on_drop, **self._options)
        return batches(
            self._sources,
            columns=self._columns,
            language=self._language,
            on_drop=on_drop,
            **self._options,
        )

    def __next__(self) -> ChangeSet[_Reader]:
        if self._closed:
            raise StopIteration
        # A set that was not read whole raises here, once. The next call asks for it again.
        last, self._last = self._last, None
        if last is not None:
            self._options["since"] = last.cursor
        dropped: list[Dropped] = []
        self._reader = reader = self._open(dropped)
        try:
            if self._closed:  # Too early for close() to have seen this reader.
                reader.close()
            reset = reader._await_start()
        except BaseException as error:
            reader.close()
            if self._closed and isinstance(error, ValueError):
                raise StopIteration from None
            raise
        if self._options.get("since") is None:
            reset = "no cursor was given"
        self._last = ChangeSet(cast("_Reader", reader), reset, dropped)
        return self._last


@overload
def changes(
    source: Sources,
    *,
    columns: None = None,
    language: str | Iterable[str] | None = None,
    on_drop: DropHandler | None = None,
    **options: Unpack[Options],
) -> ChangeStream[FileReader]: ...
@overload
def changes(
    source: Sources,
    *,
    columns: Iterable[Column],
    language: str | Iterable[str] | None = None,
    on_drop: DropHandler | None = None,
    **options: Unpack[Options],
) -> ChangeStream[BatchReader]: ...
def changes(
    source: Sources,
    *,
    columns: Iterable[Column] | None = None,
    language: str | Iterable[str] | None = None,
    on_drop: DropHandler | None = None,
    **options: Unpack[Options],
) -> ChangeStream[FileReader] | ChangeStream[BatchReader]:
    """Yields a `ChangeSet` each time that something changes in directories that a daemon watches.

    The first has every file, unless `since` gives a cursor that applies. A set's `files` is what
    `read` returns or, with `columns`, what `batches` does.
    """
    return ChangeStream[FileReader](source, columns, language, on_drop, options)
