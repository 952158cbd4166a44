"""Fixtures for the installed package. scripts/test-python runs these tests."""

import contextlib
import os
import random
import socket
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def examples():
    return ROOT / "examples"


@pytest.fixture(scope="session")
def command():
    return os.path.abspath(os.environ.get("RINGFEED", ROOT / "build/ringfeed"))


@pytest.fixture(scope="session", autouse=True)
def no_daemon_by_default():
    os.environ.pop("RINGFEED_SOCKET", None)


@pytest.fixture(scope="session")
def write():
    """write(directory, {name: content}) returns {path: content}, in the order of a walk."""

    def write(directory, files):
        paths = {os.path.join(directory, os.fsdecode(name)): data for name, data in files.items()}
        for path, data in paths.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            Path(path).write_bytes(data)
        return {path: paths[path] for path in sorted(paths, key=os.fsencode)}

    return write


@pytest.fixture(scope="session")
def tree(tmp_path_factory, write):
    """A directory of 600 files of all sizes, and its {path: content}."""
    rng = random.Random(1)
    sizes = [0, 1, 4095, 4096, 65536, 1 << 20, 5 << 20] + [rng.randrange(9000) for _ in range(593)]
    files = {f"d{i % 7}/e{i % 3}/f{i}.bin": rng.randbytes(size) for i, size in enumerate(sizes)}
    directory = tmp_path_factory.mktemp("tree")
    return directory, write(directory, files)


@pytest.fixture(scope="session")
def long_tree(tmp_path_factory, write):
    """More batches than the library lets a consumer hold at once."""
    rng = random.Random(2)
    files = {f"{i:03}": rng.randbytes(1000) * 300 for i in range(400)}
    directory = tmp_path_factory.mktemp("long")
    return directory, write(directory, files)


@pytest.fixture(scope="session")
def serve(command, tmp_path_factory):
    """`with serve(*flags) as (socket, process)` runs a daemon."""

    @contextlib.contextmanager
    def serve(*flags):
        path = tmp_path_factory.mktemp("run") / "socket"
        with subprocess.Popen([command, "serve", "--socket", path, *flags]) as process:
            try:
                while not _accepts(path):
                    assert process.poll() is None, "the daemon did not start"
                    time.sleep(0.01)
                yield path, process
            finally:
                process.terminate()

    return serve


def _accepts(path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
        return probe.connect_ex(str(path)) == 0


@pytest.fixture(scope="session")
def daemon(serve):
    with serve() as (path, _):
        yield path


@pytest.fixture(params=["embedded", "daemon"])
def route(request):
    """The options that pick a way to the files."""
    return {"socket": request.getfixturevalue("daemon")} if request.param == "daemon" else {}


@pytest.fixture
def python():
    """python(code, *arguments) starts an interpreter whose standard streams are pipes."""
    with contextlib.ExitStack() as stack:

        def start(code, *arguments):
            line = [sys.executable, "-uc", textwrap.dedent(code), *arguments]
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            process = stack.enter_context(subprocess.Popen(line, text=True, **pipes))
            stack.callback(process.kill)
            return process

        yield start
