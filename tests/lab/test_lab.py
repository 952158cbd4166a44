"""The lab's strategies and scripts/experiment. Nothing here judges a time."""

import csv
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parents[2]
RINGFEED = Path(os.environ.get("RINGFEED", ROOT / "build/ringfeed")).resolve()
LAB = RINGFEED.with_name("ringfeed-lab")
SIZES = [0, 1, 63, 4096, 65535, 65536, 65537, 300_000, *range(100, 170)]

pytestmark = pytest.mark.skipif(not LAB.exists(), reason="ringfeed-lab is not beside the command")


@pytest.fixture
def corpus(tmp_path):
    generator = random.Random(6)
    top = tmp_path / "the corpus"
    for number, size in enumerate(SIZES):
        path = top / generator.choice([".", "a", "a/b c", ".d/e"]) / f"{number}.dart"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(generator.choices(b"ab; \n", k=size)))
    (top / "empty").mkdir()
    (top / "link").symlink_to("a")
    return top


def experiment(corpus, options, ringfeed=RINGFEED, **variables):
    work = corpus.parent
    command = [ROOT / "scripts/experiment", "--out", work / "out", *options, corpus]
    environment = {**os.environ, "RINGFEED": str(ringfeed), "TMPDIR": str(work), **variables}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def records(corpus, name):
    with (corpus.parent / "out" / name).open() as file:
        return list(csv.DictReader(file))


def load(strategy, source, *settings):
    command = [LAB, strategy, source, "digest=yes", *settings]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_digest_sees_one_changed_byte(corpus):
    before = load("plain", corpus).stdout.split()
    assert before[:2] == [str(len(SIZES)), str(sum(SIZES))]
    with next(corpus.rglob("7.dart")).open("r+b") as file:
        file.seek(200_001)
        file.write(b"!")
    after = load("plain", corpus).stdout.split()
    assert after[:2] == before[:2]
    assert after[2] != before[2]


@pytest.mark.parametrize("submit", ["linked", "phased", "chained", "reads"])
def test_each_way_of_submitting_reads_files_larger_than_a_slot(corpus, submit):
    done = load("uring", corpus, f"submit={submit}", "slot=128", "depth=5", "threads=3")
    if done.returncode == 77:
        pytest.skip(done.stderr)
    assert done.stdout == load("plain", corpus).stdout


@pytest.mark.parametrize("setting", ["depth=0", "depth=many", "order=random", "colour=red"])
def test_a_bad_setting_is_named(corpus, setting):
    done = load("raw", corpus, setting)
    assert done.returncode == 2
    assert setting in done.stderr


def test_every_way_of_loading_reads_the_same_bytes(corpus):
    options = ["--suite=tree", "--suite=formats", "--suite=stages", "--fs=native"]
    done = experiment(corpus, [*options, "--warm=0", "--cold=0"])
    assert done.returncode == 0, done.stderr
    excuses = ("not installed", "root", "not permitted", "io_uring", "mount", "loop")
    for line in done.stderr.splitlines():
        assert "Left out" not in line or any(excuse in line for excuse in excuses)


def test_it_writes_a_table_two_csv_files_and_a_plot(corpus):
    only = "--only=fstat|^ringfeed$|^profile, tar$|cat, -j"
    done = experiment(corpus, ["--suite=tree", "--suite=stages", only, "--fs=native", "--warm=2"])
    assert done.returncode == 0, done.stderr
    summary = records(corpus, "summary.csv")
    assert len(records(corpus, "samples.csv")) == 2 * len(summary) == 12
    assert float(summary[0]["speedup"]) == 1
    plot = ElementTree.parse(corpus.parent / "out/plot.svg")
    labels = {element.text for element in plot.iter()}
    for row in summary:
        assert 0 < float(row["seconds_low"]) <= float(row["seconds"]) <= float(row["seconds_high"])
        assert row["name"] in labels
    table = (corpus.parent / "out/table.md").read_text()
    assert "Decompression" in table
    assert "Left out cold runs on native" in table
    assert not list(corpus.parent.glob("ringfeed-lab-*"))


def test_the_scaling_suite_has_a_row_for_each_count_of_cores_and_a_model(corpus):
    if re.search(rb"lib[at]san", RINGFEED.read_bytes()):
        pytest.skip("nothing can be preloaded before a sanitizer")
    done = experiment(corpus, ["--suite=scaling", "--fs=native", "--warm=1"])
    assert done.returncode == 0, done.stderr
    cores = len(os.sched_getaffinity(0))
    summary = records(corpus, "summary.csv")
    for group in {row["group"] for row in summary}:
        rows = [row for row in summary if row["group"] == group]
        assert rows[0]["name"].endswith(" 1 core") and f" {cores} core" in rows[-1]["name"]
        assert 0 < float(rows[-1]["serial_share"]) < 1
    assert done.stdout.count("Model for 64 cores") == 6


def test_a_cold_run_reads_the_disk_and_leaves_nothing_mounted(corpus):
    done = experiment(corpus, ["--suite=tree", "--only=fstat", "--warm=1", "--cold=2"])
    assert done.returncode == 0, done.stderr
    if "Left out the ext4 image" in done.stderr:
        pytest.skip("loop images cannot be mounted here")
    cold = [row for row in records(corpus, "samples.csv") if row["cache"] == "cold"]
    assert [float(row["disk_bytes"]) >= sum(SIZES) for row in cold] == [True, True]
    assert str(corpus.parent) not in Path("/proc/self/mounts").read_text()


def test_without_perf_or_a_peer_it_runs_the_rest_and_says_so(corpus):
    tools = corpus.parent / "bin"
    tools.mkdir()
    for name in ("bash", "dirname", "realpath", "find"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").symlink_to(sys.executable)
    options = ["--suite=tree", "--only=fstat|ripgrep, d", "--fs=native", "--warm=1"]
    done = experiment(corpus, options, PATH=str(tools))
    assert done.returncode == 0, done.stderr
    assert "Left out perf stat" in done.stdout
    assert "Left out ripgrep, defaults: rg is not installed" in done.stdout
    assert [row["name"] for row in records(corpus, "summary.csv")] == ["open, fstat, read, close"]


def test_a_strategy_that_reads_other_bytes_ends_the_experiment(corpus):
    liar = corpus.parent / "ringfeed-lab"
    wrong = f"echo {len(SIZES)} {sum(SIZES)} 0123456789abcdef"
    liar.write_text(f'#!/bin/sh\n[ "$1" = mmap ] && exec {wrong}\nexec "{LAB}" "$@"\n')
    liar.chmod(0o755)
    options = ["--suite=tree", "--only=mmap", "--fs=native"]
    done = experiment(corpus, options, ringfeed=liar.with_name("ringfeed"))
    assert done.returncode == 2
    assert "0123456789abcdef, where the plain loop gave" in done.stderr


def test_it_keeps_out_of_a_directory_that_is_not_its_own(corpus):
    done = experiment(corpus / "a", ["--work", corpus / ".d"])
    assert done.returncode == 2
    assert "neither empty nor made from these files" in done.stderr


@pytest.mark.parametrize(("count", "low"), [(1, 1), (8, 1), (9, 2), (20, 6), (100, 40)])
def test_a_confidence_interval_takes_the_ranks_of_the_binomial_tables(monkeypatch, count, low):
    monkeypatch.syspath_prepend(ROOT / "bench/lab/experiment")
    from summary import estimate

    assert estimate(range(count, 0, -1)) == ((count + 1) / 2, low, count + 1 - low)
