"""examples/read_columns.go builds against the package, and agrees with `ringfeed count`."""

import json
import os
import shutil
import subprocess

import pytest
from outside import ROOT, package, run


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Has the package's command and the example on its PATH."""
    top = tmp_path_factory.mktemp("package")
    run("dpkg-deb", "--extract", package(), top)
    libraries = next(top.rglob("libringfeed.so")).parent
    environment = {
        **{name: value for name, value in os.environ.items() if name != "RINGFEED_SOCKET"},
        "PATH": f"{top}/usr/bin:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
        "LD_LIBRARY_PATH": str(libraries),
        "CGO_ENABLED": "1",
    }
    run("bash", "-c", "source scripts/common.sh && need_go", cwd=ROOT)
    source = shutil.copy(ROOT / "examples/read_columns.go", top)
    run("go", "build", "-o", "usr/bin/read_columns", source, cwd=top, env=environment)
    return environment


@pytest.fixture
def read_columns(environment, tmp_path, monkeypatch):
    """Runs the example. Returns each language's files and code, and the complaints."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/repos", "tree")
    shutil.copytree(ROOT / "examples/dart", "tree/one")
    shutil.copytree(ROOT / "examples/dart", "tree/two")
    os.symlink("one", "tree/link")

    def read(*arguments, status=0):
        command = ["read_columns", *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        rows = map(str.split, result.stdout.splitlines()[1:])
        return {name: (int(files), int(code)) for name, files, code in rows}, result.stderr

    return read


def counted(environment, *arguments):
    totals = json.loads(run("ringfeed", "count", "--json", *arguments, env=environment))
    return {
        name: (row["files"], row["code_lines"])
        for name, row in totals["languages"].items()
        if row["code_lines"] is not None
    }


@pytest.mark.parametrize("options", [[], ["dedup=near"], ["language=dart,go"]], ids=str)
def test_it_counts_what_the_command_counts(read_columns, environment, options):
    rows, complaints = read_columns("engine=threads", *options, "tree")
    assert complaints == ""
    assert len(rows) > 1
    assert rows == counted(environment, *(f"--{option}" for option in options), "tree")


def test_a_source_that_cannot_be_read_is_named_and_the_rest_is_counted(read_columns, environment):
    rows, complaints = read_columns("missing", "tree", status=2)
    assert "missing: No such file" in complaints
    assert rows == counted(environment, "tree")


@pytest.mark.parametrize(
    ("option", "complaint"), [("dedup=almost", "'almost'"), ("socket=no.sock", "no.sock")]
)
def test_a_bad_option_or_a_broken_feed_gives_no_totals(read_columns, option, complaint):
    rows, complaints = read_columns(option, "tree", status=2)
    assert complaint in complaints
    assert rows == {}


def test_an_archive_that_fails_its_checksum_gives_no_totals(read_columns, tmp_path):
    run("tar", "-czf", "tree.tgz", "tree")
    assert read_columns("tree.tgz")[0] == read_columns("tree")[0] != {}
    data = bytearray((tmp_path / "tree.tgz").read_bytes())
    data[-8] ^= 1  # The CRC, which comes after every file.
    (tmp_path / "tree.tgz").write_bytes(data)
    rows, complaints = read_columns("tree.tgz", status=2)
    assert "tree.tgz" in complaints
    assert rows == {}


def test_it_passes_on_the_facts_that_bear_on_its_totals(read_columns, tmp_path):
    run("tar", "-cf", "tree/one.tar", "tree/one")
    assert "archives-passed-over: 1\n" in read_columns("ext=dart", "tree")[1]
    run("git", "init", "tree")
    (tmp_path / "tree/.gitattributes").write_text("*.go linguist-generated\n", encoding="utf-16")
    assert "attributes-error: " in read_columns("no-generated=yes", "tree", status=2)[1]
