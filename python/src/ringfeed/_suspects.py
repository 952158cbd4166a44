"""Finding duplicates among the files of all shards, from tables that `_shards.scan` made.

A file can be a duplicate, or have one, only if it shares its hash or a band of its sketch with
another file. Those files are the suspects, and a group-by on such keys finds them. They are then
put in the order of the sources and shown to the library's own search, which the other files could
not have affected. So a file is dropped only for being like one that was kept, a large group costs
no more than its size, and the result is that of `ringfeed ingest`.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy
import pyarrow

from ringfeed import _native
from ringfeed._shards import Verdict, Verdicts

# Two bands that get one key by chance only make two more suspects.
KEY_FACTOR = numpy.uint64(0x9E3779B97F4A7C15)
JUDGED_AT_ONCE = 4096


def _band_keys(sketches: bytes, similarity: int) -> Any:
    """Returns an array with a row for each sketch and a column for each band."""
    bands, values = _native.band_shape(similarity)
    whole = numpy.frombuffer(sketches, numpy.uint16).reshape(-1, _native.RF_MINHASH_VALUES)
    keys = numpy.tile(numpy.arange(1, bands + 1, dtype=numpy.uint64), (len(whole), 1))
    for value in range(values):
        keys = (keys * KEY_FACTOR) ^ whole[:, value : bands * values : values]
    return keys * KEY_FACTOR


def list_keys(files: pyarrow.Table, similarity: int, buckets: int) -> pyarrow.Table:
    """Gives a row for each file's hash, and one for each band of its sketch.

    Nearly every key is unique, and Ray calls a function for each group. So it is asked to group
    by `bucket`, which is a part of the key.
    """
    ranks = files["rank"].to_numpy()
    sketches = files["sketch"].to_pylist()
    hashes = numpy.frombuffer(b"".join(files["hash"].to_pylist()), numpy.uint64)[::2]
    bands = _band_keys(b"".join(sketches), similarity)
    sketched = ranks[numpy.fromiter(map(bool, sketches), bool)]
    keys = numpy.concatenate([hashes, bands.ravel()])
    return pyarrow.table(
        {
            "bucket": ((keys >> 32) % buckets).astype(numpy.int32),
            "key": keys,
            "rank": numpy.concatenate([ranks, sketched.repeat(bands.shape[1])]),
        }
    )


def find_shared(bucket: pyarrow.Table) -> pyarrow.Table:
    """Gives the ranks of the files that have a key in common with another."""
    _, group, sizes = numpy.unique(
        bucket["key"].to_numpy(), return_inverse=True, return_counts=True
    )
    return pyarrow.table({"rank": numpy.unique(bucket["rank"].to_numpy()[sizes[group] > 1])})


def select(files: pyarrow.Table, ranks: Any) -> pyarrow.Table:
    """`ranks` is a sorted array, and not empty."""
    own = files["rank"].to_numpy()
    return files.filter(ranks.take(ranks.searchsorted(own), mode="clip") == own)


def _in_order(files: pyarrow.Table) -> Iterator[tuple[int, bytes, bytes, bytes]]:
    # Taking rows from a table of many chunks would join them all again each time.
    files = files.combine_chunks()
    order = files["rank"].to_numpy().argsort(kind="stable")
    for start in range(0, len(order), JUDGED_AT_ONCE):
        some = files.take(order[start : start + JUDGED_AT_ONCE])
        columns = (some[name].to_pylist() for name in ("shard", "path_bytes", "hash", "sketch"))
        yield from zip(*columns, strict=True)


def judge(suspects: pyarrow.Table, near: bool, similarity: int, shards: int) -> list[Verdicts]:
    """Returns the verdicts for each shard."""
    search = _native.Judge(near, similarity)
    verdicts: list[Verdicts] = [{} for _ in range(shards)]
    kept = set()
    for shard, path, digest, sketch in _in_order(suspects):
        found = search.judge(path, digest, sketch)
        if found is None:
            kept.add((shard, path, digest))
        else:
            verdict = Verdict(*found, keeps_first=(shard, path, digest) in kept)
            verdicts[shard].setdefault((path, digest), verdict)
    return verdicts
