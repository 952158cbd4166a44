"""The lexers, and what their kinds of token mean."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import count, takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

from ringfeed import _native
from ringfeed._option_table import Path
from ringfeed.kinds import TokenClass

if TYPE_CHECKING:
    from typing_extensions import Buffer

FIRST_ERROR_KIND = _native.RF_TOKEN_FIRST_ERROR
"""Every kind from this one up is a lexical error."""

LANGUAGES = tuple(map(str, takewhile(bool, map(_native.language_name, count(1)))))
"""The languages' names. "tsx" is TypeScript with JSX."""


class Tokens(NamedTuple):
    """Three read-only arrays with an element for each token. `numpy.asarray` copies none."""

    start: memoryview
    """uint32: the offset in bytes."""
    length: memoryview
    """uint32: the length in bytes."""
    kind: memoryview
    """uint8: see `token_name`, `token_class` and `ringfeed.kinds`."""


def _number_of(language: str) -> int:
    if not isinstance(language, str):
        raise TypeError(f"language takes a name, such as 'go', not {language!r}")
    number = _native.find_language(language)
    if not number:
        raise ValueError(
            f"language takes one of {', '.join(LANGUAGES)}, not {language!r}:"
            " detect_language() finds a file's"
        )
    return number


def _bytes_of(data: Buffer, function: str) -> bytes:
    if isinstance(data, str):
        raise TypeError(
            f"{function} takes bytes, since tokens are byte offsets: encode the text first"
        )
    # The lexer runs without the GIL, so it gets a copy of whatever another thread could change.
    return data if isinstance(data, bytes) else memoryview(data).tobytes()


def lex(
    data: Buffer,
    *,
    language: str = "dart",
    lexer: Literal["auto", "neon", "avx512", "avx2", "c"] = "auto",
) -> Tokens:
    """Cuts source, in UTF-8, into tokens. A lexical error is a token too."""
    start, length, kind = _native.lex(_bytes_of(data, "lex"), lexer, _number_of(language))
    return Tokens(memoryview(start).cast("I"), memoryview(length).cast("I"), memoryview(kind))


def detect_language(path: Path | None, data: Buffer = b"") -> str | None:
    """Returns a file's language, by its extension and then by the `#!` line of `data`."""
    name = b"" if path is None else os.fsencode(path)
    return _native.language_name(_native.detect_language(name, _bytes_of(data, "detect_language")))


def token_texts(data: Buffer, tokens: Tokens) -> Iterator[bytes]:
    """Yields the bytes of each of the tokens that `lex` found in `data`."""
    source = _bytes_of(data, "token_texts")
    if tokens.start and tokens.start[-1] + tokens.length[-1] > len(source):
        raise ValueError("these tokens are those of a longer source")
    return (source[at : at + size] for at, size in zip(tokens.start, tokens.length, strict=True))


def _describe(kind: int, language: str) -> tuple[str | None, int, str | None]:
    return _native.describe_kind(_number_of(language), kind if 0 <= kind <= 255 else 0)


def _name_and_class(kind: int, language: str) -> tuple[str, int]:
    name, number, _ = _describe(kind, language)
    if name is None:
        raise ValueError(f"{kind} is not a kind of token in {language}")
    return name, number


def token_name(kind: int, language: str = "dart") -> str:
    """Returns "IDENTIFIER", "class", "+=" and so on."""
    return _name_and_class(kind, language)[0]


def token_class(kind: int, language: str = "dart") -> TokenClass:
    """Says what a kind is, in terms that all languages share."""
    return TokenClass(_name_and_class(kind, language)[1])


def token_error(kind: int, language: str = "dart") -> str | None:
    """Says what is wrong, for a kind that is a lexical error."""
    return _describe(kind, language)[2]
