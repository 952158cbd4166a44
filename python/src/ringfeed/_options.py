"""Turns keyword arguments into the library's options."""

from __future__ import annotations

import errno
import numbers
import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ringfeed import _native
from ringfeed._option_table import PATHS, REPEATABLE, Options, Path

Sources: TypeAlias = Path | Iterable[Path]


def list_sources(source: Sources) -> list[bytes]:
    if isinstance(source, str | bytes | os.PathLike):
        return [os.fsencode(source)]
    return [os.fsencode(path) for path in source]


def _encode(name: str, value: object) -> bytes:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsencode(value)
    if name == "shard" and isinstance(value, tuple | list):
        return "/".join(map(str, value)).encode()
    if name not in REPEATABLE | PATHS:
        if isinstance(value, bool):
            return b"yes" if value else b"no"
        if hasattr(value, "__index__"):
            return b"%d" % value.__index__()
        if name == "similarity" and isinstance(value, numbers.Real):
            # The library cuts after three decimals, and 0.7 + 0.1 is just below 0.8.
            return b"%.6f" % float(value)
    raise TypeError(f"{name} cannot be {value!r}")


def _set(feed: _native.Feed, name: str, value: object) -> None:
    encoded = _encode(name, value)
    try:
        feed.set(name.replace("_", "-"), encoded)
    except OSError as error:
        if error.errno == errno.EINVAL:
            raise ValueError(error.strerror) from None
        if name in PATHS and error.errno:
            raise OSError(error.errno, os.strerror(error.errno), os.fsdecode(encoded)) from None
        raise


def _values(name: str, value: object) -> list[object]:
    if value is None:
        return []
    if name not in REPEATABLE or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        return [value]
    values = list(value)
    # The library would take no filter at all to mean every file.
    if not values and name != "exclude":
        raise ValueError(f"{name} is empty: pass None to select every file")
    return values


def join_languages(language: str | Iterable[str] | None) -> str | None:
    """Returns what the command's --language would be given."""
    return language if language is None or isinstance(language, str) else ",".join(language)


def make_feed(
    source: Sources, options: Mapping[str, object], settings: Mapping[str, object]
) -> _native.Feed:
    """Returns a feed that has not started. `settings` are the options that `Options` lacks."""
    for name in options:
        if name not in Options.__annotations__:
            raise TypeError(f"unknown option {name!r}")
    given = {name: value for name, value in options.items() if value is not None}
    if not callable(given.pop("on_error", print)):
        raise TypeError("on_error must be callable")
    if "similarity" in given and str(given.get("dedup")).lower() != "near":
        raise ValueError('similarity needs dedup="near"')
    if "socket" not in given and given.get("daemon", True) and os.environ.get("RINGFEED_SOCKET"):
        given.pop("daemon", None)
        given["socket"] = os.environ["RINGFEED_SOCKET"]

    # Which copy is kept depends on the order, and the command reads its lists last.
    late_list = given.pop("files_from", None) if "dedup" in given else None

    feed = _native.Feed()
    # The directory is opened now, so that a later os.chdir() cannot move a relative source.
    for name, value in {"directory": ".", **settings, **given}.items():
        for item in _values(name, value):
            _set(feed, name, item)
    for path in list_sources(source):
        feed.add(path)
    if late_list is not None:
        _set(feed, "files_from", late_list)
    return feed
