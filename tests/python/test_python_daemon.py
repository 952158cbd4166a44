"""Watching trees from Python, and following their changes."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pyarrow as pa
import pytest
import ringfeed
from daemon_kit import eventually, read_tree

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/keep_table.py"


@pytest.fixture
def top(tmp_path, write, daemon, monkeypatch):
    """A watched tree."""
    monkeypatch.setenv("RINGFEED_SOCKET", str(daemon))
    monkeypatch.chdir(tmp_path)
    write("top", {"a.go": b"package a", "lib/b.go": b"package b"})
    ringfeed.watch("top")
    yield Path("top")
    ringfeed.unwatch(tmp_path / "top")


def test_watch_and_unwatch_raise_with_the_directory_s_name(top, daemon):
    with pytest.raises(FileNotFoundError, match="missing: cannot watch it"):
        ringfeed.watch([top / "lib", "missing"], socket=daemon, directories_only=True)
    ringfeed.unwatch(top / "lib")
    with pytest.raises(FileNotFoundError, match="lib: cannot unwatch it"):
        ringfeed.unwatch(top / "lib")


def test_each_set_has_what_changed_since_the_one_before(top):
    dropped = []
    with ringfeed.changes(top, text_only=True, on_drop=dropped.append) as stream:
        first = next(stream)
        assert first.reset
        with pytest.raises(RuntimeError, match="removed is known only once all has been read"):
            _ = first.removed
        assert dict(first.files) == read_tree(top)

        (top / "a.go").write_bytes(b"\0")
        (top / "lib/b.go").rename(top / "c.go")
        os.chdir("/")
        second = next(stream)
        assert (second.reset, dict(second.files)) == (None, {"top/c.go": b"package b"})
        assert sorted(second.removed) == ["top/a.go", "top/lib/b.go"]
    assert next(stream, None) is None
    assert dropped == [("top/a.go", "binary", None)]


def test_a_set_that_was_not_read_is_not_skipped_in_silence(top):
    stream = ringfeed.changes(top)
    next(stream)
    with pytest.raises(RuntimeError, match="only once all has been read"):
        next(stream)
    assert dict(next(stream).files) == read_tree(top)


def test_a_stored_cursor_goes_on_with_columns_and_a_stale_one_resets(top):
    first = next(ringfeed.changes(top))
    list(first.files)
    (top / "a.go").write_bytes(b"// one\n// two\n")
    options = {"columns": ["path", "comment_lines"]}
    later = next(ringfeed.changes(top, since=first.cursor, **options))
    assert pa.table(later.files).to_pylist() == [{"path": "top/a.go", "comment_lines": 2}]
    assert later.reset is None and later.cursor != first.cursor
    assert next(ringfeed.changes(top, since="old", **options)).reset == "that is not a cursor"


def test_closing_from_another_thread_ends_the_wait(top):
    stream = ringfeed.changes(top)
    list(next(stream).files)
    threading.Timer(0.1, stream.close).start()
    assert list(stream) == []


def test_ctrl_c_ends_the_wait(top, python):
    process = python("""
        import ringfeed, signal
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for change in ringfeed.changes("top"):
            print(len(list(change.files)))
    """)
    assert process.stdout.readline() == "2\n"
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]


def test_a_tree_that_is_not_watched_is_an_error_to_follow_and_a_warning_to_read(top, write):
    write("other", {"a": b""})
    with pytest.raises(OSError, match="other: cannot wait for changes"):
        next(ringfeed.changes("other"))
    for route in {}, {"daemon": False}:
        with pytest.warns(ringfeed.FeedWarning, match="not watched.*since= had no effect"):
            list(reader := ringfeed.read("other", since="old", **route))
        with pytest.warns(ringfeed.FeedWarning, match="not watched.*no cursor"):
            assert reader.cursor is None


def test_the_example_keeps_its_table_equal_through_being_killed(top, write):
    def table():
        database = sqlite3.connect("table.db", timeout=60)
        database.text_factory = os.fsdecode
        has_table = database.execute("SELECT * FROM sqlite_master WHERE name = 'files'").fetchone()
        return dict(database.execute("SELECT * FROM files")) if has_table else None

    for turn in range(2):
        with subprocess.Popen([sys.executable, EXAMPLE, top, "table.db"]) as example:
            try:
                eventually(lambda: table() == read_tree(top))
                write(top, {b"odd\xff%d" % turn: b"new", "a.go": b"%d" % turn})
                eventually(lambda: table() == read_tree(top))
            finally:
                example.kill()
        os.remove(os.fsencode(top) + b"/odd\xff%d" % turn)
