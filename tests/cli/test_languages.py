"""Which files lex and profile take with --language, as what, and what they then print."""

import ctypes
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

FILES = {
    "a.dart": b"var a;",
    "b.c": b"int class;",
    "b.h": b"class b;",
    "c.cc": b"class c;",
    "d.java": b"class D {}",
    "deep/E.GO": b"func e()",
    "f.rs": b"fn f<'a>()",
    "g.py": b"g // 2",
    "h.js": b"<p>it's</p>",
    "i.ts": b"<T>i",
    "j.tsx": b"<p>it's</p>",
    "notes.txt": b"func notes",
    "script": b"#!/usr/bin/env python3\r\npass\r\n",
    "shell": b"#!/bin/sh\necho 'open\n",
}
COUNTS = {
    **dict.fromkeys(["dart", "c", "java", "go", "rust", "javascript"], 1),
    **dict.fromkeys(["cpp", "python", "typescript"], 2),
}
SOURCE = [name for name in FILES if name not in ("notes.txt", "shell")]


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t/deep").mkdir(parents=True)
    for name, data in FILES.items():
        Path("t", name).write_bytes(data)


def write(name, data):
    Path(name).write_bytes(data)
    return name


def totals(ringfeed, *arguments, **options):
    result = ringfeed("lex", "--json", *arguments, **options)
    assert result.stderr == b""
    return json.loads(result.stdout)


def languages(ringfeed, line, **options):
    return totals(ringfeed, "--language", *line.split(), **options)["languages"]


def classes(ringfeed, line):
    """The classes of each file's tokens, by its last name."""
    output = ringfeed("lex", "--tokens", "--classes", "--language", *line.split()).stdout.decode()
    return {
        Path(path).name: re.findall(r"\t(\w+)\n", tokens)
        for path, tokens in re.findall(r"#\t(.*)\tok\n([^#]*)", output)
    }


def test_auto_counts_each_language_and_nothing_else(each_way):
    found = totals(each_way, "--language", "auto", "t")
    assert found["languages"] == COUNTS
    assert found["files"] == len(SOURCE)
    assert found["bytes"] == sum(len(FILES[name]) for name in SOURCE)


def test_totals_in_text_count_each_language(ringfeed):
    lines = ringfeed("lex", "--language", "go,ts", "t").stdout.decode().splitlines()
    assert [line.split() for line in lines[:3]] == [
        ["files", "3"],
        ["go", "1"],
        ["typescript", "2"],
    ]


def test_profile_takes_the_same_files(ringfeed):
    report = json.loads(ringfeed("profile", "--json", "--language", "auto", "t").stdout)
    assert report["languages"] == COUNTS
    assert report["tokens"] == totals(ringfeed, "--language", "auto", "t")["tokens"]
    text = ringfeed("profile", "--language", "go,py", "t").stdout
    assert b"Files by language: go 1, python 2\n" in text


@pytest.mark.parametrize("source", ["t.zip", "t.tar.gz", "t.pack", "--archives in", "--git HEAD t"])
def test_every_kind_of_source_gives_the_same_files(each_way, ringfeed, source):
    for name, form in ("t", "zip"), ("t", "gztar"), ("in/t", "zip"):
        shutil.make_archive(name, form, "t")
    ringfeed("pack", "-o", "t.pack", "t")
    for arguments in "init -q", "add .", "-c user.name=a -c user.email=a@b commit -qm files":
        subprocess.run(["git", "-C", "t", *arguments.split()], check=True)
    assert languages(each_way, f"auto {source}") == COUNTS
    assert languages(each_way, f"python {source}") == {"python": 2}


@pytest.mark.parametrize("spelling", ["c++,js,py", "CPP , JavaScript,Python", " cc,jsx, python3 "])
def test_languages_have_their_usual_spellings(ringfeed, spelling):
    found = totals(ringfeed, "--language", spelling, "t")["languages"]
    assert found == {"cpp": 2, "javascript": 1, "python": 2}


def test_the_flag_can_be_repeated(ringfeed):
    assert languages(ringfeed, "golang --language rs t") == {"go": 1, "rust": 1}


@pytest.mark.parametrize("command", ["lex", "profile"])
@pytest.mark.parametrize("bad", ["cobol", "", "go,", "go rust", "go,cobol"])
def test_an_unknown_language_is_refused_with_every_name(ringfeed, command, bad):
    result = ringfeed(command, "--language", bad, "t", status=2)
    assert result.stdout == b""
    assert f"not '{bad}'" in result.stderr.decode()
    for text in result.stderr, ringfeed(command, "--help").stdout:
        assert COUNTS.keys() <= set(re.findall(r"\w+", text.decode()))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("lex --classes t", b"--classes needs --tokens"),
        ("lex --tokens --errors t", b"do not go together"),
        ("profile --all --language go t", b"do not go together"),
        ("lex --lexer steam t", b"avx512"),
    ],
)
def test_bad_usage_is_explained(ringfeed, line, message):
    assert message in ringfeed(*line.split(), status=2).stderr


def test_a_header_is_c_unless_cpp_is_chosen(ringfeed):
    as_c, as_cpp = ["identifier", "identifier", "operator"], ["keyword", "identifier", "operator"]
    assert classes(ringfeed, "c t")["b.h"] == classes(ringfeed, "c,go t")["b.h"] == as_c
    assert classes(ringfeed, "cpp t")["b.h"] == classes(ringfeed, "c,cpp t")["b.h"] == as_cpp
    assert list(classes(ringfeed, "c t")) == ["b.c", "b.h"]
    assert list(classes(ringfeed, "cpp t")) == ["b.h", "c.cc"]


def test_with_one_language_a_file_named_outright_is_lexed_as_that(each_way):
    Path("list").write_text("t/notes.txt\nt/g.py\n")
    expected = {"notes.txt": ["keyword", "identifier"], "g.py": ["identifier", "comment"]}
    assert classes(each_way, "go t/notes.txt t/g.py") == expected
    assert classes(each_way, "go --ext txt,py -T list") == expected
    assert classes(each_way, "go --ext txt,py t") == expected
    assert languages(each_way, "go -", input=b"func") == {"go": 1}


def test_a_member_named_outright_is_lexed_and_the_rest_are_chosen(each_way):
    shutil.make_archive("t", "zip", "t")
    Path("list").write_text("t.zip\n")
    assert list(classes(each_way, "go t.zip/notes.txt")) == ["notes.txt"]
    assert list(classes(each_way, "python --archives -T list")) == ["g.py", "script"]


def test_a_member_is_named_outright_however_its_path_is_spelled(each_way):
    shutil.make_archive("t", "tar", "t")  # It holds ./notes.txt, as `tar -t` shows.
    for source in "t.tar/./notes.txt", "t.tar//notes.txt":
        assert list(classes(each_way, f"go {source}")) == ["notes.txt"]
        assert b"passed over" in each_way("lex", "--language", "auto", source).stderr


def test_the_files_of_a_list_are_chosen_as_those_of_a_tree(each_way):
    listed = write("list", b"t/notes.txt\nt/g.py\nt/f.rs\nt/script\n")
    assert sorted(classes(each_way, f"python -T {listed}")) == ["g.py", "script"]
    assert list(classes(each_way, f"go,rust -T {listed}")) == ["f.rs"]


def test_tsx_keeps_its_jsx_under_typescript(ringfeed):
    found = classes(ringfeed, "typescript t/j.tsx t/i.ts")
    assert found["j.tsx"][3] == "string"
    assert found["i.ts"] == ["operator", "identifier", "operator", "identifier"]


def test_with_several_languages_a_file_named_outright_gets_a_warning(each_way):
    sources = ["t/notes.txt", "t/g.py", "t/f.rs"]
    result = each_way("lex", "--json", "--language", "go,rust", *sources)
    assert json.loads(result.stdout)["files"] == 1
    unknown, not_chosen = result.stderr.decode().splitlines()
    assert re.match("ringfeed: t/notes.txt: warning: .* not known", unknown)
    assert re.match("ringfeed: t/g.py: warning: .* not among those chosen", not_chosen)


def test_a_file_that_its_name_rules_out_is_never_opened(each_way):
    libc = ctypes.CDLL(None)
    in_open = 0x20
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), b"t", in_open) > 0
        for language, expected in ("rust", {"f.rs"}), ("python", {"g.py", "script", "shell"}):
            each_way("lex", "--language", language, "t")
            seen = events.read(1 << 16)
            assert {name for name in FILES if f"\0{name}\0".encode() in seen} == expected


def test_an_archive_in_a_walk_is_counted_as_passed_over(each_way):
    write("t/bundle.zip", b"")
    result = each_way("lex", "--json", "--language", "auto", "t")
    assert json.loads(result.stdout)["archives_passed_over"] == 1


def test_a_failure_is_named_and_the_other_files_arrive(each_way):
    write("t/large.go", b" " * 100)
    write("t/large.png", b" " * 100)
    line = "lex --json --language auto --max-file-size 99 absent t"
    result = each_way(*line.split(), status=2)
    assert json.loads(result.stdout)["languages"] == COUNTS
    assert re.findall(rb"ringfeed: (\S+):", result.stderr) == [b"absent", b"t/large.go"]


def test_tokens_have_their_own_kinds_or_the_shared_classes(ringfeed):
    def lines(*flags):
        return ringfeed("lex", "--tokens", *flags, "-", input=b"for x // c").stdout.decode()

    form = "#\t-\tok\n0\t3\t{}\n4\t1\t{}\n6\t4\t{}\n".format
    assert lines("--language", "go") == form("for", "IDENTIFIER", "LINE_COMMENT")
    shared = form("keyword", "identifier", "comment")
    assert lines("--language", "go", "--classes") == lines("--classes") == shared


def test_errors_come_before_the_totals_with_exact_names(ringfeed):
    name = os.fsdecode(b"\xff\x1b.go")
    write(name, '\ufeffa\r\n"é" \'open\n'.encode())
    result = ringfeed("lex", "--language", "auto", "--errors", "--json", name, "t", status=1)
    error, found = map(json.loads, result.stdout.splitlines())
    assert "unterminated" in error.pop("message")
    assert error == {"path": "\\xff\x1b.go", "path_hex": "ff1b2e676f", "line": 2, "column": 5}
    assert found["files_with_errors"] == 1
    assert result.stderr == b""
    text = ringfeed("lex", "--language", "auto", "--errors", name, status=1).stdout
    assert re.match(rb"\\xff\\x1b.go:2:5: unterminated.*\nfiles ", text)


def test_errors_lists_every_error_of_a_huge_line_in_order(ringfeed):
    # Counting from the start of the line for each error would not end.
    count = 200_000
    write("line.go", (b"\x01" + b" " * 49) * count)
    write("next.go", b"\x01")
    result = ringfeed("lex", "--language=go", "--errors", "--json", "line.go", "next.go", status=1)
    columns = list(map(int, re.findall(rb'"line":1,"column":(\d+)', result.stdout)))
    in_order = columns == [*range(1, 50 * count, 50), 1]
    assert in_order


@pytest.mark.parametrize("language", COUNTS)
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf_16_gets_one_message_that_names_it(ringfeed, language, encoding):
    source = "a = 1;\nb = 2;\n".encode(encoding)
    result = ringfeed("lex", "--language", language, "-", input=source, status=1)
    assert re.fullmatch(rb"-:1:1: .*UTF-16.*\n", result.stderr)


def test_the_totals_name_the_lexer_that_ran(ringfeed):
    runs = [
        name
        for name in ("neon", "avx512", "avx2", "c")
        if ringfeed("lex", "--lexer", name, "t", status=None).returncode == 0
    ]
    assert totals(ringfeed, "--language", "go", "t")["lexer"] == runs[0]
    assert totals(ringfeed, "--language", "go", "--lexer", "c", "t")["lexer"] == "c"
    write("t/large.dart", b" " * 1000)
    assert totals(ringfeed, "--language", "auto", "t")["lexer"] == totals(ringfeed, "t")["lexer"]


def test_without_the_flag_only_dart_is_lexed(each_way):
    found = totals(each_way, "t")
    assert found["files"] == 1
    assert "languages" not in found


def test_a_run_that_finds_no_dart_among_other_source_names_the_flag(each_way, ringfeed):
    hint = each_way("lex", "--exclude", "*.dart", "t").stderr
    assert b"no Dart" in hint
    assert b"--language c,cpp,java,go,rust,python,javascript,typescript " in hint
    assert b"--language go " in ringfeed("profile", "t/deep").stderr
    assert b"no Dart" not in each_way("lex", "--max-file-size", "1", "t", status=2).stderr
    for flags in "--glob *.txt", "--ext yaml", "--max-depth 0":
        assert totals(each_way, *flags.split(), "t")["files"] == 0
