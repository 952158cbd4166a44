"""Shows, before anything is timed, that each case reads what the plain loop reads."""

import functools
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cases import LAB
from measure import Trial
from model import Failure, Unavailable


@dataclass(frozen=True)
class Contents:
    files: int
    size: int
    digest: str
    lines: int  # Of a listing: a name may hold a newline.
    dart_files: int
    dart_size: int


@functools.cache
def survey(tree: Path, wrapper: tuple[str, ...]) -> Contents:
    done = subprocess.run([*wrapper, LAB, "plain", tree, "digest=yes"], capture_output=True)
    if done.returncode != 0:
        raise Failure(done.stderr.decode(errors="backslashreplace").strip())
    files, size, digest = done.stdout.decode().split()
    find = [*wrapper, "find", str(tree), "-type", "f", "-printf", "%s %p\\0"]
    listing = subprocess.run(find, stdout=subprocess.PIPE, check=True).stdout
    dart = [int(line.split()[0]) for line in listing.split(b"\0") if line.endswith(b".dart")]
    lines = int(files) + listing.count(b"\n")
    return Contents(int(files), int(size), digest, lines, len(dart), sum(dart))


def read_totals(text: str) -> tuple[int, int]:
    if text.startswith("{"):
        totals = json.loads(text)
        return totals["files"], totals["bytes"]
    files, size = re.findall(r"\d+", text)[:2]
    return int(files), int(size)


def check(trial: Trial, expected: Contents, wrapper: Sequence[str]) -> str | None:
    """Raises unless the case reads the same. Returns a remark, if one is due."""
    case = trial.case
    command = [*wrapper, *trial.expand(case.check or case.command)]
    head, size, lines = b"", 0, 0
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as child,
    ):
        assert child.stdout
        while block := os.read(child.stdout.fileno(), 2**20):
            head += block if size < 2**20 else b""
            size += len(block)
            lines += block.count(b"\n") if case.evidence != "bytes" else 0
        status = child.wait()
        errors.seek(0)
        trial.judge(status, errors.read())

    text = head.decode(errors="replace").strip()
    got: object
    wanted: object
    if case.evidence == "digest":
        got, wanted = text, f"{expected.files} {expected.size} {expected.digest}"
    elif case.evidence == "bytes":
        got, wanted = size, expected.size
    elif case.evidence == "totals":
        times = 10 if case.source == "tenfold" else 1
        got, wanted = read_totals(text), (times * expected.dart_files, times * expected.dart_size)
    else:
        got, wanted = lines, expected.files if case.evidence == "rows" else expected.lines
    if got == wanted:
        return None
    if case.evidence == "some lines":
        return f"{case.name} reads only {lines:,} of the {expected.files:,} files."
    difference = f"it gave {got}, where the plain loop gave {wanted}"
    # git cannot hold a tree that has a repository in it, and another tool may have such rules.
    if case.kind == "peer" or case.source == "git":
        raise Unavailable(difference)
    raise Failure(f"{case.name}: {difference}")
