"""Reading file by file, and what that shares with reading in batches."""

from __future__ import annotations

import errno
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from ringfeed import _native
from ringfeed._option_table import Options
from ringfeed._options import Sources, join_languages, make_feed

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class TaintedError(OSError):
    """Files already delivered from the archive `filename` came from data that failed a checksum."""


class FeedWarning(UserWarning):
    """Something odd that lost nothing, such as garbage after a gzip stream."""


class Dropped(NamedTuple):
    """A file that a filter or `dedup` left out."""

    path: str
    reason: str
    """Such as "binary" or "near_duplicate"."""
    duplicate_of: str | None
    """For a duplicate, the path of the file that was kept."""


DropHandler: TypeAlias = Callable[[Dropped], object]
_Event = TypeVar("_Event")
_NOT_WATCHED = "the sources are not watched by a daemon (see ringfeed.watch)"


def _call(handler: Callable[[_Event], object], event: _Event) -> None:
    try:
        handler(event)
    except StopIteration as error:
        # Out of `__next__`, it would pass for the end of the files.
        raise RuntimeError("a handler raised StopIteration") from error


class Reader:
    """One pass over some sources. It closes itself at the end, or when it is collected."""

    skipped: int
    """How many links and special files have been passed over."""
    removed: list[str]
    """With `since`: the files that are gone. Complete at the end."""
    dropped: Counter[str]
    """How many files the filters and `dedup` have left out, by reason."""

    def __init__(
        self,
        source: Sources,
        options: Options,
        settings: Mapping[str, object],
        on_drop: DropHandler | None,
    ) -> None:
        if on_drop is not None and not callable(on_drop):
            raise TypeError("on_drop must be callable")
        self.skipped = 0
        self.removed = []
        self.dropped = Counter()
        self._on_error = options.get("on_error")
        self._on_drop = on_drop
        self._facts: dict[str, str | None] | None = None
        self._feed = make_feed(source, options, settings)

    @property
    def engine(self) -> str | None:
        """At the end: what read the files."""
        return self._fact("engine")

    @property
    def cursor(self) -> str | None:
        """At the end: what to pass as `since` next time. None unless a daemon watches the tree."""
        cursor = self._fact("cursor")
        if cursor is None:
            warnings.warn(f"{_NOT_WATCHED}, so there is no cursor", FeedWarning, stacklevel=2)
        return cursor

    @property
    def cursor_reset(self) -> bool:
        """At the end: whether `since` could not be used, so that every file was delivered."""
        return self._fact("cursor-reset") not in (None, "no")

    def close(self) -> None:
        """Stops reading. What was delivered stays valid. Any thread may call this."""
        self._feed.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def _await_start(self) -> str | None:
        """Waits until there is something to read. Returns why `since` does not apply, or None."""
        self._feed.set("events", b"yes")
        self._feed.await_start()
        return self._feed.get("cursor-reset")

    def _fact(self, name: str, asked_for: str | None = None) -> str | None:
        if self._facts is None:
            asked_for = asked_for or name.replace("-", "_")
            raise RuntimeError(f"{asked_for} is known only once all has been read")
        return self._facts[name]

    def _finish(self) -> None:
        complaint = self._feed.get("attributes-error")
        git_warning = self._feed.get("git-warning")
        archives = int(self._feed.get("archives-passed-over") or 0)
        self._facts = {name: self._feed.get(name) for name in ("engine", "cursor", "cursor-reset")}
        self.close()
        if self._facts["cursor-reset"] == _native.RESET_NOT_WATCHED:
            message = f"{_NOT_WATCHED}, so since= had no effect, and every file was read"
            warnings.warn(message, FeedWarning, stacklevel=3)
        if git_warning:
            warnings.warn(git_warning, FeedWarning, stacklevel=3)
        if archives:
            plural = "" if archives == 1 else "s"
            message = f"passed over {archives} archive{plural}: archives=True opens them"
            warnings.warn(message, FeedWarning, stacklevel=3)
        if complaint:
            message = f"{complaint}; files were judged without these attributes"
            self._report(OSError(errno.EIO, message))

    def _report(self, error: OSError) -> None:
        if self._on_error is None:
            raise error
        _call(self._on_error, error)

    def _handle(self, notice: _native.Notice) -> None:
        kind, number, path, message, duplicate_of, _ = notice
        if kind == _native.RF_SKIPPED:
            self.skipped += 1
        elif kind == _native.RF_DROPPED:
            self.dropped[message] += 1
            if self._on_drop is not None:
                _call(self._on_drop, Dropped(path, message, duplicate_of))
        elif kind == _native.RF_REMOVED:
            self.removed.append(path)
        elif kind == _native.RF_WARNING:
            warnings.warn(f"{message}: {path!r}", FeedWarning, stacklevel=3)
        else:
            error_type = TaintedError if kind == _native.RF_TAINTED else OSError
            self._report(error_type(number, message, path))


class FileReader(Reader):
    """An iterator of `(path, content)`, made by `read`."""

    def __next__(self) -> tuple[str, bytes]:
        while self._facts is None:
            entry = self._feed.next_entry()
            if entry is None:
                self._finish()
            elif len(entry) == 2:
                return entry
            else:
                self._handle(entry)
        raise StopIteration


def read(
    source: Sources,
    *,
    language: str | Iterable[str] | None = None,
    on_drop: DropHandler | None = None,
    **options: Unpack[Options],
) -> FileReader:
    """Iterates over `(path, content)` for each file of a directory, file, archive or pack.

    `source` may also be a list of those. A file that cannot be read raises OSError with its name,
    unless `on_error` is given to receive that error. Either way, reading can go on.

    `on_drop` receives each file that `language`, another filter or `dedup` leaves out.
    """
    # Only in a feed with columns is the language a filter.
    columns = None if language is None else "size"
    settings = {"columns": columns, "language": join_languages(language)}
    return FileReader(source, options, settings, on_drop)
