import errno
import gzip
import io
import os
import subprocess
import tarfile

import pyarrow as pa
import pytest
import ringfeed


def names(source, **options):
    return [os.path.relpath(path, source) for path, _ in ringfeed.read(source, **options)]


def gzipped_tar(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return gzip.compress(stream.getvalue())


@pytest.mark.parametrize("engine", ["auto", "threads"])
def test_every_file_arrives_whole_and_in_order(tree, route, engine):
    directory, files = tree
    reader = ringfeed.read(directory, engine=engine, **route)
    assert list(reader) == list(files.items())
    assert reader.engine in ({"uring", "threads"} if engine == "auto" else {engine})
    assert list(reader) == []


def test_holding_all_content_neither_blocks_nor_changes_it(long_tree, route):
    directory, files = long_tree
    assert dict(ringfeed.read(directory, **route)) == files


def test_a_source_is_a_string_bytes_a_path_or_several(tmp_path, write):
    files = write(tmp_path, {"a/x": b"1", "b/y": b"2", "c": b"3"})
    sources = [str(tmp_path / "a"), bytes(tmp_path / "b"), tmp_path / "c"]
    assert dict(ringfeed.read(iter(sources))) == files
    assert list(ringfeed.read([])) == []


def test_a_name_that_is_not_utf8_can_be_opened_again(tmp_path, write):
    write(tmp_path, {b"caf\xe9\n": b"x"})
    [(path, _)] = ringfeed.read(tmp_path)
    assert os.fsencode(path).endswith(b"/caf\xe9\n")
    assert os.path.exists(path)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"ext": "dart"}, ["a.dart", "gen/c.dart"]),
        ({"ext": ["md", ".c"]}, ["b.md", "gen/d.c"]),
        ({"glob": "*.md"}, ["b.md"]),
        ({"exclude": ["gen", ".*"]}, ["a.dart", "b.md"]),
        ({"exclude": [], "ext": None, "max_depth": 1}, [".gitignore", "a.dart", "b.md"]),
        ({"gitignore": True, "ext": "dart"}, ["a.dart"]),
        ({"gitignore": False, "ext": "dart"}, ["a.dart", "gen/c.dart"]),
    ],
)
def test_filters_select_files(tmp_path, write, route, options, expected):
    write(tmp_path, dict.fromkeys(["a.dart", "b.md", "gen/c.dart", "gen/d.c"], b""))
    write(tmp_path, {".gitignore": b"gen/\n"})
    subprocess.run(["git", "init", "-q", "--template=", tmp_path], check=True)
    assert [n for n in names(tmp_path, **options, **route) if n[:5] != ".git/"] == expected


def test_a_list_of_files_is_a_source(tmp_path, write):
    write(tmp_path, {"a": b"1", "b\n": b"2", "list": b"b\n\0"})
    reader = ringfeed.read([], files_from="list", null=True, directory=tmp_path)
    assert list(reader) == [("b\n", b"2")]


def test_a_git_revision_is_a_source(tmp_path, write):
    write(tmp_path, {"a": b"old"})
    git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init", "-q"], ["add", "a"], ["commit", "-qm", "a"]):
        subprocess.run(git + arguments, check=True)
    write(tmp_path, {"a": b"new"})
    assert [data for _, data in ringfeed.read(tmp_path, git="HEAD")] == [b"old"]


def test_a_relative_source_stays_put_when_the_directory_changes(tmp_path, write, monkeypatch):
    write(tmp_path, {"one/src/a": b"1", "two/src/a": b"2"})
    monkeypatch.chdir(tmp_path / "one")
    reader = ringfeed.read("src")
    monkeypatch.chdir(tmp_path / "two")
    assert list(reader) == [("src/a", b"1")]


@pytest.mark.parametrize("packed", [False, True])
def test_shards_are_disjoint_complete_and_the_same_anywhere(tree, tmp_path, command, packed):
    source, files = tree
    if packed:
        source = tmp_path / "pack.tar.zst"
        pack = [command, "pack", "--frame-size", "64K", "-o", source, "-C", tree[0], "."]
        subprocess.run(pack, check=True)
    moved = tmp_path / "elsewhere"
    subprocess.run(["cp", "-r", source, moved], check=True)
    shards = [names(source, shard=(i, 3)) for i in range(3)]
    assert all(shards)
    everything = sorted(name for shard in shards for name in shard)
    assert everything == sorted(os.path.relpath(path, tree[0]) for path in files)
    assert shards == [names(moved, shard=f"{i}/3") for i in range(3)]


def test_a_missing_source_raises_with_its_name(tmp_path, route):
    with pytest.raises(FileNotFoundError) as caught:
        list(ringfeed.read(tmp_path / "gone", **route))
    assert caught.value.filename == str(tmp_path / "gone")


def test_reading_goes_on_after_an_error(tmp_path, write):
    write(tmp_path, {"a": b"1", "b": b"too long", "c": b"3"})
    reader = ringfeed.read(tmp_path, max_file_size=4)
    assert next(reader)[1] == b"1"
    with pytest.raises(OSError) as caught:
        next(reader)
    assert (caught.value.errno, caught.value.filename) == (errno.EFBIG, str(tmp_path / "b"))
    assert [data for _, data in reader] == [b"3"]


def test_a_handler_takes_the_errors(tmp_path, write):
    write(tmp_path, {"a": b"1", "b": b"too long", "c": b"3"})
    errors = []
    assert names(tmp_path, max_file_size="4", on_error=errors.append) == ["a", "c"]
    assert [error.filename for error in errors] == [str(tmp_path / "b")]


def test_links_and_special_files_are_counted(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    os.symlink("nowhere", tmp_path / "link")
    reader = ringfeed.read(tmp_path)
    assert (list(reader), reader.skipped) == ([], 2)


@pytest.mark.parametrize("read", [ringfeed.read, ringfeed.batches])
def test_a_failed_checksum_taints_the_archive(tmp_path, read):
    archive = bytearray(gzipped_tar({str(i): bytes(1 << 20) for i in range(8)}))
    archive[-8] ^= 1
    (tmp_path / "a.tgz").write_bytes(archive)
    errors = []
    assert list(read(tmp_path / "a.tgz", on_error=errors.append))
    tainted = [error.filename for error in errors if isinstance(error, ringfeed.TaintedError)]
    assert tainted == [str(tmp_path / "a.tgz")]


@pytest.mark.parametrize("read", [ringfeed.read, ringfeed.batches])
def test_garbage_after_an_archive_is_a_warning(tmp_path, read):
    (tmp_path / "a.tgz").write_bytes(gzipped_tar({"x": b"1"}) + b"garbage")
    with pytest.warns(ringfeed.FeedWarning, match="a.tgz"):
        assert len(list(read(tmp_path / "a.tgz"))) == 1


@pytest.mark.parametrize(
    ("options", "kind", "text"),
    [
        ({"extension": "dart"}, TypeError, "extension"),
        ({"content": False}, TypeError, "content"),
        ({"ext": []}, ValueError, "ext is empty"),
        ({"glob": True}, TypeError, "glob"),
        ({"glob": "a\0b"}, ValueError, "null"),
        ({"jobs": 0}, ValueError, "jobs takes"),
        ({"jobs": 1.5}, TypeError, "jobs"),
        ({"shard": (3, 3)}, ValueError, "shard takes"),
        ({"engine": "fast"}, ValueError, "engine takes"),
        ({"on_error": "ignore"}, TypeError, "on_error"),
        ({"directory": "no/such"}, FileNotFoundError, "no/such"),
    ],
)
def test_a_bad_option_is_refused_at_once(tmp_path, options, kind, text):
    with pytest.raises(kind, match=text):
        ringfeed.read(tmp_path, **options)


def test_a_closed_reader_does_not_pass_for_a_finished_one(tree):
    with ringfeed.read(tree[0]) as reader:
        next(reader)
    with pytest.raises(ValueError, match="closed"):
        next(reader)
    with pytest.raises(RuntimeError, match="cursor"):
        _ = reader.cursor


def test_the_environment_names_the_daemon(tmp_path, monkeypatch):
    monkeypatch.setenv("RINGFEED_SOCKET", str(tmp_path / "absent"))
    with pytest.raises(OSError, match="absent"):
        list(ringfeed.read(tmp_path))
    assert list(ringfeed.read(tmp_path, daemon=False)) == []


@pytest.mark.parametrize("read", [ringfeed.read, ringfeed.batches])
def test_a_killed_daemon_raises_even_with_a_handler(long_tree, serve, read):
    with serve() as (socket, process):
        reader = read([long_tree[0]] * 4, socket=socket, on_error=lambda error: None)
        next(reader)
        process.kill()
        process.wait()
        with pytest.raises(OSError, match="daemon"):
            list(reader)
        with pytest.raises(OSError, match="daemon"):
            next(reader)


def test_since_gives_only_what_changed(tmp_path, write, serve):
    before = write(tmp_path, {"kept": b"1", "edited": b"2", "gone": b"3"})
    with serve("--watch", tmp_path) as (socket, _):
        first = ringfeed.read(tmp_path, socket=socket)
        held = dict(first)
        changes = write(tmp_path, {"edited": b"4", "new": b"5"})
        (tmp_path / "gone").unlink()

        second = ringfeed.read(tmp_path, socket=socket, since=first.cursor)
        assert dict(second) == changes
        tables = ringfeed.batches(tmp_path, socket=socket, since=first.cursor)
        assert pa.table(tables)["path"].to_pylist() == list(changes)
        for reader in (second, tables):
            assert (reader.removed, reader.cursor_reset) == ([str(tmp_path / "gone")], False)
        assert list(ringfeed.read(tmp_path, socket=socket, since=second.cursor)) == []
    assert held == before

    with serve("--watch", tmp_path) as (socket, _):
        third = ringfeed.read(tmp_path, socket=socket, since=second.cursor)
        assert (len(list(third)), third.cursor_reset) == (3, True)


def test_archives_that_are_passed_over_get_a_warning(tmp_path, write):
    write(tmp_path / "p", {"a.tar.gz": gzipped_tar({"a.dart": b"a"})})
    with pytest.warns(ringfeed.FeedWarning, match="passed over 1 archive: archives=True"):
        assert list(ringfeed.read(tmp_path / "p", ext="dart")) == []
    with pytest.warns(ringfeed.FeedWarning, match="passed over 1 archive"):
        assert list(ringfeed.batches(tmp_path / "p", text_only=True)) == []
    assert len(list(ringfeed.read(tmp_path / "p", ext="dart", archives=True))) == 1
    assert not list(ringfeed.read(tmp_path / "p", ext="dart", archives=True, archive_ext="-tar.gz"))
