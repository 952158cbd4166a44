#!/usr/bin/env python3
"""Compares lexers with the references, file by file. tests/oracle/compare builds and runs it."""

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from languages import EXTENSIONS, by_language, files_under, link_by_number

LEX = ["lex", "--language=auto", "--tokens", "--classes", "--follow", "--files-from=-"]
SEED = 1
SHOWN_FILES = 10
# Their reference is a parser, which knows more than a lexer can. One file in 1,000 may differ.
PARSED = {"javascript", "typescript"}


@dataclass
class Shipped:
    """Where a language's sources are, by default under the references' directory."""

    directories: list[str]
    files: int  # The size of the sample. It is smaller where the reference is slow.
    other_extensions: tuple[str, ...] = ()


NPM = ["node_modules", "toolchains/lib/node_modules"]
SHIPPED = {
    "c": Shipped(
        ["/usr/include/linux", "toolchains/include/python3.13", "toolchains/go/src"], 1000, (".h",)
    ),
    "cpp": Shipped(["/usr/include/c++", "/usr/lib/llvm-19/include/clang"], 1200, ("", ".tcc")),
    "java": Shipped(["jdk"], 2000),
    "go": Shipped(["toolchains/go/src", "toolchains/go/test"], 4000),
    "rust": Shipped(["toolchains/lib/rustlib/src"], 1200),
    "python": Shipped(["toolchains/lib/python3.13"], 600),
    "javascript": Shipped(NPM, 2000),
    "typescript": Shipped(NPM, 1500),
}
# Above this are a few generated files, which would take most of the time.
LARGEST_SHIPPED = 500_000
# How much of a sample a reference must call ok. Toolchains ship some tests with errors.
LEAST_OK = 0.95


def shipped_files(language: str, references: Path, wanted: int) -> list[Path]:
    shipped = SHIPPED[language]
    extensions = EXTENSIONS[language] + shipped.other_extensions
    files = [
        file
        for directory in shipped.directories
        for file in files_under(references / directory)
        if file.suffix in extensions and file.stat().st_size <= LARGEST_SHIPPED
    ]
    return random.Random(SEED).sample(files, min(wanted, len(files)))


def listings(
    command: list[str], names: list[str], directory: Path, statuses: tuple[int, ...] = (0,)
) -> list[bytes]:
    """For each file, the word `ok` and then a line for each token, or else the word `error`."""
    paths = "".join(f"{name}\n" for name in names).encode()
    # Not a pipe, for which Node.js would hold all its output in memory.
    with tempfile.TemporaryFile() as output:
        result = subprocess.run(
            command, input=paths, stdout=output, stderr=subprocess.PIPE, cwd=directory
        )
        if result.returncode not in statuses:
            sys.stderr.buffer.write(result.stderr)
            sys.exit(f"compare: {command[0]} failed with status {result.returncode}")
        output.seek(0)
        records = (b"\n" + output.read()).removesuffix(b"\n").split(b"\n#\t")[1:]
    found = {name.decode(): rest for name, _, rest in (r.partition(b"\t") for r in records)}
    if len(records) != len(names) or found.keys() != set(names):
        sys.stderr.buffer.write(result.stderr)
        sys.exit(f"compare: {command[0]} listed {len(records)} files, not the {len(names)} given")
    return [found[name] for name in names]


def first_difference(file: Path, expected: bytes, actual: bytes) -> str:
    if not actual.startswith(b"ok"):
        return "ringfeed reports a lexical error"
    source = file.read_bytes()

    def shown(line: bytes) -> str:
        if not line:
            return "the end of the file"
        start, length, name = line.decode().split("\t")
        text = source[int(start) : int(start) + min(int(length), 40)]
        return f"{name} {text!r} ({length} bytes at {start})"

    pairs = itertools.zip_longest(expected.split(b"\n"), actual.split(b"\n"), fillvalue=b"")
    theirs, ours = next(pair for pair in pairs if pair[0] != pair[1])
    return f"expected {shown(theirs)}, found {shown(ours)}"


def compare(language: str, files: list[Path], least: int, arguments: argparse.Namespace) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(scratch)
        names = link_by_number(files, language, directory)
        reference = [str(arguments.references / f"scan-{language}"), "tokens"]
        expected = listings(reference, names, directory)
        valid = [i for i, listing in enumerate(expected) if listing.startswith(b"ok")]
        if len(valid) < least:
            print(f"{language}: FAILED, {len(valid):,} files to compare, fewer than {least:,}")
            return False
        tokens = sum(expected[i].count(b"\n") for i in valid)
        print(
            f"{language}: {len(valid):,} files, {tokens:,} tokens; "
            f"left out {len(files) - len(valid):,} that the reference calls erroneous"
        )
        allowed = len(valid) // 1000 if language in PARSED else 0
        passed = True
        for lexer in arguments.lexer:
            command = [*arguments.ringfeed, *LEX, f"--lexer={lexer}"]
            # Status 1 only says that some file has a lexical error.
            actual = listings(command, names, directory, (0, 1))
            differing = [i for i in valid if expected[i] != actual[i]]
            verdict = "passed" if len(differing) <= allowed else "FAILED"
            print(f"  {lexer}: {verdict}, {len(differing):,} differ, {allowed} may")
            for i in differing[: arguments.show]:
                name = os.fsencode(files[i]).decode(errors="backslashreplace")
                print(f"    {name}: {first_difference(files[i], expected[i], actual[i])}")
            passed &= len(differing) <= allowed
        return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--references", type=Path, required=True)
    parser.add_argument("--lexer", action="append", required=True)
    parser.add_argument("--corpus", type=Path, help="by default, what the toolchains ship")
    parser.add_argument("--one-in", type=int, default=1, help="makes their samples smaller")
    parser.add_argument("--may-be-empty", action="store_true")
    parser.add_argument("--show", type=int, default=SHOWN_FILES, help="how many differing files")
    parser.add_argument("ringfeed", nargs="+", help="the command, after any emulator")
    arguments = parser.parse_args()

    results = []
    if arguments.corpus:
        for language, files in by_language(files_under(arguments.corpus)).items():
            results.append(compare(language, files, 1, arguments))
        if not results and not arguments.may_be_empty:
            sys.exit(f"compare: {arguments.corpus}: no source in any language")
    else:
        for language in EXTENSIONS:
            wanted = SHIPPED[language].files // arguments.one_in
            files = shipped_files(language, arguments.references, wanted)
            results.append(compare(language, files, max(1, int(wanted * LEAST_OK)), arguments))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
