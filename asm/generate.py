#!/usr/bin/env python3
"""Makes tables.inc: the token table's facts, in the shapes that NEON's TBL can look up."""

import argparse
import string
import sys
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOKENS = HERE.parent / "src/lexer/tokens.txt"
NOTICE = "// Made by asm/generate.py from src/lexer/tokens.txt. Do not edit.\n"
IDENTIFIER = 1


def read_section(name: str) -> list[str]:
    """The texts of one section's tokens."""
    section = TOKENS.read_text().split(f"\n[{name}]\n")[1].split("\n[")[0]
    return [line.split()[2] for line in section.splitlines() if line.strip()[:1].isdigit()]


def table(name: str, values: Iterable[int]) -> str:
    cells = [f"0x{value:02x}" for value in values]
    rows = (", ".join(cells[i : i + 16]) for i in range(0, len(cells), 16))
    return f"{name}:\n" + "".join(f"    .byte {row}\n" for row in rows)


def mask_classes() -> Iterable[int]:
    operators = [text for text in read_section("operators") if text[0] != "$"]
    pairs = [text for text in operators if len(text) == 2] + ["//", "/*"]
    space = " \t\n\r"
    letters = string.ascii_letters + "_"
    members = [  # In the order of the MASK_ offsets.
        space,
        letters + string.digits + "$",
        space + letters + "".join(text[0] for text in operators),
        "".join(pair[0] for pair in pairs),
        "".join(pair[1] for pair in pairs),
        "r.",
        "\n\r",
        "'\"$\\\n\r",
    ]
    return (sum(1 << i for i, m in enumerate(members) if chr(byte) in m) for byte in range(128))


def length_bit(length: int) -> int:
    return 1 << min(length - 2, 7) if 2 <= length <= 10 else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the file is out of date")
    check = parser.parse_args().check

    keywords = read_section("keywords")
    assert all(length_bit(len(keyword)) for keyword in keywords)
    upper_half = [chr(byte) for byte in range(64, 128)]
    lengths = (sum({length_bit(len(k)) for k in keywords if k[0] == c}) for c in upper_half)
    kinds = (IDENTIFIER if c.isalpha() or c == "_" else ord(c) for c in upper_half)
    text = "\n".join(
        [
            NOTICE,
            "// By byte: a bit for each mask that holds it.",
            table("mask_classes", mask_classes()),
            "// By first byte less 64: the kind of a plain token, unless it is a keyword.",
            table("plain_kinds", kinds),
            "// By first byte less 64: the length_bits of the keywords that start with it.",
            table("keyword_lengths", lengths),
            "// By length less 1.",
            table("length_bits", map(length_bit, range(1, 17))),
        ]
    )

    path = HERE / "tables.inc"
    if not check:
        path.write_text(text)
    elif path.read_text() != text:
        print(f"{path}: out of date; run asm/generate.py", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
