"""A Ray Data source: each task reads one shard. Needs the extra `ringfeed[ray]`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, cast

try:
    import pyarrow
    import ray
    from ray.data import Dataset, Datasource, ReadTask
    from ray.data.block import BlockMetadata
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"ringfeed.ray needs {error.name}: install ringfeed with its extra, [ray]", name=error.name
    ) from error

from ringfeed._arrow import DEFAULT_COLUMNS, Column, batches, check_columns
from ringfeed._option_table import Options
from ringfeed._options import Sources, join_languages, list_sources

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["RingfeedDatasource", "read"]


def _read_shard(
    sources: list[bytes], columns: tuple[Column, ...], language: str | None, options: Options
) -> Iterator[pyarrow.Table]:
    with batches(sources, columns=columns, language=language, **options) as reader:
        for batch in reader:
            yield pyarrow.table(batch)


class RingfeedDatasource(Datasource):  # type: ignore[misc, unused-ignore]
    """The source behind `read`, for `ray.data.read_datasource` and its scheduling arguments.

    Each shard lists the whole tree, so pass `override_num_blocks`: Ray's default is 200 or more.
    """

    def __init__(
        self,
        source: Sources,
        *,
        columns: Iterable[Column] = DEFAULT_COLUMNS,
        language: str | Iterable[str] | None = None,
        **options: Unpack[Options],
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self._sources = list_sources(source)
        self._columns = check_columns(columns)
        self._language = join_languages(language)
        for name in ("shard", "since"):
            if options.get(name) is not None:
                raise ValueError(f"the Ray source does not take {name}")
        files_from = options.get("files_from")
        paths = self._sources + ([os.fsencode(files_from)] if files_from else [])
        if b"-" in paths:
            raise ValueError("Ray's workers cannot read standard input")

        # A worker's directory is not the driver's.
        directory = options.get("directory")
        if directory is not None or not all(map(os.path.isabs, paths)):
            options["directory"] = os.path.abspath(os.fsencode(directory or "."))
        # Ray gives a task one processor.
        if options.get("jobs") is None:
            options["jobs"] = 1
        # Each shard needs the patterns, and an iterator would give them only once.
        self._options = cast(
            Options,
            {name: list(v) if isinstance(v, Iterator) else v for name, v in options.items()},
        )
        # Bad options fail here, and not later on every worker.
        local = _without_paths(self._options)
        with batches([], columns=self._columns, language=self._language, **local) as reader:
            self._schema = pyarrow.schema(reader)

    def estimate_inmemory_data_size(self) -> int | None:
        return None

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None, input_files=None)
        return [
            ReadTask(
                partial(
                    _read_shard,
                    self._sources,
                    self._columns,
                    self._language,
                    {**self._options, "shard": (index, parallelism)},
                ),
                unknown,
                schema=self._schema,
                per_task_row_limit=per_task_row_limit,
            )
            for index in range(parallelism)
        ]


def _without_paths(options: Options) -> Options:
    """Leaves out what may exist only on the workers."""
    return {**options, "directory": None, "files_from": None, "socket": None, "daemon": False}


def read(
    source: Sources,
    *,
    columns: Iterable[Column] = DEFAULT_COLUMNS,
    shards: int | None = None,
    language: str | Iterable[str] | None = None,
    **options: Unpack[Options],
) -> Dataset:
    """Returns a dataset with a row for each file, read by `shards` tasks: by default, one a CPU.

    Every node must see the source at the same path. `on_error` runs on the workers.
    """
    if shards is not None and shards < 1:
        raise ValueError(f"shards must be positive, not {shards}")
    datasource = RingfeedDatasource(source, columns=columns, language=language, **options)
    if shards is None:
        if not ray.is_initialized():
            ray.init()
        shards = max(1, int(ray.cluster_resources().get("CPU", 1)))
    dataset: Dataset = ray.data.read_datasource(datasource, override_num_blocks=shards)
    return dataset
