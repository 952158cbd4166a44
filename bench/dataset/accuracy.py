"""Usage: accuracy.py CORPUS. Checks `ingest --dedup near` against exact Jaccard similarity.

A miss is a kept file that is at 0.8 or more to an earlier kept one. All such pairs are found, since
two sets that are so similar must share one of the rarest fifth of each one's members.
"""

import collections
import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TypeAlias

import numpy
from numpy.typing import NDArray
from runs import NEAR, write

MUST_DROP, MUST_KEEP = 0.8, 0.6
WORD = re.compile(rb"[A-Za-z0-9_\x80-\xff]+")
SIZES = {"Under 20": 20, "Under 200": 200, "Under 20,000": 20_000, "More": sys.maxsize}
Shingles: TypeAlias = NDArray[numpy.int64]


def shingles(path: str) -> Shingles:
    words = WORD.findall(Path(path).read_bytes().removeprefix(b"\xef\xbb\xbf"))
    runs = zip(*(words[skip:] for skip in range(5)), strict=False)
    return numpy.fromiter(set(map(hash, runs)), numpy.int64)


def jaccard(left: Shingles, right: Shingles) -> float:
    shared = len(numpy.intersect1d(left, right, assume_unique=True))
    return shared / (len(left) + len(right) - shared)


def find_misses(kept: list[Shingles]) -> list[Shingles]:
    _, places, counts = numpy.unique(
        numpy.concatenate(kept), return_inverse=True, return_counts=True
    )
    frequencies = numpy.split(counts[places], numpy.cumsum([len(each) for each in kept]))
    holders: dict[int, list[int]] = collections.defaultdict(list)
    misses = []
    for number, (own, frequency) in enumerate(zip(kept, frequencies, strict=False)):
        rarest = numpy.lexsort((own, frequency))[: len(own) // 5 + 1]
        earlier: set[int] = set()
        for shingle in own[rarest[frequency[rarest] > 1]].tolist():
            earlier.update(holders[shingle])
            holders[shingle].append(number)
        others = (kept[other] for other in earlier)
        if any(
            MUST_DROP <= len(other) / len(own) <= 1 / MUST_DROP and jaccard(own, other) >= MUST_DROP
            for other in others
        ):
            misses.append(own)
    return misses


def size_of(own: Shingles) -> str:
    return next(name for name, limit in SIZES.items() if len(own) < limit)


def check(name: str, source: Path, scratch: Path) -> None:
    dropped = scratch / "dropped.jsonl"
    command = ["ringfeed", "ingest", "--text-only", NEAR, "--columns=path", f"--dropped={dropped}"]
    output = subprocess.check_output([*command, source], stderr=subprocess.DEVNULL)
    paths = (json.loads(line)["path"] for line in output.splitlines())
    kept = {path: shingles(path) for path in paths}
    found: dict[str, list[float]] = collections.defaultdict(list)
    for row in map(json.loads, dropped.read_bytes().splitlines()):
        if row["reason"] == "near_duplicate":
            own = shingles(row["path"])
            found[size_of(own)].append(jaccard(own, kept[row["duplicate_of"]]))
    misses = collections.Counter(map(size_of, find_misses(list(kept.values()))))
    for size in filter(found.__contains__, SIZES):
        hits = sum(similarity >= MUST_DROP for similarity in found[size])
        wrong = sum(similarity < MUST_KEEP for similarity in found[size])
        print(
            f"| {name} | {size} | {hits:,} of {hits + misses[size]:,} "
            f"| {wrong:,} of {len(found[size]):,} |"
        )


def write_pairs(top: Path, words: int, pairs: int) -> None:
    """The second of a pair has lost up to a half of the first one's words, from its end."""
    generator = random.Random(words)
    for pair in range(pairs):
        text = generator.randbytes(4 * words).hex(" ", 4).encode()
        write(top / f"{words}-{pair}-a", text)
        write(top / f"{words}-{pair}-b", text[: 9 * (words - generator.randint(1, words // 2))])


def main(corpus: Path, scratch: Path) -> None:
    print("| Files | Shingles | Dropped, of those at 0.8 or more | Below 0.6, of those dropped |")
    print("|---|---|--:|--:|")
    check("The corpus", corpus, scratch)
    write_pairs(scratch / "small", 10, 5000)
    check("Pairs of ten words", scratch / "small", scratch)
    write_pairs(scratch / "large", 2**20 // 9, 60)
    check("Pairs of a megabyte", scratch / "large", scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(sys.argv[1]), Path(directory))
