"""Trees that come and go on a running daemon, and trees whose files have no watches."""

import os
import shutil
import subprocess
import threading

import pytest
from daemon_kit import Daemon, eventually, write
from meddler import Meddler
from tree_kit import (
    assert_reset,
    changes,
    fill,
    needs_mounts,
    needs_user_namespace,
    with_few_watches,
)


def paths(daemon):
    return [tree["path"] for tree in daemon.status()["trees"]]


def test_watch_returns_once_the_tree_is_loaded_and_unwatch_gives_it_all_back(top, tmp_path):
    other = fill(tmp_path / "other")
    write(other / "large", bytes(1 << 20))
    with Daemon() as daemon:
        daemon("watch", "top/", "./other", "top", cwd=tmp_path)
        status = daemon.status()
        assert [(tree["path"], tree["resident_files"]) for tree in status["trees"]] == [
            (str(top), 8),
            (str(other), 9),
        ]
        assert not status["loading"]
        daemon.assert_fresh_from_memory(other)
        daemon("count", other)

        daemon("unwatch", other, top)
        assert daemon.totals(other)["engine"] != "resident"
        eventually(lambda: daemon.status()["memory_bytes"] < 1 << 16)
        eventually(lambda: not daemon.status()["watches"] and not daemon.status()["cache_bytes"])
        fdinfo = f"cat /proc/{daemon.process.pid}/fdinfo/* 2>/dev/null"
        eventually(lambda: "inotify wd" not in subprocess.getoutput(fdinfo))


@pytest.mark.parametrize(
    ("command", "name", "cause"),
    [
        ("watch", "missing", "No such file"),
        ("watch", "top/a.dart", "Not a directory"),
        ("watch", "", "No such file"),
        ("unwatch", "missing", "does not watch it"),
        ("unwatch", "top/lib", "does not watch it"),
    ],
)
def test_a_bad_directory_is_named_and_the_others_are_still_done(top, command, name, cause):
    with Daemon(*(["--watch", top] if command == "unwatch" else [])) as daemon:
        complaint = daemon(command, name, "top", status=2, cwd=top.parent).stderr.decode()
        assert complaint.startswith(f"ringfeed: {name}: cannot {command} it") and cause in complaint
        assert paths(daemon) == ([str(top)] if command == "watch" else [])


def test_watch_with_no_daemon_says_so(ringfeed, top):
    assert b"no daemon is listening" in ringfeed("watch", "--socket=none", top, status=2).stderr
    assert b"no directory given" in ringfeed("unwatch", status=2).stderr


def test_a_tree_is_unwatched_by_any_name_or_after_it_is_gone(daemon, top, tmp_path):
    (tmp_path / "link").symlink_to(top)
    daemon("unwatch", tmp_path / "link")
    daemon("watch", top)
    shutil.rmtree(top)
    daemon("unwatch", top)
    assert not paths(daemon)


@needs_mounts
def test_a_path_that_means_another_directory_to_the_daemon_is_refused(top):
    script = 'mount -t tmpfs none "$0" && exec "$@"'
    with Daemon() as daemon:
        result = daemon("watch", top, prefix=["unshare", "-m", "sh", "-c", script, top], status=2)
        assert b"another directory at that path" in result.stderr


def test_unwatch_lets_a_request_finish(daemon, top):
    for i in range(50):
        write(top / f"big/{i}", b"o" * 100_000)
    with daemon.start("cat", top / "big") as slow:
        seen = os.read(slow.stdout.fileno(), 1)
        daemon("unwatch", top)
        shutil.rmtree(top)
        assert seen + slow.stdout.read() == b"o" * 5_000_000
    assert slow.returncode == 0


def test_a_request_that_outlives_its_tree_gives_back_the_cached_columns(daemon, top):
    write(top / "large", bytes(1 << 20))
    daemon("count", top)
    assert daemon.status()["cache_bytes"]
    with daemon.start("cat", top) as slow:
        os.read(slow.stdout.fileno(), 1)
        daemon("unwatch", top)
        slow.stdout.read()
    eventually(lambda: not daemon.status()["cache_bytes"])


@pytest.mark.parametrize("is_reset", [False, True])
def test_a_slow_client_with_many_sources_keeps_no_watch_of_an_unwatched_tree(daemon, top, is_reset):
    since = daemon.totals(top)["cursor"]
    if is_reset:
        daemon("unwatch", top)
        daemon("watch", top)
    for i in range(250):
        write(top / f"many/{i}/file", b"x" * 10_000)
    with daemon.start("cat", "-j1", "--wait", "--since", since, *(top / "many").iterdir()) as slow:
        os.read(slow.stdout.fileno(), 1)
        daemon("unwatch", top)
        eventually(lambda: not daemon.status()["watches"])
        slow.kill()


def test_a_cursor_does_not_span_a_time_in_which_the_tree_was_not_watched(daemon, top):
    cursor = daemon.totals(top)["cursor"]
    daemon("watch", top)
    assert changes(daemon, top, cursor) == (set(), set())
    daemon("unwatch", top)
    (top / "a0").unlink()
    daemon("watch", top)
    assert_reset(daemon, cursor, "before the tree was watched", top)


def test_a_tree_inside_another_outlives_it(daemon, top):
    daemon("watch", top / "a")
    daemon("unwatch", top)
    write(top / "a/b.dart", b"still watched")
    daemon.assert_fresh_from_memory(top / "a")


def test_a_new_directory_is_found_before_its_parent_has_been_read_again(daemon, top):
    for turn in range(20):
        deep = top / f"new{turn}/x/y"
        write(deep / "file", b"%d" % turn)
        assert daemon.totals(deep)["engine"] == "resident"
        (top / f"new{turn}").rename(top / f"moved{turn}")
        daemon.assert_fresh_from_memory(top / f"moved{turn}/x")


def test_a_link_in_the_watched_path_may_be_pointed_elsewhere(top, tmp_path):
    current = tmp_path / "current"
    current.symlink_to(top / "a")
    with Daemon("--watch", current) as daemon:
        for target in "lib", "a.b", "a":
            current.unlink()
            current.symlink_to(top / target)
            daemon.assert_fresh_from_memory(current)


@pytest.mark.parametrize("replaced", [False, True])
def test_a_tree_whose_parent_was_renamed_is_not_taken_for_what_is_at_its_path(tmp_path, replaced):
    top = fill(tmp_path / "p/top")
    with Daemon("--watch", top) as daemon:
        (tmp_path / "p").rename(tmp_path / "q")
        if replaced:
            write(top / "a/c/other", b"of another tree")
        write(tmp_path / "q/top/a/c/d.txt", b"edited")
        for directory in "q/top/a/c", "q/top", "q/top/a":
            daemon.assert_fresh(tmp_path / directory)
        if replaced:
            daemon.assert_fresh_from_memory(top)


def test_renaming_a_directory_above_a_source_takes_no_file_from_a_request(daemon, top):
    for i in range(40):
        write(top / f"a/c/{i % 8}/{i}", b"")
    inside = os.open(top / "a/c", os.O_RDONLY)
    done = threading.Event()

    def rename_there_and_back():
        while not done.wait(0.0003):
            (top / "a").rename(top / "z")
            done.wait(0.0003)
            (top / "z").rename(top / "a")

    renamer = threading.Thread(target=rename_there_and_back)
    renamer.start()
    try:
        for _ in range(100):
            listing = daemon("ls", f"/proc/self/fd/{inside}", pass_fds=[inside]).stdout
            assert listing.count(b"\n") == 41
    finally:
        done.set()
        renamer.join()
        os.close(inside)


@needs_user_namespace
def test_files_get_the_watches_that_another_tree_gives_up(top, tmp_path):
    other = fill(tmp_path / "other")
    with Daemon("--watch", other, prefix=with_few_watches(16)) as daemon:
        daemon("watch", top)
        assert daemon.status()["trees"][1]["polled"] > 0
        daemon("unwatch", other)
        eventually(lambda: daemon("ls", top) and daemon.status()["trees"][0]["polled"] == 0)
        write(top / "lib/f.dart", b"edited")
        daemon.assert_fresh_from_memory(top)


@pytest.mark.parametrize("flags", [[], ["--directories-only"]], ids=str)
def test_each_of_many_links_to_one_file_sees_each_write(top, flags):
    for i in range(30):
        os.link(top / "a0", top / f"lib/{i}")
    with Daemon("--watch", top, *flags) as daemon:
        for turn in range(6):
            (top / f"lib/{turn}").unlink()
            (top / "a0").write_bytes(b"%d" % turn)
            (top / "lib/29").write_bytes(b"%d again" % turn)
            daemon.assert_fresh_from_memory(top / "lib" if turn % 2 else top)


def test_many_trees_in_one_request(tmp_path):
    trees = [tmp_path / str(i) for i in range(300)]
    for tree in trees:
        write(tree / "file", tree.name.encode() + b" ")
    with Daemon(*(f"--watch={tree}" for tree in trees)) as daemon:
        assert daemon("cat", *trees).stdout.split() == [tree.name.encode() for tree in trees]
        assert daemon.totals(*trees)["engine"] == "resident"


def test_a_directory_too_large_for_one_job_keeps_its_order_and_its_filters(daemon, top, ringfeed):
    for i in range(1500):
        write(top / f"wide/{i}" / ("x.dart" if i % 50 == 0 else f"../{i}.{'ab'[i % 2]}"), b"%d" % i)
        write(top / f"wide/5/deep/{i}.a", b"")
    write(top / "wide/.gitignore", b"deep/\n*7.b\n")
    for flags in [], ["--ext=a"], ["--exclude=deep/"], ["--gitignore"], ["--max-depth=3", "-j3"]:
        assert daemon("ls", *flags, top).stdout == ringfeed("ls", *flags, top).stdout
    assert daemon.status()["resident_requests"] == 5


@pytest.mark.parametrize("where", ["serve", "watch"])
def test_directories_only_takes_a_watch_for_each_directory(top, where):
    flag = ["--directories-only"]
    with Daemon(*(flag if where == "serve" else [])) as daemon:
        daemon("watch", top, *(flag if where == "watch" else []))
        status = daemon.status()
        assert (status["watches"], status["trees"][0]["polled"]) == (6, 0)
        assert status["trees"][0]["directories_only"]
        with (top / "a/b.dart").open("ab", buffering=0) as file:
            file.write(b"not closed yet")
            daemon.assert_fresh_from_memory(top)


@needs_user_namespace
def test_watching_again_with_directories_only_ends_the_polling(top):
    with Daemon("--watch", top, prefix=with_few_watches(9)) as daemon:
        assert daemon.status()["trees"][0]["polled"] > 0
        daemon("watch", "--directories-only", top)
        assert [tree["polled"] for tree in daemon.status()["trees"]] == [0]
        write(top / "lib/f.dart", b"edited")
        daemon.assert_fresh_from_memory(top)


def test_directories_only_sees_a_write_through_a_link_inside_the_tree(top):
    with Daemon("--watch", top, "--directories-only") as daemon:
        os.link(top / "a/b.dart", top / "lib/alias")
        (top / "lib/alias").write_bytes(b"at once")
        daemon.assert_fresh_from_memory(top)
        (top / "lib/alias").write_bytes(b"and later")
        daemon.assert_fresh_from_memory(top / "a")


def test_directories_only_equals_the_disk_after_random_changes(top):
    meddler = Meddler(top, seed=3, links=False)
    with Daemon("--watch", top, "--directories-only") as daemon:
        for _ in range(25):
            for _ in range(meddler.dice.choice([1, 5, 100])):
                meddler.change()
            daemon.assert_fresh(top)
        assert daemon.status()["resident_requests"] == 50
