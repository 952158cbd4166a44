"""Made by scripts/generate from src/select/options.toml. Do not edit."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias, TypedDict

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class Options(TypedDict, total=False):
    """The command's long flags, with `_` for `-`, and `on_error`. None means not given."""

    ext: str | Iterable[str] | None
    glob: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
    gitignore: bool | None
    max_depth: int | None
    follow: bool | None
    one_file_system: bool | None
    files_from: Path | None
    null: bool | None
    git: str | None
    archives: bool | Literal["never"] | None
    archive_ext: str | Iterable[str] | None
    shard: tuple[int, int] | str | None
    since: str | None
    wait: bool | None
    max_file_size: int | str | None
    max_window: int | str | None
    unordered: bool | None
    engine: Literal["auto", "uring", "threads"] | None
    jobs: int | None
    socket: Path | None
    daemon: bool | None
    directory: Path | None
    text_only: bool | None
    skip_larger: int | str | None
    no_generated: bool | None
    no_vendored: bool | None
    dedup: Literal["exact", "near"] | None
    similarity: float | None
    on_error: Callable[[OSError], object] | None


REPEATABLE = {"ext", "glob", "exclude", "archive_ext"}
PATHS = {"files_from", "socket", "directory"}
