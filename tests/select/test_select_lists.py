"""--files-from."""

import json
import os
import random
import shutil
import subprocess

import pytest
from trees.tools import commit_tree, confined, git, listed, make_tree, split_paths


@pytest.fixture
def tree(tmp_path):
    return make_tree(tmp_path, {"a": "1", "d/b c": "2", "d/e/é": "3", "new\nline\r": "4"})


def cat(run, tree, text, *flags, **options):
    return run("cat", "--files-from", "-", *flags, cwd=tree, input=os.fsencode(text), **options)


def test_files_come_in_the_order_and_spelling_of_the_list(each_way, tree):
    paths = ["d/e/é", "./a", f"{tree}/d/b c", "d/../a", "d//e/é", "new\nline\r", "a"]
    text = "\0".join(paths)
    assert cat(each_way, tree, text, "-0").stdout == b"3121341"
    make_tree(tree, {"list": text + "\0"})
    assert split_paths(each_way("ls", "-0", "-C", tree, "--files-from", "list").stdout) == paths


def test_a_list_from_any_editor_gives_the_same_files(each_way, tree):
    clean = "a\nd/b c\nd/e/é\n"
    crlf = clean.replace("\n", "\r\n")
    for text in [clean, "\ufeff" + clean, crlf, clean.rstrip(), "\n\r\n" + crlf + "\n", crlf[:-1]]:
        assert cat(each_way, tree, text).stdout == b"123", text
    assert cat(each_way, tree, "").stdout == b""
    assert cat(each_way, tree, "a\0d/b c\0", "-0").stdout == b"12"


def test_a_list_that_cannot_be_understood_gets_one_message(each_way, tree):
    for text, flags, cause in [
        ("a\r\nd/b c\r\n".encode("utf-16"), [], b"UTF-16"),
        ("a\0d/b c\0".encode("utf-16"), ["-0"], b"UTF-16"),
        ("a\r\nd/b c\r\n".encode("utf-16-be"), [], b"UTF-16"),
        ("d/b c\0a\0", [], b"-0"),
        ("d/b c\0" * 400_000, [], b"-0"),
        ("x" * (2 << 20), [], b"1 MiB"),
    ]:
        result = cat(each_way, tree, text, *flags, status=2)
        assert result.stdout == b""
        (message,) = result.stderr.splitlines()
        assert cause in message


def test_a_list_that_cannot_be_read_is_named(each_way, tree):
    for name, cause in [("missing", b"No such file"), ("d/e", b"Is a directory")]:
        result = each_way("cat", "--files-from", name, cwd=tree, status=2)
        assert name.encode() in result.stderr
        assert cause in result.stderr


def test_a_listed_file_that_is_missing_is_reported_and_the_rest_arrive(each_way, tree):
    result = cat(each_way, tree, "a\nd/gone\nnowhere/f\na/f\nd/b c\n", status=2)
    assert result.stdout == b"12"
    lines = result.stderr.splitlines()
    assert len(lines) == 3
    assert all(
        name in line for name, line in zip([b"d/gone", b"nowhere/f", b"a/f"], lines, strict=True)
    )


def test_what_git_ls_files_prints_is_read_with_links_and_submodules_skipped(each_way, tmp_path):
    commit_tree(tmp_path / "module.dart", {"inner.dart": "i"})
    (tmp_path / "link.dart").symlink_to("a.dart")
    root = commit_tree(tmp_path, {"a.dart": "a", "é\n/b.dart": "b", "notes": "'"})
    text = git(root, "ls-files", "-z")
    result = each_way("lex", "--json", "-0", "--files-from", "-", cwd=root, input=text)
    totals = json.loads(result.stdout)
    assert (totals["files"], totals["skipped"], totals["failed"]) == (2, 2, 0)
    assert cat(each_way, root, text, "-0", "-L").stdout == b"aa'b"


def test_directories_and_special_files_are_skipped_without_content_too(each_way, tree):
    os.mkfifo(tree / "fifo")
    (tree / "link").symlink_to("a")
    text = b".\n/\nd\nd/\nfifo\nlink\n/dev/zero\na\n"
    assert cat(each_way, tree, text).stdout == b"1"
    assert each_way("ls", "--files-from", "-", cwd=tree, input=text).stdout == b"a\n"
    result = each_way("ls", "--files-from", "-", cwd=tree, input=b"gone\na\n", status=2)
    assert result.stdout == b"a\n"


def test_listed_archives_are_opened_or_counted_as_in_a_walk(each_way, tmp_path):
    inside = make_tree(tmp_path / "inside", {"m.dart": "m", "notes": "?"})
    root = make_tree(tmp_path / "root", {"a.dart": "a", "dir.zip/z.dart": "z"})
    for name, form in [("p", "gztar"), ("q", "zip"), ("old/r", "zip")]:
        shutil.make_archive(root / name, form, inside)
    text = b"a.dart\np.tar.gz\nq.zip\nold/r.zip\ndir.zip\ndir.zip/z.dart\n"
    flags = ["--archives", "--ext", "dart", "--exclude", "old"]
    assert cat(each_way, root, text, *flags).stdout == b"ammz"
    result = each_way("lex", "--files-from", "-", cwd=root, input=b"p.tar.gz\nq.zip")
    assert b"2 archives" in result.stdout + result.stderr


@pytest.fixture(scope="module")
def large_tree(tmp_path_factory):
    names = [f"{i % 5}/{i % 61}/{i}.{'ch'[i % 2]}" for i in range(600)]
    return make_tree(tmp_path_factory.mktemp("listed"), {name: name for name in names}), names


def test_filters_and_shards_agree_with_a_walk(each_way, large_tree):
    root, names = large_tree
    text = "".join(f"./{name}\n" for name in sorted(names))
    for flags in ["--ext c --exclude /1", "--glob 2/1?/", "--shard 1/3"]:
        expected = "".join(listed(each_way, root, *flags.split())).encode()
        assert cat(each_way, root, text, *flags.split()).stdout == expected != b""


def test_a_long_list_that_jumps_between_directories_needs_few_descriptors(each_way, large_tree):
    root, names = large_tree
    chosen = random.Random(1).choices(names, k=10_000)
    with confined(each_way, "prlimit", "--nofile=32") as run:
        assert cat(run, root, "\n".join(chosen)).stdout == "".join(chosen).encode()


def test_a_long_path_may_repeat_its_slashes_and_dots(each_way, tree):
    for filler in ["/" * 9000, "/." * 300_000, "//." * 3001, "/e/.." * 2000 + "/" * 4096]:
        assert cat(each_way, tree, f"d{filler}/b c\n").stdout == b"2"


def test_a_listed_path_may_be_longer_than_path_max(each_way, tmp_path):
    path = "/".join(["d" * 250] * 40)
    subprocess.run(["mkdir", "-p", path], cwd=tmp_path, check=True)
    create = ["-execdir", "sh", "-c", 'echo deep > "$1/f"', "sh", "{}", ";"]
    subprocess.run(["find", tmp_path, "-type", "d", "-empty", *create], check=True)
    assert cat(each_way, tmp_path, f"{path}/f\n{tmp_path}/{path}/f").stdout == b"deep\ndeep\n"


def test_files_arrive_while_the_list_is_open_and_a_stalled_list_holds_nothing_up(
    each_way, tmp_path
):
    content = b"x" * (1 << 20)
    make_tree(tmp_path, {"large": content})
    command = each_way.argv("cat", "--files-from", "-")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, restore_signals=False, **pipes) as process:
        for text in (b"large\nlar", b"ge\n"):
            os.write(process.stdin.fileno(), text)
            assert process.stdout.read(len(content) // 2) == content[: len(content) // 2]
        process.stdout.close()
        process.wait(timeout=60)


def test_what_git_quotes_is_read_as_it_is_without_quotes(each_way, tmp_path):
    names = [
        "a.dart",
        "é.dart",
        'q"uote.dart',
        "back\\slash.dart",
        "t\tab\n.dart",
        "\udcff.dart",
        "é.txt",
    ]
    root = commit_tree(tmp_path, dict.fromkeys(names, "var a;"))
    result = each_way("lex", "--json", "-T", "-", cwd=root, input=git(root, "ls-files"))
    assert (json.loads(result.stdout)["files"], result.stderr) == (6, b"")


@pytest.mark.parametrize(
    "text",
    [
        "a.c\rd/b, c.c\rd/new.c\r",
        '"a.c"\r\n"d/b, c.c"\r\n"d/new.c"\r\n',
        'a.c,,\n"d/b, c.c",,\nd/new.c;\n,,\n',
        "  a.c\nd/b, c.c \t\n\ufeffd/new.c\n",
        "a.c\n'd/b, c.c'\nd/new.c\n",
        "a.c\r\r\nd/b, c.c\r\r\nd/new.c\r\r\n",
        "\r\ra.c\r\rd/b, c.c\rd/new.c",
        '"a.c",""\n"d/b, c.c","",""\n"d/new.c";""\n',
        '.\\a.c\nd\\b, c.c\n"d\\new.c"\n',
    ],
    ids=[
        "mac",
        "quoted",
        "columns",
        "spaces",
        "ls",
        "two returns",
        "blank mac",
        "all quoted",
        "windows",
    ],
)
def test_a_list_from_a_spreadsheet_or_a_shell_gives_the_same_files(each_way, tmp_path, text):
    make_tree(tmp_path, {"a.c": "1", "d/b, c.c": "2", "d/new.c": "3"})
    result = cat(each_way, tmp_path, text, "--ext=c")
    assert (result.stdout, result.stderr) == (b"123", b"")


def test_a_name_that_exists_as_it_is_written_is_not_respelled(each_way, tmp_path):
    names = ['"a"', "a ", " a", "a,", "d\\a", " ", "a\r", "a"]
    make_tree(tmp_path, {name: name for name in names} | {"d/a": "other"})
    assert cat(each_way, tmp_path, "\n".join(names)).stdout.decode() == "".join(names)
    assert cat(each_way, tmp_path, "'a'\0", "-0", status=2).stdout == b""


def test_a_line_that_names_nothing_is_an_error_or_a_warning_whatever_the_filters_say(
    each_way, tree
):
    lines = ["path,size", "a,1", "gone/x.txt", "a/x", "x" * 5000]
    text = "\n".join([*lines, "d", "/", "a", "d/b c"])
    result = cat(each_way, tree, text, "--glob=b*")
    assert result.stdout == b"2"
    warnings = [
        f"ringfeed: {line}: warning: it is in the list, but names no file" for line in lines
    ]
    assert result.stderr.decode().splitlines() == warnings
    shards = [
        cat(each_way, tree, text, "--glob=b*", f"--shard={i}/2").stderr.decode() for i in range(2)
    ]
    assert sorted("".join(shards).splitlines()) == sorted(warnings)
    assert (
        "é.c: No such file"
        in cat(each_way, tree, '"\\303\\251.c"', "--ext=c", status=2).stderr.decode()
    )
    assert b"names no file" in cat(each_way, tree, "a\nd/b c\n", "-0", "--ext=c").stderr
