"""Columns, filters and duplicates, each against the command."""

import base64
import os
from collections import Counter
from typing import get_args

import numpy
import pyarrow as pa
import pytest
import ringfeed
from ringfeed import _native


def list_of(**members):
    return pa.large_list(pa.struct(members))


TYPES = {
    "path": pa.large_string(),
    "path_bytes": pa.large_binary(),
    "content": pa.large_binary(),
    "size": pa.int64(),
    "mtime": pa.timestamp("ns", "UTC"),
    "mode": pa.uint32(),
    "hash": pa.binary(16),
    "tokens": list_of(start=pa.uint32(), length=pa.uint32(), kind=pa.uint8()),
    "source": pa.large_string(),
    "sha256": pa.binary(32),
    "git_id": pa.binary(20),
    "binary": pa.bool_(),
    "text": pa.large_string(),
    "language": pa.large_string(),
    "generated": pa.bool_(),
    "vendored": pa.bool_(),
    "lines": pa.int64(),
    "longest_line": pa.int64(),
    "alphanumeric_bytes": pa.int64(),
    "code_lines": pa.int64(),
    "comment_lines": pa.int64(),
    "blank_lines": pa.int64(),
    "comment_bytes": pa.int64(),
    "string_bytes": pa.int64(),
    "token_count": pa.int64(),
    "identifiers": list_of(name=pa.large_string(), count=pa.uint32()),
    "errors": list_of(line=pa.uint32(), column=pa.uint32(), message=pa.large_string()),
    "minhash": pa.large_list(pa.uint16()),
}

FILTERS = [
    ({"text_only": True}, {"binary"}),
    ({"skip_larger": "10K"}, {"too_large"}),
    ({"no_generated": True, "no_vendored": True}, {"generated", "vendored"}),
    ({"language": ["go", "markdown"]}, {"language"}),
    ({"dedup": "exact"}, {"duplicate"}),
    ({"dedup": "near"}, {"duplicate", "near_duplicate"}),
    ({"dedup": "near", "similarity": 0.9}, {"duplicate", "near_duplicate"}),
]


def as_in_json(column):
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.int64()).to_pylist()
    if pa.types.is_fixed_size_binary(column.type):
        return [value.hex() for value in column.to_pylist()]
    if pa.types.is_large_binary(column.type):
        return [base64.b64encode(value).decode() for value in column.to_pylist()]
    return column.to_pylist()


def readable(path):
    return path and os.fsencode(path).decode(errors="backslashreplace")


def test_the_names_for_type_checkers_are_those_of_the_library():
    assert get_args(ringfeed.Column) == ("default", *_native.all_columns())


def test_every_column_has_its_arrow_type(tmp_path):
    reader = ringfeed.batches(tmp_path, columns=_native.all_columns())
    assert pa.schema(reader) == pa.schema(TYPES)


@pytest.mark.parametrize("options", [{}, {"language": "auto", "dedup": "exact"}])
def test_every_value_is_that_of_the_command(corpus, ingest, route, options):
    # Most of the files would only add tokens, which are slow to compare.
    options = {"columns": list(TYPES), "skip_larger": "4K", **options}
    rows, _ = ingest(corpus, **options)
    table = pa.table(ringfeed.batches(corpus, **options, **route))
    table.validate(full=True)
    for name in TYPES:
        assert as_in_json(table[name]) == [row[name] for row in rows], name
    for name in "text", "language", "lines", "code_lines", "identifiers", "errors", "minhash":
        assert 0 < table[name].null_count < len(table)
    assert any(table["errors"].to_pylist())
    assert (table["tokens"].null_count > 0) == ("language" in options)


def test_each_column_is_valid_and_the_same_alone(corpus):
    together = pa.table(ringfeed.batches(corpus, columns=TYPES))
    together.validate(full=True)
    for name in TYPES:
        assert pa.table(ringfeed.batches(corpus, columns=[name]))[name] == together[name], name


def test_default_stands_for_the_columns_of_the_command(corpus, ingest):
    columns = ["size", "default", "text", "path"]
    names = pa.schema(ringfeed.batches(corpus, columns=columns)).names
    assert names == list(ingest(corpus / "README.md", columns=columns)[0][0])
    assert (names[:2], names[-1], len(names)) == (["size", "path"], "text", 13)


@pytest.mark.parametrize(("options", "reasons"), FILTERS)
@pytest.mark.parametrize("function", [ringfeed.read, ringfeed.batches])
def test_filters_keep_and_drop_what_the_command_does(corpus, ingest, function, options, reasons):
    rows, drops = ingest(corpus, columns=["path_bytes", "content"], **options)
    dropped = []
    reader = function(corpus, on_drop=dropped.append, **options)
    if function is ringfeed.read:
        files = [(readable(path), data) for path, data in reader]
    else:
        files = [(row["path"], row["content"]) for row in pa.table(reader).to_pylist()]
    decoded = [[base64.b64decode(value) for value in row.values()] for row in rows]
    assert files == [(readable(path), data) for path, data in decoded]
    assert [(readable(d.path), d.reason, readable(d.duplicate_of)) for d in dropped] == drops
    assert reader.dropped == Counter(reason for _, reason, _ in drops)
    assert reader.dropped.keys() == reasons


def test_a_list_comes_after_the_sources_when_a_copy_is_chosen(tmp_path, write, ingest):
    first, second = write(tmp_path, {"a": b"1", "b": b"1"})
    (tmp_path / "list").write_text(first)
    options = {"files_from": tmp_path / "list", "dedup": "exact"}
    assert ingest(second, columns=["path"], **options)[0] == [{"path": second}]
    assert list(dict(ringfeed.read(second, **options))) == [second]


@pytest.mark.parametrize("similarity", [0.5, 1, "0.5", numpy.float32(0.5)])
def test_a_similarity_is_any_kind_of_number(tmp_path, similarity):
    assert list(ringfeed.batches(tmp_path, dedup="near", similarity=similarity)) == []


@pytest.mark.parametrize(
    ("options", "kind", "text"),
    [
        ({"similarity": 0.8}, ValueError, "similarity needs"),
        ({"similarity": 0.8, "dedup": "exact"}, ValueError, "similarity needs"),
        ({"similarity": 1.5, "dedup": "near"}, ValueError, "similarity takes"),
        ({"similarity": float("nan"), "dedup": "near"}, ValueError, "similarity takes"),
        ({"dedup": "fuzzy"}, ValueError, "dedup takes"),
        ({"columns": ["words"]}, ValueError, "default, path, .*minhash.*words"),
        ({"columns": ["default", "default"]}, ValueError, "each once"),
        ({"on_drop": []}, TypeError, "on_drop"),
    ],
)
def test_a_bad_filter_or_column_is_refused_at_once(tmp_path, options, kind, text):
    with pytest.raises(kind, match=text):
        ringfeed.batches(tmp_path, **options)


def test_attributes_that_cannot_be_read_are_an_error_at_the_end(tmp_path, write):
    write(tmp_path, {".git/HEAD": b"ref: refs/heads/main\n", "a.c": b""})
    (tmp_path / ".git/objects").mkdir()
    (tmp_path / ".git/refs").mkdir()
    write(tmp_path, {".gitattributes": "*.c linguist-vendored\n".encode("utf-16")})
    options = {"columns": ["vendored"], "ext": "c"}
    errors = []
    assert len(pa.table(ringfeed.batches(tmp_path, on_error=errors.append, **options))) == 1
    assert [".gitattributes" in str(error) for error in errors] == [True]
    reader = ringfeed.batches(tmp_path, **options)
    with pytest.raises(OSError, match="gitattributes"):
        next(reader)
    assert list(map(len, reader)) == [1]


def test_the_bands_for_ray_are_those_of_the_library():
    def is_found(similarity, changed):
        sketch = numpy.arange(256, dtype=numpy.uint16)
        search = _native.Judge(True, similarity)
        search.judge(b"a", b"a" * 16, sketch.tobytes())
        sketch[changed] += 1000
        return search.judge(b"b", b"b" * 16, sketch.tobytes()) is not None

    # Above this, a change to each band leaves two sketches too unlike.
    for similarity in range(100, 935):
        bands, values = _native.band_shape(similarity)
        for place in 0, values - 1:
            one_in_each = list(range(place, bands * values, values))
            assert not is_found(similarity, one_in_each), similarity
            assert is_found(similarity, one_in_each[:-1]), similarity
