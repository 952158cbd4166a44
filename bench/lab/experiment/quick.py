"""Keeps --quick under two minutes, whatever the size of the tree."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from cases import LAB
from sources import copy_files, regular_files

WHOLE_SECONDS = 105  # From the start, with the build, to the last round.
LEAST_BUDGET, MOST_BUDGET = 15, 60
# A tree is measured whole if the plain loop reads it in so many seconds: cold, and then warm.
FIRST_READ_SECONDS = (20, 2)
SAMPLE_SECONDS, SAMPLE_FILES, SAMPLE_BYTES = 10, 30_000, 300 * 10**6


def is_small(tree: Path) -> bool:
    """An error is left for the survey to report."""
    try:
        for seconds in FIRST_READ_SECONDS:
            subprocess.run([LAB, "plain", tree], capture_output=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return False
    return True


def first_files(tree: Path) -> Iterator[Path]:
    deadline = time.monotonic() + SAMPLE_SECONDS
    count = size = 0
    for file in regular_files(tree):
        if size + (own := file.stat().st_size) <= SAMPLE_BYTES:
            count, size = count + 1, size + own
            yield file
        if count == SAMPLE_FILES or (count and time.monotonic() > deadline):
            return


def copy_sample(tree: Path, copy: Path) -> Path:
    copy_files(first_files(tree), tree, copy)
    return copy


def budget(began: float) -> float:
    return min(MOST_BUDGET, max(LEAST_BUDGET, WHOLE_SECONDS - (time.monotonic() - began)))
