"""Shows, before anything is timed, that each case reads what the plain loop reads."""

import functools
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cases import DATASET_JOB, LAB, LEXED
from measure import Trial
from model import Case, Failure, Unavailable

# How far apart two tools may be in the files that they count or keep, and still do the same work.
TOLERANCE = 0.05
# Where each tool says how many those are.
NUMBER = re.compile(r'kept (\d+) of|"kept":(\d+)|(\d+) rows;|^ *total +(\d+)', re.I | re.M)


@dataclass(frozen=True)
class Contents:
    """Its repr() ties a work directory to these files, so that stays as it is."""

    files: int
    size: int
    digest: str
    lines: int  # Of a listing: a name may hold a newline.
    dart_files: int
    dart_size: int
    lexed_files: int = field(repr=False)
    lexed_size: int = field(repr=False)


@functools.cache
def survey(tree: Path, wrapper: tuple[str, ...]) -> Contents:
    done = subprocess.run([*wrapper, LAB, "plain", tree, "digest=yes"], capture_output=True)
    if done.returncode != 0:
        cause = os.fsdecode(done.stderr).strip().removeprefix("ringfeed-lab: ")
        raise Failure(f"{cause}. Every file must be readable, except with --quick")
    files, size, digest = done.stdout.decode().split()
    find = [*wrapper, "find", str(tree), "-type", "f", "-printf", "%s %p\\0"]
    listing = subprocess.run(find, stdout=subprocess.PIPE, check=True).stdout

    def totals(extensions: str) -> tuple[int, int]:
        endings = tuple(f".{extension}".encode() for extension in extensions.split(","))
        sizes = [int(line.split()[0]) for line in listing.split(b"\0") if line.endswith(endings)]
        return len(sizes), sum(sizes)

    lines = int(files) + listing.count(b"\n")
    return Contents(int(files), int(size), digest, lines, *totals("dart"), *totals(LEXED))


def work_of(trial: Trial, contents: Contents) -> tuple[int, int]:
    """The files and bytes that the case should read."""
    files, size = {
        "totals": (contents.lexed_files, contents.lexed_size),
        "dart totals": (contents.dart_files, contents.dart_size),
    }.get(trial.case.evidence, (contents.files, contents.size))
    if not files:
        dart = trial.case.evidence == "dart totals"
        raise Unavailable(f"there are no files in {'Dart' if dart else 'a language with a lexer'}")
    times = 10 if trial.case.source == "tenfold" else 1
    return times * files, times * size


def read_totals(text: str) -> tuple[int, int]:
    if text.startswith("{"):
        totals = json.loads(text)
        return totals["files"], totals["bytes"]
    files, size = re.findall(r"\d+", text)[:2]
    return int(files), int(size)


def read_number(text: str) -> int | None:
    found = NUMBER.search(text)
    return int(next(filter(None, found.groups()))) if found else None


@dataclass
class Output:
    head: str  # Up to a megabyte or two.
    size: int
    lines: int
    errors: str


def output_of(trial: Trial, wrapper: Sequence[str]) -> Output:
    case = trial.case
    command = [*wrapper, *trial.expand(case.check or case.command)]
    head, size, lines = b"", 0, 0
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors) as child,
    ):
        assert child.stdout
        try:
            while block := os.read(child.stdout.fileno(), 2**20):
                head += block if size < 2**20 else b""
                size += len(block)
                lines += block.count(b"\n") if case.evidence != "bytes" else 0
        except BaseException:
            child.terminate()
            raise
        status = child.wait()
        errors.seek(0)
        said = errors.read()
    trial.judge(status, said)
    return Output(head.decode(errors="replace").strip(), size, lines, said.decode(errors="replace"))


@functools.cache
def kept_by_ringfeed(source: Path, socket: Path, wrapper: tuple[str, ...]) -> int | None:
    trial = Trial(Case("ingest", "ringfeed", DATASET_JOB, "kept"), source, socket)
    return read_number(output_of(trial, wrapper).errors)


def check(trial: Trial, expected: Contents, wrapper: tuple[str, ...]) -> str | None:
    """Raises unless the case reads the same. Returns a remark, if one is due."""
    case = trial.case
    files, size = work_of(trial, expected)
    output = output_of(trial, wrapper)
    reference = "the plain loop"
    got: object
    wanted: object
    if case.evidence == "digest":
        got, wanted = output.head, f"{files} {size} {expected.digest}"
    elif case.evidence == "bytes":
        got, wanted = output.size, size
    elif case.evidence in ("totals", "dart totals"):
        got, wanted = read_totals(output.head), (files, size)
    elif case.evidence == "counted":
        got, wanted = read_number(output.head), files
    elif case.evidence == "kept":
        reference = "ringfeed ingest"
        got = read_number(output.head or output.errors)
        wanted = kept_by_ringfeed(trial.source, trial.socket.with_name("kept"), wrapper)
    else:
        got, wanted = output.lines, files if case.evidence == "rows" else expected.lines
    if got == wanted and got is not None:
        return None
    if case.evidence == "some lines":
        return f"{case.name} reads only {output.lines:,} of the {files:,} files."
    is_loose = case.evidence == "counted" or (case.evidence == "kept" and case.kind == "peer")
    if (
        is_loose
        and isinstance(got, int)
        and isinstance(wanted, int)
        and abs(got - wanted) <= TOLERANCE * wanted
    ):
        return f"{case.name} {case.evidence} {got:,} files, where {reference} gave {wanted:,}."
    difference = f"it gave {got}, where {reference} gave {wanted}"
    # git cannot hold a tree that has a repository in it, and another tool may have such rules.
    if case.kind == "peer" or case.source == "git":
        raise Unavailable(difference)
    raise Failure(f"{case.name}: {difference}")
