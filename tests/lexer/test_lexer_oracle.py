"""Made-up and mutated sources get the official scanner's verdicts and tokens."""

import os
import random
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("RINGFEED_TOOLS", ROOT / "build-tools"))
ORACLE = Path(os.environ.get("RINGFEED_ORACLE", TOOLS / "oracle"))
FILES = int(os.environ.get("RINGFEED_ORACLE_FILES", "2000"))

FRAGMENTS = [
    *rb"""' " ''' r r' \ \' \\ $ ${ } { $a $this $class $r '$a$b' '${x}' 'text' r'\' / * // ///
    /* /** */ /**/ #! 0 1 9 0x 0X1f e E f 1e 1e+ _ 1_0 1.5 .5 . .. ? = ! < > + - ~ % ^ & | [ ] ( )
    ` # @ ; : , a if final Function""".split(),
    *[b'"""', b" ", b" ", b"\t", b"\n", b"\r", b"\0", b"\f", b"\x7f", b"\xff", b"\xc3\xa9"],
    *[b"\xef\xbb\xbf", b"// @dart = 2.19", b"//@dart=3.", b"// @dart"],
]


def made_up(rng):
    few = rng.sample(FRAGMENTS, rng.randint(2, 12))
    return b"".join(rng.choices(few, k=rng.randint(1, 10))) + rng.choice([b"", b"\n" * 100])


def mutated(rng, source):
    for _ in range(rng.randint(1, 3)):
        at = rng.randint(0, len(source))
        source = source[:at] + rng.choice([b"", *FRAGMENTS]) + source[at + rng.randint(0, 2) :]
    return source


def reports(result):
    return (b"\n" + result.stdout).split(b"\n#\t")[1:]


def test_verdicts_and_tokens_equal_the_official_scanners(ringfeed, tmp_path):
    if not (ORACLE / "dart-scan").exists():
        pytest.skip("the official scanner is not built; see tests/oracle/README.md")
    rng = random.Random(1)
    examples = [path.read_bytes() for path in sorted((ROOT / "examples/dart").rglob("*.dart"))]
    sources = [
        made_up(rng) if i % 4 else mutated(rng, rng.choice(examples)[:2000]) for i in range(FILES)
    ]
    for i, source in enumerate(sources):
        (tmp_path / f"{i:07}.dart").write_bytes(source)

    command = [ORACLE / "dart-scan", "tokens", tmp_path]
    expected = reports(subprocess.run(command, capture_output=True, check=True))
    errors = sum(report.rstrip().endswith(b"\terror") for report in expected)
    assert FILES // 5 < errors < FILES * 4 // 5
    for lexer in ("c", "auto"):
        actual = reports(ringfeed("lex", "--tokens", "--lexer", lexer, tmp_path, status=1))
        for source, ours, theirs in zip(sources, actual, expected, strict=True):
            assert ours == theirs, source
