"""Usage: to_parquet.py SOURCE OUT. Writes each distinct content once, under its first path."""

import sys

import ringfeed

source, out = sys.argv[1:]
summary = ringfeed.to_parquet(source, out, columns=["path", "content", "hash"], dedup="exact")
print(f"kept {summary.kept} files, dropped {summary.dropped.total()}")
