"""Usage: scale.py CORPUS. Shows how the time and the memory of ingest grow with its input."""

import os
import random
import re
import statistics
import string
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from runs import INGEST, NEAR, regular_files, run, spread, write

COPIES = 10
ALIKE_FILES = 10_000  # In each copy.
ROUNDS = 3


def rotation(places: int) -> bytes:
    """Copies whose letters are rotated differently have hardly a word in common."""
    alphabets = string.ascii_lowercase, string.ascii_uppercase
    rotated = "".join(letters[places:] + letters[:places] for letters in alphabets)
    return bytes.maketrans("".join(alphabets).encode(), rotated.encode())


def copy_corpus(corpus: Path, top: Path) -> None:
    tables = [rotation(copy) for copy in range(COPIES)]
    for file in regular_files(corpus):
        data = file.read_bytes()
        for copy, table in enumerate(tables):
            write(top / str(copy) / file.relative_to(corpus), data.translate(table))


def write_alike(top: Path, shared: int, own: int) -> None:
    generator = random.Random(1)

    def words(count: int) -> bytes:
        return generator.randbytes(3 * count).hex(" ", 3).encode() + b"\n"

    header = words(shared)
    for number in range(COPIES * ALIKE_FILES):
        path = top / str(number // ALIKE_FILES) / str(number // 100) / f"{number}.txt"
        write(path, header + words(own))


def measure(name: str, top: Path, *flags: str) -> None:
    for source in top / "0", top:
        run(2, *INGEST, "-o", os.devnull, source)  # Warms the cache.
        runs = [run(2, *INGEST, *flags, "-o", f"{top}.jsonl.zst", source) for _ in range(ROUNDS)]
        kept, files = re.findall(r"kept (\d+) of (\d+)", runs[0].errors)[0]
        seconds = spread([one.seconds for one in runs])
        peak = statistics.median(one.peak_mib for one in runs)
        print(f"| {name} | {int(files):,} | {int(kept):,} | {seconds} | {peak:.0f} |")


def main(corpus: Path) -> None:
    print("| Input | Files | Kept | Seconds | Peak MiB |\n|---|--:|--:|--:|--:|")
    inputs: dict[str, Callable[[Path], None]] = {
        "The corpus": lambda top: copy_corpus(corpus, top),
        "Nearly the same": lambda top: write_alike(top, 300, 3),
        "One long header": lambda top: write_alike(top, 300, 130),
    }
    for name, make in inputs.items():
        with tempfile.TemporaryDirectory() as scratch:
            top = Path(scratch, "top")
            make(top)
            os.sync()
            measure(name, top, NEAR)
            if name == "The corpus":
                measure("The corpus, without `--dedup`", top)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
