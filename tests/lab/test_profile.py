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
    report = profile(ringfeed, "-j", "3", tree)
    assert [thread["role"] for thread in report["threads"]].count("lexer") == 3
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
    assert b"nan" not in ringfeed("profile", tmp_path).stdout
    assert profile(ringfeed, "--all", tmp_path)["files"] == 1


def test_a_missing_source_is_named_and_the_rest_is_profiled(ringfeed, tree):
    result = ringfeed("profile", "--json", tree / "absent", tree, status=2)
    assert b"absent: No such file" in result.stderr
    assert json.loads(result.stdout)["files"] == FILES


def test_it_never_reads_through_a_daemon(ringfeed, tree):
    socket = tree / "socket"
    assert b"daemon" in ringfeed("profile", "--socket", socket, tree, status=2).stderr
    environment = {**os.environ, "RINGFEED_SOCKET": str(socket)}
    assert profile(ringfeed, tree, env=environment)["files"] == FILES


def test_an_unknown_lexer_is_refused(ringfeed, tree):
    assert b"'fast'" in ringfeed("profile", "--lexer", "fast", tree, status=2).stderr
