"""With a cursor, git's files can change what is true of a file that has not changed itself."""

import json
import shutil
import subprocess

import pytest
from daemon_kit import RINGFEED, write
from tree_kit import assert_reset, git


@pytest.fixture(params=["the source", "above the source", "inside the source"])
def places(request, top):
    """A source, and a directory under it and in a work tree, which ignores *.log and build/."""
    repository = top / "lib" if request.param == "inside the source" else top
    write(repository / ".gitignore", b"*.log\nbuild/\n")
    write(top / "lib/build/out", b"")
    git(repository, "init", "-q", "--template=", "-b", "first")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "first")
    return top / "lib" if request.param == "above the source" else top, top / "lib"


class Consumer:
    def __init__(self, daemon, source):
        self.daemon, self.source = daemon, source
        self.since = []
        self.known = set()
        self.follow()

    def follow(self):
        """It must then know what a walk gives. Returns the paths sent, or None for a reset."""
        result = self.daemon("ls", "--json", "--events", "--gitignore", *self.since, self.source)
        *events, last = map(json.loads, result.stdout.splitlines())
        self.since = ["--since", last["cursor"]]
        for event in events:
            if "reset" in event:
                self.known.clear()
            else:
                (self.known.discard if "removed" in event else self.known.add)(event["path"])
        walked = subprocess.check_output([RINGFEED, "ls", "--gitignore", self.source], text=True)
        assert self.known == set(walked.splitlines())
        return None if events and "reset" in events[0] else [event["path"] for event in events]


@pytest.mark.parametrize("name", ["kept.log", "build/deep/kept"])
def test_an_ignored_file_comes_and_goes_with_being_tracked(daemon, places, name):
    source, lib = places
    consumer = Consumer(daemon, source)
    git(lib, "checkout", "-b", "second")
    write(lib / name, b"")
    assert consumer.follow() == []
    for command in (
        ["add", "-f", name],
        ["commit", "-m", "second"],
        ["checkout", "first"],
        ["checkout", "second"],
        ["rm", "--cached", name],
    ):
        git(lib, *command)
        consumer.follow()
        assert (str(lib / name) in consumer.known) == (
            command[-1] != "first" and command[0] != "rm"
        )
        assert consumer.follow() == []


def test_git_s_other_lists_count_as_ignore_files(daemon, places):
    source, lib = places
    write(lib / "untracked", b"")
    consumer = Consumer(daemon, source)
    repository = lib if (lib / ".git").exists() else lib.parent
    write(repository / ".git/info/exclude", b"untracked\n")
    assert consumer.follow() is None


def test_everyday_work_resets_nothing(daemon, places):
    source, lib = places
    consumer = Consumer(daemon, source)
    write(lib / "new.dart", b"")
    write(lib / "build/.gitignore", b"*\n")
    write(lib / "build/deep/.gitignore", b"*\n")
    git(lib, "add", ".")
    git(lib, "commit", "-m", "second")
    assert consumer.follow() == [str(lib / "new.dart")]
    shutil.rmtree(lib / "build")
    git(lib, "rm", "new.dart")
    assert consumer.follow() == [str(lib / "new.dart")]


def test_an_ignore_file_in_an_excluded_directory_resets_nothing(daemon, top):
    arguments = ["--gitignore", "--exclude=lib/", top]
    cursor = daemon.totals(*arguments)["cursor"]
    write(top / "lib/.gitignore", b"*\n")
    result = daemon("ls", "--since", cursor, *arguments)
    assert (result.stdout, result.stderr) == (b"", b"")


@pytest.mark.parametrize("source", [".", "lib"])
def test_attributes_reset_only_a_request_that_uses_them(daemon, top, source):
    git(top, "init", "-q", "--template=")
    cursor = daemon.totals(top / source)["cursor"]
    write(top / ".gitattributes", b"*.dart linguist-generated\n")
    result = daemon("ingest", "--since", cursor, top / source)
    assert b".gitattributes has changed" in result.stderr
    assert result.stdout == daemon("ingest", top / source).stdout
    assert (
        b"cursor" not in daemon("ingest", "--columns=hash", "--since", cursor, top / source).stderr
    )


def test_a_cursor_from_a_request_without_ignore_rules_still_notices_a_new_one(daemon, top):
    cursor = daemon.totals(top)["cursor"]
    write(top / "lib/.gitignore", b"g.g\n")
    assert_reset(daemon, cursor, ".gitignore has changed", "--gitignore", top)
