"""Makes the public token constants and the lexers' tables from tokens.txt."""

import random
import string
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from c_text import array, braces, field, quoted, sparse
from token_list import TokenList

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[3]
NOTICE = "// Made by scripts/generate from src/lexer/languages/dart/tokens.txt. Do not edit.\n"

# These three repeat tables.h.
HASH_BITS = 9
OPERATOR_STATES = 128
OPERATOR_COLUMNS = 16

# The scanner reads these as one token, to refuse them.
REFUSED_OPERATORS = ("===", "!==")

STRING_STOPS = "'\"$\\\n\r"

# The bytes of words, as sets that two nibble lookups can tell. Digits get the top bit.
WORD_SETS = ["", "", "", "$", "_", "ABCDEFGHIJKLMNOa", "PQRSTUVWXYZp", string.digits]


@dataclass(frozen=True)
class Token:
    section: str
    number: int
    constant: str
    text: str


def read_tokens() -> list[Token]:
    tokens = []
    section = ""
    for line in (HERE / "tokens.txt").read_text().splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("//"):
            number, constant, *text = line.split(maxsplit=2)
            tokens.append(Token(section, int(number), constant, "".join(text)))
    if len({token.number for token in tokens}) != len(tokens):
        sys.exit("tokens.txt: two kinds have the same number")
    return tokens


def operators(tokens: list[Token]) -> dict[str, int]:
    """The operators of code, which `$` and `${` are not."""
    return {t.text: t.number for t in tokens if t.section == "operators" and t.text[0] != "$"}


def keywords(tokens: list[Token]) -> dict[str, int]:
    return {t.text: t.number for t in tokens if t.section == "keywords"}


def messages(tokens: list[Token]) -> str:
    errors = [(t.number, quoted(t.text)) for t in tokens if t.section == "errors"]
    return sparse("char *const lexer_messages[256]", errors)


def token_list() -> TokenList:
    """Dart's tokens, as the engine's tables need them."""
    tokens = read_tokens()
    named = {t.constant: t.number for t in tokens if t.section in ("named", "errors")}
    return TokenList(
        name="dart",
        letters="_$",
        spaces=" \t\n\r",
        named=named | {t.text: t.number for t in tokens if t.text.startswith("$")},
        operators=operators(tokens),
        keywords=keywords(tokens),
        first=dict.fromkeys("'\"", named["STRING"]),
        slashes=(named["SINGLE_LINE_COMMENT"], named["SINGLE_LINE_DOC_COMMENT"]),
        constants={},
    )


def class_table(tokens: list[Token]) -> str:
    members = [  # In the order of the CLASS_ bits.
        " \t\n\r",
        string.ascii_letters + "_",
        string.digits,
        "$",
        string.hexdigits,
        "".join(text[0] for text in operators(tokens)),
        "'\"",
        STRING_STOPS,
    ]
    return array(
        "uint8_t lexer_classes[256]",
        (sum(1 << i for i, m in enumerate(members) if chr(byte) in m) for byte in range(256)),
    )


def operator_automaton(tokens: list[Token]) -> list[str]:
    """Each prefix of an operator is an operator, so a state is the kind read so far."""
    refused = next(t.number for t in tokens if t.constant == "ERROR_TRIPLE_EQUALS")
    kinds = operators(tokens) | dict.fromkeys(REFUSED_OPERATORS, refused)
    columns = ["", *sorted({byte for text in kinds for byte in text[1:]})]
    assert len(columns) <= OPERATOR_COLUMNS
    assert all(len(text) == 1 or kinds[text[:-1]] < OPERATOR_STATES for text in kinds)
    steps = {
        kind: [kinds.get(text + byte, 0) if byte else 0 for byte in columns]
        for text, kind in operators(tokens).items()
    }
    return [
        array(
            "uint8_t lexer_operator_columns[256]",
            (columns.index(chr(b)) if chr(b) in columns else 0 for b in range(256)),
        ),
        sparse(
            "uint8_t lexer_operator_steps[OPERATOR_STATES][OPERATOR_COLUMNS]",
            [(kind, braces(row)) for kind, row in steps.items() if any(row)],
        ),
    ]


def perfect_multiplier(keys: Sequence[int], bits: int = 32) -> int:
    assert len(set(keys)) == len(keys)
    generator = random.Random(1)
    while True:
        multiplier = generator.getrandbits(bits) | 1
        seen = set()
        for key in keys:
            slot = hash_slot(key, multiplier, bits)
            if slot in seen:
                break
            seen.add(slot)
        else:
            return multiplier


def hash_key(text: str) -> int:
    return ord(text[-2]) | ord(text[-1]) << 8 | ord(text[0]) << 16 | len(text) << 24


def hash_slot(key: int, multiplier: int, bits: int = 32) -> int:
    return key * multiplier % (1 << bits) >> (bits - HASH_BITS)


def spelling_hash(tokens: list[Token]) -> list[str]:
    kinds = {t: k for t, k in (operators(tokens) | keywords(tokens)).items() if len(t) > 1}
    multiplier = perfect_multiplier([hash_key(text) for text in kinds])
    slots = {hash_slot(hash_key(text), multiplier): kind for text, kind in kinds.items()}
    return [
        f"const uint32_t lexer_hash_multiplier = {multiplier:#x};\n",
        array(
            "uint8_t lexer_hash_slots[1 << HASH_BITS]",
            (slots.get(slot, 0) for slot in range(1 << HASH_BITS)),
        ),
        sparse(
            "struct spelling lexer_spellings[RF_TOKEN_FIRST_ERROR]",
            [(kind, braces([quoted(text), len(text)])) for text, kind in kinds.items()],
        ),
    ]


def short_hash(tokens: list[Token]) -> str:
    kinds = keywords(tokens) | {t: k for t, k in operators(tokens).items() if len(t) == 2}
    keys = {int.from_bytes(t.encode(), "little"): k for t, k in kinds.items() if len(t) <= 8}
    multiplier = perfect_multiplier(list(keys), 64)
    by_slot = {hash_slot(key, multiplier, 64): key for key in keys}
    slots = [by_slot.get(slot, 0) for slot in range(1 << HASH_BITS)]
    return (
        "const struct short_hash lexer_short_hash = {\n"
        + field("spellings", map(hex, slots), 8)
        + field("kinds", (keys.get(key, 0) for key in slots))
        + f"    .multiplier = {multiplier:#x},\n}};\n"
    )


def tables_source(tokens: list[Token]) -> str:
    parts = [
        NOTICE,
        '#include "lexer/languages/dart/tables.h"\n',
        "// clang-format off\n",
        messages(tokens),
        class_table(tokens),
        *operator_automaton(tokens),
        *spelling_hash(tokens),
        short_hash(tokens),
    ]
    return "\n".join(parts)


def nibble_tables(name: str, sets: Sequence[str]) -> dict[str, list[int]]:
    """Bit i of low[byte & 15] & high[byte >> 4] is set if sets[i] has both nibbles."""
    return {
        f"{name}_{half}": [
            sum(1 << i for i, s in enumerate(sets) if any(ord(c) >> shift & 15 == n for c in s))
            for n in range(16)
        ]
        for half, shift in (("low", 0), ("high", 4))
    }


def member_table(members: str) -> list[int]:
    """table[byte & 15] == byte for the members alone."""
    by_nibble = {ord(c) & 15: ord(c) for c in members}
    assert len(by_nibble) == len(members)
    return [by_nibble.get(nibble, 0xFF) for nibble in range(16)]


def keyword_filter(tokens: list[Token]) -> dict[str, list[int]]:
    """A bit for each length, set for the low nibbles that such a keyword has in each place."""
    tables = {f"keyword_{name}": [0] * 16 for name in ("length", "high", "0", "1", "2", "3")}
    for text in keywords(tokens):
        bit = 1 << min(len(text) - 2, 7)
        tables["keyword_length"][len(text)] |= bit
        tables["keyword_high"][ord(text[0]) >> 4] |= bit
        for place in range(4):
            for nibble in [ord(text[place]) & 15] if place < len(text) else range(16):
                tables[f"keyword_{place}"][nibble] |= bit
    return tables


def avx2_source(tokens: list[Token]) -> str:
    nibbles = {
        **nibble_tables("word", WORD_SETS),
        "quote": member_table("'\""),
        "string_stop": member_table(STRING_STOPS),
        **keyword_filter(tokens),
    }
    lanes = (["~0ULL" if n >> i & 1 else 0 for i in range(4)] for n in range(16))
    parts = [
        NOTICE,
        '#include "lexer/languages/dart/avx2/avx2.h"\n',
        "// clang-format off\n",
        "const struct avx2_tables lexer_avx2_tables = {\n"
        + field("lanes", map(braces, lanes), 2)
        + "".join(field(name, 2 * table) for name, table in nibbles.items())
        + "};\n",
    ]
    return "\n".join(parts)


def public_header(tokens: list[Token]) -> str:
    lines = []
    for section in dict.fromkeys(token.section for token in tokens):
        lines.append("")
        for token in (t for t in tokens if t.section == section):
            line = f"    RF_TOKEN_{token.constant} = {token.number},"
            lines.append(f"{line:<42}// '{token.text}'" if section == "operators" else line)
    body = "\n".join(lines[1:])
    return f"""{NOTICE}//
// The kinds of Dart token. A number never changes, but later releases may add kinds.
// Operators are 32 to 127, and one of a single byte is that byte. Keywords are 128 to 223.
// Errors are 224 and up. No token has kind 0.

#ifndef RINGFEED_TOKENS_H
#define RINGFEED_TOKENS_H

// clang-format off
enum rf_token_kind {{
{body}
}};
// clang-format on

#endif
"""


def outputs() -> dict[Path, str]:
    tokens = read_tokens()
    return {
        ROOT / "include/ringfeed/tokens.h": public_header(tokens),
        HERE / "tables.c": tables_source(tokens),
        ROOT / "src/lexer/languages/dart/avx2/tables.c": avx2_source(tokens),
    }
