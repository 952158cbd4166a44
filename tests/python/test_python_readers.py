"""DuckDB, Polars and Hugging Face's datasets read what ringfeed writes.

JSON has no schema, so each of them takes a column's type from the first rows. They need no hint if
those rows have a value in each column, and the last test shows what they need otherwise.
"""

import os
import subprocess

import duckdb
import polars as pl
import pytest
import ringfeed

COLUMNS = ["default", "text", "identifiers", "errors", "minhash"]


def with_duckdb(path, _):
    return duckdb.sql(f"select * from '{path}'").to_arrow_table().to_pylist()


def with_polars(path, _):
    return (pl.read_parquet if path.suffix == ".parquet" else pl.read_ndjson)(path).to_dicts()


def import_datasets():
    os.environ["HF_HUB_OFFLINE"] = "1"  # It is read at import.
    import datasets

    return datasets


def with_datasets(path, scratch, **hints):
    kind = "parquet" if path.suffix == ".parquet" else "json"
    load = import_datasets().load_dataset
    return load(kind, data_files=str(path), split="train", cache_dir=scratch, **hints).to_list()


each_reader = pytest.mark.parametrize("read", [with_duckdb, with_polars, with_datasets])


@pytest.fixture(scope="module")
def sources(corpus):
    return [corpus / "assets", corpus / "src/broken.c", corpus]


@pytest.fixture(scope="module")
def rows(sources, ingest):
    rows, _ = ingest(*sources, columns=COLUMNS)
    assert any("\\xe9" in row["path"] for row in rows)
    assert any(row["errors"] for row in rows)
    assert any(row["minhash"] is None for row in rows)
    # Enough for several zstd frames or gzip members.
    assert sum(len(row["text"] or "") for row in rows) > 3 << 20
    return rows


@each_reader
def test_the_parquet_is_read_as_it_is(sources, rows, tmp_path, read):
    path = tmp_path / "data.parquet"
    ringfeed.to_parquet(sources, path, columns=COLUMNS, row_group_bytes=1 << 20)
    assert [{**row, "hash": row["hash"].hex()} for row in read(path, tmp_path)] == rows


@each_reader
@pytest.mark.parametrize("name", ["data.jsonl", "data.jsonl.zst", "data.jsonl.gz"])
def test_the_commands_json_is_read_as_it_is(sources, rows, command, tmp_path, read, name):
    path = tmp_path / name
    line = [command, "ingest", "--columns", ",".join(COLUMNS), "-o", path, *sources]
    subprocess.run(line, check=True)
    assert read(path, tmp_path) == rows


@pytest.fixture
def late_value(tmp_path, write):
    """A list of files of which only the last has `code_lines`, past every reader's sample."""
    prose, code = write(tmp_path, {"a.md": b"word " * 110, "b.c": b"int b;"})
    (tmp_path / "list").write_text(f"{prose}\n" * 21_000 + code)
    return tmp_path / "list"


@each_reader
def test_a_late_first_value_needs_no_hint_in_parquet(late_value, tmp_path, read):
    path = tmp_path / "data.parquet"
    ringfeed.to_parquet([], path, columns=["text", "code_lines"], files_from=late_value)
    assert read(path, tmp_path)[-1] == {"text": "int b;", "code_lines": 1}


def test_a_late_first_value_is_read_from_json_with_a_hint(late_value, command, tmp_path):
    path = tmp_path / "data.jsonl"
    line = [command, "ingest", "--columns", "text,code_lines", "-o", path, "-T", late_value]
    subprocess.run(line, check=True)
    query = f"select max(code_lines) from read_json('{path}', sample_size = -1)"
    assert duckdb.sql(query).fetchall() == [(1,)]
    assert pl.read_ndjson(path, infer_schema_length=None)["code_lines"].max() == 1
    datasets = import_datasets()
    features = datasets.Features(text=datasets.Value("string"), code_lines=datasets.Value("int64"))
    assert with_datasets(path, tmp_path, features=features)[-1]["code_lines"] == 1
