"""Mounts that answer late, or never. A gate counts what is in flight, so nothing here is timed."""

import contextlib
import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from archive.archive_samples import tar_of
from daemon_kit import eventually
from trees.odd_fs import Gate, Node, directory
from trees.tools import allow_ctrl_c, make_tree

NAMES = [f"{i:03}" for i in range(300)]
EXPECTED = "".join(f"{name};" for name in NAMES).encode()
UNDER_1024 = ["prlimit", "--nofile=1024"]


def file(name, gate=None):
    return Node(data=f"{name};".encode(), gate=gate)


def one_directory(gate):
    return {f"{name}.dart": file(name, gate) for name in NAMES}


def one_file_a_directory(gate):
    return {name: directory({"a": file(name, gate)}) for name in NAMES}


def slow_listings(gate):
    return {name: directory({"a": file(name)}, gate=gate) for name in NAMES}


def archives(gate):
    tars = {name: tar_of({"a": f"{name};".encode()}) for name in NAMES}
    return {f"{name}.tar": Node(data=data, gate=gate) for name, data in tars.items()}


def cat(ringfeed, *arguments, **options):
    argv = [*UNDER_1024, *ringfeed.argv("cat", "--archives", *arguments)]
    result = subprocess.run(argv, capture_output=True, timeout=120, **options)
    assert (result.returncode, result.stderr) == (0, b"")
    return result.stdout


@pytest.mark.parametrize("shape", [one_directory, one_file_a_directory, slow_listings])
@pytest.mark.parametrize("order", [[], ["--unordered"]], ids=str)
def test_as_many_opens_wait_at_once_as_there_are_jobs(ringfeed, route, fuse, shape, order):
    output = cat(ringfeed, *route, "-j96", *order, fuse(shape(Gate(opens_at=96))))
    assert sorted(output.split(b";")) == sorted(EXPECTED.split(b";"))
    assert order or output == EXPECTED


def test_archives_in_a_tree_open_many_at_a_time(ringfeed, fuse):
    assert cat(ringfeed, "-j96", fuse(archives(Gate(opens_at=96)))) == EXPECTED


@pytest.mark.parametrize("shape", [one_directory, slow_listings, archives])
def test_sources_open_many_at_a_time(ringfeed, fuse, shape):
    children = shape(Gate(opens_at=96))
    mount = fuse(children)
    assert cat(ringfeed, "-j96", *(mount / name for name in children)) == EXPECTED


def test_the_files_of_a_list_open_many_at_a_time(ringfeed, fuse):
    children = one_directory(Gate(opens_at=96))
    mount = fuse(children)
    paths = "".join(f"{mount / name}\n" for name in children).encode()
    assert cat(ringfeed, "-j96", "-T-", input=paths) == EXPECTED


def test_without_flags_more_opens_are_kept_in_flight_and_the_totals_say_so(ringfeed, fuse):
    ringfeed.jobs = None
    gate = Gate(delay=0.1)
    totals = json.loads(ringfeed("lex", "--json", fuse(one_directory(gate))).stdout)
    assert totals["files"] == len(NAMES)
    assert totals["in_flight"] >= gate.most >= 24


def test_ingest_says_how_many_reads_were_in_flight(ringfeed, fuse):
    jobs = min(len(os.sched_getaffinity(0)) + 20, 256)
    result = ringfeed("ingest", f"-j{jobs}", fuse(one_directory(Gate(opens_at=jobs))))
    assert f"up to {jobs} reads were in flight".encode() in result.stderr


def test_a_descriptor_limit_that_lowers_the_jobs_is_named(ringfeed, tmp_path):
    argv = ringfeed.argv("cat", "-j96", make_tree(tmp_path, {"a": "text"}))
    result = subprocess.run(["prlimit", "--nofile=128", *argv], capture_output=True, check=True)
    assert result.stdout == b"text"
    assert b"-j 96 was lowered to 11, for lack of descriptors: raise ulimit -n" in result.stderr
    raisable = subprocess.run(["prlimit", "--nofile=128:1024", *argv], capture_output=True)
    assert (raisable.stdout, raisable.stderr) == (b"text", b"")


def read_until(terminal, text):
    shown = b""
    while text not in shown:
        assert len(shown) < 20_000, shown
        shown += os.read(terminal, 4096)
    return shown


@contextlib.contextmanager
def on_a_terminal(argv, gate, **options):
    ours, theirs = pty.openpty()
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=theirs, **options) as process:
        os.close(theirs)
        try:
            yield ours
        finally:
            gate.open()
    os.close(ours)
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("command", "source", "name"),
    [
        ("cat", ".", "hung.dart"),
        ("lex", ".", "hung.dart"),
        ("ingest", ".", "hung.dart"),
        ("ls", ".", "hung"),
        ("cat", "hung", "hung"),
    ],
)
def test_the_progress_line_names_the_path_that_hangs(ringfeed, route, fuse, command, source, name):
    gate = Gate()
    hung = directory({}, gate=gate) if name == "hung" else file("a", gate)
    argv = ringfeed.argv(command, *route, "-C", fuse({name: hung}), source)
    with on_a_terminal(argv, gate) as terminal:
        read_until(terminal, f"waiting for {'./' * (source == '.')}{name}".encode())


def test_a_hung_path_is_escaped_and_cut_to_fit_the_terminal(ringfeed, fuse):
    gate = Gate()
    argv = ringfeed.argv("cat", fuse({"\u00e9" * 100 + "\x1bend": file("a", gate)}))
    with on_a_terminal(argv, gate) as terminal:
        line = read_until(terminal, b"\\x1bend").split(b"\r\x1b[K")[1].decode()
    assert "waiting for ...\u00e9" in line and len(line) < 80


# Without /proc, an output has a hidden name from the start, as it does on NFS.
WITHOUT_PROC = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("flags", "least"),
    [("ingest --dropped=gone --split=1 -o a.jsonl", 4), ("pack -o a.jsonl", 1)],
    ids=["ingest", "pack"],
)
def test_a_signal_removes_partial_output_while_a_mount_hangs(
    ringfeed, fuse, tmp_path, flags, least, number
):
    gate = Gate()
    mount = fuse({"hung": file("a", gate)})
    tree = make_tree(tmp_path / "tree", {"a": "1", "b": "2", "c": "3"})
    out = make_tree(tmp_path / "out", {"a.jsonl": "older"})
    argv = [*WITHOUT_PROC, *ringfeed.argv(*flags.split(), tree, mount)]
    with subprocess.Popen(argv, cwd=out, preexec_fn=allow_ctrl_c) as process:
        try:
            eventually(lambda: gate.most == 1 and len(os.listdir(out)) > least)
            process.send_signal(number)
            eventually(lambda: os.listdir(out) == ["a.jsonl"])
            eventually(lambda: len(os.listdir(f"/proc/{process.pid}/task")) <= 2)
        finally:
            gate.open()
    assert process.returncode == -number
    assert Path(out / "a.jsonl").read_text() == "older"


def can_unshare():
    return subprocess.run([*WITHOUT_PROC, "true"], capture_output=True).returncode == 0


@pytest.mark.skipif(not can_unshare(), reason="a mount namespace needs root")
def test_a_signal_removes_parts_as_they_are_made_and_no_hidden_file_of_another(ringfeed, tmp_path):
    tree = make_tree(tmp_path / "tree", dict.fromkeys(NAMES, ""))
    out = make_tree(tmp_path / "out", {})
    command = ringfeed.argv("ingest", "--split=1", "-oa.jsonl", tree, tree, "-")
    options = {"cwd": out, "stdin": subprocess.PIPE}
    with subprocess.Popen([*WITHOUT_PROC, *command], **options) as process:
        other = f".ringfeed-{process.pid}-1.tmp"  # Another container's, with the same number.
        (out / other).touch()
        while len(os.listdir(out)) < 10:
            assert process.poll() is None
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert os.listdir(out) == [other]
