"""A daemon of a test's own, and a client that speaks the protocol by hand."""

import contextlib
import json
import os
import signal
import socket
import stat
import struct
import subprocess
import tempfile
import time
from pathlib import Path

RINGFEED = os.path.abspath(
    os.environ.get("RINGFEED", Path(__file__).resolve().parents[2] / "build" / "ringfeed")
)
SANITIZED = any(mark in Path(RINGFEED).read_bytes() for mark in (b"__asan_init", b"__tsan_init"))

HELLO, SETTINGS, START, ROOT, NO_MORE_ROOTS, ASK_STATUS, WAKE, REFUSED, RING, SEGMENT = range(1, 11)
LAST = 1


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)


def read_tree(top):
    """Every regular file's content, by path, as a fresh read of the disk gives it."""
    files = {}
    for directory, _, names in os.walk(top):
        for name in names:
            path = os.path.join(directory, name)
            if stat.S_ISREG(os.lstat(path).st_mode):
                with open(path, "rb") as file:
                    files[path] = file.read()
    return files


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


class Daemon:
    """`ringfeed serve ARGUMENTS...`, under `prefix`. It must stop cleanly at the end."""

    def __init__(self, *arguments, prefix=(), path=None, program=RINGFEED, loaded=True, **options):
        self.home = tempfile.TemporaryDirectory()
        os.chmod(self.home.name, 0o777)
        self.socket = path or os.path.join(self.home.name, "socket")
        self.log_path = Path(self.home.name, "log")
        self.program = program
        self.options = options
        with self.log_path.open("wb") as log:
            argv = [*prefix, program, "serve", "--socket", self.socket, *arguments]
            self.process = subprocess.Popen(argv, stderr=log, **options)
        is_up = (lambda: "listening on" in self.log) if loaded else Path(self.socket).exists
        eventually(lambda: is_up() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.wait(120) == 0 or failure, self.log
        self.home.cleanup()

    @property
    def log(self):
        return self.log_path.read_text()

    def argv(self, command, *arguments):
        return [self.program, command, "--socket", self.socket, *arguments]

    def __call__(self, command, *arguments, status=0, prefix=(), **options):
        argv = [*prefix, *self.argv(command, *arguments)]
        options = {**self.options, **options}
        result = subprocess.run(argv, capture_output=True, timeout=300, check=False, **options)
        assert status is None or result.returncode == status, result.stderr
        return result

    def start(self, command, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(self.argv(command, *arguments), **{**pipes, **options})

    @contextlib.contextmanager
    def suspended(self):
        """The daemon sees all that is done meanwhile as one change, however slow we are."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def status(self):
        return json.loads(self("status", "--json").stdout)

    def settled_status(self):
        """The status once every change so far has been read: `status` itself waits for nothing."""
        eventually(lambda: not any(tree["pending"] for tree in self.status()["trees"]))
        return self.status()

    def totals(self, *arguments):
        return json.loads(self("lex", "--json", *arguments, status=None).stdout)

    def assert_fresh(self, top):
        """A request equals a fresh read of the disk."""
        files = read_tree(top)
        paths = sorted(files, key=os.fsencode)
        assert self("cat", top).stdout == b"".join(files[path] for path in paths)
        assert os.fsdecode(self("ls", "-0", top).stdout).split("\0")[:-1] == paths

    def assert_fresh_from_memory(self, top):
        self.assert_fresh(top)
        assert self.totals(top)["engine"] == "resident"

    def shared_bytes(self):
        """The memory in all of its memfds, mapped or not."""
        total = 0
        for fd in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                total += fd.stat().st_blocks * 512 if "memfd:" in os.readlink(fd) else 0
        return total

    def descriptors(self):
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def figure(self, name):
        """A number from /proc/PID/status. Sizes are in KiB."""
        text = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(text.split(f"\n{name}:")[1].split()[0])


class RawClient:
    def __init__(self, daemon):
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.socket.settimeout(120)
        self.socket.connect(daemon.socket)
        self.received = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
        for fd in self.received:
            os.close(fd)

    def send(self, kind, text=b"", *, flags=0, number=0, fds=()):
        packet = struct.pack("IIIi", kind, flags, number, 0) + text
        socket.send_fds(self.socket, [packet], fds)

    def hello(self, version=1):
        self.send(HELLO, b"ringfeed", number=version)

    def request(self, directory):
        self.hello()
        self.send(START)
        fd = os.open(directory, os.O_RDONLY)
        self.send(ROOT, b"tree", flags=LAST, number=4, fds=[fd])
        os.close(fd)

    def expect(self, wanted):
        """The text and descriptors of the next message of a type."""
        while True:
            try:
                packet, fds, _, _ = socket.recv_fds(self.socket, 1 << 17, 2)
            except ConnectionResetError:
                continue
            assert packet, "the daemon hung up"
            self.received += fds
            if struct.unpack_from("I", packet)[0] == wanted:
                return packet[16:].decode(), fds
