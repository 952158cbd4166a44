"""A daemon beside mounts that hang or hide their changes, and clients and files that hog it."""

import contextlib
import fcntl
import os
import signal
import struct
import subprocess
import time

import pytest
from daemon_kit import SANITIZED, Daemon, RawClient, eventually, write
from tree_kit import fill, needs_mounts, needs_user_namespace, with_few_watches, works
from trees import odd_fs

ADD_KEY, REMOVE_KEY, SET_POLICY = 0xC0506617, 0xC0406618, 0x800C6613


@pytest.fixture
def gate(top):
    """Holds every open of a file on the mount top/mount, until it is opened."""
    gate = odd_fs.Gate()
    files = {str(i): odd_fs.Node(data=b"x", gate=gate) for i in range(40)}
    (top / "mount").mkdir()
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(odd_fs.mounted(odd_fs.directory(files), top / "mount"))
        except OSError as error:
            pytest.skip(f"FUSE needs root and /dev/fuse: {error}")
        yield gate


@contextlib.contextmanager
def stuck_daemon(gate, *arguments):
    with Daemon(*arguments, loaded=False) as daemon:
        try:
            eventually(lambda: gate.waiting)
            yield daemon
        finally:
            gate.open()


def test_a_hung_mount_holds_up_only_the_requests_for_it(top, tmp_path, gate):
    other = fill(tmp_path / "other")
    with stuck_daemon(gate, "--watch", top, "--watch", other) as daemon:
        with daemon.start("cat", top) as whole:
            eventually(lambda: [tree["loading"] for tree in daemon.status()["trees"]] == [1, 0])
            daemon("watch", fill(tmp_path / "third"))
            write(top / "lib/new/file", b"new")
            write(top / "a0", b"edited")
            for directory in other, top / "lib/new", top / "lib", tmp_path / "third":
                daemon.assert_fresh_from_memory(directory)
            daemon.assert_fresh(fill(tmp_path / "unwatched"))
            assert daemon("cat", "--max-depth=1", top).stdout == b"// a.dart\nedited"
            assert daemon.totals("--exclude=mount/", top)["files"] == 5
            write(top / ".gitignore", b"/mount\n")
            assert daemon.totals("--gitignore", top)["files"] == 5
            totals = daemon.totals("--one-file-system", top)
            assert (totals["files"], totals["skipped"], totals["engine"]) == (5, 1, "resident")
            assert whole.poll() is None
            gate.open()
            assert whole.stdout.read().endswith(b"x" * 40)
        eventually(lambda: "listening on" in daemon.log)


@pytest.mark.parametrize("watched", [True, False])
def test_clients_that_are_killed_on_a_hung_mount_give_up_their_places(top, gate, watched):
    with Daemon("--max-clients=2") as daemon, contextlib.ExitStack() as stack:
        stack.callback(gate.open)
        for turn in range(4):
            requests = daemon.status()["requests"]
            with daemon.start(
                *(["watch"] if watched and not turn else ["cat", "-j1"]), top
            ) as client:
                eventually(lambda: len(gate.waiting) > (0 if watched else turn))  # noqa: B023
                eventually(lambda: not turn or daemon.status()["requests"] > requests)  # noqa: B023
                client.kill()
            eventually(lambda: daemon.status()["clients"] == 0)
        daemon.assert_fresh(top / "lib")


def test_unwatch_does_not_wait_for_a_hung_load(top, gate):
    with Daemon() as daemon, daemon.start("watch", top) as watch, contextlib.ExitStack() as stack:
        stack.callback(gate.open)
        eventually(lambda: gate.waiting)
        daemon("unwatch", top)
        assert b"unwatched while it was being read" in watch.stderr.read()
        assert not daemon.status()["trees"]


def test_sigterm_during_a_stuck_load_removes_the_socket_and_tells_the_clients(top, gate):
    with stuck_daemon(gate, "--watch", top) as daemon, daemon.start("cat", top) as client:
        eventually(lambda: daemon.status()["requests"])
        daemon.process.terminate()
        assert b"the daemon is stopping" in client.stderr.read()
        assert (client.wait(), os.path.exists(daemon.socket)) == (2, False)


def test_status_and_unwatch_are_answered_at_the_limit_on_clients(top):
    with Daemon("--watch", top, "--max-clients=1") as daemon, RawClient(daemon):
        assert b"at its limit of 1 clients" in daemon("ls", top, status=2).stderr
        eventually(lambda: daemon.status()["clients"] == 1)
        daemon("unwatch", top)


@needs_user_namespace
def test_a_request_polls_only_what_it_names(top):
    for i in range(200):
        write(top / f"crowd/{i}", b"old")
    with Daemon("--watch", top, prefix=with_few_watches(2)) as daemon:
        for i in range(200):
            write(top / f"crowd/{i}", b"newer")
        loaded = daemon.status()["files_loaded"]
        daemon.assert_fresh_from_memory(top / "lib")
        daemon("cat", "--exclude=crowd/", top)
        assert daemon.status()["files_loaded"] == loaded
        daemon.assert_fresh_from_memory(top)
        assert daemon.status()["files_loaded"] == loaded + 200


def test_a_large_file_that_keeps_growing_is_read_again_only_once_it_rests(daemon, top):
    write(top / "log", bytes(5 << 20))
    daemon.assert_fresh_from_memory(top)
    loaded = daemon.status()["files_loaded"]
    for _ in range(5):
        with (top / "log").open("ab") as log:
            log.write(b"more")
        assert daemon.totals(top)["engine"] == "resident"  # It lexes only the Dart files.
    assert daemon.status()["files_loaded"] < loaded + 5
    daemon.assert_fresh(top)
    eventually(lambda: daemon.status()["trees"][0]["resident_files"] == 9)
    daemon.assert_fresh_from_memory(top)


def test_stopped_clients_cannot_take_memory_past_the_limit(tmp_path):
    def rewrite(turn):
        for i in range(160):
            write(tmp_path / "top" / f"{i:03}", bytes([turn]) * 100_000)

    rewrite(0)
    with (
        Daemon("--watch", tmp_path / "top", "--memory=24M") as daemon,
        contextlib.ExitStack() as stack,
    ):
        for turn in range(1, 7):
            client = stack.enter_context(daemon.start("cat", tmp_path / "top"))
            stack.callback(client.kill)
            os.read(client.stdout.fileno(), 1)
            client.send_signal(signal.SIGSTOP)
            rewrite(turn)
        daemon.assert_fresh(tmp_path / "top")

        def tells_the_truth():
            status = daemon.status()
            return abs(status["memory_bytes"] + status["queue_bytes"] - daemon.shared_bytes()) < 3e6

        eventually(tells_the_truth)
        assert 20e6 < daemon.status()["memory_bytes"] <= 24 << 20
        assert daemon.status()["queue_bytes"] < 6 * 2e6 * (os.cpu_count() + 2)
        stack.close()
        eventually(lambda: daemon.status()["trees"][0]["resident_files"] == 160)


@pytest.mark.skipif(SANITIZED, reason="it takes much memory, and the store's own test covers it")
def test_large_files_need_no_descriptor_each(tmp_path):
    for i in range(20):
        with (tmp_path / str(i)).open("wb") as file:
            file.truncate((4 << 20) + 1)
    with Daemon("--watch", tmp_path, prefix=["prlimit", "--nofile=128"]) as daemon:
        assert daemon.status()["trees"][0]["resident_files"] == 20
        assert "--memory" not in daemon.log


@contextlib.contextmanager
def mounted(point, *arguments):
    point.mkdir(exist_ok=True)
    if not works("mount", *arguments, point):
        pytest.skip(f"this machine cannot mount {arguments}")
    try:
        yield point
    finally:
        subprocess.run(["umount", "--lazy", point], check=True)


@needs_mounts
def test_a_write_to_a_lower_file_with_two_links_is_seen_on_overlayfs(top, tmp_path):
    os.link(top / "a0", top / "lib/alias")
    for name in "upper", "work":
        (tmp_path / name).mkdir()
    layers = f"lowerdir={top},upperdir={tmp_path}/upper,workdir={tmp_path}/work"
    with (
        mounted(tmp_path / "merged", "-t", "overlay", "-o", layers, "overlay") as merged,
        Daemon("--watch", merged) as daemon,
    ):
        subprocess.run(["mount", "-o", "remount", merged], check=True)
        daemon.assert_fresh_from_memory(merged)
        for name in "a0", "lib/alias":
            with (merged / name).open("ab") as file:
                file.write(b"edited")
            daemon.assert_fresh_from_memory(merged)


def control(directory, request, argument):
    fd = os.open(directory, os.O_RDONLY)
    try:
        return fcntl.ioctl(fd, request, argument)
    finally:
        os.close(fd)


@needs_mounts
def test_an_encrypted_directory_follows_its_key(tmp_path):
    image = tmp_path / "image"
    subprocess.run(["mkfs.ext4", "-qO", "encrypt", "-b", "4096", image, "8M"], check=True)
    key = struct.pack("I36xI36x", 2, 64) + bytes(range(64))
    with mounted(tmp_path / "disk", "-o", "loop", image) as disk:
        try:
            identifier = control(disk, ADD_KEY, key)[8:24]
        except OSError as error:
            pytest.skip(f"this kernel has no fscrypt: {error}")
        (disk / "secret").mkdir()
        control(disk / "secret", SET_POLICY, struct.pack("4B4x16s", 2, 1, 4, 0, identifier))
        fill(disk / "secret")
        removal = struct.pack("I4x16s40x", 2, identifier)
        control(disk, REMOVE_KEY, removal)
        with Daemon("--watch", disk) as daemon:
            assert b"a.dart" not in daemon("ls", disk).stdout
            control(disk, ADD_KEY, key)
            daemon.assert_fresh_from_memory(disk)
            control(disk, REMOVE_KEY, removal)
            assert b"a.dart" not in daemon("ls", disk).stdout


def test_a_large_file_that_is_opened_and_not_written_stays_in_memory(tmp_path):
    write(tmp_path / "large", bytes(30 << 20))
    eventually(lambda: time.time() - (tmp_path / "large").stat().st_ctime > 2.1)
    with Daemon("--watch", tmp_path) as daemon:
        cursor = daemon.totals(tmp_path)["cursor"]
        for pause in range(0, 60, 4):  # Some requests come while the daemon reads it by itself.
            (tmp_path / "large").open("r+b").close()
            time.sleep(pause / 1000)
            assert daemon("ls", "--since", cursor, tmp_path).stdout == b""
            assert daemon.status()["trees"][0]["resident_files"] == 1


@needs_mounts
@needs_user_namespace
def test_a_mount_that_git_ceases_to_ignore_during_a_request_is_not_served_stale(top):
    # The client stops reading well before z, since these do not fit in its queue.
    long = top.joinpath("bulk", *["x" * 250] * 12)
    for i in range(6000):
        write(long / f"{i // 100}/{i}", b"")
    write(top / "z/.gitignore", b"mount\n")
    (top / "z/mount").mkdir()
    subprocess.run(["mount", "-t", "ramfs", "none", top / "z/mount"], check=True)
    try:
        with Daemon("--watch", top, prefix=with_few_watches(1)) as daemon:
            write(top / "z/mount/new", b"")
            with daemon.start("ls", "-j1", "--gitignore", top) as client:
                client.stdout.read(1)
                write(top / "z/.gitignore", b"")
                output, complaints = client.communicate()
            # Another program's mount has everything read again, which is right too.
            assert b"z/mount/new" in output or b"z/mount: git ceased to ignore" in complaints
    finally:
        subprocess.run(["umount", top / "z/mount"], check=True)
