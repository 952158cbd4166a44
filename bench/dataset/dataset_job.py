"""Usage: dataset_job.py TREE OUT.parquet

The dataset job as it is written today, with the fastest parts on PyPI (pyarrow, rensa, xxhash):
read, drop binaries and duplicates, describe each file, drop near duplicates, write Parquet.
Prints the seconds of each step.
"""

import collections
import os
import re
import stat
import sys
import time
from collections.abc import Iterator

import pyarrow
import pyarrow.parquet
import xxhash
from rensa import RMinHash, RMinHashLSH

STRING = rb'"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\''
SLASHES = re.compile(STRING + rb"|(//[^\n]*|/\*.*?\*/)", re.S)
SLASHED = "c h cc cpp java js jsx ts tsx go rs dart"
COMMENTS = dict.fromkeys(SLASHED.split(), SLASHES)
COMMENTS["py"] = re.compile(STRING + rb"|(#[^\n]*)")
WORD = re.compile(r"[\w\x80-\U0010ffff]+", re.A)

spent: dict[str, float] = collections.defaultdict(float)
mark = time.perf_counter()


def lap(step: str) -> None:
    global mark
    now = time.perf_counter()
    spent[step] += now - mark
    mark = now


def distinct_texts(tree: str) -> Iterator[tuple[str, bytes, str, bytes]]:
    seen = set()
    for directory, directories, names in os.walk(tree):
        directories.sort()
        for path in (os.path.join(directory, name) for name in sorted(names)):
            if not stat.S_ISREG(os.lstat(path).st_mode):
                continue
            with open(path, "rb") as file:
                data = file.read()
            digest = xxhash.xxh3_128_digest(data)
            if digest not in seen and b"\0" not in data:
                seen.add(digest)
                try:
                    yield path, data, data.decode(), digest
                except UnicodeDecodeError:
                    continue


rows = []
index = RMinHashLSH(threshold=0.7, num_perm=256, num_bands=32)
sketches: list[RMinHash] = []
for path, data, text, digest in distinct_texts(sys.argv[1]):
    lap("read")
    extension = path.rpartition(".")[2]
    lines = data.split(b"\n")
    row = {
        "path": path,
        "hash": digest,
        "language": extension,
        "lines": len(lines),
        "longest_line": max(map(len, lines)),
    }
    row["comment_bytes"] = (
        sum(map(len, COMMENTS[extension].findall(data))) if extension in COMMENTS else None
    )
    lap("describe")
    words = WORD.findall(text)
    sketch = RMinHash(256, 1)
    sketch.update([" ".join(words[i : i + 5]) for i in range(max(1, len(words) - 4))])
    if all(sketches[other].jaccard(sketch) < 0.7 for other in index.query(sketch)):
        index.insert(len(sketches), sketch)
        sketches.append(sketch)
        rows.append(row | {"text": text})
    lap("near duplicates")
pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), sys.argv[2], compression="zstd")
lap("write")
print(len(rows), "rows;", ", ".join(f"{step} {seconds:.1f} s" for step, seconds in spent.items()))
