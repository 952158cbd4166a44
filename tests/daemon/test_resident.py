"""Watched trees: after anything at all, a request equals a fresh read of the disk."""

import contextlib
import json
import mmap
import os
import random
import shutil
import subprocess
import tarfile
import tempfile
import threading
from pathlib import Path

import pytest
from daemon_kit import RINGFEED, Daemon, eventually, read_tree, write
from meddler import Meddler
from tree_kit import (
    assert_reset,
    changes,
    fill,
    git,
    needs_mounts,
    needs_user_namespace,
    with_few_watches,
)
from trees import odd_fs

NOBODY = 65534


def assert_as_a_walk(daemon, *arguments, **options):
    """The same output, complaints, exit status and totals. Returns the daemon's engine."""
    for command in (["ls", "-l", "--json"], ["cat", "--tar"], ["lex", "--json"]):
        argv = [daemon.program, *command, *arguments]
        walked = subprocess.run(argv, capture_output=True, check=False, **options)
        served = daemon(*command, *arguments, status=walked.returncode)
        assert served.stderr == walked.stderr
        assert command[0] == "lex" or served.stdout == walked.stdout
    walked, served = json.loads(walked.stdout), json.loads(served.stdout)
    for key in ("files", "bytes", "tokens", "failed", "skipped"):
        assert served[key] == walked[key]
    return served["engine"]


@pytest.fixture(scope="module", params=["all in memory", "half on disk"])
def rich(request, tmp_path_factory):
    top = fill(tmp_path_factory.mktemp("rich"))
    write(top / os.fsdecode(b"lib/odd\n\xff.dart"), b"x")
    write(top / "lib/large.dart", b"a " * 3_000_000)
    write(top / ".gitignore", b"*.txt\n/a.b/\n")
    write(top / "lib/.gitignore", b"*.dart\n!f.dart\n")
    (top / "a/link.dart").symlink_to("../lib")
    os.mkfifo(top / "lib/pipe.dart")
    with tarfile.open(top / "a/pack.tar", "w") as archive:
        archive.add(top / "a.dart", "inner.dart")
    git(top, "init", "-q", "--template=")
    git(top, "add", "-f", "a/c/d.txt")
    memory = ["--memory", "200"] if request.param == "half on disk" else []
    with Daemon("--watch", top, *memory, cwd=top) as daemon:
        yield top, daemon


@pytest.mark.parametrize(
    "arguments",
    [
        ".",
        "./",
        "a lib/ a/c/.. hollow",
        "a/link.dart",
        "--ext txt,g .",
        "--glob a/** --exclude c .",
        "--max-depth 0 .",
        "--max-depth 2 .",
        "--shard 1/3 .",
        "--gitignore .",
        "--gitignore a lib",
        "--one-file-system .",
        "--max-file-size 12 .",
        "-L a.b lib",
        "--archives lib",
        "-L .",
        "--archives .",
        "a.dart lib missing",
    ],
)
def test_every_filter_gives_what_a_walk_gives(rich, arguments):
    top, daemon = rich
    engine = assert_as_a_walk(daemon, *arguments.split(), cwd=top)
    if daemon.status()["memory_limit_bytes"] > 200 and arguments != "--max-file-size 12 .":
        assert (engine == "resident") == (arguments not in ("-L .", "--archives ."))


def test_a_request_reads_nothing_from_the_disk(daemon, top):
    def bytes_read():
        return int(Path(f"/proc/{daemon.process.pid}/io").read_text().split()[1])

    write(top / "large", bytes(1 << 20))
    daemon.assert_fresh(top)
    before = bytes_read()
    assert len(daemon("cat", "--engine", "threads", top).stdout) > 1 << 20
    assert bytes_read() - before < 1 << 16


def save_by_rename(top):
    write(top / "a/.b.dart.tmp", b"saved")
    os.replace(top / "a/.b.dart.tmp", top / "a/b.dart")


def move_a_directory_in(top):
    fill(top.parent / "outside").rename(top / "a/in")


def move_a_directory_out(top):
    (top / "a").rename(top.parent / "out")
    write(top.parent / "out/c/new", b"not ours")


def move_a_directory_within(top):
    (top / "a").rename(top / "lib/z")


def swap_two_directories(top):
    for old, new in (("a", "t"), ("lib", "a"), ("t", "lib")):
        (top / old).rename(top / new)


def fill_a_new_directory_at_once(top):
    for i in range(200):
        write(top / "new" / str(i % 9) / "deeper" / str(i), b"%d" % i)


def turn_files_directories_and_links_into_each_other(top):
    (top / "a0").unlink()
    fill(top / "a0")
    shutil.rmtree(top / "a")
    write(top / "a", b"a file now")
    shutil.rmtree(top / "lib")
    (top / "lib").symlink_to("a0")


def write_through_a_hard_link_outside(top):
    os.link(top / "a.dart", top.parent / "alias")
    yield
    (top.parent / "alias").write_bytes(b"by another name")


def link_in_a_tmpfile_and_write_again(top):
    with open(os.open(top, os.O_TMPFILE | os.O_WRONLY), "wb", buffering=0) as file:
        file.write(b"first")
        directory = os.open(top, os.O_RDONLY)
        os.link(f"/proc/self/fd/{file.fileno()}", "linked", dst_dir_fd=directory)
        os.close(directory)
        yield
        file.write(b" and second")
        yield


def write_through_a_mapping(top):
    with (top / "a.dart").open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[3:4] = b"A"


def write_and_put_the_time_back(top):
    before = (top / "a.dart").stat()
    (top / "a.dart").write_bytes(b"x" * before.st_size)
    os.utime(top / "a.dart", ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_the_root(top):
    top.rename(top.parent / "old")
    write(top / "a.dart", b"another tree")
    yield
    shutil.rmtree(top)
    write(top / "b.dart", b"a third, perhaps with the inode of the second")


def check_out_another_branch(top):
    git(top, "init", "-q", "--template=", "-b", "first")
    git(top, "add", ".")
    git(top, "commit", "-m", "first")
    git(top, "checkout", "-b", "second")
    turn_files_directories_and_links_into_each_other(top)
    git(top, "add", "-A")
    git(top, "commit", "-m", "second")
    yield
    git(top, "checkout", "first")


@pytest.mark.parametrize("watches", ["plenty", pytest.param(3, marks=needs_user_namespace)])
@pytest.mark.parametrize(
    "change",
    [
        save_by_rename,
        move_a_directory_in,
        move_a_directory_out,
        move_a_directory_within,
        swap_two_directories,
        fill_a_new_directory_at_once,
        turn_files_directories_and_links_into_each_other,
        write_through_a_hard_link_outside,
        link_in_a_tmpfile_and_write_again,
        write_through_a_mapping,
        write_and_put_the_time_back,
        replace_the_root,
        check_out_another_branch,
    ],
)
def test_a_request_sees_the_change(top, change, watches):
    prefix = [] if watches == "plenty" else with_few_watches(watches)
    with Daemon("--watch", top, prefix=prefix) as daemon:
        assert (daemon.status()["trees"][0]["polled"] > 0) == bool(prefix)
        assert ("max_user_watches" in daemon.log) == bool(prefix)
        assert ("--directories-only" in daemon.log) == bool(prefix)
        for _ in change(top) or ():
            daemon.assert_fresh_from_memory(top)
        daemon.assert_fresh_from_memory(top)
        for path in read_tree(top):  # Whatever is there now is followed too.
            if os.access(path, os.W_OK):  # Only root can write to git's objects.
                with open(path, "ab") as file:
                    file.write(b"+")
        daemon.assert_fresh_from_memory(top)


def test_changes_lost_in_an_overflow_are_found(daemon, top):
    cursor = daemon.totals(top)["cursor"]
    with daemon.suspended():
        for i in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
            os.chmod(top / ("a0" if i % 2 else "lib/g.g"), 0o644)
        write_and_put_the_time_back(top)
        move_a_directory_within(top)
    daemon.assert_fresh_from_memory(top)
    assert "overflowed" in daemon.log
    assert changes(daemon, top, cursor)[0] == {"a.dart", "lib/z/b.dart", "lib/z/c/d.txt"}


def test_a_tree_too_deep_to_hold_is_read_from_disk(daemon, top):
    write(top.joinpath("a", *"d" * 140), b"deep")
    daemon.assert_fresh(top)
    assert daemon.totals(top)["engine"] != "resident"
    daemon.assert_fresh_from_memory(top / "lib")
    shutil.rmtree(top / "a/d")
    daemon.assert_fresh_from_memory(top)


def test_made_up_files_are_never_held():
    with Daemon("--watch", "/proc/sys/kernel/random") as daemon:
        uuids = {daemon("cat", "--glob=uuid", "/proc/sys/kernel/random").stdout for _ in range(2)}
        assert [len(uuid) for uuid in uuids] == [37, 37]


def test_what_may_not_be_read_fails_as_in_a_walk():
    user = {"user": NOBODY} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o755)
        top = fill(Path(home, "top"))
        with Daemon("--watch", top, program=shutil.copy(RINGFEED, home), **user) as daemon:
            for name, mode in (("a.dart", 0), ("a", 0), ("lib", 0o444)):
                (top / name).chmod(mode)
                assert_as_a_walk(daemon, top, **user)
                daemon("cat", top, status=2)
                (top / name).chmod(0o755)
                daemon.assert_fresh_from_memory(top)


@needs_mounts
def test_mounts_in_the_tree_are_followed(top):
    with Daemon("--watch", top, prefix=["unshare", "-m"]) as daemon:
        inside = ["nsenter", "-m", "-t", str(daemon.process.pid)]
        script = 'mount -t tmpfs none "$1" && echo mounted >"$1/m"'
        subprocess.run([*inside, "sh", "-c", script, "sh", top / "a/c"], check=True)
        assert daemon("cat", top / "a", prefix=inside).stdout == b"// a/b.dart\nmounted\n"
        result = daemon("lex", "--json", "--one-file-system", top / "a", prefix=inside)
        assert (json.loads(result.stdout)["skipped"], daemon.status()["resident_requests"]) == (
            1,
            2,
        )
        daemon.assert_fresh(top)  # From out here, there is no such mount.
        subprocess.run([*inside, "umount", top / "a/c"], check=True)
        daemon.assert_fresh_from_memory(top)


@needs_mounts
def test_a_mount_that_only_the_client_has_is_read(daemon, top):
    (top / "a").rename(top / "a b")
    script = 'mount -t tmpfs none "$0" && echo mounted >"$0/m" && exec "$@"'
    container = ["unshare", "-m", "sh", "-c", script, top / "a b/c"]
    assert daemon("cat", top / "a b", prefix=container).stdout == b"// a/b.dart\nmounted\n"


def test_fuse_is_checked_on_each_request_and_its_sizes_are_not_trusted(tmp_path):
    liar = odd_fs.Node(data=b"longer than it says, ", stated_size=4)
    slow = odd_fs.Node(data=b"in small reads, ", most_per_read=3)
    plain = odd_fs.Node(data=b"old")
    below = odd_fs.directory({"plain": plain}, listed_as=odd_fs.DT_UNKNOWN)
    root = odd_fs.directory({"a": liar, "b": slow, "c": below})
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(odd_fs.mounted(root, tmp_path))
        except OSError as error:
            pytest.skip(f"FUSE needs root and /dev/fuse: {error}")
        daemon = stack.enter_context(Daemon("--watch", tmp_path))
        assert daemon.status()["trees"][0]["resident_files"] == 2
        assert daemon("cat", tmp_path).stdout == b"longer than it says, in small reads, old"
        plain.data = b"changed behind the kernel's back"
        del root.children["a"]
        assert daemon("cat", tmp_path).stdout == b"in small reads, " + plain.data
        assert daemon.status()["resident_requests"] == 2


def test_replaced_content_is_given_back(daemon, top):
    dice = random.Random(5)
    for turn in range(12):
        for i in dice.sample(range(100), 30) if turn else range(100):
            write(top / f"big/{i}", dice.randbytes(200) * 1000)
        daemon("ls", top)
        size = daemon.status()["trees"][0]["bytes"]
        assert size > 20_000_000
        eventually(lambda: daemon.status()["memory_bytes"] <= 1.1 * size)  # noqa: B023
        eventually(lambda: daemon.figure("RssShmem") * 1024 <= 1.2 * size)  # noqa: B023
    daemon.assert_fresh_from_memory(top)


def test_memory_bounds_what_is_held_and_room_is_used_again(top):
    for i in range(30):
        write(top / f"big/{i:02}", bytes([i]) * 100_000)
    with Daemon("--watch", top, "--memory", "1M") as daemon:
        daemon.assert_fresh(top)
        assert 900_000 < daemon.status()["memory_bytes"] <= 1 << 20
        write(top / "big/29", b"y" * 100_000)
        for i in range(22):
            (top / f"big/{i:02}").unlink()
        daemon.assert_fresh(top)
        eventually(lambda: daemon.status()["trees"][0]["resident_files"] == len(read_tree(top)))
        daemon.assert_fresh_from_memory(top)


def test_a_request_s_view_never_changes_under_it(daemon, top):
    for i in range(50):
        write(top / f"big/{i}", b"o" * 100_000)
    with daemon.start("cat", top / "big") as slow:
        seen = os.read(slow.stdout.fileno(), 1)
        for i in range(50):
            write(top / f"big/{i}", b"n" * 100_000)
        daemon.assert_fresh(top)
        assert seen + slow.stdout.read() == b"o" * 5_000_000


def test_requests_beside_a_busy_writer_see_every_finished_save(daemon, top):
    saves, done = [0], threading.Event()

    def keep_saving():
        while not done.is_set():
            write(top / "a/new", b"%d " % (saves[0] + 1) * 50)
            os.replace(top / "a/new", top / "a/counter")
            saves[0] += 1

    writer = threading.Thread(target=keep_saving)
    writer.start()
    try:
        eventually(lambda: saves[0])
        for _ in range(40):
            finished = saves[0]
            (seen,) = set(daemon("cat", "--glob=counter", top).stdout.split())
            assert int(seen) >= finished
    finally:
        done.set()
        writer.join()


def test_since_gives_only_what_changed(daemon, top):
    cursor = daemon.totals(top)["cursor"]
    assert changes(daemon, top, cursor) == (set(), set())
    write(top / "a.dart", b"edited")
    write(top / "a/new.dart", b"added")
    write(top / "passing", b"")
    (top / "a0").open("ab").close()
    daemon.settled_status()
    (top / "passing").unlink()
    shutil.rmtree(top / "lib")
    (top / "empty.dart").unlink()
    (top / "empty.dart").symlink_to("a.dart")
    removed = {"lib/f.dart", "lib/g.g", "empty.dart", "passing"}
    assert changes(daemon, top, cursor) == ({"a.dart", "a/new.dart"}, removed)
    assert changes(daemon, top / "a", cursor) == ({"new.dart"}, set())
    totals = daemon.totals("--since", cursor, top)
    assert (totals["files"], totals["removed"]) == (2, 2)
    assert changes(daemon, top, totals["cursor"]) == (set(), set())


def test_one_cursor_covers_several_trees(top, tmp_path):
    other = fill(tmp_path / "other")
    with Daemon("--watch", top, "--watch", other) as daemon:
        sources = [top / "a", other, *[top / "hollow"] * 20]
        cursor = daemon.totals(*sources)["cursor"]
        write(top / "a/b.dart", b"one ")
        write(other / "a0", b"two")
        assert daemon("cat", "--since", cursor, *sources).stdout == b"one two"


def test_a_cursor_that_cannot_apply_gives_everything_and_says_so(daemon, top, tmp_path):
    with Daemon("--watch", top) as earlier:
        assert_reset(daemon, earlier.totals(top)["cursor"], "another daemon", top)
    cursor = daemon.totals(top)["cursor"]
    assert_reset(daemon, cursor[:-1], "not a cursor", top)
    assert_reset(daemon, cursor, "no daemon is watching", top, fill(tmp_path / "unwatched"))
    assert_reset(daemon, cursor, "too many sources", *[top / "lib"] * 300)
    write(top / ".gitignore", b"g.g\n")
    assert_reset(daemon, cursor, ".gitignore has changed", "--gitignore", top / "lib")

    current = tmp_path / "current"
    current.symlink_to(top / "a")
    cursor = daemon.totals(current)["cursor"]
    current.unlink()
    current.symlink_to(top / "lib")
    assert_reset(daemon, cursor, "not the directory that it was", current)


def test_only_old_removals_are_forgotten(daemon, top, tmp_path):
    crowd = tmp_path / "crowd"
    crowd.mkdir()
    for i in range(4096):
        os.link(top / "empty.dart", crowd / str(i))
    cursors = []
    for turn in range(34):  # Twice 65,536 removals, and a few.
        crowd = crowd.rename(top / f"crowd{turn}")
        cursors.append(daemon.totals(top)["cursor"])
    assert_reset(daemon, cursors[0], "older than the removals", top)
    assert [len(names) for names in changes(daemon, top, cursors[-17])] == [4096, 65536]


@pytest.mark.parametrize(
    ("count", "arguments", "prefix"),
    [
        (10_000, [], []),
        (1000, ["--memory", "20K"], []),
        pytest.param(1000, [], with_few_watches(12), marks=needs_user_namespace),
    ],
    ids=["watched", "short of memory", "short of watches"],
)
def test_after_random_changes_each_answer_equals_the_disk(top, count, arguments, prefix):
    meddler = Meddler(top, seed=len(arguments + prefix))
    cursor_file = top.parent / "cursor"
    known = {}  # All that a client which asks only for changes has learnt.
    with Daemon("--watch", top, *arguments, prefix=prefix) as daemon:
        while count > 0:
            for _ in range(meddler.dice.choice([1, 2, 5, 20, 100])):
                meddler.change()
                count -= 1
            files = read_tree(top)
            whole = b"".join(files[path] for path in sorted(files))
            assert daemon("cat", top).stdout == whole

            listing = daemon("ls", "--json", "--cursor-file", cursor_file, top)
            assert not listing.stderr
            entries = [json.loads(line) for line in listing.stdout.splitlines()]
            known = learn(known, entries, files)
            assert known == files
        assert daemon.status()["resident_requests"] == daemon.status()["requests"]


def learn(known, entries, files):
    """What a client knows after it has forgotten what was removed and read what changed."""
    removed = {entry["path"] for entry in entries if entry.get("removed")}
    changed = {entry["path"]: files[entry["path"]] for entry in entries if not entry.get("removed")}
    return {path: content for path, content in known.items() if path not in removed} | changed


def test_nested_watches_see_a_gitignore_above_the_inner_one(top):
    write(top / ".gitignore", b"g.g\n")
    with Daemon("--watch", top / "lib", "--watch", top) as daemon:
        cursor = daemon.totals("--gitignore", top / "lib")["cursor"]
        write(top / ".gitignore", b"")
        assert_reset(daemon, cursor, ".gitignore has changed", "--gitignore", top / "lib")


def test_an_edit_to_a_source_read_from_disk_is_not_behind_the_cursor(daemon, top):
    (top / "lib/link").symlink_to("f.dart")
    argv = [RINGFEED, "cat", "--socket", daemon.socket, "-L", "--cursor-file", top.parent / "c"]
    with subprocess.Popen(
        [*argv, top / "lib", "-", top / "a"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as client:
        assert client.stdout.readline() == b"// lib/f.dart\n"
        write(top / "lib/f.dart", b"edited")
        client.communicate()
    (top / "lib/link").unlink()
    assert subprocess.check_output([*argv, top / "lib", top / "a"]) == b"edited"


@needs_mounts
def test_a_new_mount_resets_a_cursor_that_stays_on_one_file_system(top):
    with Daemon("--watch", top, prefix=["unshare", "-m"]) as daemon:
        inside = ["nsenter", "-m", "-t", str(daemon.process.pid)]
        cursor = json.loads(daemon("lex", "--json", top, prefix=inside).stdout)["cursor"]
        subprocess.run([*inside, "mount", "-t", "tmpfs", "none", top / "a/c"], check=True)
        result = daemon("ls", "--one-file-system", "--since", cursor, top, prefix=inside)
        assert b"the mounts have changed" in result.stderr
