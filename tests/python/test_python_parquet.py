import errno
import gzip
import io
import os
import random
import signal
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ringfeed
from ringfeed import _native, _parquet
from tools import open_files


@pytest.fixture
def older(tmp_path):
    """An output that exists already, alone in its directory."""
    (tmp_path / "out").mkdir()
    path = tmp_path / "out/data.parquet"
    path.write_bytes(b"older")
    return path


def is_untouched(older):
    return os.listdir(older.parent) == [older.name] and older.read_bytes() == b"older"


def names_in(path):
    return [os.path.basename(name) for name in pq.read_table(path)["path"].to_pylist()]


def test_the_recipe_that_the_command_prints_writes_the_commands_rows(corpus, ingest, older):
    options = {"columns": ["default", "text"], "text_only": True, "dedup": "near"}
    older.chmod(0o640)
    summary = ringfeed.to_parquet(corpus, older, **options)
    rows, drops = ingest(corpus, **options)
    written = pq.read_table(older).to_pylist()
    assert [{**row, "hash": row["hash"].hex()} for row in written] == rows
    assert (summary.kept, summary.dropped.total(), summary.failed) == (len(rows), len(drops), 0)
    assert stat.S_IMODE(older.stat().st_mode) == 0o640


def test_every_column_comes_back_from_row_groups_of_zstd(corpus, older):
    columns = _native.all_columns()
    ringfeed.to_parquet(corpus, older, columns=columns, row_group_bytes=1 << 20)
    assert pq.read_table(older) == pa.table(ringfeed.batches(corpus, columns=columns))
    metadata = pq.read_metadata(older)
    assert metadata.num_row_groups > 2
    assert metadata.row_group(0).column(0).compression == "ZSTD"


def test_a_row_group_of_many_single_files_is_held_in_few_chunks():
    with ringfeed.batches([__file__] * 500, columns=["path"]) as reader:
        batches = list(reader)
    (table,) = _parquet._row_groups(batches, 1 << 20)
    assert table["path"].to_pylist() == [__file__] * 500
    assert table["path"].num_chunks == len(batches)


def test_no_files_make_a_file_with_the_default_schema(tmp_path, older):
    (tmp_path / "in").mkdir()
    assert ringfeed.to_parquet(tmp_path / "in", older).kept == 0
    assert pq.read_table(older) == pa.table(ringfeed.batches([], columns=["default"]))


def test_an_unreadable_file_is_raised_once_the_output_is_written(tmp_path, write, older):
    write(tmp_path / "in", {"a": b"too long", "b": b"1", "c": b"too long"})
    with pytest.raises(OSError) as caught:
        ringfeed.to_parquet(tmp_path / "in", older, max_file_size=4)
    assert caught.value.filename == str(tmp_path / "in/a")
    assert names_in(older) == ["b"]
    errors = []
    summary = ringfeed.to_parquet(tmp_path / "in", older, max_file_size=4, on_error=errors.append)
    assert (summary.kept, summary.failed, len(errors)) == (1, 2, 2)


@pytest.mark.parametrize("on_error", [None, lambda _: None])
def test_an_older_file_stays_if_no_file_could_be_read(tmp_path, older, on_error):
    with pytest.raises(FileNotFoundError, match="gone"):
        ringfeed.to_parquet([tmp_path / "gone", older.parent], older, on_error=on_error)
    assert is_untouched(older)


@pytest.mark.parametrize("on_error", [None, lambda _: None])
def test_an_archive_that_fails_its_checksum_late_publishes_nothing(tmp_path, older, on_error):
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as archive:
        for i in range(50):
            member = tarfile.TarInfo(str(i))
            member.size = 100_000
            archive.addfile(member, io.BytesIO(random.Random(i).randbytes(member.size)))
    damaged = bytearray(gzip.compress(plain.getvalue(), 1))
    damaged[-8] ^= 1
    (tmp_path / "a.tar.gz").write_bytes(damaged)
    with pytest.raises(ringfeed.TaintedError):
        ringfeed.to_parquet(tmp_path / "a.tar.gz", older, on_error=on_error, row_group_bytes=1)
    assert is_untouched(older)


def test_an_exception_from_a_handler_publishes_nothing(corpus, older):
    with pytest.raises(ZeroDivisionError):
        ringfeed.to_parquet(corpus, older, no_generated=True, on_drop=lambda _: 1 / 0)
    assert is_untouched(older)


@pytest.mark.parametrize("handler", ["on_drop", "on_error"])
def test_stop_iteration_from_a_handler_is_not_the_end_of_the_files(corpus, older, handler):
    options = {"no_generated": True, handler: lambda _: next(iter([]))}
    with pytest.raises(RuntimeError, match="StopIteration"):
        ringfeed.to_parquet([corpus, corpus / "gone"], older, **options)
    assert is_untouched(older)


def test_a_pipe_gets_no_footer_after_an_exception(corpus, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_bytes)
        with pytest.raises(ZeroDivisionError):
            ringfeed.to_parquet(
                corpus, pipe, row_group_bytes=1, no_generated=True, on_drop=lambda _: 1 / 0
            )
    assert len(received.result()) > 1000
    with pytest.raises(pa.ArrowInvalid):
        pq.read_table(pa.BufferReader(received.result()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_or_a_kill_publishes_nothing(python, corpus, older, number):
    code = """
        import signal, sys, ringfeed
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ringfeed.to_parquet([sys.argv[1], "-"], sys.argv[2], no_generated=True, on_drop=print)
    """
    process = python(code, corpus, older)
    assert "generated" in process.stdout.readline()
    process.send_signal(number)
    assert process.wait(60) == -number
    assert is_untouched(older)


def test_ctrl_c_removes_the_partial_file_before_the_reader_closes(corpus, older, monkeypatch):
    def count_partial_files():
        counts.append(sum(path.startswith(f"{older.parent}/") for path in open_files("self")))

    def interrupt(_):
        count_partial_files()
        raise KeyboardInterrupt

    def close(reader):
        count_partial_files()
        reader._feed.close()

    counts = []
    monkeypatch.setattr(ringfeed.BatchReader, "close", close)
    with pytest.raises(KeyboardInterrupt):
        ringfeed.to_parquet(corpus, older, no_generated=True, on_drop=interrupt)
    assert counts[:2] == [1, 0]
    assert is_untouched(older)


def test_a_write_that_fails_publishes_nothing(python, corpus, older):
    code = """
        import resource, sys, ringfeed
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        try:
            ringfeed.to_parquet(sys.argv[1], sys.argv[2], columns=["text"])
        except OSError as error:
            print(error.errno, error.filename)
    """
    assert python(code, corpus, older).communicate(timeout=60) == (f"{errno.EFBIG} {older}\n", "")
    assert is_untouched(older)


@pytest.mark.parametrize(("path", "number"), [("/dev/full", errno.ENOSPC), ("no/a", errno.ENOENT)])
def test_an_output_that_cannot_be_written_is_named(corpus, path, number):
    with pytest.raises(OSError) as caught:
        ringfeed.to_parquet(corpus, path)
    assert (caught.value.errno, caught.value.filename) == (number, path)


def test_the_output_is_never_read_as_input(write, older, route):
    write(older.parent, {"same": b"older"})
    summary = ringfeed.to_parquet(older.parent, older, dedup="exact", **route)
    assert (names_in(older), summary.dropped) == (["same"], {"output": 1})
    with pytest.raises(ValueError, match="also be a source"):
        ringfeed.to_parquet(older.name, older, directory=older.parent)


def test_a_source_that_is_a_link_to_the_output_is_refused(tmp_path, older):
    link = tmp_path / "link"
    link.symlink_to(older)
    for path in older, link:
        with pytest.raises(ValueError, match="also be a source"):
            ringfeed.to_parquet(link, path)
    assert is_untouched(older)


def test_writing_takes_no_more_memory_for_more_files(python, long_tree):
    code = """
        import sys, ringfeed
        ringfeed.to_parquet([sys.argv[1]] * 5, "/dev/null", columns=["content"], jobs=2)  # 600 MB.
        print(int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10)
    """
    assert int(python(code, long_tree[0]).communicate(timeout=60)[0]) < 400


def test_without_pyarrow_the_extra_is_named(python, older):
    code = """
        import sys
        sys.modules["pyarrow"] = None
        import ringfeed
        ringfeed.to_parquet([], sys.argv[1])
    """
    complaint = python(code, older).communicate(timeout=60)[1].splitlines()[-1]
    assert complaint.startswith("ModuleNotFoundError") and "[parquet]" in complaint
    assert is_untouched(older)
