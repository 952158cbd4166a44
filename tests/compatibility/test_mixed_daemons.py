"""With today's client, daemon or both, a request goes as it does between the released ones."""

import copy
import json
import re
from pathlib import Path

import pytest
from archive_samples import FEW, write_tree
from comparison import assert_same
from compatibility_samples import ARCHIVES, LARGE_FILE
from daemon_kit import eventually


def with_flags(command, *flags):
    command = copy.copy(command)
    command.flags = [*command.flags, *flags]
    return command


@pytest.fixture(params=["released client", "released daemon", "neither released"])
def connect(request, released, ringfeed, serve):
    """Starts two daemons alike. Gives the released client of the released one, and the pair's."""
    client = released if request.param == "released client" else ringfeed
    daemon = released if request.param == "released daemon" else ringfeed
    return lambda *arguments: (
        with_flags(released, "--socket", serve(released, *arguments)),
        with_flags(client, "--socket", serve(daemon, *arguments)),
    )


def test_trees_with_each_selection_flag(connect, engine):
    clients = connect()
    for flags in (
        "",
        "--ext dart --exclude f0* --max-depth 3 -j 3",
        "--glob lib/** --shard 1/2",
        "--gitignore --one-file-system",
        "--follow --archives",
    ):
        for command in "ls -l --json", "cat --tar", "lex --json", "lex --tokens":
            assert_same(*clients, *f"{command} {flags} --engine {engine} tree".split())
    assert_same(*clients, "lex", "--json", "--unordered", "--exclude=*.dart", "tree")
    assert_same(*clients, "cat", "--tar", "--git", "HEAD", "repository")
    assert_same(*clients, "cat", "--max-file-size=512", "tree", "missing", status=2)


def test_more_sources_than_are_sent_at_once(connect):
    assert_same(*connect(), "cat", "--tar", *sorted(Path("tree/lib/src").iterdir()))


def test_file_lists(connect):
    clients = connect()
    assert_same(*clients, "cat", "--tar", "--files-from", "lines", "--archives")
    assert_same(*clients, "lex", "--json", "-0", "-T", "-", input=Path("nuls").read_bytes())


@pytest.mark.parametrize("watched", [False, True])
def test_languages_are_chosen_through_any_daemon(released, ringfeed, serve, tmp_path, watched):
    files = {"a.go": b"func", "b.rs": b"fn", "run": b"#!/bin/python\n", "c.png": b"\0" * 100}
    tree = write_tree(tmp_path / "tree", files)
    (tree / "link.png").symlink_to("c.png")
    named = write_tree(tmp_path / "named", {"notes.txt": b"a"}) / "notes.txt"
    watch = ["--watch", tree] if watched else []
    routes = [[], *(["--socket", serve(daemon, *watch)] for daemon in (released, ringfeed))]
    for languages, counts in ("go", {"go": 2}), ("go,py", {"go": 1, "python": 1}):
        for route in routes:
            flags = ["--json", "--max-file-size=99", "--language", languages, *route]
            result = ringfeed("lex", *flags, tree, named)
            totals = json.loads(result.stdout)
            assert (totals["languages"], totals["files"], totals["skipped"]) == (counts, 2, 0)
            assert (b"notes.txt: warning" in result.stderr) == (languages != "go")


@pytest.mark.parametrize("watched", [False, True])
def test_columns_are_the_same_through_any_daemon(released, ringfeed, serve, samples, watched):
    watch = ["--watch", samples / "tree"] if watched else []
    routes = [["--socket", serve(daemon, *watch)] for daemon in (released, ringfeed)]
    sources = ["tree", "sample.zip", "sample.tar.zst/lib", "repository/", "-"]
    for flags in (
        ["--columns=default,source,text,minhash,identifiers,mtime", "--archives", *sources],
        ["--columns=path,size,source,vendored", "--skip-larger=100", *sources],
        [
            "--skip-larger=100",
            "--max-file-size=200",
            "--language=dart,text",
            "--dropped=-",
            "-o/dev/null",
            *sources,
        ],
        ["--columns=path,source", "--archives", "--files-from=lines"],
        ["--dedup=near", "--text-only", "--language=dart", "--dropped=-", "-o/dev/null", *sources],
    ):
        piped = Path("sample.zip").read_bytes()
        outputs = [
            ringfeed("ingest", *flags, *route, input=piped).stdout for route in [[], *routes]
        ]
        assert outputs[0].count(b"\n") > 2
        assert outputs[0].splitlines() == outputs[1].splitlines() == outputs[2].splitlines()


def test_no_change_to_dart_is_no_reason_to_suggest_other_languages(connect, tmp_path):
    tree = write_tree(tmp_path / "tree", {"a.dart": b"var a;"})
    _, client = connect("--watch", tree)
    cursor = json.loads(client("lex", "--json", tree).stdout)["cursor"]
    write_tree(tree, {"b.go": b"func"})
    assert client("lex", "--since", cursor, tree).stderr == b""


def test_archives(connect):
    clients = connect()
    for archive in ARCHIVES:
        assert_same(*clients, "cat", "--tar", archive, f"{archive}/lib/src")
        assert_same(*clients, "cat", "--tar", "-", input=Path(archive).read_bytes())
    assert_same(*clients, "cat", "--no-archives", "sample.zip")
    assert_same(*clients, "cat", "--max-window=1K", "sample.tar.zst", status=2)
    assert_same(*clients, "cat", "flipped.zip", "flipped.tar.gz", "garbage.tar", status=2)


@pytest.mark.parametrize("watched", [False, True])
def test_a_file_too_large_for_the_arena(connect, samples, watched):
    clients = connect(*(["--watch", samples / "large"] if watched else []))
    whole = assert_same(*clients, "cat", "large").stdout == b"before" + LARGE_FILE + b"after"
    assert whole


def test_a_watched_tree(connect, samples):
    clients = connect("--watch", samples / "tree")
    assert json.loads(assert_same(*clients, "lex", "--json", "tree").stdout)["engine"] == "resident"
    assert_same(*clients, "lex", "tree")
    assert_same(*clients, "cat", "--tar", "tree")
    assert_same(*clients, "ls", "-l", "--json", "--gitignore", "tree/lib")


@pytest.mark.parametrize("flag", ["--since", "--cursor-file"])
def test_only_what_changed(connect, tmp_path, flag):
    tree = write_tree(tmp_path / "tree", FEW)
    clients = []
    for number, client in enumerate(connect("--watch", tree)):
        file = tmp_path / f"cursor{number}"
        totals = json.loads(client("lex", "--json", "--cursor-file", file, tree).stdout)
        clients.append(with_flags(client, flag, totals["cursor"] if flag == "--since" else file))

    write_tree(tree, {"a.dart": b"var edited;", "new.dart": b"var added;"})
    (tree / "lib/c.txt").unlink()
    lines = assert_same(*clients, "ls", "-l", "--json", tree).stdout.splitlines()
    changes = {Path(entry["path"]).name: "removed" in entry for entry in map(json.loads, lines)}
    assert changes == {"a.dart": False, "new.dart": False, "c.txt": True}

    totals = json.loads(assert_same(*clients, "lex", "--json", tree).stdout)
    assert totals["files"] == (2 if flag == "--since" else 0)


def test_a_cursor_from_before_an_upgrade_gives_every_file(connect, released, serve, tmp_path):
    tree = write_tree(tmp_path / "tree", FEW)
    first = released("lex", "--json", "--socket", serve(released, "--watch", tree), tree)
    since = f"--since={json.loads(first.stdout)['cursor']}"
    totals = json.loads(assert_same(*connect("--watch", tree), "lex", "--json", since, tree).stdout)
    assert totals["files"] == 2 and totals["cursor_reset"]


def once_alone(client):
    """Repeats a status until it counts no client: one that has ended may count for a moment."""

    def run(*arguments, **options):
        def is_alone():
            results.append(client(*arguments, **options))
            return re.search(rb'clients"?[: ]+0\b', results[-1].stdout)

        results = []
        eventually(is_alone)
        return results[-1]

    return run


@pytest.mark.parametrize("form", [[], ["--json"], ["--prometheus"]], ids=str)
def test_status(connect, tmp_path, form):
    trees = [write_tree(tmp_path / name, FEW) for name in ("plain", 'odd\udcff"\\\n')]
    clients = connect(*(f"--watch={tree}" for tree in trees), "--memory=64M", "--max-clients=7")
    assert_same(*clients, "cat", trees[0])
    assert_same(*clients, "ls", "tree")
    assert assert_same(*map(once_alone, clients), "status", *form).stdout


def test_what_the_released_daemon_cannot_do_asks_for_an_upgrade(
    released, ringfeed, serve, tmp_path
):
    tree = write_tree(tmp_path / "tree", FEW)
    client = with_flags(ringfeed, "--socket", serve(released, "--watch", tree))
    for command in ["watch"], ["unwatch"], ["ls", "--wait"]:
        assert b"upgrade the daemon" in client(*command, tree, status=2).stderr


@pytest.mark.parametrize("command", [["ls", "--json"], ["ingest"]], ids=str)
def test_the_client_does_events_for_the_released_daemon(
    released, ringfeed, serve, tmp_path, command
):
    tree = write_tree(tmp_path / "tree", FEW)
    client = with_flags(ringfeed, "--events", "--socket", serve(released, "--watch", tree))

    def events(*arguments, **options):
        lines = client(*command, *arguments, **options).stdout.splitlines()
        return [next(iter(json.loads(line).items())) for line in lines]

    stale = events("--since=old", tree)
    assert [key for key, _ in stale] == ["reset", *["path"] * len(FEW), "cursor"]
    write_tree(tree, {"a.dart": b"var edited;"})
    since = f"--since={stale[-1][1]}"
    assert [key for key, _ in events(since, tree)] == ["path", "cursor"]
    assert [key for key, _ in events(since, "-", input=b"x", status=2)] == ["reset", "path"]
