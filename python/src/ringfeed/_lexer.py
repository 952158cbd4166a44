"""The Dart lexer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from ringfeed import _native

if TYPE_CHECKING:
    from typing_extensions import Buffer

FIRST_ERROR_KIND = _native.RF_TOKEN_FIRST_ERROR
"""Every kind from this one up is a lexical error."""


class Tokens(NamedTuple):
    """Three read-only arrays with an element for each token. `numpy.asarray` copies none."""

    start: memoryview
    """uint32: the offset in bytes."""
    length: memoryview
    """uint32: the length in bytes."""
    kind: memoryview
    """uint8: see `token_name`."""


def lex(data: Buffer, *, lexer: Literal["auto", "neon", "avx2", "c"] = "auto") -> Tokens:
    """Cuts Dart source, in UTF-8, into tokens. A lexical error is a token too."""
    if isinstance(data, str):
        raise TypeError("lex takes bytes, since tokens are byte offsets: encode the text first")
    # The lexer runs without the GIL, so it gets a copy of whatever another thread could change.
    source = data if isinstance(data, bytes) else memoryview(data).tobytes()
    start, length, kind = _native.lex(source, lexer)
    return Tokens(memoryview(start).cast("I"), memoryview(length).cast("I"), memoryview(kind))


def token_name(kind: int) -> str:
    """Returns "IDENTIFIER", "class", "+=" and so on."""
    name = _native.token_name(kind) if 0 <= kind <= 255 else None
    if name is None:
        raise ValueError(f"{kind} is not a kind of token")
    return name


def token_error(kind: int) -> str | None:
    """Says what is wrong, for a kind that is a lexical error."""
    return _native.token_error(kind) if 0 <= kind <= 255 else None
