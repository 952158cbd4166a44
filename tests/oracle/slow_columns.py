"""Every column, computed as plainly as docs/columns.md words it, to compare ringfeed's with.

The lists of names come from the manual's own tables, so those are checked too.
"""

import base64
import collections
import ctypes
import hashlib
import itertools
import os
import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
BOM = b"\xef\xbb\xbf"
WORD = re.compile(rb"[A-Za-z0-9_\x80-\xff]+")
LEXED = (
    "code_lines",
    "comment_lines",
    "blank_lines",
    "comment_bytes",
    "string_bytes",
    "token_count",
    "identifiers",
)


class Hash128(ctypes.Structure):
    _fields_ = (("low", ctypes.c_uint64), ("high", ctypes.c_uint64))


XXHASH = ctypes.CDLL("libxxhash.so.0")
XXHASH.XXH3_64bits.restype = ctypes.c_uint64
XXHASH.XXH3_128bits.restype = Hash128


def xxh3(data: bytes) -> int:
    return int(XXHASH.XXH3_64bits(data, ctypes.c_size_t(len(data))))


def xxh3_128(data: bytes) -> str:
    digest = XXHASH.XXH3_128bits(data, ctypes.c_size_t(len(data)))
    return f"{digest.high:016x}{digest.low:016x}"


def table(page: str, heading: str) -> list[list[str]]:
    """The cells of the rows under the table's heading that starts so."""
    lines = (DOCS / page).read_text().partition(f"\n| {heading}")[2].split("\n\n")[0].splitlines()
    return [line.split("|")[1:-1] for line in lines[2:]]


def names(cell: str) -> list[str]:
    return re.findall(r"`([^`]+)`", cell)


def by_name(rows: list[list[str]], place: int) -> dict[str, str]:
    return {name: names(row[0])[0] for row in rows for name in names(row[place])}


LEXER_ROWS = table("commands.md", "Language | Extensions")
OTHER_ROWS = table("columns.md", "Language | Extensions")
LEXER_EXTENSIONS, LEXER_INTERPRETERS = by_name(LEXER_ROWS, 1), by_name(LEXER_ROWS, 2)
EXTENSIONS, FILE_NAMES, INTERPRETERS = (by_name(OTHER_ROWS, place) for place in (1, 2, 3))
SIGNS = {sign.strip(): tuple(names(cell)) for sign, cell in table("columns.md", "Sign | Names")}
NEVER_SCRIPTS = ("json", "md", "rst", "txt", "html", "css", "xml", "yaml", "yml", "toml", "csv")


def interpreter(data: bytes) -> str:
    line = re.match(rb"#!([^\r\n\0]*)", data[:255].removeprefix(BOM))
    words = line[1].decode("latin-1").split() if line else []
    for word in words:
        if not word.startswith("-") and "=" not in word and os.path.basename(word) != "env":
            return os.path.basename(word).rstrip("0123456789.").lower()
    return ""


def language(path: str, data: bytes) -> str | None:
    name = os.path.basename(path).lower()
    extension = name.rpartition(".")[2] if "." in name else ""
    program = "" if extension in NEVER_SCRIPTS else interpreter(data)
    return (
        LEXER_EXTENSIONS.get(extension)
        or LEXER_INTERPRETERS.get(program)
        or FILE_NAMES.get(name)
        or EXTENSIONS.get(extension)
        or INTERPRETERS.get(program)
    )


CLAIM = re.compile(
    "((this|the|following|file|code|source|header|class|module|is|was|has|been|an?|auto"
    "|automatically|machine|warning|note|notice) )*(auto)?generated"
    "( (by|from|with|using|via|on|at|do|automatically|file|code)( |$)|$)"
)
OPENERS = ("//", "/*", "*", "#", "<!--", "--", ";", "%", "(*", "{-", "'" * 3, '"' * 3, ".. ")


def is_marker(line: str, is_prose: bool, is_first: bool) -> bool:
    opening = line.lstrip(" \t\xef\xbb\xbf")
    if not opening.startswith(OPENERS) or (is_prose and opening[0] in "#*"):
        return False
    line = line[:255].partition("\0")[0]
    if re.search("@generated|do not edit|do not modify", line.lower()):
        return True
    words = " ".join(re.findall("[A-Za-z]+", line))
    return bool((is_first or re.match("[A-Z]|this|auto", words)) and CLAIM.match(words.lower()))


def generated(below: str, data: bytes) -> bool:
    *directories, name = below.lower().split("/")
    is_prose = name.endswith((".md", ".mdx", ".markdown", ".rst", ".adoc"))
    lines = data[:4096].decode("latin-1").split("\n")[:32]
    return (
        any(directory in SIGNS["A generated directory"] for directory in directories)
        or name in SIGNS["A generated file's name"]
        or name.endswith(SIGNS["A generated file's ending"])
        or any(
            is_marker(line, is_prose, number == 0)
            for number, line in enumerate(lines)
            if re.search("enerated|ENERATED", line)
        )
    )


def vendored(below: str) -> bool:
    *directories, name = below.lower().split("/")
    in_directory = any(directory in SIGNS["A vendored directory"] for directory in directories)
    return in_directory or name in SIGNS["A vendored file's name"]


def word_hash(word: bytes) -> int:
    if len(word) > 16:
        return xxh3(word)
    a, b = int.from_bytes(word[:8], "little"), int.from_bytes(word[8:], "little")
    high, low = divmod((a ^ 0x9E3779B97F4A7C15) * (b ^ 0xC2B2AE3D27D4EB4F), 2**64)
    return high ^ low


def shingles(data: bytes) -> set[tuple[bytes, ...]]:
    words = WORD.findall(data.removeprefix(BOM))
    return set(zip(*(words[skip:] for skip in range(5)), strict=False))


MULTIPLIERS = [xxh3(bytes([j])) % 2**32 | 1 for j in range(256)]


def minhash(data: bytes) -> list[int] | None:
    words = WORD.findall(data.removeprefix(BOM))
    known = {word: word_hash(word) for word in set(words)}
    rotated = [
        {word: (value << bits | value >> 64 - bits) % 2**64 for word, value in known.items()}
        for bits in (28, 21, 14, 7, 0)
    ]
    r0, r1, r2, r3, r4 = rotated
    hashes = {r0[a] ^ r1[b] ^ r2[c] ^ r3[d] ^ r4[e] for a, b, c, d, e in shingles(data)}
    if not hashes:
        return None
    values = {value >> 56: value % 2**16 for value in sorted(hashes, reverse=True)}
    halves = [divmod(value, 2**32) for value in hashes]
    for j, multiplier in enumerate(MULTIPLIERS):
        if j not in values:
            least = min([(low * multiplier + high) & 0xFFFFFFFF for high, low in halves])
            values[j] = (least >> 16 ^ least) % 2**16
    return [values[j] for j in range(256)]


def text_of(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def split_lines(data: bytes) -> list[bytes]:
    """Each with its LF."""
    return re.findall(rb"[^\n]*\n|[^\n]+", data)


def plain_columns(path: str, below: str, data: bytes) -> dict[str, object]:
    """Those that need no tokens and no status, as JSON has them."""
    text = text_of(data)
    lines = [] if text is None else split_lines(data.removeprefix(BOM))
    lengths = [len(re.sub(r"\r?\n", "", line.decode())) for line in lines]
    return {
        "path": os.fsencode(path).decode(errors="backslashreplace"),
        "path_bytes": base64.b64encode(os.fsencode(path)).decode(),
        "content": base64.b64encode(data).decode(),
        "size": len(data),
        "hash": xxh3_128(data),
        "sha256": hashlib.sha256(data).hexdigest(),
        "git_id": hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest(),
        "binary": text is None,
        "text": text,
        "language": language(path, data),
        "generated": generated(below, data),
        "vendored": vendored(below),
        "alphanumeric_bytes": len(re.sub(rb"[^A-Za-z0-9]+", b"", data)),
        "lines": None if text is None else len(lines),
        "longest_line": None if text is None else max(lengths, default=0),
        "minhash": None if text is None else minhash(data),
    }


def lexed_columns(data: bytes, tokens: list[tuple[int, int, str]]) -> dict[str, object]:
    """From each token's start, length and class."""
    if text_of(data) is None:
        return dict.fromkeys(LEXED)
    lines = split_lines(data) if data != BOM else []
    line_of = list(itertools.chain(*(itertools.repeat(n, len(x)) for n, x in enumerate(lines))))
    code: set[int] = set()
    comments: set[int] = set()
    sizes: collections.Counter[str] = collections.Counter()
    identifiers: collections.Counter[bytes] = collections.Counter()
    for start, length, name in tokens:
        sizes[name] += length
        if length > 0:
            touched = range(line_of[start], line_of[start + length - 1] + 1)
            (comments if name == "comment" else code).update(touched)
        if name == "identifier":
            identifiers[data[start : start + length]] += 1
    return {
        "code_lines": len(code),
        "comment_lines": len(comments - code),
        "blank_lines": len(lines) - len(code | comments),
        "comment_bytes": sizes["comment"],
        "string_bytes": sizes["string"],
        "token_count": len(tokens),
        "identifiers": [{"name": x.decode(), "count": n} for x, n in identifiers.items()],
    }


def parse_listing(listing: bytes) -> list[tuple[int, int, str]]:
    """The lines that follow `ok` in a reference's output."""
    rows = (line.split("\t") for line in listing.decode().split("\n")[1:] if line)
    return [(int(start), int(length), name) for start, length, name in rows]
