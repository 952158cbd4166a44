"""The command under qemu-user, where io_uring gives ENOSYS. scripts/arm64-test runs these."""

import json
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "dart"


def test_auto_picks_neon_and_falls_back_to_threads(ringfeed):
    totals = json.loads(ringfeed("lex", "--json", EXAMPLES).stdout)
    assert (totals["lexer"], totals["engine"]) == ("neon", "threads")
    assert "io_uring" in totals["engine_reason"]
    assert totals["bytes"] == sum(path.stat().st_size for path in EXAMPLES.rglob("*.dart"))


def test_naming_io_uring_is_an_error(ringfeed, route):
    result = ringfeed("lex", "--engine", "uring", *route, EXAMPLES, status=2)
    assert b"io_uring cannot run" in result.stderr


def test_naming_avx2_is_an_error(ringfeed):
    assert b"avx2" in ringfeed("lex", "--lexer", "avx2", EXAMPLES, status=2).stderr


def test_neon_prints_the_tokens_that_c_does(ringfeed, route):
    neon, c = (ringfeed("lex", "--tokens", "--lexer", n, *route, EXAMPLES) for n in ("neon", "c"))
    assert b"IDENTIFIER" in c.stdout
    assert neon.stdout == c.stdout
