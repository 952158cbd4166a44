"""Makes tables.inc: the token table's facts, in the shapes that NEON's TBL can look up."""

import itertools
import string
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOKENS = HERE.parents[1] / "src/lexer/languages/dart/tokens.txt"
NOTICE = "// Made by scripts/generate from src/lexer/languages/dart/tokens.txt. Do not edit.\n"

ASCII = [chr(byte) for byte in range(128)]
WORD = string.ascii_letters + string.digits + "_$"
FOLDED_SIZE = 48  # Three registers.


def read_section(name: str) -> dict[str, int]:
    """One section's kinds, by their text or else their constant."""
    section = TOKENS.read_text().split(f"\n[{name}]\n")[1].split("\n[")[0]
    rows = (line.split() for line in section.splitlines())
    return {row[-1]: int(row[0]) for row in rows if row and row[0].isdigit()}


def table(comment: str, name: str, values: Iterable[int]) -> str:
    cells = [f"0x{value:02x}" for value in values]
    rows = (", ".join(cells[i : i + 16]) for i in range(0, len(cells), 16))
    return f"// {comment}\n{name}:\n" + "".join(f"    .byte {row}\n" for row in rows)


def mask_classes() -> Iterable[int]:
    operators = [text for text in read_section("operators") if text[0] != "$"]
    pairs = [text for text in operators if len(text) == 2] + ["//", "/*"]
    space = " \t\n\r"
    members = [  # In the order of the MASK_ offsets.
        space,
        WORD,
        space + WORD + "".join(text[0] for text in operators),
        "'\"$\\\n\r",
        "".join(pair[0] for pair in pairs),
        "".join(pair[1] for pair in pairs),
        "'/",
        '".' + string.digits,
    ]
    return (sum(1 << i for i, member in enumerate(members) if c in member) for c in ASCII)


def overlap(left: bytes, right: bytes) -> int:
    return max(size for size in range(len(right)) if left.endswith(right[:size]))


def fold(entries: bytes) -> tuple[bytes, bytes]:
    """Overlaps the table's rows of four, so that entry i is folded[(i + moves[i // 4]) % 256]."""
    rows = [entries[i : i + 4] for i in range(0, len(entries), 4)]
    pieces = sorted(set(rows))
    while len(pieces) > 1:
        left, right = max(itertools.permutations(pieces, 2), key=lambda pair: overlap(*pair))
        joined = left + right[overlap(left, right) :]
        pieces = [piece for piece in pieces if piece not in joined] + [joined]
    folded = pieces[0].ljust(FOLDED_SIZE, b"\0")
    assert len(folded) == FOLDED_SIZE
    return bytes((folded.index(row) - 4 * i) % 256 for i, row in enumerate(rows)), folded


def first_kinds() -> Iterable[int]:
    named = read_section("named")
    kinds = dict.fromkeys(WORD, named["IDENTIFIER"])
    kinds |= dict.fromkeys(string.digits, named["INT"]) | dict.fromkeys("'\"", named["STRING"])
    return (kinds.get(c, ord(c)) for c in ASCII)


def keyword_filter() -> Iterable[int]:
    """A word can be a keyword only if all of its entries share a bit, which stands for a length."""
    keywords = read_section("keywords")

    def bits(members: Iterable[str]) -> int:
        return sum({1 << min(len(keyword) - 2, 7) for keyword in members})

    for first in ASCII[64:]:
        yield bits(k for k in keywords if k[0] == first)
    for index in (1, 2, 3):
        for nibble in range(16):
            yield bits(k for k in keywords if len(k) <= index or ord(k[index]) % 16 == nibble)
    for length in range(16):
        yield bits(k for k in keywords if len(k) == length)


def outputs() -> dict[Path, str]:
    filter_layout = "By first byte less 64; by the low nibble of each of the next three; by length."
    moves, classes = fold(bytes(mask_classes()))
    parts = [
        NOTICE,
        table("By byte / 4: how far it is to the byte's entry below.", "class_moves", moves),
        table("A bit for each mask that holds the byte.", "mask_classes", classes),
        table("By first byte: a plain token's likely kind.", "first_kinds", first_kinds()),
        table(filter_layout, "keyword_filter", keyword_filter()),
    ]
    return {HERE / "tables.inc": "\n".join(parts)}
