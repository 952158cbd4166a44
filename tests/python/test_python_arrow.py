import gc
import os
import random
import subprocess
import sys

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ringfeed
import xxhash

ALL = ["path", "path_bytes", "content", "size", "mtime", "mode", "hash", "tokens"]


def pairs(table):
    table.validate(full=True)
    return list(zip(table["path"].to_pylist(), table["content"].to_pylist(), strict=True))


@pytest.mark.parametrize("computed", [[], ["hash"]])
def test_batches_hold_every_file_in_order(tree, route, computed):
    directory, files = tree
    batches = list(ringfeed.batches(directory, columns=["path", "content", *computed], **route))
    assert len(batches) > 1
    assert all(batch.nbytes >= 1 << 20 for batch in batches[:-1])
    assert sum(map(len, batches)) == len(files)
    assert pairs(pa.concat_tables(map(pa.table, batches))) == list(files.items())


@pytest.mark.parametrize("computed", [[], ["hash"]])
def test_a_table_of_everything_outlives_its_reader(long_tree, route, computed):
    directory, files = long_tree
    table = pa.table(ringfeed.batches(directory, columns=["path", "content", *computed], **route))
    gc.collect()
    for _ in ringfeed.batches(directory, **route):
        pass
    assert pairs(table) == list(files.items())


def test_one_column_outlives_the_rest_of_its_batch(long_tree):
    directory, files = long_tree
    kept = [pa.table(batch)["content"] for batch in ringfeed.batches(directory, batch_bytes=1)]
    assert [data for column in kept for data in column.to_pylist()] == list(files.values())


def test_every_column_has_the_right_values(examples, route):
    table = pa.table(ringfeed.batches(examples / "dart", columns=ALL, **route))
    table.validate(full=True)
    assert table.column_names == ALL
    assert table.schema.field("mtime").type == pa.timestamp("ns", "UTC")
    table = table.set_column(4, "mtime", table["mtime"].cast(pa.int64()))
    assert len(table) > 3
    for row in table.to_pylist():
        status = os.stat(row["path"])
        with open(row["path"], "rb") as file:
            data = file.read()
        tokens = ringfeed.lex(data)
        assert row == {
            "path": row["path"],
            "path_bytes": os.fsencode(row["path"]),
            "content": data,
            "size": len(data),
            "mtime": status.st_mtime_ns,
            "mode": status.st_mode,
            "hash": xxhash.xxh3_128_digest(data),
            "tokens": [
                dict(zip(tokens._fields, t, strict=True)) for t in zip(*tokens, strict=True)
            ],
        }


@pytest.mark.parametrize("column", ALL)
def test_a_column_is_the_same_alone(tree, column):
    def read(columns):
        return pa.table(ringfeed.batches(tree[0] / "d0", columns=columns))[column]

    assert read([column]) == read(ALL)


def test_content_is_not_read_unless_a_column_needs_it(tmp_path):
    with open(tmp_path / "huge", "wb") as file:
        file.truncate(1 << 40)
    assert pa.table(ringfeed.batches(tmp_path, columns=["size"]))["size"].to_pylist() == [1 << 40]


def test_a_path_that_is_not_utf8_is_escaped_as_python_would(tmp_path, write):
    rng = random.Random(3)
    edges = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xf4\xf5\xff"
    names = {bytes(rng.choices(edges, k=rng.randint(1, 6))) for _ in range(2000)}
    files = write(tmp_path, dict.fromkeys([*names, "é€😀".encode()], b""))
    table = pa.table(ringfeed.batches(tmp_path, columns=["path", "path_bytes"]))
    table.validate(full=True)
    exact = [os.fsencode(path) for path in files]
    assert table["path_bytes"].to_pylist() == exact
    assert table["path"].to_pylist() == [path.decode(errors="backslashreplace") for path in exact]


def test_no_files_make_no_batch_and_an_empty_table(tmp_path):
    assert list(ringfeed.batches(tmp_path)) == []
    table = pa.table(ringfeed.batches(tmp_path, columns=ALL))
    assert (len(table), table.column_names) == (0, ALL)


@pytest.mark.parametrize("whole", [False, True])
def test_polars_and_duckdb_take_a_batch_or_the_reader(examples, whole):
    def source():
        reader = ringfeed.batches(examples / "dart", columns=ALL)
        return reader if whole else next(reader)

    files = ringfeed.read(examples / "dart")
    expected = [(path, data, len(ringfeed.lex(data).kind)) for path, data in files]
    frame = pl.DataFrame(source())
    assert frame.select("path", "content", pl.col("tokens").list.len()).rows() == expected
    corpus = source()  # noqa: F841 (DuckDB finds it by name)
    assert duckdb.sql("select path, content, len(tokens) from corpus").fetchall() == expected


def test_duckdb_can_stop_early(long_tree):
    corpus = ringfeed.batches(long_tree[0])  # noqa: F841
    assert len(duckdb.sql("select path from corpus limit 3").fetchall()) == 3


def test_a_batch_can_be_taken_many_times(tree):
    batch = next(ringfeed.batches(tree[0]))
    assert pa.table(batch) == pa.table(batch)
    assert pa.schema(batch) == pa.table(batch).schema


def test_a_reader_taken_twice_does_not_pass_for_an_empty_one(tree):
    reader = ringfeed.batches(tree[0])
    pa.table(reader)
    with pytest.raises(OSError, match="already been read"):
        pa.table(reader)


def test_an_error_loses_no_row(tmp_path, write):
    write(tmp_path, {"a": b"1", "b": b"too long", "c": b"3", "d": b"too long"})
    reader = ringfeed.batches(tmp_path, max_file_size=4)
    for name in "bd":
        with pytest.raises(OSError) as caught:
            next(reader)
        assert caught.value.filename == str(tmp_path / name)
    assert [pa.table(batch)["content"].to_pylist() for batch in reader] == [[b"1", b"3"]]


@pytest.mark.parametrize(
    "take", [pa.table, pl.DataFrame, lambda r: duckdb.from_arrow(r).fetchall()]
)
def test_an_error_crosses_a_stream_with_its_name(tmp_path, take):
    with pytest.raises(Exception, match=r"FileNotFoundError.*gone"):
        take(ringfeed.batches(tmp_path / "gone"))


def test_a_handler_serves_a_stream(tmp_path, write):
    write(tmp_path, {"a": b"1", "b": b"too long"})
    errors = []
    corpus = ringfeed.batches(tmp_path, max_file_size=4, on_error=errors.append)  # noqa: F841
    assert duckdb.sql("select content from corpus").fetchall() == [(b"1",)]
    assert [error.filename for error in errors] == [str(tmp_path / "b")]


@pytest.mark.parametrize(
    "options",
    [{"columns": c} for c in ([], ["name"], ["path", "path"], "path")] + [{"batch_bytes": 0}],
)
def test_bad_columns_and_sizes_are_refused_at_once(tmp_path, options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        ringfeed.batches(tmp_path, **options)


def test_the_parquet_example_keeps_each_content_once(tmp_path, write, examples):
    big = random.Random(4).randbytes(9 << 20)
    write(tmp_path / "in", {"a": b"1", "b": big, "c": b"1", "d": big, "e": big, "f": b""})
    line = [sys.executable, examples / "to_parquet.py", "in", "out.parquet"]
    subprocess.run(line, cwd=tmp_path, check=True)
    rows = pairs(pq.read_table(tmp_path / "out.parquet"))
    assert rows == [("in/a", b"1"), ("in/b", big), ("in/f", b"")]
