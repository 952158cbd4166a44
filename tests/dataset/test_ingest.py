"""ingest's filters, its output files, and what it does when something goes wrong."""

import gzip
import os
import resource
import signal
import subprocess
import tarfile
from pathlib import Path

import pytest
from daemon_kit import eventually
from dataset_samples import parse, prose, rows
from tools import allow_ctrl_c, make_tree, open_files

TEXT = prose(1, 200)
MIXED = {
    "a.go": f"// {TEXT}",
    "b.go": f"// {TEXT}",
    "c.go": f"// {TEXT.replace(' ', '  ')} and more",
    "d.go": b"\0",
    "e.pb.go": "package e",
    "f.md": "words",
    "g.go": " " * 5000,
    "h.go": f"// {TEXT.replace(' ', '  ')} and more",
    "i.rb": "puts 1",
    "vendor/j.go": "package j",
}
FILTERS = (
    "--text-only --no-generated --no-vendored --skip-larger=4K --language=go,ruby --dedup=near"
)


@pytest.fixture(autouse=True)
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_tree(tmp_path / "tree", MIXED)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Several batches, and several frames of output."""
    files = {f"{number:03}.txt": prose(number % 280, 1200) for number in range(300)}
    return make_tree(tmp_path_factory.mktemp("large"), files)


def read(path):
    if str(path).lower().endswith(".zst"):
        return subprocess.check_output(["zstd", "-dcq", path])
    data = Path(path).read_bytes()
    return gzip.decompress(data) if str(path).endswith(".gz") else data


def paths(found):
    return [row["path"].removeprefix("tree/") for row in found]


def files_here():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_every_file_is_kept_or_dropped_for_a_reason(each_way, tree):
    (tree / "link.go").symlink_to("a.go")
    result = each_way("ingest", *FILTERS.split(), "--dropped=dropped.jsonl.gz", "tree")
    assert paths(parse(result.stdout)) == ["a.go", "i.rb"]
    assert parse(read("dropped.jsonl.gz")) == [
        {"path": "tree/b.go", "reason": "duplicate", "duplicate_of": "tree/a.go"},
        {"path": "tree/c.go", "reason": "near_duplicate", "duplicate_of": "tree/a.go"},
        {"path": "tree/d.go", "reason": "binary"},
        {"path": "tree/e.pb.go", "reason": "generated"},
        {"path": "tree/f.md", "reason": "language"},
        {"path": "tree/g.go", "reason": "too_large"},
        {"path": "tree/h.go", "reason": "near_duplicate", "duplicate_of": "tree/a.go"},
        {"path": "tree/link.go", "reason": "skipped"},
        {"path": "tree/vendor/j.go", "reason": "vendored"},
    ]
    assert b"kept 2 of 11 files" in result.stderr
    assert (
        b"1 binary, 1 vendored, 1 generated, 1 duplicate, 2 near_duplicate, 1 sk" in result.stderr
    )


@pytest.mark.parametrize(
    ("flags", "dropped"),
    [
        ("", ""),
        ("--language=AUTO", ""),
        ("--dedup=exact", "b.go h.go"),
        ("--dedup=near --similarity=1", "b.go h.go"),
        ("--dedup=near --similarity=.9", "b.go c.go h.go"),
        ("--language=golang --language=MD", "i.rb"),
        ("--skip-larger=4999", "g.go"),
        ("--skip-larger=5000", ""),
        ("--no-vendored", "vendor/j.go"),
    ],
)
def test_a_filter_needs_no_column(ringfeed, flags, dropped):
    kept = paths(rows(ringfeed, "--columns=path", *flags.split(), "tree"))
    assert [name for name in MIXED if name not in kept] == dropped.split()


def test_one_language_takes_in_picked_files_whose_names_show_none(ringfeed):
    make_tree(Path("more"), {"a.inc": "// a", "b.h": "", "c.py": ""})
    flags = ["--columns=language,comment_lines", "--language=c"]
    found = [{"language": "c", "comment_lines": 1}, {"language": "c", "comment_lines": 0}]
    assert rows(ringfeed, *flags, "more") == found[1:]
    assert rows(ringfeed, *flags, "--ext=inc,h,py", "more") == found
    assert rows(ringfeed, *flags, "more/a.inc", "more/c.py") == found[:1]


def test_a_file_over_the_limit_for_loading_is_dropped_if_larger_ones_are_skipped(ringfeed, tree):
    os.truncate(tree / "g.go", 3 << 30)
    assert "g.go" not in paths(rows(ringfeed, "--skip-larger=1M", "tree"))
    assert b"g.go: larger than the limit" in ringfeed("ingest", "tree", status=2).stderr


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.JSONL.ZST"])
def test_the_output_is_the_same_bytes_however_it_is_made(ringfeed, engine, large, name):
    flags = ["--columns=default,text,minhash", "--dedup=near", large]
    expected = ringfeed("ingest", *flags).stdout
    assert len(expected) > 2 << 20 and len(parse(expected)) == 280
    outputs = set()
    for more in ["-j1"], ["-j7", f"--engine={engine}"]:
        assert ringfeed("ingest", *flags, *more, "-o", name).stdout == b""
        outputs.add(Path(name).read_bytes())
    whole = len(outputs) == 1 and read(name) == expected
    assert whole


@pytest.mark.parametrize("ending", [".jsonl", ".jsonl.gz", ".jsonl.zst"])
def test_parts_hold_whole_lines_and_replace_all_older_parts(ringfeed, ending):
    flags = ["--columns=path,text", "-o", f"data{ending}", "tree"]
    lines = ringfeed("ingest", *flags[::3]).stdout
    for split, count in (1, len(MIXED)), (4000, 4), (len(lines) - 1, 2), (len(lines), 1):
        ringfeed("ingest", f"--split={split}", *flags)
        assert sorted(files_here()) == [f"data-{number:05}{ending}" for number in range(count)]
        parts = [read(name) for name in sorted(files_here())]
        assert b"".join(parts) == lines
        assert all(len(part) <= split or part.count(b"\n") == 1 for part in parts)
        assert all(part.endswith(b"\n") for part in parts)


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.jsonl.zst"])
def test_an_empty_dataset_is_a_valid_file(ringfeed, name):
    ringfeed("ingest", "--ext=none", "-o", name, "tree")
    assert read(name) == b"" and (name == "a.jsonl" or Path(name).read_bytes())


def test_the_output_is_never_read_as_input(ringfeed, route):
    expected = rows(ringfeed, "tree")
    flags = ["--archives", "--dropped=tree/0.jsonl", "--max-file-size=5000", *route, "tree"]
    for output, more in ("tree/a.jsonl", []), ("tree/a.jsonl.gz", ["--split=1K"]):
        for _ in range(2):
            result = ringfeed("ingest", "--columns=default,text", "-o", output, *more, *flags)
            written = sorted(Path("tree").glob("a*.jsonl*"))
            assert paths(parse(b"".join(map(read, written)))) == paths(expected)
        assert {row["reason"] for row in parse(read("tree/0.jsonl"))} == {"output"}
        assert b" output" in result.stderr
        for path in written:
            path.unlink()
    with open("tree/0.jsonl", "wb") as redirected:
        ringfeed("ingest", *route, "tree", stdout=redirected)
    assert parse(read("tree/0.jsonl")) == expected


def test_what_a_name_rules_out_is_not_opened(ringfeed, tree):
    make_tree(tree, {"a.png": "", "a.py": "", "out.jsonl": ""})
    command = ringfeed.argv(
        "ingest", "--engine=threads", "--language=go", "-otree/out.jsonl", "tree"
    )
    environment = {**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}  # That cannot run under strace.
    subprocess.run(
        ["strace", "-fo", "calls", "-e", "/^open", *command], check=True, env=environment
    )
    opened = [name in Path("calls").read_text() for name in ("a.go", "a.png", "a.py", "out.jsonl")]
    assert opened == [True, False, False, False]


def test_the_output_is_known_behind_a_link_and_not_by_its_name_alone(ringfeed, tree):
    make_tree(Path(), {"a.jsonl": "old"})
    subprocess.run(["tar", "-cf", "a.tar", "a.jsonl"], check=True)
    (tree / "latest").symlink_to("../a.jsonl")
    ringfeed("ingest", "--follow", "-o", "a.jsonl", "tree")
    assert paths(parse(read("a.jsonl"))) == list(MIXED)
    assert b"also be a source" in ringfeed("ingest", "-oa.jsonl", "tree/latest", status=2).stderr
    ringfeed("ingest", "-o", "a.jsonl", "-", input=read("a.tar"))
    assert paths(parse(read("a.jsonl"))) == ["a.jsonl"]


def test_a_descriptor_is_written_to_and_its_file_is_not_replaced(ringfeed):
    make_tree(Path(), {"log": "earlier\n"})
    with open("log", "ab") as log:
        ringfeed("ingest", "--text-only", "--dropped=/dev/stderr", "tree", stderr=log)
        result = ringfeed("ingest", "--dropped=/dev/fd/1", "tree", stdout=log, status=2)
    assert read("log").startswith(
        b'earlier\n{"path":"tree/d.go","reason":"binary"}\nringfeed: kept'
    )
    assert b"cannot take both" in result.stderr


def test_a_reader_that_goes_away_ends_it_quietly(ringfeed, large):
    command = ringfeed.argv("ingest", "-j4", "--columns=text", large, large, large)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(4 << 20)
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_after_an_unreadable_file_the_output_is_still_written(ringfeed):
    result = ringfeed("ingest", "-o", "a.jsonl", "missing", "tree", status=2)
    assert b"missing: No such file" in result.stderr and b"could not read 1" in result.stderr
    assert paths(parse(read("a.jsonl"))) == list(MIXED)


@pytest.fixture(params=[[], ["--split=1M"]], ids=["whole", "split"])
def outputs(request):
    """The flags for some outputs. Older ones are there, and must stay as they are."""
    make_tree(Path(), dict.fromkeys(["a.jsonl", "a-00000.jsonl", "a-00001.jsonl", "gone"], "old"))
    before = files_here()
    yield ["--columns=path,text", "-o", "a.jsonl", "--dropped=gone", *request.param]
    assert files_here() == before


def test_no_readable_file_publishes_nothing(ringfeed, outputs):
    result = ringfeed("ingest", *outputs, "--glob=/gone", ".", "missing", status=2)
    assert b"no file could be read" in result.stderr


def test_a_late_checksum_publishes_nothing(ringfeed, outputs, large):
    with tarfile.open("tree/a.tgz", "w:gz", compresslevel=1) as tar:
        tar.add(large, "large")
    data = bytearray(Path("tree/a.tgz").read_bytes())
    data[-6] ^= 1
    Path("tree/a.tgz").write_bytes(data)
    result = ringfeed("ingest", *outputs, "tree/a.tgz", status=2)
    assert b"a.jsonl: not written, since some of its files failed a checksum" in result.stderr


def test_no_room_publishes_nothing(ringfeed, outputs, large):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    result = ringfeed("ingest", *outputs, large, preexec_fn=limit, status=2)
    name = "a-00000.jsonl" if "--split=1M" in outputs else "a.jsonl"
    assert result.stderr.decode() == f"ringfeed: {name}: File too large\n"


def test_ctrl_c_publishes_nothing(ringfeed, outputs, large):
    def has_written():
        files = open_files(process.pid).items()
        return any(path.startswith(os.getcwd()) and size > 1 << 19 for path, size in files)

    command = ringfeed.argv("ingest", *outputs, large, "-")
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=allow_ctrl_c) as process:
        eventually(has_written)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


def test_a_full_device_is_an_error_for_either_output(ringfeed):
    for flags in ["-o", "/dev/full"], ["-o", "a.jsonl", "--text-only", "--dropped=/dev/full"]:
        assert b"/dev/full: No space" in ringfeed("ingest", *flags, "tree", status=2).stderr
    assert not files_here()


def test_a_path_that_is_not_utf8_keeps_the_keys_and_is_pointed_out(ringfeed):
    make_tree(Path("odd"), {"\udcff": ""})
    result = ringfeed("ingest", "--columns=path", "odd")
    assert parse(result.stdout) == [{"path": "odd/\\xff"}] and b"path_bytes" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--columns=path,txt", "unknown column 'txt'; the columns are default, path, path_bytes"),
        ("--columns=", "unknown column ''"),
        ("--language=go,klingon", "unknown language 'klingon'; the languages are auto, dart"),
        ("--dedup=yes", "dedup takes exact or near, not 'yes'"),
        ("--dedup=near --similarity=70", "similarity takes a number from 0.1 to 1"),
        ("--dedup=near --similarity=0,7", "similarity takes a number from 0.1 to 1"),
        ("--similarity=0.8", "--similarity needs --dedup near"),
        ("--skip-larger=big", "skip-larger takes a size"),
        ("--split=1M", "--split needs -o"),
        ("--split=0 -o a.jsonl", "--split takes a size"),
        ("--split=1M -o tree", "--split needs the name of a regular file"),
        ("--dropped=a.parquet", "writes JSON Lines"),
        ("--level=3 -o a.jsonl", "--level needs"),
        ("--level=4 -o a.jsonl.gz", "--level takes 1 to 3"),
        ("-o a.Parquet", "ringfeed.to_parquet("),
        ("-o a.jsonl.xz", "--output takes a name that ends in .jsonl"),
        ("-o missing/a.jsonl", "missing/a.jsonl: No such file"),
        ("-o a.jsonl --dropped=./a.jsonl", "cannot take both"),
        ("--dropped=-", "cannot take both"),
        ("-o a.jsonl a.jsonl", "the output cannot also be a source"),
    ],
)
def test_bad_usage_is_refused_before_any_work(ringfeed, flags, message):
    result = ringfeed("ingest", *flags.split(), "tree", status=2)
    assert message in result.stderr.decode() and not result.stdout and not files_here()
