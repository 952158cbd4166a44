#!/usr/bin/env python3
"""Compares every column of every file under some directories with slow_columns.py.

The columns that need tokens are computed from the references' output. tests/oracle/compare builds
and runs it.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import slow_columns
from compare_languages import listings
from languages import EXTENSIONS, files_under, link_by_number

FILES_AT_ONCE = 4000
SHOWN = 10
DART_RESERVED = (
    "assert break case catch class const continue default do else enum extends false final "
    "finally for if in is new null rethrow return super switch this throw true try var void while "
    "with"
)
Tokens = list[tuple[int, int, str]]


def dart_class(kind: str) -> str:
    if "COMMENT" in kind or kind in ("SCRIPT_TAG", "LANGUAGE_VERSION"):
        return "comment"
    is_contextual = kind.isalpha() and not kind.isupper() and kind not in DART_RESERVED.split()
    return "identifier" if kind == "IDENTIFIER" or is_contextual else kind.lower()


def reference_tokens(
    language: str, files: list[Path], arguments: argparse.Namespace
) -> Iterator[Tokens | None]:
    """None for a file that the reference calls erroneous."""
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        names = link_by_number(files, language, directory)
        command = [str(arguments.references / f"scan-{language}"), "tokens"]
        if language == "dart":  # Its scanner walks a directory, and follows no link.
            for name, file in zip(names, files, strict=True):
                (directory / name).unlink()
                (directory / name).write_bytes(file.read_bytes())
            names = [f"./{name}" for name in names]
            command = [str(arguments.dart_scan), "tokens", "."]
        found = listings(command, names, directory)
    for listing in found:
        tokens = slow_columns.parse_listing(listing) if listing.startswith(b"ok") else None
        is_dart = tokens and language == "dart"
        yield [(*t[:2], dart_class(t[2])) for t in tokens or ()] if is_dart else tokens


def expected_rows(
    files: list[Path], root: Path, arguments: argparse.Namespace
) -> Iterator[tuple[Path, dict[str, object]]]:
    groups: dict[str | None, list[Path]] = {}
    for file in files:
        language = slow_columns.language(str(file), file.read_bytes())
        groups.setdefault(language if language in (*EXTENSIONS, "dart") else None, []).append(file)
    for language, group in groups.items():
        lexed = reference_tokens(language, group, arguments) if language else [None] * len(group)
        for file, tokens in zip(group, lexed, strict=True):
            data, status = file.read_bytes(), file.stat()
            row = slow_columns.plain_columns(str(file), str(file.relative_to(root)), data)
            row |= {"source": str(root), "mtime": status.st_mtime_ns, "mode": status.st_mode}
            if not language or row["binary"]:
                row |= dict.fromkeys((*slow_columns.LEXED, "errors", "tokens"))
            elif tokens is not None:
                row |= slow_columns.lexed_columns(data, tokens)
                row |= {"errors": [], "tokens": [token[:2] for token in tokens]}
            yield file, row


def compare(root: Path, arguments: argparse.Namespace) -> bool:
    files = list(files_under(root))
    columns = [*slow_columns.plain_columns("", "", b""), *slow_columns.LEXED]
    columns += ["source", "mtime", "mode", "errors", "tokens"]
    ingest = ["ingest", "--language=auto", f"--columns={','.join(columns)}", str(root)]
    differing = lexed = 0
    files.sort(key=os.fsencode)
    with subprocess.Popen([*arguments.ringfeed, *ingest], stdout=subprocess.PIPE) as process:
        lines = iter(process.stdout or ())
        for first in range(0, len(files), FILES_AT_ONCE):
            some = files[first : first + FILES_AT_ONCE]
            actual = dict(zip(some, lines, strict=False))
            for file, expected in expected_rows(some, root, arguments):
                row = json.loads(actual.pop(file))
                row["tokens"] = row["tokens"] and [(t["start"], t["length"]) for t in row["tokens"]]
                wrong = [name for name, value in expected.items() if row[name] != value]
                lexed += expected.get("tokens") is not None
                differing += bool(wrong)
                if wrong and differing <= SHOWN:
                    print(f"    {expected['path']}: {', '.join(wrong)}")
        differing += sum(1 for _ in lines)
    passed = process.returncode == 0 and differing == 0 and lexed > 0
    print(
        f"columns: {'passed' if passed else 'FAILED'}, {differing:,} of {len(files):,} files "
        f"differ; {lexed:,} had a reference's tokens, in {root}"
    )
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--references", type=Path, required=True)
    parser.add_argument("--dart-scan", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, action="append", required=True)
    parser.add_argument("ringfeed", nargs="+", help="the command, after any emulator")
    arguments = parser.parse_args()
    results = [compare(root.resolve(), arguments) for root in arguments.corpus]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
