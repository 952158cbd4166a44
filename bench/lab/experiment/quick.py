"""Keeps --quick under two minutes, whatever the size of the tree."""

import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from cases import LAB
from model import Failure
from sources import copy_files, regular_files

WHOLE_SECONDS = 105  # From the start, with the build, to the last round.
LEAST_BUDGET, MOST_BUDGET = 15, 60
# A tree is measured whole if the plain loop reads it in so many seconds: cold, and then warm.
FIRST_READ_SECONDS = (20, 2)
SAMPLE_SECONDS, SAMPLE_FILES, SAMPLE_BYTES = 10, 30_000, 300 * 10**6


def find_obstacle(tree: Path) -> str | None:
    """Why the tree cannot be measured whole."""
    try:
        for seconds in FIRST_READ_SECONDS:
            subprocess.run([LAB, "plain", tree], capture_output=True, timeout=seconds, check=True)
    except subprocess.TimeoutExpired:
        return "it is too large or slow for --quick"
    except subprocess.CalledProcessError as error:
        return os.fsdecode(error.stderr).strip().removeprefix("ringfeed-lab: ")
    return None


def first_files(tree: Path) -> Iterator[Path]:
    deadline = time.monotonic() + SAMPLE_SECONDS
    count = size = 0
    for file in regular_files(tree):
        if os.access(file, os.R_OK) and size + (own := file.stat().st_size) <= SAMPLE_BYTES:
            count, size = count + 1, size + own
            yield file
        if count == SAMPLE_FILES or (count and time.monotonic() > deadline):
            return
    if not count:
        limit = f"{SAMPLE_BYTES // 10**6} MB"
        raise Failure(f"Left out everything: {tree} has no readable file of at most {limit}")


def copy_sample(tree: Path, copy: Path) -> Path:
    copy_files(first_files(tree), tree, copy)
    return copy


def budget(began: float) -> float:
    return min(MOST_BUDGET, max(LEAST_BUDGET, WHOLE_SECONDS - (time.monotonic() - began)))
