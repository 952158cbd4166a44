"""A program built against the release behaves the same with today's library."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from archive_samples import FEW, pipe, write_tree
from compatibility_samples import ARCHIVES

REQUESTS = [
    "tree missing",
    "--stat tree",
    "--content=no --stat tree",
    "--ext=dart --ext=bin,yaml tree",
    "--glob=lib/** --glob=!f0* tree",
    "--exclude=src --exclude=*.bin tree",
    "--gitignore=yes tree",
    "--max-depth=2 tree",
    "--follow tree",
    "--follow --one-file-system --content=no mounts",
    "--files-from=lines --files-from=lines",
    "--null --files-from=nuls",
    "--git=HEAD --stat repository",
    "--shard=1/3 tree sample.pack sample.zip",
    "--archives tree",
    "--archives=never sample.zip",
    "--max-window=1K sample.tar.zst",
    "--engine=threads --jobs=3 tree",
    "--unordered tree",
    "--max-file-size=512 tree",
    "--since=unknown tree",
    "--directory=tree lib",
    f"--stat {' '.join(ARCHIVES)}",
    "flipped.tar.gz flipped.zip garbage.tar",
]


@pytest.fixture(scope="session")
def program(released_prefix, tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "released_program"
    source = Path(__file__).with_name("released_program.c")
    directories = [f"-I{released_prefix}/include", f"-L{released_prefix}/lib"]
    pipe(["gcc", "-O1", "-D_GNU_SOURCE", "-o", path, source, *directories, "-lringfeed"])
    return path


def run(program, library_directory, arguments):
    environment = {**os.environ, "LD_LIBRARY_PATH": str(library_directory), "LD_BIND_NOW": "1"}
    result = subprocess.run(
        [program, *arguments], env=environment, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    assert Path(result.stderr).parent == library_directory, "another library was loaded"
    return result.stdout.splitlines()


@pytest.fixture
def same(program, released_prefix, ringfeed):
    """Runs the program with each library, and gives the lines that it printed with today's."""

    def compare(arguments, old_flags=(), new_flags=()):
        old = run(program, released_prefix / "lib", [*old_flags, *arguments])
        new = run(program, Path(ringfeed.path).parent, [*new_flags, *arguments])
        # There may be new kinds of token.
        new = [line for line in new if not line.startswith("kind ") or line in old]
        if "--unordered" in arguments:
            old, new = sorted(old), sorted(new)
        assert new == old
        return new

    return compare


@pytest.fixture(params=["released daemon", "today's daemon"])
def daemon(request, released, ringfeed):
    return released if request.param == "released daemon" else ringfeed


def assert_read_something(lines):
    assert "end 0 -" in lines
    assert any(line.startswith("entry ") for line in lines)
    assert not any(line.startswith("refused ") for line in lines)


def documented_options(docs):
    if (docs / "options.md").exists():
        return re.findall(r"^\|[^|]*\| `([\w-]+)`", (docs / "options.md").read_text(), re.MULTILINE)
    table = (docs / "library.md").read_text().split("\n## Options\n")[1].split("\n## ")[0]
    return re.findall(r"`([\w-]+)`", "".join(re.findall(r"^\|(.*?)\|", table, re.MULTILINE)))


def test_these_tests_set_every_option_that_the_release_documents(released_prefix):
    documented = documented_options(released_prefix / "share/doc/ringfeed")
    assert set(documented) == {*re.findall(r"--([\w-]+)", " ".join(REQUESTS)), "socket", "daemon"}


@pytest.mark.parametrize("line", REQUESTS)
def test_each_option_embedded(same, line):
    assert_read_something(same(line.split()))


def test_each_option_through_a_daemon(same, released, daemon, serve):
    flags = [[f"--socket={serve(command)}"] for command in (released, daemon)]
    for line in REQUESTS:
        assert_read_something(same(line.split(), *flags))


def test_the_default_socket_leads_to_a_watched_tree(same, daemon, serve, samples, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(serve(daemon, "--watch", samples / "tree").parent))
    assert "fact engine resident" in same(["--daemon", "--stat", "tree"])


def test_only_what_changed(same, daemon, serve, tmp_path):
    tree = write_tree(tmp_path / "tree", FEW)
    socket = f"--socket={serve(daemon, '--watch', tree)}"
    cursor = json.loads(daemon("lex", "--json", socket, tree).stdout)["cursor"]
    (tree / "a.dart").rename(tree / "z.dart")
    lines = same([socket, f"--since={cursor}", tree])
    assert sorted(line.split()[1] for line in lines if "path=" in line) == ["kind=0", "kind=4"]


def test_bad_options_and_a_missing_daemon_give_the_same_errors(same):
    bad = ["--unknown", "--jobs=0", "--shard=2/2", "--follow=maybe", "--directory=missing"]
    assert sum(line.startswith("refused ") for line in same([*bad, "tree"])) == len(bad)
    assert "end 0 -" not in same(["--socket=missing", "tree"])
