"""Today's commands take the released flags, and refuse what the released ones refuse."""

import re

import pytest
from comparison import assert_same

BAD_USAGE = [
    "unknown",
    *(f"{command} --unknown" for command in ("lex", "ls", "cat", "pack", "verify", "profile")),
    "serve --unknown",
    "status --unknown",
    "lex",
    "verify",
    "ls tree --ext",
    "ls -Z tree",
    "ls -C missing tree",
    "ls -T missing",
    "ls -j 0 tree",
    "ls -j 257 tree",
    "ls --shard 3/3 tree",
    "ls --max-depth deep tree",
    "ls --engine unknown tree",
    "cat --max-file-size 1X tree",
    "cat - -",
    "lex --lexer unknown tree",
    "pack tree",
    "pack -o - --format unknown tree",
    "pack -o - --format sqlar tree",
    "pack -o - --level 23 tree",
    "pack -o - --frame-size 1 tree",
    "pack -o - --mtime never tree",
    "serve --watch missing",
    "serve --max-clients 0",
    "status tree",
    "status --socket missing",
    "ls --socket missing tree",
]


def commands(ringfeed):
    return re.findall(r"^  ([a-z]+)  ", ringfeed("--help").stdout.decode(), re.MULTILINE)


def flags(ringfeed, command):
    """Each spelling of each flag, and whether it takes a value."""
    text = ringfeed(command, "--help").stdout.decode()
    rows = re.findall(r"^ +(?:(-\w), )?(--[\w-]+)( [A-Z])?", text, re.MULTILINE)
    return {(name, bool(value)) for *names, value in rows for name in names if name}


def test_every_released_command_and_flag_is_still_there(released, ringfeed):
    assert "lex" in commands(released)
    assert set(commands(released)) <= set(commands(ringfeed))
    for command in commands(released):
        assert {("-C", True), ("--help", False)} <= flags(released, command)
        assert flags(released, command) <= flags(ringfeed, command), command


@pytest.mark.parametrize("line", BAD_USAGE)
def test_bad_usage_is_refused_alike(released, ringfeed, line):
    assert assert_same(released, ringfeed, *line.split(), status=2, input=b"", timeout=30).stderr


def test_the_version_keeps_its_form(ringfeed):
    assert re.fullmatch(rb"ringfeed \d+\.\d+\.\d+\n", ringfeed("--version").stdout)
