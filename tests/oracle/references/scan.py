"""CPython's own tokenizer, of 3.13 or later. ../README.md has the protocol."""

import collections
import contextlib
import io
import keyword
import sys
import time
import token as T
import tokenize
import warnings
from collections.abc import Iterator
from pathlib import Path

CLASSES = {
    T.COMMENT: "comment",
    T.NUMBER: "number",
    T.STRING: "string",
    T.OP: "operator",
    T.NAME: "identifier",
}
ERRORS = (SyntaxError, UnicodeError, tokenize.TokenError)


def raw_tokens(source: str) -> Iterator[tokenize.TokenInfo]:
    return tokenize.generate_tokens(io.StringIO(source).readline)


def scan(data: bytes) -> Iterator[tuple[int, int, str]]:
    source = data.decode("utf-8-sig")
    lines = source.split("\n")
    starts = [len(data) - len(source.encode())]
    for line in lines:
        starts.append(starts[-1] + len(line.encode()) + 1)

    def offset(row: int, column: int) -> int:
        return starts[row - 1] + len(lines[row - 1][:column].encode())

    end, text_from = 0, None  # An f-string's text runs from one token outside it to the next.
    for token in raw_tokens(source):
        if token.type in (T.FSTRING_MIDDLE, T.FSTRING_END):
            text_from = end if text_from is None else text_from
            if token.type == T.FSTRING_END:
                end = offset(*token.end)
                yield text_from, end, "string"
                text_from = None
        elif token.type == T.FSTRING_START:
            text_from = offset(*token.start)
        elif token.type in CLASSES:
            start, end = offset(*token.start), offset(*token.end)
            if text_from is not None and text_from < start:
                yield text_from, start, "string"
            text_from = None
            reserved = token.type == T.NAME and keyword.iskeyword(token.string)
            yield start, end, "keyword" if reserved else CLASSES[token.type]


def bench(lines: Iterator[str]) -> None:
    files = [Path(path).read_bytes() for path in iter(lines.__next__, "")]
    sources = [data.decode("utf-8-sig", "replace") for data in files]
    for _ in lines:
        start = time.perf_counter()
        for source in sources:
            with contextlib.suppress(*ERRORS):
                collections.deque(raw_tokens(source), 0)
        print(sum(map(len, files)), time.perf_counter() - start, sep="\t", flush=True)


def print_tokens(paths: Iterator[str]) -> None:
    for path in paths:
        data = Path(path).read_bytes()
        try:
            tokens = "".join(f"{start}\t{end - start}\t{name}\n" for start, end, name in scan(data))
        except ERRORS:
            print(f"#\t{path}\terror")
        else:
            print(f"#\t{path}\tok\n{tokens}", end="")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    mode = bench if sys.argv[1] == "bench" else print_tokens
    mode(line.removesuffix("\n") for line in sys.stdin)
