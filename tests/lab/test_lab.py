"""The lab's strategies. Nothing here judges a time."""

import subprocess

import pytest
from lab_support import LAB, SIZES, make_corpus, needs_lab

pytestmark = needs_lab


@pytest.fixture
def corpus(tmp_path):
    return make_corpus(tmp_path)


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
