"""The daemon's life, and its clients: well-behaved, killed and rude."""

import contextlib
import fcntl
import json
import mmap
import os
import random
import resource
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import termios
import time

import daemon_kit as kit
import pytest
from daemon_kit import RINGFEED, Daemon, RawClient, eventually, write

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """Larger than a queue's window, so that a client which stops reading stops its feed."""
    top = tmp_path_factory.mktemp("tree")
    dice = random.Random(1)
    for i in range(240):
        write(top / f"d{i % 7}" / f"f{i}", dice.randbytes(100) * (2000 if i % 2 else 3))
    return top


def run(*arguments, **options):
    return subprocess.run(
        [RINGFEED, *arguments], capture_output=True, timeout=120, check=False, **options
    )


def test_the_socket_is_private_and_goes_with_the_daemon():
    with Daemon() as daemon:
        assert stat.S_IMODE(os.stat(daemon.socket).st_mode) == 0o600
        daemon.process.terminate()
        assert daemon.process.wait() == 0
        assert not os.path.exists(daemon.socket)


def test_the_default_socket_is_in_the_runtime_directory(tree):
    with tempfile.TemporaryDirectory() as home, Daemon(path=f"{home}/ringfeed.sock") as daemon:
        assert run("ls", "--daemon", tree, env={"XDG_RUNTIME_DIR": home}).returncode == 0
        assert run("ls", tree, env={"RINGFEED_SOCKET": daemon.socket}).returncode == 0
        assert daemon.status()["requests"] == 2


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["serve"], b"XDG_RUNTIME_DIR is not set"),
        (["serve", "--socket", "x" * 200], b"at most 107 bytes"),
        (["serve", "--socket", "missing/s"], b"missing/s: cannot listen: No such file"),
        (["serve", "--socket", "file"], b"file: cannot listen: it exists and is not a socket"),
        (["serve", "--socket", "s", "--watch", "file"], b"file: cannot watch it: Not a directory"),
        (["serve", "--socket", "s", "--memory", "lots"], b"memory takes a size"),
        (["serve", "--socket", "s", "--max-clients", "0"], b"from 1 to 4096"),
        (["status", "--socket", "s"], b"s: no daemon is listening"),
        (["ls", "--socket", "s", "."], b"s: no daemon is listening"),
    ],
)
def test_bad_usage_is_explained_and_destroys_nothing(tmp_path, arguments, complaint):
    write(tmp_path / "file", b"precious")
    result = run(*arguments, cwd=tmp_path, env={})
    assert result.returncode == 2
    assert complaint in result.stderr
    assert kit.read_tree(tmp_path) == {str(tmp_path / "file"): b"precious"}


def test_a_live_socket_is_not_taken_but_a_dead_one_is(tree):
    with Daemon() as first:
        second = run("serve", "--socket", first.socket)
        assert second.returncode == 2
        assert b"already listening" in second.stderr
        first.assert_fresh(tree)
        first.process.kill()
        first.process.wait()
        assert os.path.exists(first.socket)
        with Daemon(path=first.socket) as third:
            third.assert_fresh(tree)


@pytest.mark.parametrize(
    ("how", "complaint"), [(signal.SIGKILL, b"went away"), (signal.SIGTERM, b"is stopping")]
)
def test_a_daemon_that_dies_mid_feed_gives_exit_2(tree, how, complaint):
    with Daemon() as daemon, daemon.start("cat", tree, tree, tree) as client:
        client.stdout.read(1)
        daemon.process.send_signal(how)
        assert daemon.process.wait(120) == (0 if how == signal.SIGTERM else -how)
        _, errors = client.communicate(timeout=120)
        assert client.returncode == 2
        assert complaint in errors


def test_a_daemon_stops_while_it_waits_on_a_client_s_pipe():
    with Daemon() as daemon, daemon.start("cat", "-", stdin=subprocess.PIPE) as client:
        eventually(lambda: daemon.status()["requests"] == 1)
        daemon.process.terminate()
        assert daemon.process.wait(120) == 0
        assert client.wait(120) == 2
        assert "stuck" not in daemon.log


def test_sources_mean_what_they_mean_to_the_client(tmp_path):
    write(tmp_path / "here", b"relative ")
    with Daemon(cwd="/") as daemon:
        result = daemon("cat", "here", "/dev/stdin", cwd=tmp_path, input=b"piped")
        assert result.stdout == b"relative piped"
        assert daemon("cat", "-T", "-", cwd=tmp_path, input=b"here\n").stdout == b"relative "


def test_any_number_of_sources_fits_under_few_descriptors(tmp_path):
    names = [str(i) for i in range(300)]
    for name in names:
        write(tmp_path / name, name.encode() + b",")
    with Daemon() as daemon:
        result = daemon(
            "cat",
            *names,
            cwd=tmp_path,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)),
        )
        assert result.stdout.decode().split(",")[:-1] == names


def test_options_longer_than_a_message_arrive_whole(tree):
    excludes = [f"--exclude={i}{'x' * 1000}" for i in range(100)] + ["--exclude=d0"]
    with Daemon() as daemon:
        assert daemon("ls", *excludes, tree).stdout == run("ls", "--exclude=d0", tree).stdout


@needs_root
def test_another_user_is_refused_even_with_the_mode_opened():
    with Daemon() as daemon:
        os.chmod(daemon.socket, 0o666)
        daemon.program = shutil.copy(RINGFEED, daemon.home.name)
        for request in (["ls", daemon.home.name], ["status"]):
            result = daemon(*request, user=NOBODY, status=2)
            assert b"serves only its own user" in result.stderr
            assert not result.stdout
        assert daemon.status()["refusals"] == 2


@needs_root
def test_a_client_sends_nothing_to_another_user_s_daemon(tree):
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o755)
        with Daemon(program=shutil.copy(RINGFEED, home), user=NOBODY) as daemon:
            assert b"belongs to another user" in daemon("ls", tree, user=0, status=2).stderr


def test_clients_past_the_limit_are_told_so(tree):
    with Daemon("--max-clients", "2") as daemon:
        with RawClient(daemon), RawClient(daemon):
            assert b"limit of 2 clients" in daemon("ls", tree, status=2).stderr
        daemon("ls", tree)


def test_a_daemon_with_32_descriptors_serves_one_client_after_another(tree):
    with Daemon("--watch", tree, prefix=["prlimit", "--nofile=32"]) as daemon:
        assert "allows only 1 clients" in daemon.log
        for _ in range(20):
            assert daemon("ls", tree).stdout.count(b"\n") == 240
        daemon.assert_fresh(tree)


def send_noise(client):
    client.socket.send(random.Random(2).randbytes(500))


def send_a_huge_packet(client):
    client.send(kit.HELLO, b"ringfeed" + bytes(100_000), number=1)


def send_a_later_version(client):
    client.hello(version=2)


def send_a_root_first(client):
    client.send(kit.ROOT, b"x", number=1, fds=[client.socket.fileno()])


def send_many_descriptors(client):
    client.hello()
    client.send(kit.START, fds=[2] * 20)


def send_an_unknown_option(client):
    client.hello()
    client.send(kit.SETTINGS, b"colour\0blue\0")
    client.send(kit.START)


def send_endless_options(client):
    client.hello()
    with contextlib.suppress(ConnectionError):
        while True:
            client.send(kit.SETTINGS, b"x" * 60_000)


def send_roots_unasked(client):
    client.hello()
    client.send(kit.START)
    reading, writing = os.pipe()  # The loader waits on the first for ever.
    client.received += [reading, writing]
    with contextlib.suppress(ConnectionError):
        for _ in range(20):
            client.send(kit.ROOT, b"x", number=1, fds=[reading])


@pytest.mark.parametrize(
    ("misdeed", "reason"),
    [
        (send_noise, "malformed"),
        (send_a_huge_packet, "malformed"),
        (send_a_later_version, "protocol 2"),
        (send_a_root_first, "out of turn"),
        (send_many_descriptors, "malformed"),
        (send_an_unknown_option, "unknown option 'colour'"),
        (send_endless_options, "more than 4 MiB"),
        (send_roots_unasked, "than were asked for"),
    ],
)
def test_garbage_is_refused_and_costs_nothing(tree, misdeed, reason):
    with Daemon() as daemon:
        before = daemon.descriptors()
        with RawClient(daemon) as client:
            misdeed(client)
            assert reason in client.expect(kit.REFUSED)[0]
            eventually(lambda: daemon.descriptors() == before)
        assert daemon("ls", tree).stdout == run("ls", tree).stdout


@pytest.mark.parametrize("watched", [False, True])
def test_clients_that_scribble_or_never_read_harm_no_other(tree, watched):
    dice = random.Random(3)
    with Daemon(*["--watch", tree] * watched) as daemon, RawClient(daemon) as idler:
        idler.request(tree)
        for _ in range(10):
            with RawClient(daemon) as scribbler:
                scribbler.request(tree)
                with mmap.mmap(scribbler.expect(kit.RING)[1][0], 0) as ring:
                    for _ in range(20):
                        ring[:] = dice.choice([dice.randbytes(len(ring)), b"\1" * len(ring)])
                        scribbler.send(kit.WAKE)
        daemon.assert_fresh(tree)


def test_a_client_that_never_reads_keeps_few_descriptors_in_flight(tmp_path):
    for i in range(8):
        write(tmp_path / str(i), bytes(5 << 20))  # A slab each.
    with Daemon("--watch", tmp_path) as daemon, RawClient(daemon) as idler:
        idler.request(tmp_path)
        idler.expect(kit.RING)
        daemon.assert_fresh(tmp_path)
        unread = fcntl.ioctl(idler.socket, termios.FIONREAD, bytes(4))
        assert int.from_bytes(unread, sys.byteorder) <= 3 * 16


def test_a_client_can_neither_write_nor_resize_what_it_is_lent(tree):
    with Daemon("--watch", tree) as daemon, RawClient(daemon) as client:
        client.request(tree)
        ring, arena, slab = (client.expect(k)[1][0] for k in (kit.RING, kit.SEGMENT, kit.SEGMENT))
        for fd in (ring, arena, slab):
            with pytest.raises(PermissionError):
                os.ftruncate(fd, 0)
        for fd in (arena, slab):
            with pytest.raises(PermissionError):
                mmap.mmap(fd, 0)
            with pytest.raises(PermissionError):
                os.write(fd, b"x")


def serve_64_at_once(daemon, sources, expected):
    clients = [daemon.start("cat", "--glob=f?", sources[i % 2]) for i in range(64)]
    eventually(lambda: daemon.status()["clients"] == 64)  # Each is held up by its full pipe.
    for client in clients:
        assert client.communicate(timeout=300) == (expected, b"")
        assert client.returncode == 0


def test_crowds_and_killed_clients_leave_the_daemon_as_it_was(tree, tmp_path):
    sources = [tree, shutil.copytree(tree, tmp_path / "unwatched")]
    expected = run("cat", "--glob=f?", tree).stdout
    dice = random.Random(4)
    with Daemon("--watch", tree) as daemon:
        descriptors, shared = daemon.descriptors(), daemon.figure("RssShmem")
        private = daemon.figure("RssAnon")
        serve_64_at_once(daemon, sources, expected)

        for _ in range(100 if kit.SANITIZED else 1000):
            with daemon.start("cat", dice.choice(sources)) as client:
                if dice.random() < 0.1:
                    client.stdout.read(dice.randrange(1 << 20))
                time.sleep(dice.random() * 0.003)
                client.kill()
        assert daemon.status()["requests"] > 64 + 5
        eventually(lambda: daemon.descriptors() == descriptors)
        assert daemon.figure("RssShmem") <= shared
        # A sanitizer holds on to freed memory, and looks for leaks itself.
        eventually(lambda: kit.SANITIZED or daemon.figure("RssAnon") <= private + 2048)
        daemon.assert_fresh_from_memory(tree)


def test_systemd_passes_the_socket_hears_of_readiness_and_gets_priorities(tree):
    with (
        tempfile.TemporaryDirectory() as home,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
        open(f"{home}/journal", "w+") as journal,
    ):
        listener.bind(f"{home}/socket")
        listener.listen()
        manager.bind(f"{home}/notify")
        manager.settimeout(120)
        stream = os.fstat(journal.fileno())
        settings = {
            "LISTEN_FDS": "1",
            "NOTIFY_SOCKET": f"{home}/notify",
            "JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}",
        }
        start = 'LISTEN_PID=$$ exec "$@" 3<&0 </dev/null'
        argv = ["sh", "-c", start, "sh", RINGFEED, "serve", "--watch", tree]
        daemon = subprocess.Popen(argv, stdin=listener, stderr=journal, env=os.environ | settings)
        try:
            assert manager.recv(100) == b"READY=1"
            status = json.loads(run("status", "--json", "--socket", f"{home}/socket").stdout)
            assert status["trees"][0]["resident_files"] == 240
        finally:
            daemon.terminate()
        assert manager.recv(100) == b"STOPPING=1"
        assert daemon.wait() == 0
        assert os.path.exists(f"{home}/socket")
        journal.seek(0)
        assert f"<6>listening on {home}/socket\n" in journal.readlines()


def test_status_keeps_an_odd_name_harmless_in_each_format(tmp_path):
    top = tmp_path / os.fsdecode(b'a"b\\c\n\x1b\xff')
    write(top / "file", b"12345")
    with Daemon("--watch", top) as daemon:
        daemon("ls", top)
        eventually(lambda: daemon.status()["clients"] == 0)
        status = daemon.status()
        assert (status["requests"], status["resident_requests"]) == (1, 1)
        assert status["trees"][0]["path"] == f'{tmp_path}/a"b\\c\n\x1b\\xff'
        assert status["trees"][0]["resident_bytes"] == 5

        escaped = rf'{tmp_path}/a"b\\c\x0a\x1b\xff'
        assert f"watching {escaped}\n" in daemon("status").stdout.decode()
        assert f"watching {escaped}: 1 files" in daemon.log
        metrics = daemon("status", "--prometheus").stdout.decode().splitlines()
        label = escaped.replace("\\", "\\\\").replace('"', '\\"')
        assert f'ringfeed_tree_bytes{{path="{label}"}} 5' in metrics
        assert "# TYPE ringfeed_requests_total counter" in metrics
        assert "ringfeed_requests_total 1" in metrics
