"""Reads a language's list of tokens, and numbers them.

A tokens.toml has these keys:

prefix      What its constants start with, after RF_.
letters     The bytes beside A to Z that can start a word.
spaces      The bytes that are white space.
kinds       Those of SHARED_KINDS that it has.
operators   One of a single byte is numbered by that byte, and the others take the letters' places.
keywords    They are numbered from 128.
constants   The name of a keyword's constant, where upper case would not tell it from another's.
first       The kind of a plain token that starts with this byte, if that is no word or operator.
"""

import string
from dataclasses import dataclass
from pathlib import Path

import tomllib

FIRST_KEYWORD = 128
FIRST_ERROR = 224

# Every language but Dart numbers these alike. Where Dart has the like, it has the same number.
SHARED_KINDS = {
    "IDENTIFIER": 1,
    "STRING": 2,
    "SCRIPT_TAG": 3,
    "NUMBER": 5,
    "LINE_COMMENT": 11,
    "BLOCK_COMMENT": 13,
    "CHARACTER": 15,
    "REGEX": 16,
    "TEMPLATE": 17,
    "JSX_TEXT": 18,
    "LIFETIME": 19,
    "UNMATCHED_QUOTE": 20,
    "ERROR_CHARACTER": 224,
    "ERROR_NUMBER": 226,
    "ERROR_OPEN_STRING": 229,
    "ERROR_OPEN_COMMENT": 230,
    "ERROR_OPEN_INTERPOLATION": 231,
    "ERROR_TOO_DEEP": 232,
    "ERROR_UTF16": 233,
    "ERROR_UTF32": 234,
    "ERROR_OPEN_REGEX": 235,
    "ERROR_DELIMITER": 236,
}

SIGN_NAMES = """! BANG # HASH $ DOLLAR % PERCENT & AMP ( OPEN_PAREN ) CLOSE_PAREN * STAR + PLUS
, COMMA - MINUS . DOT / SLASH : COLON ; SEMICOLON < LT = EQ > GT ? QUESTION @ AT [ OPEN_BRACKET
] CLOSE_BRACKET ^ CARET ` BACKTICK { OPEN_BRACE | BAR } CLOSE_BRACE ~ TILDE""".split()  # noqa: SIM905
SIGNS = dict(zip(SIGN_NAMES[::2], SIGN_NAMES[1::2], strict=True))


@dataclass(frozen=True)
class TokenList:
    name: str
    letters: str
    spaces: str
    named: dict[str, int]
    operators: dict[str, int]
    keywords: dict[str, int]
    first: dict[str, int]
    slashes: tuple[int, int]  # The kinds of what starts with two, and with three.
    constants: dict[str, int]  # Without RF_.


def read(path: Path) -> TokenList:
    table = tomllib.loads(path.read_text())
    places = iter(string.ascii_letters.swapcase().encode())
    operators = {
        text: ord(text) if len(text) == 1 else next(places) for text in table["operators"].split()
    }
    keywords = {text: FIRST_KEYWORD + i for i, text in enumerate(table["keywords"].split())}
    names = {text: "_".join(map(SIGNS.__getitem__, text)) for text in operators}
    names |= {text: text.upper() for text in keywords} | table.get("constants", {})
    constants = {
        f"{table['prefix']}_{names[t]}": kind for t, kind in (operators | keywords).items()
    }
    if max(keywords.values()) >= FIRST_ERROR or len(constants) != len(names):
        raise SystemExit(f"{path}: too many keywords, or two tokens with one constant")
    slashes = ord("/") if "//" in operators else SHARED_KINDS["LINE_COMMENT"]
    return TokenList(
        name=path.parent.name,
        letters=table["letters"],
        spaces=table["spaces"],
        named={name: SHARED_KINDS[name] for name in table["kinds"].split()},
        operators=operators,
        keywords=keywords,
        first={byte: SHARED_KINDS[name] for byte, name in table["first"].items()},
        slashes=(slashes, slashes),
        constants=constants,
    )
