"""Fixtures for the end-to-end tests, which run the command named by $RINGFEED."""

import contextlib
import ctypes
import math
import os
import random
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from trees import odd_fs

ROOT = Path(__file__).resolve().parent.parent
RINGFEED = os.path.abspath(os.environ.get("RINGFEED", ROOT / "build" / "ringfeed"))
READING_COMMANDS = ("ingest", "count", "lex", "ls", "cat", "pack", "profile")
CLONE_NEWNS, MS_REC, MS_PRIVATE = 0x20000, 0x4000, 0x40000
os.environ.pop("RINGFEED_SOCKET", None)


def pytest_addoption(parser):
    parser.addoption("--jobs", help="give -j JOBS to every command that reads sources")
    parser.addoption("--share", metavar="SEED", help="run a quarter of each test's parameters")
    parser.addoption("--changes", type=int, default=2500, help="how many a consumer has to follow")


def use_own_mount_table():
    """Any mount makes a daemon check every file again, so another run's would upset some tests.
    This needs root, as the tests that mount do."""
    libc = ctypes.CDLL(None)
    if libc.unshare(CLONE_NEWNS) == 0:
        libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_PRIVATE), None)


def pytest_configure(config):
    use_own_mount_table()
    Ringfeed.jobs = config.getoption("--jobs", None)


def pytest_collection_modifyitems(config, items):
    seed = config.getoption("--share", None)
    if seed is None:
        return
    tests = {}
    for item in items:
        tests.setdefault(item.nodeid.partition("[")[0], []).append(item)
    chosen = set()
    for name, cases in tests.items():
        chosen.update(random.Random(seed + name).sample(cases, math.ceil(len(cases) / 4)))
    config.hook.pytest_deselected(items=[item for item in items if item not in chosen])
    items[:] = [item for item in items if item in chosen]


class Ringfeed:
    """Runs `ringfeed COMMAND FLAGS... ARGUMENTS...`, and checks its exit status."""

    path = RINGFEED
    jobs = None

    def __init__(self, *flags):
        self.flags = list(flags)

    def argv(self, command, *arguments):
        jobs = [f"-j{self.jobs}"] if self.jobs and command in READING_COMMANDS else []
        return [self.path, command, *jobs, *self.flags, *map(os.fspath, arguments)]

    def __call__(self, command, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 300, **options}
        result = subprocess.run(self.argv(command, *arguments), check=False, **options)
        assert status is None or result.returncode == status, result.stderr
        return result


@pytest.fixture
def ringfeed():
    """The command, embedded, with the engine left to it."""
    return Ringfeed()


@pytest.fixture(scope="session")
def uring_refusal():
    """Why io_uring cannot run here, or None."""
    result = Ringfeed()("ls", "--engine", "uring", __file__, status=None)
    return result.stderr.decode() if b"io_uring cannot run" in result.stderr else None


@pytest.fixture(scope="session")
def daemon_socket():
    """The socket of a plain daemon that all tests share. It must stop cleanly afterwards."""
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "socket")
        daemon = subprocess.Popen([RINGFEED, "serve", "--socket", path])
        try:
            while True:
                assert daemon.poll() is None, "the daemon did not start"
                with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
                    if probe.connect_ex(path) == 0:
                        break
                time.sleep(0.01)
            yield path
        finally:
            daemon.terminate()
        assert daemon.wait() == 0


@pytest.fixture(params=["uring", "threads"])
def engine(request, uring_refusal):
    """Each engine's name."""
    if request.param == "uring" and uring_refusal:
        pytest.skip(uring_refusal)
    return request.param


@pytest.fixture(params=["embedded", "daemon"])
def route(request):
    """The flags for each way to a loader."""
    if request.param == "embedded":
        return []
    return ["--socket", request.getfixturevalue("daemon_socket")]


@pytest.fixture
def each_way(engine, route):
    """The command on each engine, embedded and through the daemon."""
    return Ringfeed("--engine", engine, *route)


@pytest.fixture
def fuse(tmp_path):
    """Mounts a directory of odd_fs nodes."""
    with contextlib.ExitStack() as stack:

        def mount(children):
            (tmp_path / "fuse").mkdir()
            try:
                return stack.enter_context(
                    odd_fs.mounted(odd_fs.directory(children), tmp_path / "fuse")
                )
            except OSError as error:
                pytest.skip(f"FUSE needs root and /dev/fuse: {error}")

        yield mount
