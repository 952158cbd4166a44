"""Every byte of every file arrives, in order."""

import contextlib
import io
import json
import os
import random
import signal
import subprocess
import tarfile
import threading

import pytest
from trees.tools import make_tree, split_paths

# Names that sort differently as a directory, and names that are trouble as text.
NAMES = ["a", "a-", "a.b", "a0", "A", " ", "-rf", "é", "\udcff", "new\nline", "\x1b[2J", '"\\', "~"]


def random_files(rng, prefix="", depth=3):
    files = {}
    for name in rng.sample(NAMES, 9):
        if depth and rng.random() < 0.4:
            files |= random_files(rng, f"{prefix}{name}/", depth - 1)
        else:
            files[prefix + name] = rng.randbytes(int(2 ** rng.uniform(0, 18)) - 1)
    return files


@pytest.fixture(scope="module")
def random_tree(tmp_path_factory):
    root = make_tree(tmp_path_factory.mktemp("random"), random_files(random.Random(2)))
    (root / "empty").mkdir()
    return root


def shell(script, argument):
    return subprocess.run(["sh", "-c", script, "sh", argument], capture_output=True, check=True)


def test_cat_and_ls_equal_find_and_sort(each_way, random_tree):
    find = 'find "$1" -type f -print0 | LC_ALL=C sort -z'
    paths = shell(find, random_tree).stdout
    content = shell(find + " | xargs -0 cat", random_tree).stdout
    assert len(content) > 4 << 20
    assert each_way("ls", "-0", random_tree).stdout == paths
    for jobs in ("1", "2", "7"):
        assert each_way("cat", "-j", jobs, random_tree).stdout == content
    unordered = each_way("ls", "-0", "--unordered", random_tree).stdout
    assert sorted(split_paths(unordered)) == sorted(split_paths(paths))


def test_paths_start_with_the_source_as_it_was_written(each_way, tmp_path):
    make_tree(tmp_path, {"d/e/f": ""})
    result = each_way("ls", "d", "d/", "./d", "d/e/..", "d/e/f", cwd=tmp_path)
    assert result.stdout.split() == [b"d/e/f", b"d/e/f", b"./d/e/f", b"d/e/../e/f", b"d/e/f"]


@pytest.fixture(scope="module")
def sized_tree(tmp_path_factory):
    """Whatever sizes slots and batches have, some of these files lie just at their edges."""
    sizes = [2**power + step for power in range(12, 22) for step in (-1, 0, 1)]
    data = random.Random(3).randbytes(1 << 20) + b"."
    contents = [data[:size] if size <= len(data) else (data * 2)[:size] for size in [0, 1, *sizes]]
    contents += [data * 70, b"", b"last"]  # Larger than the arena.
    files = {f"{i:02}": content for i, content in enumerate(contents)}
    return make_tree(tmp_path_factory.mktemp("sizes"), files), b"".join(contents)


def test_files_of_every_awkward_size_arrive_whole(each_way, sized_tree, tmp_path):
    root, expected = sized_tree
    with (tmp_path / "out").open("w+b") as out:
        os.unlink(out.name)
        each_way("cat", root, stdout=out)
        out.seek(0)
        same = out.read() == expected
    assert same


@pytest.mark.parametrize("limit", [10, 300_000])
def test_a_file_over_the_size_limit_is_refused_by_name(each_way, tmp_path, limit):
    make_tree(tmp_path, {"at": b"a" * limit, "over": b"o" * (limit + 1), "small": b"s"})
    result = each_way("cat", "--max-file-size", str(limit), tmp_path, tmp_path / "over", status=2)
    assert result.stdout == b"a" * limit + b"s"
    assert result.stderr.count(f"{tmp_path}/over: ".encode()) == 2
    assert b"max-file-size" in result.stderr


def test_the_default_size_limit_is_one_gibibyte(each_way, tmp_path):
    make_tree(tmp_path, {"huge": "", "small": "s"})
    os.truncate(tmp_path / "huge", (1 << 30) + 1)
    result = each_way("cat", tmp_path, status=2)
    assert result.stdout == b"s"
    assert b"/huge: " in result.stderr


def test_a_file_that_shrinks_and_grows_gives_bytes_that_it_held(each_way, tmp_path):
    whole = bytes(random.Random(4).choices(range(1, 256), k=4099)) * 100
    make_tree(tmp_path, {"0": whole})
    for i in range(1, 40):
        os.link(tmp_path / "0", tmp_path / str(i))
    done = threading.Event()

    def churn():
        rng = random.Random(5)
        with (tmp_path / "0").open("r+b", buffering=0) as file:
            while not done.is_set():
                size = rng.randrange(len(whole))
                file.truncate(size)
                os.pwrite(file.fileno(), whole[size:], size)

    writer = threading.Thread(target=churn)
    writer.start()
    try:
        output = each_way("cat", "--tar", ".", cwd=tmp_path).stdout
    finally:
        done.set()
        writer.join()
    with tarfile.open(fileobj=io.BytesIO(output)) as tar:
        contents = [tar.extractfile(member).read() for member in tar]
    assert len(contents) == 40
    for content in contents:
        assert len(content) <= len(whole)
        # The kernel zeroes the rest of the last page as it truncates, and any reader can see that.
        assert whole.startswith(content) or all(
            got in (held, 0) for got, held in zip(content, whole, strict=False)
        )


ODD_NAMES = ["\x1b[2J.dart", "-n.dart", "a\nb.dart", "\u009b2J.dart", "\udcff\udcc3.dart"]


def test_odd_names_are_exact_with_nuls_and_valid_in_json(each_way, tmp_path):
    make_tree(tmp_path, dict.fromkeys(ODD_NAMES, "x"))
    paths = [f"./{name}" for name in ODD_NAMES]
    assert split_paths(each_way("ls", "-0", ".", cwd=tmp_path).stdout) == paths
    assert each_way("cat", "--", *ODD_NAMES, cwd=tmp_path).stdout == b"xxxxx"
    lines = each_way("ls", "--json", ".", cwd=tmp_path).stdout.splitlines()
    found = [json.loads(line.decode())["path"] for line in lines]
    assert found == [*paths[:-1], "./\\xff\\xc3.dart"]


@pytest.mark.parametrize(
    ("command", "status"), [("ls", 0), ("ls -l", 0), ("lex", 1), ("cat --max-file-size 1", 2)]
)
def test_odd_names_are_harmless_on_a_terminal(each_way, tmp_path, command, status):
    make_tree(tmp_path, dict.fromkeys(ODD_NAMES, "'open"))
    screen, terminal = os.openpty()
    each_way(*command.split(), ".", cwd=tmp_path, stdout=terminal, stderr=terminal, status=status)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):  # A terminal ends with EIO.
        while part := os.read(screen, 4096):
            shown += part
    os.close(screen)
    text = shown.decode()
    assert text.count(".dart") >= len(ODD_NAMES)
    assert not any(raw in text for raw in ("\x1b[2J", "\u009b", "a\r\nb"))


@pytest.mark.parametrize("command", ["ls", "cat", "cat --tar", "lex --tokens"])
def test_a_closed_pipe_ends_quietly_and_a_full_disk_does_not(each_way, tmp_path, command):
    make_tree(tmp_path, {"a.dart": "var a;", "b.dart": "var b;\n" * 50_000})
    reader, writer = os.pipe()
    os.close(reader)
    # Python, like some other parents, ignores SIGPIPE, and that is inherited.
    for restore_signals, status in [(True, -signal.SIGPIPE), (False, 2)]:
        result = each_way(
            *command.split(),
            tmp_path,
            stdout=writer,
            status=status,
            restore_signals=restore_signals,
        )
        assert result.stderr == b""
    os.close(writer)
    with open("/dev/full", "wb") as full:
        result = each_way(*command.split(), tmp_path, stdout=full, status=2)
    assert result.stderr.count(b"No space left on device") == 1


def test_dart_from_any_editor_gives_the_same_totals(each_way, tmp_path):
    clean = "// A comment\nvoid main() {\n  print('é ${1 + 2}');\n}\n"
    texts = [clean, "\ufeff" + clean, clean.replace("\n", "\r\n"), clean.replace("\n", "\n\n")]
    make_tree(tmp_path, {f"{i}.dart": text for i, text in enumerate([*texts, clean.rstrip()])})
    one = json.loads(each_way("lex", "--json", tmp_path / "0.dart").stdout)["tokens"]
    assert json.loads(each_way("lex", "--json", tmp_path).stdout)["tokens"] == 5 * one > 0

    make_tree(tmp_path, {"wide.dart": clean.encode("utf-16")})
    (message,) = each_way("lex", tmp_path, status=1).stderr.splitlines()
    assert b"wide.dart" in message
    assert b"UTF-16" in message
