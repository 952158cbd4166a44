"""Makes each language's struct token_tables, and the public constants of its kinds."""

import random
import string
from pathlib import Path

import keyword_filter
import token_list
from c_text import array, braces, field, quoted
from languages.dart import generate as dart
from token_list import SHARED_KINDS, TokenList

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NOTICE = "Made by scripts/generate from the token lists in src/lexer/languages. Do not edit."

SPELLING_BITS = 10  # As in token_tables.h.
WORD = (1 << 64) - 1


def head_and_tail(text: str) -> tuple[int, int]:
    data = text.encode()
    tail = data[-8:] if len(data) > 8 else b""
    return int.from_bytes(data[:8], "little"), int.from_bytes(tail, "little")


def slot_of(text: str, multiplier: int) -> int:
    head, tail = head_and_tail(text)
    return ((head + 2 * tail) * multiplier & WORD) >> (64 - SPELLING_BITS)


def perfect_multiplier(texts: list[str]) -> int:
    generator = random.Random(1)
    while True:
        multiplier = generator.getrandbits(64) | 1
        if len({slot_of(text, multiplier) for text in texts}) == len(texts):
            return multiplier


def by_index(name: str, entries: dict[int, object], width: int) -> str:
    return field(name, (f"[{index}] = {value}" for index, value in sorted(entries.items())), width)


def spelling_fields(tokens: TokenList) -> str:
    kinds = {text: kind for text, kind in (tokens.operators | tokens.keywords).items() if text[1:]}
    multiplier = perfect_multiplier(list(kinds))
    parts = {kind: head_and_tail(text) for text, kind in kinds.items()}
    # No word is all ones, so an empty slot matches nothing.
    heads = {0: WORD} | {kind: head ^ (WORD if tail else 0) for kind, (head, tail) in parts.items()}
    tails = {0: 0} | {kind: tail for kind, (_, tail) in parts.items() if tail}
    return (
        f"    .multiplier = {multiplier:#x},\n"
        f"    .slashes_kind = {tokens.slashes[0]}, .three_slashes_kind = {tokens.slashes[1]},\n"
        + by_index("slots", {slot_of(text, multiplier): kind for text, kind in kinds.items()}, 6)
        + by_index("lengths", {kind: len(text) for text, kind in kinds.items()}, 7)
        + by_index("heads", {kind: hex(head) for kind, head in heads.items()}, 3)
        + by_index("tails", {kind: hex(tail) for kind, tail in tails.items()}, 3)
    )


def first_kinds(tokens: TokenList) -> list[int]:
    kinds = {text: kind for text, kind in tokens.operators.items() if len(text) == 1}
    kinds |= dict.fromkeys(string.ascii_letters + tokens.letters, SHARED_KINDS["IDENTIFIER"])
    kinds |= dict.fromkeys(string.digits, SHARED_KINDS["NUMBER"]) | tokens.first
    return [kinds.get(chr(byte), SHARED_KINDS["ERROR_CHARACTER"]) for byte in range(128)]


def classes(tokens: TokenList) -> list[int]:
    members = [  # In the order of enum byte_class.
        tokens.spaces,
        string.ascii_letters + tokens.letters,
        string.digits,
        string.hexdigits,
        "".join(text for text in tokens.operators if len(text) == 1),
        "".join(text[1:] for text in tokens.operators),
    ]
    return [sum(1 << i for i, m in enumerate(members) if chr(byte) in m) for byte in range(128)]


def tables_source(tokens: TokenList) -> str:
    names = tokens.named | tokens.operators | tokens.keywords
    return (
        f'// {NOTICE}\n\n#include "lexer/token_tables.h"\n\n// clang-format off\n'
        f"const struct token_tables {tokens.name}_tables = {{\n"
        + field("first_kinds", first_kinds(tokens))
        + field("filter", map(braces, keyword_filter.make(tokens.keywords)), 1)
        + spelling_fields(tokens)
        + field("classes", classes(tokens))
        + by_index("names", {kind: quoted(name) for name, kind in names.items()}, 3)
        + "};\n"
    )


def places_source() -> str:
    places = ([bit for bit in range(8) if byte >> bit & 1] or [0] for byte in range(256))
    table = array("_Alignas(64) uint16_t lexer_bit_places[256][8]", map(braces, places), 4)
    return f'// {NOTICE}\n\n#include "lexer/token_tables.h"\n\n// clang-format off\n{table}'


def public_header(languages: list[TokenList]) -> str:
    def enum(name: str, constants: dict[str, int]) -> str:
        lines = "".join(f"    RF_{constant} = {kind},\n" for constant, kind in constants.items())
        return f"enum rf_{name}_kind {{\n{lines}}};\n\n"

    shared = enum("shared", {f"KIND_{name}": kind for name, kind in SHARED_KINDS.items()})
    return f"""// {NOTICE}
//
// The kinds of token in every language but Dart, whose kinds are in tokens.h. A number never
// changes, but later releases may add kinds. RF_KIND_ numbers mean the same in all of these
// languages, and the others are a language's own operators and keywords. TypeScript's are
// JavaScript's. An operator of one byte is that byte.

#ifndef RINGFEED_KINDS_H
#define RINGFEED_KINDS_H

// clang-format off
{shared}{"".join(enum(tokens.name, tokens.constants) for tokens in languages)}// clang-format on

#endif
"""


def outputs() -> dict[Path, str]:
    languages = [token_list.read(path) for path in sorted(HERE.glob("languages/*/tokens.toml"))]
    tables = {
        HERE / "languages" / tokens.name / "token_tables.c": tables_source(tokens)
        for tokens in [*languages, dart.token_list()]
    }
    return {
        **tables,
        **dart.outputs(),
        HERE / "bit_places.c": places_source(),
        ROOT / "include/ringfeed/kinds.h": public_header(languages),
    }
