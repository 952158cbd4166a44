"""The processes that run beside the timed ones: a daemon, and the server of a slow mount."""

import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from cases import SLOW_OPEN_MS, SLOWFS
from model import Unavailable
from sources import require

START_SECONDS = 600  # A daemon loads its tree first.
STOP_SECONDS = 5


@contextmanager
def server(
    command: Sequence[str | Path], is_ready: Callable[[], bool], cwd: Path | None = None
) -> Iterator[None]:
    with tempfile.TemporaryFile("w+", errors="backslashreplace") as log:
        child = subprocess.Popen(command, stdout=log, stderr=log, cwd=cwd)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_ready():
                if child.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise Unavailable(
                        f"{Path(command[0]).name} did not start: {log.readline().strip()}"
                    )
                time.sleep(0.02)
            yield
        finally:
            child.terminate()
            try:
                child.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()


def daemon(command: Sequence[str], path: Path) -> AbstractContextManager[None]:
    def listens() -> bool:
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
            return probe.connect_ex(str(path)) == 0

    return server(command, listens)


def slow_mount(tree: Path, point: Path) -> AbstractContextManager[None]:
    """slowfs unmounts itself as it ends."""
    require(SLOWFS)
    point.mkdir(parents=True, exist_ok=True)
    settings = f"mirror,open_us={1000 * SLOW_OPEN_MS}"
    return server([SLOWFS, "-o", settings, point], point.is_mount, tree)
