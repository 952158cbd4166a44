"""What it means for today's output to be the same as the release's.

Output is compared byte for byte, but for totals, profiles and status, which may gain keys and
lines, and for the messages that REWORDED lists.
"""

import json
import os
import re

# Words that have been changed on purpose since the release, and what they are now.
REWORDED = {b"avx2 or c, not": b"avx2 or c (or avx512), not"}

# Of these keys' values, only the type is compared. A mount anywhere on the machine is a rescan.
MEASURED = re.compile(
    r"(\w+_)?seconds|(p\d+|max|empty_syscall)_ns|share|best_speedup|cached|disk_bytes"
    r"|advice|cursor|pid|version|rescans"
)

# In lines of text, what follows one of these is not compared.
VARYING_LINE = re.compile(
    rb"^(seconds|cursor|process|uptime|ringfeed_uptime_seconds|\w*rescans\w*|# HELP \w+) .*"
    rb"|^(ringfeed_build_info\{version=\")[^\"]+|^(ringfeed) \S+(?= on )"
)


def assert_same_json(old, new, key="", measured=False):
    measured = measured or MEASURED.fullmatch(key)
    assert type(new) is type(old), key
    if isinstance(old, dict):
        assert old.keys() <= new.keys(), key
        for name in old:
            assert_same_json(old[name], new[name], name, measured)
    elif key == "threads":
        # A thread is listed as it starts, if it does.
        assert_same_json(*({thread["role"]: thread for thread in side} for side in (old, new)))
    elif isinstance(old, list):
        assert len(new) == len(old), key
        for items in zip(old, new, strict=True):
            assert_same_json(*items, key, measured)
    elif not measured:
        assert new == old, key


def assert_same_json_lines(old, new):
    assert new.endswith(b"\n") == old.endswith(b"\n")
    assert_same_json(*([json.loads(line.decode()) for line in s.splitlines()] for s in (old, new)))


def assert_keeps_lines(old, new):
    """Every old line is still there, in its order. Columns may widen."""

    def lines(text):
        return [VARYING_LINE.sub(rb"\1\2\3", b" ".join(line.split())) for line in text.splitlines()]

    rest = iter(lines(new))
    for line in lines(old):
        assert line in rest, new


def assert_same_messages(old, new):
    for before, now in REWORDED.items():
        old = old.replace(before, now)
    assert new == old


def assert_same_bytes(old, new):
    # pytest would take minutes to show how two large outputs differ.
    if new != old:
        offset = len(os.path.commonprefix([old, new]))  # noqa: RUF071
        near = slice(max(offset - 60, 0), offset + 60)
        raise AssertionError(f"byte {offset} differs:\nwas {old[near]}\nnow {new[near]}")


def assert_same(released, today, command, *arguments, status=None, **options):
    """Runs both and compares them. Returns today's result.

    Without `status`, the release must not fail: two commands that read nothing always agree.
    """
    old = released(command, *arguments, status=status, **options)
    assert status is not None or old.returncode in (0, 1), old.stderr
    new = today(command, *arguments, status=old.returncode, **options)
    assert_same_messages(old.stderr, new.stderr)
    if "--json" in arguments and command != "ls":
        assert_same_json_lines(old.stdout, new.stdout)
    elif old.stdout and command in ("lex", "status") and "--tokens" not in arguments:
        assert_keeps_lines(old.stdout, new.stdout)
    else:
        assert_same_bytes(old.stdout, new.stdout)
    return new
