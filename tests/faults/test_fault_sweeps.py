"""Fails the Nth allocation, system call or ring entry of a command, for every N.

Each run must give the right output, or exit 2 with a message. None may crash, hang or leak, or
blame a sound file. faults.h describes the library that does the failing.
"""

import contextlib
import gzip
import itertools
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from archive_samples import FEW, hard_link, pipe, tar_of, write_sqlar, write_tree, zip_of
from daemon_kit import RINGFEED, SANITIZED
from trees.tools import commit_tree, git

LIBRARY = Path(RINGFEED).parent / "tests/faults/libfaults.so"
PATIENCE = 60
NEVER = 1 << 40
KINDS = ["allocation", "allocations", "call"]
BLAME = re.compile(rb"damaged|cut short|not a pack|malformed|contradicts|starts like none")
VARYING = re.compile(rb"(?m)^(seconds|engine|engine_reason|cursor|in_flight|removed) .*\n")

COMMANDS = {
    "ls": "ls -l --gitignore --exclude x/ tree/lib",
    "ls-git": "ls -l --git HEAD tree",
    "ls-asking-git": "ls --gitignore sparse/out sparse/in",
    "lex": "lex -C tree --language dart,go -T ../list lib",
    "ingest": "ingest --no-generated --dedup near --columns default,text -o OUT.jsonl.zst tree/lib",
    "count": "count tree/lib",
    "pack": "pack -o OUT.tar.zst tree/lib tree/a.dart",
    "verify": "verify pack.tar.zst",
    "archives": "cat --tar --archives --ext dart,txt -T archives common",
    "sqlar": "cat --tar few.sqlar",
    "libarchive": "cat --tar --archives rare",
}

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer has its own allocator and calls")


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    root = tmp_path_factory.mktemp("samples")
    files = {
        **FEW,
        "lib/é.go": b"package a\n",
        "lib/copy.dart": FEW["lib/b.dart"],
        "lib/kept.o": b"1",
    }
    rules = {".gitignore": b"*.o\n", ".gitattributes": b"*.txt linguist-generated\n"}
    tree = commit_tree(root / "tree", files | rules)
    git(tree, "config", "includeIf.gitdir:tree/.path", "included")
    settings = {".git/included": b"[core]\nexcludesFile = .git/own\n", ".git/own": b"*.tmp\n"}
    write_tree(tree, settings | {"lib/a.o": b"", "lib/a.tmp": b"", "lib/x/a": b"var a;"})
    sparse = commit_tree(root / "sparse", {".gitignore": "*.o", "in/a.o": "", "out/a.o": ""})
    git(sparse, "sparse-checkout", "set", "--cone", "--sparse-index", "in")
    write_tree(sparse, {"out/a.o": b""})
    linked = {**FEW, "link": hard_link("a.dart")}
    write_tree(
        root,
        {
            "list": b'a.dart\n"lib/\\303\\251.go"\nlib/c.txt\n',
            "archives": b"common/c.jar\n",
            "common/a.tgz": gzip.compress(tar_of(linked)),
            "common/b.tar.lz4": pipe(["lz4"], tar_of(FEW)),
            "common/c.jar": zip_of(FEW),
            "rare/a.tar.Z": pipe(["bsdtar", "-cZf", "-", "--format=v7", "a.dart"], cwd=tree),
            "rare/b.deb": pipe(["bsdtar", "-cf", "-", "--format=ar", "a.dart"], cwd=tree).rstrip(
                b"\0"
            ),
        },
    )
    pipe(["bsdtar", "-cf", root / "rare/c.7z", "--format=7zip", "a.dart"], cwd=tree)
    write_sqlar(root / "few.sqlar", FEW)
    pipe([RINGFEED, "pack", "-o", "pack.tar.zst", "tree/lib"], cwd=root)
    return root


@dataclass
class Outcome:
    status: int | str
    output: bytes
    complaints: bytes
    report: list[str]

    @property
    def failed(self):
        return any(line.startswith("failed") for line in self.report)

    @property
    def left(self):
        """The blocks and descriptors that were left, or none if it exited in a hurry."""
        return [int(n) for line in self.report if line.startswith("left") for n in line.split()[1:]]


@contextlib.contextmanager
def faulty(kind, number, **more):
    """Gives the options for subprocess, and a list that gets the report's lines at the end."""
    lines = []
    with tempfile.TemporaryFile("w+") as report:
        fault = {
            "FAULT_KIND": kind,
            "FAULT_NUMBER": str(number),
            "FAULT_REPORT": str(report.fileno()),
        }
        env = {**os.environ, **fault, **more, "LD_PRELOAD": str(LIBRARY)}
        yield {"env": env, "pass_fds": [report.fileno()]}, lines
        report.seek(0)
        lines += report.read().splitlines()


def run(argv, directory, **options):
    try:
        result = subprocess.run(
            argv, cwd=directory, capture_output=True, timeout=PATIENCE, check=False, **options
        )
    except subprocess.TimeoutExpired:
        return "hung", b"", b""
    output = VARYING.sub(b"", result.stdout)
    for written in directory.glob("OUT*"):
        output += written.read_bytes()
        written.unlink()
    return result.returncode, output, result.stderr


def find_flaw(outcome, right, may_leak_memory):
    if outcome.status == 0 and outcome.output != right.output:
        return "wrong output"
    if outcome.status not in (0, 2):
        return "a crash, a hang or a wrong status"
    if outcome.status == 2 and b"ringfeed: " not in outcome.complaints:
        return "no message"
    if BLAME.search(outcome.complaints):
        return "it blames a sound file"
    pairs = list(zip(outcome.left, right.left, strict=False))
    if any(left > usual for left, usual in pairs[may_leak_memory:]):
        return f"a leak, against {right.left}"
    return None


def skip_if_unsupervised(status):
    if status == 77:
        pytest.skip("seccomp cannot send system calls to a supervisor here")


def sweep(attempt, may_leak_memory=False):
    """Threads make the number of steps vary, so it ends after three runs that were too short."""
    right = max((attempt(NEVER) for _ in range(3)), key=lambda outcome: outcome.left)
    skip_if_unsupervised(right.status)
    assert right.status == 0 and right.output and right.left, right
    flaws, refusals, short = [], 0, 0
    for number in itertools.count(1):
        outcome = attempt(number)
        if flaw := find_flaw(outcome, right, may_leak_memory):
            flaws.append(f"{flaw}: {outcome.status} {outcome.report} {outcome.complaints[-300:]}")
        refusals += outcome.status == 2
        short += not outcome.failed
        if short == 3:
            break
    assert not flaws, "\n".join(flaws)
    assert refusals > 3


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_survives_each_fault(samples, uring_refusal, name, kind):
    argv = [RINGFEED, *COMMANDS[name].split()]
    if name == "lex" and not uring_refusal:
        argv += ["--engine", "uring"]  # So few files would not be worth a ring.

    def attempt(number):
        with faulty(kind, number) as (options, report):
            return Outcome(*run(argv, samples, **options), report)

    # When libarchive or newlocale() fails, it loses a few blocks that no caller can reach.
    sweep(attempt, may_leak_memory=name == "libarchive")


def test_ring_entries_are_among_the_steps(samples, uring_refusal):
    if uring_refusal:
        pytest.skip(uring_refusal)
    for number in itertools.count(1):
        with faulty("call", number) as (options, report):
            run([RINGFEED, "cat", "--engine=uring", "tree/lib"], samples, **options)
        assert report[0].startswith("failed")
        if report[0].startswith("failed entry"):
            break


def test_the_supervisor_strands_no_child_of_a_program_that_ends(tmp_path):
    """Such a child would hold the program's output open, which looks like a hang."""
    for _ in range(20):
        with faulty("call", NEVER) as (options, _):
            status, *_ = run([LIBRARY.with_name("exit_while_spawning")], tmp_path, **options)
        skip_if_unsupervised(status)
        assert status == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("side", ["client", "daemon", "watching daemon"])
def test_a_daemons_request_survives_each_fault(samples, tmp_path, side, kind):
    """Whatever becomes of the request, the daemon gives the right answer to the next."""
    socket = ["--socket", str(tmp_path / "socket")]
    argv = [RINGFEED, "ingest", *socket, "--gitignore", "--columns=path,sha256,tokens", "tree/lib"]
    right = run([RINGFEED, *(word for word in argv[1:] if word not in socket)], samples)
    serve = [RINGFEED, "serve", *socket, *(["--watch", "tree/lib"] if "watch" in side else [])]
    edited = samples / "tree/lib/copy.dart"

    def attempt(number):
        with (
            faulty(kind, number, **({} if side == "client" else {"FAULT_SERVER": "1"})) as (
                options,
                report,
            ),
            subprocess.Popen(
                serve, cwd=samples, stderr=subprocess.PIPE, **({} if side == "client" else options)
            ) as daemon,
        ):
            try:
                if not any(b"listening" in line for line in daemon.stderr):
                    return Outcome(daemon.wait(), b"", b"", report)
                edited.write_bytes(edited.read_bytes())  # So that there is something to refresh.
                outcome = Outcome(
                    *run(argv, samples, **(options if side == "client" else {})), report
                )
                if run(argv, samples)[:2] != right[:2]:
                    outcome.status = "the next request failed"
                daemon.terminate()
                if daemon.wait(PATIENCE) != 0:
                    outcome.status = f"the daemon ended with {daemon.returncode}"
            finally:
                daemon.kill()
        return outcome

    sweep(attempt)
