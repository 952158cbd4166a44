"""A Ray Data source: each task reads one shard. Needs the extra `ringfeed[ray]`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, cast

try:
    import numpy
    import pyarrow
    import ray
    from ray.data import Dataset, Datasource, ReadTask
    from ray.data.block import BlockMetadata
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"ringfeed.ray needs {error.name}: install ringfeed with its extra, [ray]", name=error.name
    ) from error

from ringfeed import _shards, _suspects
from ringfeed._arrow import DEFAULT_COLUMNS, Column, check_columns
from ringfeed._option_table import Options
from ringfeed._options import Sources, join_languages, list_sources
from ringfeed._reader import DropHandler

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["RingfeedDatasource", "read"]

DEFAULT_SIMILARITY = 0.7

_ShardReader: TypeAlias = Callable[[int, int], Iterator[pyarrow.Table]]


class _ShardedSource(Datasource):  # type: ignore[misc, unused-ignore]
    """Calls `read_shard` with the number of each shard, and with how many there are."""

    def __init__(self, read_shard: _ShardReader, schema: pyarrow.Schema) -> None:
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self._read_shard = read_shard
        self._schema = schema

    def estimate_inmemory_data_size(self) -> int | None:
        return None

    def get_name(self) -> str:
        return "Ringfeed"

    def get_read_tasks(
        self, parallelism: int, per_task_row_limit: int | None = None, data_context: Any = None
    ) -> list[ReadTask]:
        unknown = BlockMetadata(num_rows=None, size_bytes=None, exec_stats=None, input_files=None)
        return [
            ReadTask(
                partial(self._read_shard, index, parallelism),
                unknown,
                schema=self._schema,
                per_task_row_limit=per_task_row_limit,
            )
            for index in range(parallelism)
        ]


class RingfeedDatasource(_ShardedSource):
    """The source behind `read`, for `ray.data.read_datasource` and its scheduling arguments.

    Each shard lists the whole tree, so pass `override_num_blocks`: Ray's default is 200 or more.
    It refuses `dedup`, since its tasks cannot see one another's files.
    """

    def __init__(
        self,
        source: Sources,
        *,
        columns: Iterable[Column] = DEFAULT_COLUMNS,
        language: str | Iterable[str] | None = None,
        on_drop: DropHandler | None = None,
        **options: Unpack[Options],
    ) -> None:
        if _dedup_mode(options) != "none":
            raise ValueError("RingfeedDatasource does not take dedup: use ringfeed.ray.read")
        reading = _make_reading(source, columns, language, on_drop, options)
        super().__init__(partial(_shards.read, reading), _check(reading))


def _dedup_mode(options: Options) -> str:
    return "none" if options.get("dedup") is None else str(options["dedup"]).lower()


def _make_reading(
    source: Sources,
    columns: Iterable[Column],
    language: str | Iterable[str] | None,
    on_drop: DropHandler | None,
    options: Options,
) -> _shards.Reading:
    sources = list_sources(source)
    for name in ("shard", "since", "wait"):
        if options.get(name) is not None:
            raise ValueError(f"the Ray source does not take {name}")
    files_from = options.get("files_from")
    paths = sources + ([os.fsencode(files_from)] if files_from else [])
    if b"-" in paths:
        raise ValueError("Ray's workers cannot read standard input")

    # Each shard needs the patterns, and an iterator would give them only once.
    options = cast(
        Options, {name: list(v) if isinstance(v, Iterator) else v for name, v in options.items()}
    )
    # A worker's directory is not the driver's.
    directory = options.get("directory")
    if directory is not None or not all(map(os.path.isabs, paths)):
        options["directory"] = os.path.abspath(os.fsencode(directory or "."))
    # Ray gives a task one processor.
    if options.get("jobs") is None:
        options["jobs"] = 1
    names = check_columns(columns)
    return _shards.Reading(sources, names, join_languages(language), on_drop, options)


def _check(reading: _shards.Reading) -> pyarrow.Schema:
    """Returns the schema. Bad options fail here, and not later on every worker."""
    # These may exist only on the workers.
    local: Options = {"directory": None, "files_from": None, "socket": None, "daemon": False}
    with reading.with_options(local).open() as reader:
        return pyarrow.schema(reader)


def _start(source: _ShardedSource, shards: int) -> Dataset:
    dataset: Dataset = ray.data.read_datasource(source, override_num_blocks=shards)
    return dataset


def _tables(dataset: Dataset) -> Iterator[Any]:
    yield from dataset.iter_batches(batch_size=None, batch_format="pyarrow")


def _select_suspects(files: Any, ranks: Any) -> Any:
    return _suspects.select(files, ray.get(ranks))


def _find_duplicates(
    reading: _shards.Reading, near: bool, similarity: int, shards: int
) -> list[_shards.Verdicts]:
    scan = _ShardedSource(partial(_shards.scan, reading, near), _shards.SCAN_SCHEMA)
    files: Any = _start(scan, shards).materialize()
    none: list[_shards.Verdicts] = [{} for _ in range(shards)]
    if files.count() == 0:
        return none

    in_blocks = {"batch_size": None, "batch_format": "pyarrow"}
    list_keys = partial(_suspects.list_keys, similarity=similarity, buckets=shards)
    buckets = files.map_batches(list_keys, **in_blocks).groupby("bucket", num_partitions=shards)
    shared = buckets.map_groups(_suspects.find_shared, batch_format="pyarrow")
    ranks = [table["rank"].to_numpy() for table in _tables(shared)]
    if not ranks:
        return none

    select = partial(_select_suspects, ranks=ray.put(numpy.unique(numpy.concatenate(ranks))))
    suspects = pyarrow.concat_tables(_tables(files.map_batches(select, **in_blocks)))
    return _suspects.judge(suspects, near, similarity, shards)


def _read_judged(
    verdicts: list[Any], reading: _shards.Reading, shard: int, shards: int
) -> Iterator[pyarrow.Table]:
    # The verdicts hold only for the shards that were scanned, however many tasks Ray asks for.
    for own in range(shard, len(verdicts), shards):
        yield from _shards.read_without(ray.get(verdicts[own]), reading, own, len(verdicts))


def _without_duplicates(reading: _shards.Reading, shards: int) -> _ShardReader:
    near = _dedup_mode(reading.options) == "near"
    fraction = float(reading.options.get("similarity") or DEFAULT_SIMILARITY)
    similarity = round(fraction * 1e6) // 1000  # In whole thousandths, as the library has it.
    reading = reading.with_options({"dedup": None, "similarity": None, "unordered": None})
    verdicts = [ray.put(own) for own in _find_duplicates(reading, near, similarity, shards)]
    return partial(_read_judged, verdicts, reading)


def read(
    source: Sources,
    *,
    columns: Iterable[Column] = DEFAULT_COLUMNS,
    shards: int | None = None,
    language: str | Iterable[str] | None = None,
    on_drop: DropHandler | None = None,
    **options: Unpack[Options],
) -> Dataset:
    """Returns a dataset with a row for each file, read by `shards` tasks: by default, one a CPU.

    Every node must see the source at the same path. `on_error` and `on_drop` run on the workers.

    With `dedup`, this call reads all the files once, to find the duplicates across the shards. The
    dataset reads them again, and has the rows that `ringfeed ingest` would keep.
    """
    if shards is not None and shards < 1:
        raise ValueError(f"shards must be positive, not {shards}")
    reading = _make_reading(source, columns, language, on_drop, options)
    schema = _check(reading)
    if shards is None:
        if not ray.is_initialized():
            ray.init()
        shards = max(1, int(ray.cluster_resources().get("CPU", 1)))
    if _dedup_mode(options) == "none":
        return _start(_ShardedSource(partial(_shards.read, reading), schema), shards)
    return _start(_ShardedSource(_without_duplicates(reading, shards), schema), shards)
