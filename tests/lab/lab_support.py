"""What the tests of the lab share."""

import csv
import os
import random
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RINGFEED = Path(os.environ.get("RINGFEED", ROOT / "build/ringfeed")).resolve()
LAB = RINGFEED.with_name("ringfeed-lab")
SIZES = [0, 1, 63, 4096, 65535, 65536, 65537, 300_000, *range(100, 170)]

needs_lab = pytest.mark.skipif(not LAB.exists(), reason="ringfeed-lab is not beside the command")


def make_corpus(tmp_path):
    generator = random.Random(6)
    top = tmp_path / "the corpus"
    for number, size in enumerate(SIZES):
        path = top / generator.choice([".", "a", "a/b c", ".d/e"]) / f"{number}.dart"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(generator.choices(b"ab; \n", k=size)))
    (top / "empty").mkdir()
    (top / "link").symlink_to("a")
    return top


def invocation(corpus, options, ringfeed=RINGFEED, **variables):
    """The arguments of Popen. The results go beside the corpus, and so does the work directory."""
    work = corpus.parent
    return {
        "args": [ROOT / "scripts/experiment", "--out", work / "out", *options, corpus],
        "env": {**os.environ, "RINGFEED": str(ringfeed), "TMPDIR": str(work), **variables},
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
    }


def experiment(corpus, options, status=0, **settings):
    done = subprocess.run(**invocation(corpus, options, **settings))
    assert done.returncode == status, done.stderr
    return done


def records(corpus, name):
    with (corpus.parent / "out" / name).open() as file:
        return list(csv.DictReader(file))


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
