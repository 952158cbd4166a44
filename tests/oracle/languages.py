"""Finds each language's files, for the comparison and for the benchmark."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

# Every language but Dart, whose scanner finds its own files.
EXTENSIONS = {
    "c": (".c",),
    "cpp": (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"),
    "java": (".java",),
    "go": (".go",),
    "rust": (".rs",),
    "python": (".py", ".pyi"),
    "javascript": (".js", ".mjs", ".cjs", ".jsx"),
    "typescript": (".ts", ".mts", ".cts", ".tsx"),
}


def files_under(directory: Path) -> Iterator[Path]:
    """The regular files, in a fixed order and without following links."""
    for parent, directories, names in os.walk(directory, onerror=lambda e: sys.exit(str(e))):
        directories.sort()
        paths = (Path(parent, name) for name in sorted(names))
        yield from (path for path in paths if stat.S_ISREG(path.lstat().st_mode))


def by_language(files: Iterable[Path]) -> dict[str, list[Path]]:
    """Only the languages that have files, in the order of EXTENSIONS."""
    found: dict[str, list[Path]] = {language: [] for language in EXTENSIONS}
    lists = {ending: found[name] for name, endings in EXTENSIONS.items() for ending in endings}
    for file in files:
        lists.get(file.suffix, []).append(file)
    return {language: paths for language, paths in found.items() if paths}


def link_by_number(files: list[Path], language: str, directory: Path) -> list[str]:
    """Links to the files from `directory`, and returns the links' names.

    A file's own name may hold a newline, or bytes that a reference cannot decode. A link's name
    is a number and an extension of that language.
    """
    endings = EXTENSIONS.get(language, (f".{language}",))
    names = []
    for number, file in enumerate(files):
        names.append(f"{number}{file.suffix if file.suffix in endings else endings[0]}")
        (directory / names[-1]).symlink_to(file.absolute())
    return names
