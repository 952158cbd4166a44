"""Today's commands print what the released ones do."""

from pathlib import Path

import pytest
from comparison import assert_same, assert_same_bytes
from compatibility_samples import ARCHIVES, DAMAGED, KEPT_ARCHIVES

COMMANDS = [
    "ls",
    "ls -l",
    "ls -0",
    "ls --json",
    "ls -l --json",
    "lex",
    "lex --json",
    "lex --tokens",
    "cat",
    "cat --tar",
    "pack -o -",
    "profile --json",
]
FILTERS = [
    "--ext dart",
    "--ext bin,yaml --ext txt",
    "--glob lib/**/f0?[1-3].dart -g odd/",
    "--glob *.dart --glob !f0*",
    "--exclude src/ --exclude /a.dart",
    "--max-depth 2",
    "--shard 0/3",
    "--shard 2/3",
]
# The flags, and the source on which they make a difference.
SELECTIONS = [
    *((flags, source) for flags in FILTERS for source in ("tree", "repository --git HEAD")),
    ("--gitignore", "tree"),
    ("--follow", "tree"),
    ("--archives", "tree"),
    ("--no-archives", "sample.zip"),
    ("--git HEAD", "repository/"),
    ("--files-from lines", "tree/odd"),
    ("--files-from lines -L --archives", "tree/odd"),
    ("-0 -T nuls --shard 1/2", "tree/odd"),
]


@pytest.fixture
def same(released, ringfeed):
    return lambda line, **options: assert_same(released, ringfeed, *line.split(), **options)


@pytest.mark.parametrize("source", ["tree", *ARCHIVES, *KEPT_ARCHIVES, "one.dart.gz"])
@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_on_each_kind_of_source(same, command, source):
    assert same(f"{command} {source}").stdout


@pytest.mark.parametrize(("flags", "source"), SELECTIONS)
def test_each_command_selects_the_same_files(same, flags, source):
    assert same(f"ls {flags} {source}").stdout not in (b"", same(f"ls {source}").stdout)
    for command in COMMANDS:
        # -0 would change how a list is read, and the release packed twice what was named twice.
        if command != "ls -0" and not (command.startswith("pack") and "nuls" in flags):
            same(f"{command} {flags} {source}")


@pytest.mark.parametrize("archive", ARCHIVES)
def test_filters_select_the_same_members(same, archive):
    for flags in FILTERS:
        assert same(f"ls -l --json {flags} {archive}").stdout
        same(f"cat --tar {flags} {archive}")


def test_a_walk_stops_at_the_same_file_system(same):
    assert same("ls -L --one-file-system mounts").stdout != same("ls -L mounts").stdout


@pytest.mark.parametrize("archive", ARCHIVES)
def test_part_of_an_archive_and_one_on_standard_input(same, archive):
    same(f"cat --tar {archive}/lib/src {archive}/a.dart")
    same(f"cat {archive}/missing", status=2)
    same("cat --tar -", input=Path(archive).read_bytes())


def test_a_file_and_a_list_on_standard_input(same):
    same("lex --tokens -", input=b"var a;")
    same("cat --tar -0 -T -", input=Path("nuls").read_bytes())


def test_each_engine(same, engine):
    for command in COMMANDS:
        # The release packed twice what was named twice.
        sources = "odd ./lib//" if command.startswith("pack") else ". ./lib//"
        same(f"{command} --engine {engine} -j 3 -C tree {sources}")


def test_the_portable_lexer(same):
    same("lex --tokens --lexer c tree")
    same("profile --json --all --lexer c tree")


@pytest.mark.parametrize("archive", [*DAMAGED, "garbage.tar"])
def test_a_damaged_archive(same, released, archive):
    # A flipped bit in data that has no checksum is no error.
    status = 2 if archive.startswith("cut") else released("cat", archive, status=None).returncode
    same(f"cat {archive} tree/a.dart", status=status)


@pytest.mark.parametrize("command", COMMANDS)
def test_sources_that_cannot_be_read(same, command):
    same(f"{command} --exclude=* missing tree/missing\udcff\x01 tree/a.dart/b", status=2)


@pytest.mark.parametrize(
    "line",
    [
        "cat --max-file-size 512 tree",
        "lex --json --max-file-size 1K sample.zip",
        "cat --max-window 1K sample.tar.zst tree/a.dart",
        "ls --git missing repository",
        "ls --files-from nuls",
        "pack -o - --keep-going tree missing",
    ],
)
def test_failures_beside_files_that_arrive(same, line):
    same(line, status=2)


@pytest.mark.parametrize(
    "flags",
    [
        "--format tar",
        "--format sqlar",
        "--format sqlar --level 1 --mtime 1700000000",
        "--level 9 --frame-size 1K --mtime 2024-05-17T09:30:00",
    ],
)
def test_pack_writes_the_same_file(released, ringfeed, tmp_path, flags):
    old, new = (type(ringfeed)("-o", tmp_path / name) for name in ("old", "new"))
    old.path = released.path
    assert_same(old, new, "pack", *flags.split(), "tree")
    assert_same_bytes((tmp_path / "old").read_bytes(), (tmp_path / "new").read_bytes())


def test_verify(same):
    same("verify sample.pack kept/version-1.tar.zst")
    same("verify -j 1 cut.pack flipped.pack sample.tar.zst missing tree sample.pack", status=2)
