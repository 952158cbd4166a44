"""--wait and --events: a consumer that follows them stays equal to the disk."""

import contextlib
import hashlib
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from daemon_kit import RINGFEED, Daemon, eventually, read_tree, write
from meddler import Meddler
from tree_kit import fill, git, needs_user_namespace, with_few_watches
from wait_kit import (
    INGEST,
    LS,
    answer_of,
    assert_still_waits,
    cursor_of,
    events_of,
    names_of,
    statuses_of_threads,
    waiting,
)


@pytest.mark.parametrize("command", [LS, INGEST], ids=["ls", "ingest"])
def test_events_put_a_reset_first_and_the_cursor_last(daemon, top, command):
    first = events_of(daemon(*command, top / "lib").stdout)
    assert names_of(first) == ["f.dart", "g.g"]
    write(top / "lib/new", b"")
    (top / "lib/g.g").unlink()
    later = daemon(*command, "--since", first[-1]["cursor"], top / "lib")
    assert names_of(events_of(later.stdout)) == ["-g.g", "new"]
    for directory, names in ("lib", ["f.dart", "new"]), ("hollow", []):
        stale = events_of(daemon(*command, "--since=old", top / directory).stdout)
        assert (names_of(stale), stale[0]) == (["reset", *names], {"reset": "that is not a cursor"})


@pytest.mark.parametrize("command", [LS, INGEST], ids=["ls", "ingest"])
def test_events_give_no_cursor_for_an_answer_that_is_not_whole(ringfeed, daemon, top, command):
    for run, sources in (daemon, [top, top / "missing"]), (ringfeed, [top]):
        result = run(*command, "--since=old", *sources, status=2)
        events = events_of(result.stdout)
        assert "reset" in events[0] and "path" in events[-1]
    assert b"no daemon is watching" in result.stderr


def test_events_go_into_the_output_file(daemon, top, tmp_path):
    daemon(*INGEST, "--since=old", "-o", tmp_path / "out.jsonl", top / "a.b")
    assert names_of(events_of((tmp_path / "out.jsonl").read_bytes())) == ["reset", "e.dart"]


def test_ingest_says_when_its_work_covers_only_the_changes(daemon, top, tmp_path):
    def told(*flags):
        lines = daemon("ingest", *flags, top).stderr.decode().splitlines()
        return [line.removeprefix("ringfeed: ") for line in lines if "since the cursor" in line]

    cursor, out = ("--cursor-file", tmp_path / "cursor"), tmp_path / "out.jsonl"
    assert told(*cursor, "-o", out, "--dedup=exact") == []  # The first answer is whole.
    assert told("--since=old", "-o", out, "--dedup=exact") == []  # So is one after a reset.
    for flags in [], ["--split=1M"]:
        assert told(*cursor, "-o", out, *flags) == [
            "the new dataset holds only what has changed since the cursor"
        ]
    assert told(*cursor, "--dedup=exact") == [
        "--dedup compared only the files that have changed since the cursor"
    ]
    assert told(*cursor, "-o", out, "--events") == []
    for stream in "-", "/dev/stdout", "/dev/null":
        assert told(*cursor, "-o", stream, "--dedup=none") == []


def test_flags_that_cannot_work_are_refused(ringfeed, daemon, top, tmp_path):
    assert b"--events needs --json" in daemon("ls", "--events", top, status=2).stderr
    assert b"needs a daemon" in ringfeed("ls", "--wait", top, status=2).stderr
    other = fill(tmp_path / "other")
    (top / "link").symlink_to("a0")
    for since in [], ["--since", cursor_of(daemon, *LS, top)]:
        complaint = daemon("ls", "--wait", *since, other, status=2).stderr.decode()
        assert f"{other}: cannot wait for changes: the daemon does not watch it" in complaint
        for arguments in ["-L", top], [top / "a0"]:
            assert b"from disk" in daemon("ls", "--wait", *since, *arguments, status=2).stderr
    assert b"more than 256 sources" in daemon("ls", "--wait", *since, *[top] * 257, status=2).stderr


def test_wait_answers_at_once_without_a_cursor_that_applies_or_with_changes_behind(daemon, top):
    assert names_of(events_of(daemon(*LS, "--wait", top / "a.b").stdout)) == ["e.dart"]
    cursor = cursor_of(daemon, *LS, "--wait", "--since=old", top)
    write(top / "a0", b"edited")
    assert names_of(events_of(daemon(*LS, "--wait", "--since", cursor, top).stdout)) == ["a0"]


@pytest.mark.parametrize(
    ("arguments", "noise"),
    [
        ([*LS], {"../outside.dart": b""}),
        ([*LS, "--ext=dart"], {"new.txt": b"", "g.g": b"edited"}),
        ([*LS, "--exclude=build/"], {"build/x.dart": b""}),
        ([*LS, "--gitignore"], {"ignored/x.dart": b"", "ignored/.gitignore": b"x"}),
        ([*INGEST, "--language=dart"], {"new.go": b"", "notes.md": b""}),
        ([*INGEST, "--no-vendored"], {"vendor/x.dart": b""}),
    ],
    ids=["elsewhere", "ext", "exclude", "gitignore", "language", "vendored"],
)
def test_wait_sleeps_through_what_its_filters_leave_out(daemon, top, arguments, noise):
    write(top / "lib/.gitignore", b"ignored/\n")
    with waiting(daemon, *arguments, top / "lib") as client:
        for name, content in noise.items():
            write(top / "lib" / name, content)
        assert_still_waits(client)
        write(top / "lib/f.dart", b"edited")
        assert answer_of(client) == ["f.dart"]


def test_a_file_that_a_filter_now_drops_is_a_removal_but_a_new_one_wakes_nobody(daemon, top):
    with waiting(daemon, *INGEST, "--text-only", top) as client:
        with daemon.suspended():  # An empty file is text.
            write(top / "new.png", b"\0")
        assert_still_waits(client)
        with daemon.suspended():
            write(top / "a0", b"\0")
        assert answer_of(client) == ["-a0", "-new.png"]


def test_a_language_filter_hears_of_a_script_that_leaves_it_and_of_no_other_file(daemon, top):
    write(top / "run", b"#!/usr/bin/python")
    with waiting(daemon, *INGEST, "--language=python", top) as client:
        write(top / "a0", b"edited")
        assert_still_waits(client)
        write(top / "run", b"no script now")
        assert "-run" in answer_of(client)


def replace_the_directory(top):
    (top / "lib").rename(top.parent / "old")
    fill(top.parent / "new").joinpath("a.b").rename(top / "lib")


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda top: (top / "lib/g.g").chmod(0o600), ["g.g"]),
        (lambda top: shutil.rmtree(top / "lib"), ["-f.dart", "-g.g"]),
        (lambda top: top.rename(top.parent / "moved"), ["-f.dart", "-g.g"]),
        (replace_the_directory, ["e.dart", "-f.dart", "-g.g"]),
    ],
    ids=["chmod", "removed", "moved away", "replaced"],
)
def test_wait_hears_of_every_kind_of_change(daemon, top, change, expected):
    with waiting(daemon, *LS, top / "lib") as client:
        with daemon.suspended():
            change(top)
        assert answer_of(client) == expected


def test_wait_hears_that_the_watched_link_leads_elsewhere(top, tmp_path):
    current = tmp_path / "current"
    current.symlink_to(top / "lib")
    with Daemon("--watch", current) as daemon, waiting(daemon, *LS, current) as client:
        (tmp_path / "next").symlink_to(top / "a.b")
        (tmp_path / "next").rename(current)
        assert answer_of(client) == ["e.dart", "-f.dart", "-g.g"]


@needs_user_namespace
def test_wait_hears_of_a_change_that_no_event_reports(top):
    with (
        Daemon("--watch", top, prefix=with_few_watches(1)) as daemon,
        waiting(daemon, *LS, top / "lib") as client,
    ):
        write(top / "lib/g.g", b"edited")
        assert answer_of(client) == ["g.g"]


@pytest.mark.parametrize("moved", ["p", "p/top"])
def test_wait_hears_of_a_new_tree_at_the_watched_path(tmp_path, moved):
    top = fill(tmp_path / "p/top")
    with Daemon("--watch", top) as daemon, waiting(daemon, *LS, "--ext=new", top / "a") as client:
        (tmp_path / moved).rename(tmp_path / "old")
        assert_still_waits(client)
        write(top / "a/x.new", b"")
        assert answer_of(client) == ["x.new"]


@pytest.mark.parametrize("names", [[], ["a"]], ids=["empty", "emptied"])
def test_wait_hears_of_a_new_tree_in_place_of_an_empty_one(tmp_path, names):
    (top := tmp_path / "top").mkdir()
    for name in names:
        write(top / name, b"")
    with Daemon("--watch", top) as daemon, waiting(daemon, *LS, "--ext=new", top) as client:
        for name in names:
            (top / name).unlink()
        assert_still_waits(client)
        top.rmdir()
        write(top / "x.new", b"")
        assert answer_of(client) == ["x.new"]


def test_a_file_on_the_way_to_a_tree_is_no_shortage_of_watches(tmp_path):
    top = fill(tmp_path / "p/q/top")
    with Daemon("--watch", top) as daemon, waiting(daemon, *LS, top) as client:
        with daemon.suspended():
            (tmp_path / "p").rename(tmp_path / "old")
            write(tmp_path / "p", b"")
        assert "-a0" in answer_of(client)
        assert "cannot watch everything" not in daemon.log


def test_wait_goes_on_when_the_way_to_its_tree_can_no_longer_be_watched(tmp_path):
    """Only the daemon's own refresh finds that out, after the client has gone back to sleep."""
    (current := tmp_path / "current").symlink_to(target := fill(tmp_path / "old"))
    for number in range(12):
        (link := tmp_path / f"link{number}").symlink_to(target)
        target = link
    write(tmp_path / "new/a/x.new", b"")
    (tmp_path / "next").symlink_to("new")
    with (
        Daemon("--watch", current) as daemon,
        waiting(daemon, *LS, "--ext=new", current / "a") as client,
    ):
        target.rename(current)
        assert_still_waits(client)
        daemon.settled_status()
        (tmp_path / "next").rename(tmp_path / "link0")
        assert answer_of(client) == ["x.new"]


def test_wait_hears_of_a_new_tree_that_another_request_finds_first(daemon, top, tmp_path):
    daemon("watch", other := fill(tmp_path / "other"))
    request = (*LS, "--ext=new", top / "a")
    with waiting(daemon, *request) as client, waiting(daemon, *request, other) as finder:
        top.rename(tmp_path / "old")
        assert_still_waits(client)
        write(top / "a/x.new", b"")
        write(other / "a0", b"")  # Only this is an event, and only for the finder.
        assert answer_of(finder)[-1] == answer_of(client)[-1] == "x.new"


@pytest.mark.parametrize("gap", [0.025, 0.035, 0.045])
def test_wait_follows_a_link_that_was_missing_for_a_moment(tmp_path, gap):
    """The link is back just before the daemon's own refresh, which the empty directory asks for."""
    (current := tmp_path / "current").symlink_to(old := fill(tmp_path / "old"))
    write(tmp_path / "new/x.new", b"")
    (tmp_path / "next").symlink_to("new")
    with (
        Daemon("--watch", current) as daemon,
        waiting(daemon, *LS, "--ext=new", current) as client,
    ):
        current.unlink()
        time.sleep(gap)
        current.symlink_to(old)
        assert_still_waits(client)
        (tmp_path / "next").rename(current)
        assert answer_of(client) == ["x.new"]


@pytest.mark.parametrize("moved", ["lib/deep", "lib", "."])
def test_wait_outlasts_a_source_that_is_replaced_again_and_again(daemon, top, tmp_path, moved):
    write(top / "lib/deep/file", b"")
    dice = random.Random(1)
    with contextlib.ExitStack() as stack:
        request = (*LS, "--ext=new", top / "lib/deep")
        clients = [stack.enter_context(waiting(daemon, *request)) for _ in range(6)]
        for count in range(3000):
            (top / moved).rename(tmp_path / f"old{count}")
            time.sleep(dice.uniform(0, 0.0002))
            write(top / "lib/deep/file", b"")
            time.sleep(dice.uniform(0, 0.0002))
        write(top / "lib/deep/x.new", b"")
        assert [answer_of(client) for client in clients] == [["x.new"]] * 6


@pytest.mark.parametrize("depth", [0, 30])
@pytest.mark.parametrize("moved", ["data/p", "data/inner"])
def test_wait_hears_of_a_new_tree_behind_a_chain_of_links(tmp_path, depth, moved):
    base = tmp_path.joinpath(*"d" * depth)
    fill(base / "data/p/top")
    (base / "data/inner").symlink_to("p/top")
    (current := base / "current").symlink_to(base / "data/inner")
    with (
        Daemon("--watch", current) as daemon,
        waiting(daemon, *LS, "--ext=new", current / "a") as client,
    ):
        write(base / "next" / ("top" if moved == "data/p" else "") / "a/x.new", b"")
        (base / moved).rename(base / "old")
        (base / "next").rename(base / moved)
        assert answer_of(client)[-1] == "x.new"


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_wait_hears_of_ignore_rules_above_its_source(daemon, top, rules):
    git(top, "init", "-q", "--template=")
    write(top / rules, b"g.g\n")
    with waiting(daemon, *LS, "--gitignore", top / "lib") as client:
        (top / rules).unlink()
        assert answer_of(client) == ["reset", "f.dart", "g.g"]


def test_wait_ends_with_a_reset_when_the_rules_change(daemon, top):
    git(top, "init", "-q", "--template=")
    with waiting(daemon, *LS, "--gitignore", top / "lib") as client:
        with daemon.suspended():
            write(top / "lib/.gitignore", b"g.g\n")
        assert answer_of(client) == ["reset", ".gitignore", "f.dart"]


@pytest.mark.parametrize("in_repository", [False, True])
@pytest.mark.parametrize(
    "remove",
    [
        lambda top: shutil.rmtree(top / "lib"),
        lambda top: (top / "lib").rename(top / "old"),
        lambda top: (top / "lib").rename(top.parent / "old"),
    ],
    ids=["removed", "renamed", "moved away"],
)
def test_a_reset_for_a_source_that_has_gone_has_no_files(daemon, top, remove, in_repository):
    if in_repository:
        git(top, "init", "-q", "--template=")
    write(top / "lib/.gitignore", b"g.g\n")
    with waiting(daemon, *LS, "--gitignore", top / "lib") as client:
        with daemon.suspended():
            remove(top)
        assert answer_of(client) == ["reset"]


def context_switches(pid):
    """Every thread that wakes adds one."""
    texts = statuses_of_threads(pid)
    return sum(int(text.split("\nvoluntary_ctxt_switches:")[1].split()[0]) for text in texts)


def test_a_cursor_from_a_request_that_outlives_its_tree_does_not_apply_to_the_next(daemon, top):
    def burst(command):
        """A waiting client gets no answer while changes keep coming."""
        with daemon.start(command, top) as process:
            while process.poll() is None:
                write(top / "busy", b"")

    with waiting(daemon, *LS, top) as client:
        for command in *["ls"] * 10, "unwatch", "watch":
            burst(command)
        events = events_of(client.stdout.read())
    # On a busy machine it may have started over, with the new tree or with none.
    if events and "reset" not in events[0]:
        assert "reset" in events_of(daemon(*LS, "--since", events[-1]["cursor"], top).stdout)[0]


def test_a_waiting_client_and_its_daemon_come_to_rest(top):
    def is_at_rest():
        before = [context_switches(process.pid) for process in (client, daemon.process)]
        with pytest.raises(subprocess.TimeoutExpired):
            client.wait(1.1)  # Longer than any interval at which either might poll.
        return before == [context_switches(process.pid) for process in (client, daemon.process)]

    if b"__tsan_init" in Path(RINGFEED).read_bytes():
        pytest.skip("ThreadSanitizer has a thread that wakes ten times a second")
    for name in "fits", "fits not":
        write(top / name, bytes(600_000))
    with Daemon("--watch", top, "--memory=1M") as daemon, waiting(daemon, *LS, top) as client:
        eventually(is_at_rest)


@pytest.mark.parametrize(
    ("end", "complaint"),
    [
        (lambda daemon, _: daemon.process.terminate(), b"the daemon is stopping"),
        (lambda daemon, _: daemon.process.kill(), b"the daemon went away"),
        (lambda daemon, top: daemon("unwatch", top), b"does not watch it"),
    ],
    ids=["stopped", "killed", "unwatched"],
)
def test_a_waiting_client_gets_exit_2_when_nothing_more_can_come(daemon, top, end, complaint):
    with waiting(daemon, *LS, top) as client:
        end(daemon, top)
        output, complaints = client.communicate(timeout=120)
        assert (client.returncode, b"cursor" in output) == (2, False)
        assert complaint in complaints
    if b"away" in complaint:
        daemon.process.wait()


def test_a_waiting_client_that_is_killed_leaves_nothing_behind(daemon, top):
    with waiting(daemon, *LS, top):
        eventually(lambda: daemon.status()["clients"] == 1)
    eventually(lambda: daemon.status()["clients"] == daemon.status()["queue_bytes"] == 0)


class Follower:
    """Runs follower.py, and reads its table."""

    def __init__(self, path, command):
        self.argv = [sys.executable, "-S", Path(__file__).with_name("follower.py"), path, *command]
        self.database = sqlite3.connect(path, timeout=60)
        self.database.executescript("""
            PRAGMA journal_mode = WAL;
            CREATE TABLE files (path TEXT PRIMARY KEY, sha256 TEXT);
            CREATE TABLE progress (cursor TEXT, answers INTEGER);
            INSERT INTO progress VALUES (NULL, 0);
        """)
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.argv, start_new_session=True)

    def kill(self):
        assert self.process.poll() is None
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def catch_up_with(self, top):
        files = {path: hashlib.sha256(data).hexdigest() for path, data in read_tree(top).items()}
        eventually(lambda: dict(self.database.execute("SELECT * FROM files")) == files)


@pytest.mark.parametrize("flags", [[], ["--directories-only"]], ids=str)
def test_a_consumer_that_is_killed_at_random_ends_equal_to_the_disk(top, tmp_path, flags, request):
    """--changes sets the length. A reset would hide a lost change, so it is checked all along."""
    count = request.config.getoption("--changes")
    meddler = Meddler(top, seed=count, links=not flags)
    path = str(tmp_path / "socket")
    with contextlib.ExitStack() as stack:
        daemon = stack.enter_context(Daemon("--watch", top, *flags, path=path))
        command = daemon.argv("ingest", "--columns=path,sha256", "--events", "--wait", top)
        follower = Follower(tmp_path / "table", command)
        stack.callback(follower.kill)
        upsets = []
        while count > 0:
            upsets = upsets or meddler.dice.sample(range(24), 24)
            upset = upsets.pop()
            if upset == 0:
                daemon("unwatch", top)
            elif upset in (1, 2):
                daemon.process.send_signal(signal.SIGKILL if upset == 1 else signal.SIGTERM)
                assert daemon.process.wait() == (-signal.SIGKILL if upset == 1 else 0), daemon.log
            elif upset == 3:
                daemon("watch", top / "a", top / "b", status=None)
            elif upset == 4:
                daemon("unwatch", top / "a", top / "b", status=None)
            for _ in range(meddler.dice.choice([1, 2, 5, 20, 100, 300])):
                meddler.change()
                count -= 1
                if meddler.dice.random() < 0.004:
                    follower.kill()
                    follower.start()
            if upset in (1, 2):
                daemon = stack.enter_context(Daemon(*flags, path=path))
            if upset in (0, 1, 2):
                daemon("watch", top)
            if upset % 2:
                follower.catch_up_with(top)
        follower.catch_up_with(top)
        assert follower.database.execute("SELECT answers FROM progress").fetchone()[0] > 5
