"""Lexing languages other than Dart, one source at a time and in tables."""

import subprocess
from enum import IntEnum
from pathlib import Path

import pyarrow as pa
import pytest
import ringfeed
from ringfeed import TokenClass, kinds

FILES = {
    "a.dart": b"var a = 1;",
    "b.go": b"func b() { c := `\n` }",
    "c.tsx": b"const c = <p>it's</p>;",
    "notes.txt": b"no source",
    "script": b"#!/usr/bin/env python3\nx = 7 // 2\n",
    "shell": b"#!/bin/sh\n",
}


def texts(data, language):
    return list(ringfeed.token_texts(data, ringfeed.lex(data, language=language)))


def test_the_language_decides_the_tokens():
    assert texts(b"a // b", "python") == [b"a", b"//", b"b"]
    assert texts(b"a // b", "go") == [b"a", b"// b"]
    assert texts(b"<a>b c</a>", "tsx")[3] == b"b c"
    assert texts(b"<a>b c", "typescript")[3] == b"b"
    assert texts(b"", "rust") == []


@pytest.mark.parametrize("name", ["Python", "py", " PY "])
def test_a_language_has_its_usual_spellings(name):
    assert ringfeed.lex(b"def", language=name).kind[0] == kinds.Python.DEF


@pytest.mark.parametrize("name", ["cobol", "", "auto", "go,rust"])
def test_anything_but_one_language_is_refused_with_the_names(name):
    with pytest.raises(ValueError, match="dart, c, cpp, java, go, rust, python, javascript"):
        ringfeed.lex(b"", language=name)


def test_a_language_that_was_not_detected_is_not_taken_for_dart():
    with pytest.raises(TypeError, match="None"):
        ringfeed.lex(b"", language=ringfeed.detect_language("notes.txt"))


def test_texts_are_the_exact_bytes():
    assert texts(bytearray(b"'\xc3\xa9' /* \xe9 */"), "c") == [b"'\xc3\xa9'", b"/* \xe9 */"]
    with pytest.raises(ValueError, match="longer source"):
        ringfeed.token_texts(b"a", ringfeed.lex(b"a b"))


def test_a_language_is_detected_by_extension_and_then_by_first_line():
    found = [ringfeed.detect_language(name, data) for name, data in FILES.items()]
    assert found == ["dart", "go", "tsx", None, "python", None]
    assert ringfeed.detect_language(Path("A.RS"), FILES["script"]) == "rust"
    assert ringfeed.detect_language(b"\xff.java") == "java"
    assert ringfeed.detect_language(None, FILES["script"]) == "python"


def test_a_kind_has_a_constant_a_name_and_a_class():
    found = ringfeed.lex(b"func f := 1 // c\n`", language="go").kind
    go = kinds.Go
    assert list(found[:2]) == [go.FUNC, go.IDENTIFIER]
    assert list(found[3:]) == [go.NUMBER, go.LINE_COMMENT, go.ERROR_OPEN_STRING]
    assert ringfeed.token_name(found[2], "go") == ":="
    classes = [ringfeed.token_class(kind, "go").name for kind in found]
    assert classes == ["KEYWORD", "IDENTIFIER", "OPERATOR", "NUMBER", "COMMENT", "ERROR"]
    assert "string" in ringfeed.token_error(found[-1], "go")
    assert ringfeed.token_class(kinds.Dart.VAR) is TokenClass.KEYWORD


@pytest.mark.parametrize("language", ringfeed.LANGUAGES)
def test_every_kind_of_the_library_has_a_constant(language):
    by_name = {name.lower(): value for name, value in vars(kinds).items()}
    constants = by_name["typescript" if language == "tsx" else language]
    assert issubclass(constants, IntEnum)
    named = {}
    for kind in range(256):
        try:
            named[kind] = ringfeed.token_name(kind, language)
        except ValueError:
            continue
    assert len(named) > 50
    assert named.keys() <= set(constants)
    assert named[constants.WHILE if language != "go" else constants.FOR] in ("while", "for")


def tokens_by_name(*arguments, **options):
    table = pa.table(ringfeed.batches(*arguments, columns=["path", "tokens"], **options))
    return {Path(row["path"]).name: row["tokens"] for row in table.to_pylist()}


def test_a_table_has_each_file_in_its_own_language(tmp_path, write, command):
    write(tmp_path, FILES)
    rows = tokens_by_name(tmp_path, language="auto")
    assert list(rows) == list(FILES)
    assert (rows.pop("notes.txt"), rows.pop("shell")) == (None, None)
    lines = []
    for name, tokens in rows.items():
        language = ringfeed.detect_language(name, FILES[name])
        lines.append(f"#\t{tmp_path / name}\tok")
        lines += [
            f"{t['start']}\t{t['length']}\t{ringfeed.token_name(t['kind'], language)}"
            for t in tokens
        ]
    argv = [command, "lex", "--language", "auto", "--tokens", tmp_path]
    assert lines == subprocess.check_output(argv, text=True).splitlines()


def test_languages_choose_rows_whatever_the_columns(tmp_path, write):
    write(tmp_path, FILES)
    table = pa.table(ringfeed.batches(tmp_path, columns=["size"], language=["go", "python"]))
    assert table["size"].to_pylist() == [len(FILES["b.go"]), len(FILES["script"])]
    for bad in "klingon", []:
        with pytest.raises(ValueError, match=r"the languages are auto, .*markdown"):
            ringfeed.batches(tmp_path, language=bad)


def test_a_file_of_no_known_language_that_is_named_outright_is_in_the_one_given(tmp_path, write):
    write(tmp_path, {"notes": b"no source", "notes.txt": b"no source"})
    assert len(tokens_by_name(tmp_path / "notes", language="go")["notes"]) == 2
    assert tokens_by_name(tmp_path / "notes", language="auto") == {"notes": None}
    assert tokens_by_name(tmp_path / "notes.txt", language="go") == {}
