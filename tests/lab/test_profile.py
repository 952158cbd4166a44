"""ringfeed profile: what it counts and how it adds up. Nothing here judges a speed."""

import json
import os
import subprocess
import tarfile
from pathlib import Path

import pytest

FILES = 300


@pytest.fixture
def tree(tmp_path):
    top = tmp_path / "tree"
    for number in range(FILES):
        path = top / str(number % 7) / f"{number}.dart"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"var x{number} = 1;\n" * (10 * number + 1))
    (top / "notes.txt").write_text("not Dart")
    return top


def profile(ringfeed, *arguments, **options):
    return json.loads(ringfeed("profile", "--json", *arguments, **options).stdout)


def test_it_does_the_work_of_lex(ringfeed, engine, tree):
    report = profile(ringfeed, "--engine", engine, tree)
    totals = json.loads(ringfeed("lex", "--json", "--engine", engine, tree).stdout)
    for key in ("files", "bytes", "tokens", "failed", "skipped", "engine", "lexer"):
        assert report[key] == totals[key]


def test_each_file_is_timed_once_in_each_stage(ringfeed, engine, tree):
    stages = profile(ringfeed, "--engine", engine, tree)["stages"]
    for name in ("list", "open", "read", "close", "lex"):
        stage = stages[name]
        assert stage["files"] == FILES, name
        assert 0 < stage["p50_ns"] <= stage["p90_ns"] <= stage["p99_ns"] <= stage["max_ns"]
        assert 0 <= stage["cpu_seconds"] <= stage["seconds"]
    assert stages["decode"]["seconds"] == stages["stat"]["seconds"] == 0


def test_threads_add_up_to_the_run_and_shares_to_one(ringfeed, tree):
    for _ in range(50):  # No more threads start once one has found that the work is done.
        report = profile(ringfeed, "-j", "3", tree)
        lexers = [thread["role"] for thread in report["threads"]].count("lexer")
        if lexers >= 3:
            break
    assert lexers == 3
    assert any(thread["role"] == "loader" for thread in report["threads"])
    for thread in report["threads"]:
        assert sum(thread["seconds"].values()) == pytest.approx(report["seconds"])
        assert min(thread["seconds"].values()) >= 0
    stages = report["stages"].values()
    assert sum(stage["share"] for stage in stages) == pytest.approx(1, abs=0.001)
    for stage in stages:
        assert 1 / stage["best_speedup"] == pytest.approx(1 - stage["share"], abs=0.002)


def test_an_archive_is_read_and_decoded_and_opens_no_file(ringfeed, tree, tmp_path):
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as archive:
        archive.add(tree, "tree")
    report = profile(ringfeed, tmp_path / "a.tar.gz")
    assert report["files"] == report["stages"]["decode"]["files"] == FILES
    assert report["stages"]["read"]["seconds"] > 0
    assert report["stages"]["open"]["files"] == 0


def test_it_sees_what_was_not_cached(ringfeed, tree):
    assert profile(ringfeed, tree)["cached"] > 0.8
    kind = subprocess.check_output(["stat", "-f", "-c", "%T", tree], text=True).strip()
    if kind not in ("ext2/ext3", "xfs", "btrfs") or not Path("/proc/self/io").exists():
        pytest.skip(f"pages cannot be evicted and counted on {kind} here")
    for path in tree.rglob("*.dart"):
        with path.open() as file:
            os.fdatasync(file)
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    assert profile(ringfeed, tree)["cached"] < 0.2


def test_what_a_pipe_had_cached_is_unknown(ringfeed, tree):
    stream = subprocess.check_output(["tar", "-cf", "-", "-C", tree, "0"])
    assert profile(ringfeed, "-", input=stream)["cached"] is None


def test_it_reports_the_mitigations_that_the_kernel_does(ringfeed, tree):
    report = profile(ringfeed, tree / "0")
    texts = {p.name: p.read_text() for p in Path("/sys/devices/system/cpu").glob("vuln*/*")}
    assert set(report["mitigations"]) == {name for name in texts if "Mitigation: " in texts[name]}
    assert report["empty_syscall_ns"] > 0


def test_the_text_has_bars_and_one_line_of_advice(ringfeed, tree):
    lines = ringfeed("profile", tree).stdout.decode().splitlines()
    assert lines[0].startswith(f"{FILES} files")
    assert {"list", "open", "read", "close", "lex"} <= {line.split(" ")[0] for line in lines}
    assert any(line.endswith("##") for line in lines)
    assert lines[-1].startswith("Advice:")


def test_a_tree_without_dart_suggests_all(ringfeed, tmp_path):
    (tmp_path / "a.c").write_text("'unterminated")
    assert "--all" in profile(ringfeed, tmp_path)["advice"]
    assert "--all" not in profile(ringfeed, "--language=go", tmp_path)["advice"]
    assert b"nan" not in ringfeed("profile", tmp_path).stdout
    assert profile(ringfeed, "--all", tmp_path)["files"] == 1


def test_a_missing_source_is_named_and_the_rest_is_profiled(ringfeed, tree):
    result = ringfeed("profile", "--json", tree / "absent", tree, status=2)
    assert b"absent: No such file" in result.stderr
    assert json.loads(result.stdout)["files"] == FILES


def test_it_never_reads_through_a_daemon(ringfeed, tree):
    socket = tree / "socket"
    assert b"daemon" in ringfeed("profile", "--socket", socket, tree, status=2).stderr
    assert b"cannot be profiled" in ringfeed("profile", "--wait", tree, status=2).stderr
    environment = {**os.environ, "RINGFEED_SOCKET": str(socket)}
    assert profile(ringfeed, tree, env=environment)["files"] == FILES


def test_an_unknown_lexer_is_refused(ringfeed, tree):
    assert b"'fast'" in ringfeed("profile", "--lexer", "fast", tree, status=2).stderr


COLUMN_STAGES = {
    "language": "language",
    "longest_line": "lines",
    "vendored": "authorship",
    "code_lines": "line_kinds",
    "token_count": "token_totals",
    "identifiers": "identifiers",
    "errors": "errors",
    "tokens": "tokens",
    "hash": "hash",
    "sha256": "sha256",
    "git_id": "git_id",
    "alphanumeric_bytes": "alphanumeric",
    "minhash": "minhash",
}


@pytest.mark.parametrize(("column", "stage"), COLUMN_STAGES.items())
def test_a_column_is_timed_for_each_file_and_no_other_column_is(ringfeed, tree, column, stage):
    stages = profile(ringfeed, "--ext=dart", "--columns", column, tree)["stages"]
    assert stages[stage]["files"] == FILES and stages[stage]["p50_ns"] > 0
    others = set(COLUMN_STAGES.values()) - {stage, "language", "lines"}
    assert [name for name in (*others, "dedup", "compress") if stages[name]["seconds"]] == []


@pytest.mark.parametrize("is_archive", [False, True])
def test_it_does_the_whole_work_of_ingest(ringfeed, tree, tmp_path, is_archive):
    source = tree
    for number in range(3):  # So many bytes that a stream gets helpers.
        (tree / f"large{number}.dart").write_text("var y = 2;\n" * 100_000)
    if is_archive:
        source = tmp_path / "a.tar.gz"
        subprocess.run(["tar", "-czf", source, "-C", tree, "."], check=True)
    flags = ["-j2", "--dedup=near", "--columns=default,text", source, "-o"]
    report = profile(ringfeed, *flags, tmp_path / "profiled.jsonl.zst")
    ringfeed("ingest", *flags, tmp_path / "plain.jsonl.zst")
    rows = subprocess.check_output(["zstd", "-dc", tmp_path / "profiled.jsonl.zst"])
    assert rows == subprocess.check_output(["zstd", "-dc", tmp_path / "plain.jsonl.zst"])
    assert report["kept"] == rows.count(b"\n") < report["files"] == FILES + 4
    assert report["bytes"] == sum(path.stat().st_size for path in tree.rglob("*.*"))
    stages = report["stages"]
    for name in ("hash", "minhash", "table", "dedup", "json"):
        assert FILES + 3 <= stages[name]["files"] <= FILES + 4, name
    assert stages["compress"]["seconds"] > 0 and stages["write"]["seconds"] > 0
    assert sum(stage["share"] for stage in stages.values()) == pytest.approx(1, abs=0.002)
    for thread in report["threads"]:
        assert sum(thread["seconds"].values()) == pytest.approx(report["seconds"])
        assert min(thread["seconds"].values()) >= 0


def test_without_a_file_to_write_ingest_prints_only_the_profile(ringfeed, tree):
    lines = ringfeed("profile", "--ingest", tree).stdout.decode().splitlines()
    assert lines[0].startswith(f"{FILES + 1} files") and f"{FILES + 1} kept" in lines[0]
    assert {"hash", "line_kinds", "json"} <= {line.split(" ")[0] for line in lines}
    assert max(map(len, lines[:-2])) <= 120


@pytest.mark.parametrize("flag", ["--all", "--lexer=c", "--output=-", "--dropped=/dev/stdout"])
def test_a_flag_that_ingest_cannot_obey_here_is_refused(ringfeed, tree, flag):
    assert ringfeed("profile", "--ingest", flag, tree, status=2).stdout == b""


# How to make each kind of source in the tree, its arguments, and advice that it must never get.
# Which stage costs most depends on the machine: profile_analysis_test.c tries each.
NOT_A_TREE = ("--watch", "--since")
SOURCES = {
    "tree": ("true", ".", ("git", "pipe", "Decoding")),
    "links": ("true", "-L .", NOT_A_TREE),
    "list": ("find . -name '*.dart' >../list", "-T ../list", (*NOT_A_TREE, "--files-from")),
    "file": ("true", "0/0.dart", (*NOT_A_TREE, "--exclude", "add cores", "pack")),
    "revision": (
        "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a",
        "--git HEAD .",
        (*NOT_A_TREE, "--files-from", "Decoding", "Loading"),
    ),
    "tar": ("tar -cf ../a.tar .", "../a.tar", (*NOT_A_TREE, "Decoding", "--exclude")),
    "tar.gz": ("tar -czf ../a.tgz .", "../a.tgz", (*NOT_A_TREE, "plain tar", "--exclude")),
    "zip": ("zip -qr ../a.zip .", "../a.zip", (*NOT_A_TREE, "one core for", "--exclude")),
    "pack": ('"$0" pack -o ../a.tar.zst .', "../a.tar.zst", (*NOT_A_TREE, "pack", "--exclude")),
    "member": ("tar -cf ../a.tar .", "../a.tar/0", (*NOT_A_TREE, "Decoding", "--exclude")),
    "archives": ("tar -czf a.tgz 0", "--archives .", NOT_A_TREE),
    "pipe": ("tar -cf ../input .", "-", (*NOT_A_TREE, "--exclude", "Loading")),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_the_advice_applies_to_the_source(ringfeed, tree, kind):
    script, arguments, never = SOURCES[kind]
    subprocess.run(["sh", "-c", script, ringfeed.path], cwd=tree, check=True)
    stream = (tree.parent / "input").read_bytes() if kind == "pipe" else b""
    # The two jobs spend their time in different stages.
    for job in ([], ["--columns=sha256"]):
        report = profile(ringfeed, *job, *arguments.split(), cwd=tree, input=stream)
        assert report["files"] > 0
        assert [word for word in never if word in report["advice"]] == [], report["advice"]
