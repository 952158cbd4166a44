"""What the tests of trees and of selection share."""

import contextlib
import copy
import os
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path


def make_tree(root, files):
    """Writes `files`, which maps paths to text or bytes, under `root`."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(content))
    return root


def split_paths(output):
    return [os.fsdecode(path) for path in output.split(b"\0")[:-1]]


def listed(run, source, *flags, **options):
    """The paths that `ls` prints, in its order, relative to the source."""
    paths = split_paths(run("ls", "-0", *flags, source, **options).stdout)
    assert all(path.startswith(f"{source}/") for path in paths)
    return [path.removeprefix(f"{source}/") for path in paths]


def git(directory, *arguments, stdin=None):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "-C", directory, *arguments]
    result = subprocess.run(command, input=stdin, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def commit_tree(root, files, *init_flags):
    make_tree(root, files)
    git(root, "init", "-q", "--template=", *init_flags)
    git(root, "add", "--force", ".")
    git(root, "commit", "-qm", "files")
    return root


@contextlib.contextmanager
def confined(way, *wrapper):
    """Gives `way` again, with the command and any daemon both started by `wrapper`."""
    run = copy.copy(way)
    run.flags = list(way.flags)
    run.argv = lambda *arguments: [*wrapper, *type(way).argv(run, *arguments)]
    if "--socket" not in run.flags:
        yield run
        return
    with tempfile.TemporaryDirectory() as directory:
        path = run.flags[run.flags.index("--socket") + 1] = f"{directory}/socket"
        with subprocess.Popen([*wrapper, way.path, "serve", "--socket", path]) as daemon:
            try:
                with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
                    while probe.connect_ex(path) != 0:
                        assert daemon.poll() is None, "the daemon did not start"
                        time.sleep(0.01)
                yield run
            finally:
                daemon.terminate()


def allow_ctrl_c():
    """For `preexec_fn`. A shell starts its background jobs with SIGINT ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def open_files(pid):
    """The size of each file that a process has open, by its path. It may close one at any time."""
    sizes = {}
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            sizes[os.readlink(descriptor)] = descriptor.stat().st_size
    return sizes
