"""What lex, ls and cat print, and how the command line is read."""

import io
import json
import os
import pty
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t/sub").mkdir(parents=True)
    Path("t/a.dart").write_text("var a = 1; // one\n")
    Path("t/sub/b.dart").write_text("'$b'\n")
    Path("t/notes.txt").write_text("two\nlines\n")
    return Path("t")


def test_lex_totals_count_dart_files_and_their_comments(each_way, engine, tree):
    totals = json.loads(each_way("lex", "--json", tree).stdout)
    assert totals["engine"] == engine or "this file system" in totals["engine_reason"]
    counts = ["files", "bytes", "tokens", "files_with_errors", "failed", "skipped"]
    assert [totals[key] for key in counts] == [2, 23, 10, 0, 0, 0]


@pytest.mark.skipif(
    b" /dev/shm tmpfs " not in Path("/proc/mounts").read_bytes(), reason="/dev/shm is no tmpfs"
)
def test_auto_reads_tmpfs_on_threads_and_says_why(ringfeed):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as top:
        Path(top, "a.dart").write_text("a")
        totals = json.loads(ringfeed("lex", "--json", top).stdout)
    assert (totals["engine"], totals["tokens"]) == ("threads", 1)
    assert "tmpfs" in totals["engine_reason"]


def test_tokens_print_in_the_oracles_format(each_way, tree):
    assert each_way("lex", "--tokens", tree / "sub").stdout == (
        b"#\tt/sub/b.dart\tok\n0\t1\tSTRING\n1\t1\t$\n2\t1\tIDENTIFIER\n3\t1\tSTRING\n"
    )


def test_a_file_named_outright_is_lexed_whatever_its_name(ringfeed, tree):
    assert json.loads(ringfeed("lex", "--json", tree / "notes.txt").stdout)["tokens"] == 2


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_lexical_error_gives_line_and_column_and_lexing_goes_on(ringfeed, tree, ending):
    (tree / "a.dart").write_bytes(f"\ufeffa 0x{ending}'é' 1e{ending}b".encode())
    result = ringfeed("lex", "--json", tree, status=1)
    places = [line.split(b": ")[0] for line in result.stderr.splitlines()]
    assert places == [b"t/a.dart:1:3", b"t/a.dart:2:5"]
    assert json.loads(result.stdout)["tokens"] == 3 + 4


def test_a_file_full_of_errors_shows_a_hundred_and_counts_the_rest(ringfeed, tree):
    (tree / "a.dart").write_text("0x " * 150)
    lines = ringfeed("lex", tree, status=1).stderr.splitlines()
    assert len(lines) == 101
    assert lines[-1] == b"t/a.dart: 50 more errors"


def test_output_is_the_same_at_any_thread_count(ringfeed, tree):
    for i in range(900):
        (tree / f"{i}.dart").write_text("0x" if i % 50 == 0 else "f(x); " * i)
    one, many = (ringfeed("lex", "--tokens", "-j", j, tree, status=1) for j in ("1", "8"))
    assert len(one.stderr.splitlines()) == 18
    assert (one.stdout, one.stderr) == (many.stdout, many.stderr)


def test_an_unreadable_source_outranks_a_lexical_error(ringfeed, tree):
    (tree / "a.dart").write_text("'")
    result = ringfeed("lex", "--json", "absent", tree, status=2)
    assert b"ringfeed: absent: No such file or directory" in result.stderr
    assert json.loads(result.stdout)["files"] == 2


@pytest.mark.parametrize("source", ["t", "t/", "./t", "t//", "t/sub/..", "t/a.dart"])
def test_paths_print_as_find_prints_them(ringfeed, tree, source):
    found = subprocess.check_output(["find", source, "-type", "f"]).splitlines()
    assert ringfeed("ls", source).stdout.splitlines() == sorted(found)


def test_long_listing_equals_find_printf(each_way, tree):
    (tree / "a.dart").chmod(0o4751)
    (tree / "notes.txt").chmod(0o3604)
    os.utime(tree / "notes.txt", (0, -100))
    found = subprocess.check_output(
        ["find", tree, "-type", "f", "-printf", "%M %s %TY-%Tm-%Td %TH:%TM %p\n"]
    )
    expected = sorted(found.splitlines(), key=lambda line: line.split()[-1])
    assert each_way("ls", "-l", tree).stdout.splitlines() == expected


def test_json_gives_a_name_that_is_not_utf8_in_hex_too(ringfeed, tree):
    os.rename(b"t/sub/b.dart", b"t/sub/\xff\n")
    entry = json.loads(ringfeed("ls", "--json", "-l", tree / "sub").stdout)
    assert entry["path"] == "t/sub/\\xff\n"
    assert bytes.fromhex(entry["path_hex"]) == b"t/sub/\xff\n"
    assert entry["size"] == 5


def test_cat_tar_holds_contents_modes_and_times(each_way, tree):
    (tree / "a.dart").chmod(0o750)
    os.utime(tree / "a.dart", (0, 1234))
    with tarfile.open(fileobj=io.BytesIO(each_way("cat", "--tar", "./t").stdout)) as tar:
        assert tar.getnames() == ["t/a.dart", "t/notes.txt", "t/sub/b.dart"]
        assert tar.extractfile("t/notes.txt").read() == b"two\nlines\n"
        assert (tar.getmember("t/a.dart").mode, tar.getmember("t/a.dart").mtime) == (0o750, 1234)


@pytest.mark.parametrize("size", [0, 5, 512, 3_000_000])
@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_standard_input_is_the_clients_own(each_way, name, size):
    data = (b"0123456" * size)[:size]
    assert each_way("cat", name, input=data).stdout == data


def test_standard_input_goes_on_from_where_it_was_left(ringfeed, tree):
    with open(tree / "notes.txt", "rb", buffering=0) as file:
        file.read(4)
        assert ringfeed("cat", "-", stdin=file).stdout == b"lines\n"


@pytest.mark.parametrize("second", ["-", "/dev/stdin"])
def test_one_pipe_named_twice_arrives_whole_once(ringfeed, second):
    data = bytes(range(256)) * 9000
    result = ringfeed("cat", "-", second, input=data, status=2)
    assert result.stdout == data
    assert b"only once" in result.stderr


def test_cat_does_not_copy_its_output_into_itself(ringfeed, tree):
    (tree / "z").write_text("kept")
    with open(tree / "sub/z", "wb") as out:
        result = ringfeed("cat", tree, stdout=out, status=2)
    assert result.stderr == b"ringfeed: t/sub/z: left out: it is the output\n"
    assert (tree / "sub/z").read_text() == "var a = 1; // one\ntwo\nlines\n'$b'\nkept"


def test_an_unordered_listing_of_many_sources_ends(ringfeed, tree):
    for i in range(1000):
        (tree / str(i)).touch()
    for _ in range(10):
        result = ringfeed("ls", "-l", "--unordered", tree, *["t/0"] * 200)
        assert len(result.stdout.splitlines()) == 1203


def test_descriptors_that_the_program_already_has_are_left_out_of_the_budget(ringfeed, tree):
    for i in range(100):
        (tree / f"many/{i}").mkdir(parents=True)
        (tree / f"many/{i}/f").write_text("x")
    crowd = 'ulimit -n 128; for n in {3..93}; do eval "exec $n</dev/null"; done; exec "$@"'
    argv = ["bash", "-c", crowd, "bash", *ringfeed.argv("cat", tree / "many")]
    assert subprocess.check_output(argv) == b"x" * 100


def test_directory_flag_works_before_and_after_the_command(ringfeed, tree):
    assert ringfeed("ls", "-C", "t", "sub").stdout == b"sub/b.dart\n"
    assert ringfeed("-C", "t", "ls", "sub").stdout == b"sub/b.dart\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["frob"], b"unknown command 'frob'"),
        (["ls"], b"no source given"),
        (["ls", "--frob", "t"], b"unknown flag '--frob'"),
        (["ls", "t", "--ext"], b"--ext needs a value"),
        (["ls", "-j0", "t"], b"jobs takes a number from 1 to 256"),
        (["ls", "-C", "absent", "t"], b"absent: No such file"),
        (["lex", "--engine", "steam", "t"], b"engine takes auto, uring or threads"),
        (["lex", "--lexer", "steam", "t"], b"lexer takes auto, neon, avx2 or c"),
        (["lex", "--tokens", "--json", "t"], b"do not go together"),
    ],
)
def test_bad_usage_is_named_and_exits_2(ringfeed, tree, arguments, complaint):
    result = ringfeed(*arguments, status=2)
    assert complaint in result.stderr
    assert result.stdout == b""


def test_a_lexer_that_cannot_run_is_an_error_and_no_fallback(ringfeed, tree):
    foreign = "avx2" if os.uname().machine == "aarch64" else "neon"
    assert b"cannot run here" in ringfeed("lex", "--lexer", foreign, tree, status=2).stderr


def test_help_and_version_print_and_succeed(ringfeed):
    assert b"  lex  " in ringfeed("--help").stdout
    assert b"--max-file-size SIZE" in ringfeed("cat", "--help").stdout
    assert ringfeed("--version").stdout.startswith(b"ringfeed 0.")


def test_a_long_run_shows_progress_on_a_terminal_and_clears_it(ringfeed, tree):
    ours, theirs = pty.openpty()
    argv = ringfeed.argv("cat", "t", "-")
    with subprocess.Popen(
        argv, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=theirs
    ) as process:
        os.close(theirs)
        shown = os.read(ours, 4096)  # The run lasts until its standard input is closed.
    assert process.returncode == 0
    assert shown.startswith(b"\r\x1b[K3 files")
    assert os.read(ours, 4096).endswith(b"\r\x1b[K")
    os.close(ours)


def test_the_example_program_reads_embedded_and_from_a_daemon(ringfeed, route, tree):
    program = Path(ringfeed.path).with_name("count_lines")
    assert subprocess.check_output([program, tree, *route[1:]]) == b"4 lines, 0 failed\n"
