"""The way to a tree changes just as the daemon watches it, and a waiting client still hears."""

import contextlib
import os
from pathlib import Path

import pytest
from daemon_kit import RINGFEED, Daemon, eventually, write
from wait_kit import LS, answer_of, assert_still_waits, waiting

LIBRARY = Path(RINGFEED).parent / "tests/daemon/libpause_watch.so"


class Pause:
    """pause_watch.c describes the variables."""

    def __init__(self, directory, **pattern):
        self.wanted, self.held = directory / "wanted", directory / "held"
        self.environment = {
            **os.environ,
            **pattern,
            "PAUSE_WANTED": str(self.wanted),
            "PAUSE_HELD": str(self.held),
            "LD_PRELOAD": str(LIBRARY),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }

    @contextlib.contextmanager
    def after(self, daemon, change):
        with daemon.suspended():
            self.wanted.touch()
            change()
        eventually(self.held.exists)
        try:
            yield
        finally:
            self.held.unlink()

    def go_on_to_the_next(self):
        self.wanted.touch()
        self.held.unlink()
        eventually(self.held.exists)


def replace(current, tree, is_link=False):
    if is_link:
        (link := current.with_name("link")).symlink_to(tree)
        link.rename(current)
    else:
        current.rename(tree.with_name(f"before_{tree.name}"))
        tree.rename(current)


@pytest.fixture
def trees(tmp_path):
    """Five trees, of which only the last has a file that the client waits for."""
    trees = [tmp_path / f"tree{number}" for number in range(5)]
    for tree in trees:
        write(tree / "top/a", b"a")
    write(trees[-1] / "top/x.new", b"")
    return trees


@pytest.mark.parametrize("is_link", [True, False], ids=["link", "parent"])
@pytest.mark.parametrize("twice", [False, True], ids=["once", "twice"])
def test_a_name_that_is_replaced_before_its_watch_is_listened_to(tmp_path, trees, is_link, twice):
    current = tmp_path / "current"
    if is_link:
        current.symlink_to(trees[0])
    else:
        trees[0].rename(current)
    pause = Pause(tmp_path, PAUSE_AFTER=str(current))
    with (
        Daemon("--watch", current / "top", env=pause.environment) as daemon,
        waiting(daemon, *LS, "--ext=new", current / "top") as client,
    ):
        loaded = daemon.status()["files_loaded"]
        with pause.after(daemon, lambda: replace(current, trees[1], is_link)):
            replace(current, trees[2], is_link)
            daemon.status()  # This reads the event, of a watch that the daemon does not know yet.
            if twice:
                pause.go_on_to_the_next()
                replace(current, trees[3], is_link)
                daemon.status()
        eventually(lambda: daemon.settled_status()["files_loaded"] > loaded)
        assert_still_waits(client)
        with daemon.suspended():
            replace(current, trees[-1], is_link)
        assert answer_of(client) == ["x.new"]


def test_a_tree_that_is_replaced_between_its_opening_and_its_watch(tmp_path, trees):
    top = trees[0] / "top"
    pause = Pause(tmp_path, PAUSE_BEFORE="/proc/self/fd/*")
    with (
        Daemon("--watch", top, env=pause.environment) as daemon,
        waiting(daemon, *LS, "--ext=new", top) as client,
    ):
        with pause.after(daemon, lambda: replace(top, trees[1] / "top")):
            replace(top, trees[-1] / "top")
        assert answer_of(client) == ["x.new"]
