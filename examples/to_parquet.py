"""Usage: to_parquet.py SOURCE OUT. Writes each distinct content once, under its first path."""

import sys

import pyarrow as pa
import pyarrow.parquet as pq
import ringfeed

first: dict[bytes, str] = {}
files = ringfeed.batches(sys.argv[1], columns=["path", "content", "hash"], batch_bytes=8 << 20)
with pq.ParquetWriter(sys.argv[2], pa.schema(files), use_dictionary=False) as writer:
    for table in map(pa.table, files):
        rows = zip(table["hash"].to_pylist(), table["path"].to_pylist(), strict=True)
        writer.write_table(table.filter([first.setdefault(h, path) is path for h, path in rows]))
