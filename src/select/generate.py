"""Makes the C table of options, Python's keywords and the manual's table from options.toml."""

import json
from dataclasses import dataclass
from pathlib import Path

import tomllib

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
NOTICE = "Made by scripts/generate from src/select/options.toml. Do not edit."


@dataclass(frozen=True)
class ValueType:
    """A kind of value. src/select/options.c has the parser of each."""

    takes: str
    c_type: str
    annotation: str
    python_value: str

    @property
    def repeatable(self) -> bool:
        return self.c_type == "struct string_list"


STRINGS = ("struct string_list", "str | Iterable[str]", "A string or a list")
TYPES = {
    "switch": ValueType("yes or no", "bool", "bool", "`True` or `False`"),
    "archives": ValueType(
        "yes, no or never",
        "enum archive_policy",
        'bool | Literal["never"]',
        '`True`, `False` or `"never"`',
    ),
    "depth": ValueType("a whole number", "unsigned", "int", "A number"),
    "jobs": ValueType("a number from 1 to 256", "unsigned", "int", "A number"),
    "size": ValueType(
        "a size, such as 4096, 64K or 2G",
        "uint64_t",
        "int | str",
        'Bytes, or a string such as `"2G"`',
    ),
    "engine": ValueType(
        "auto, uring or threads",
        "enum engine_kind",
        'Literal["auto", "uring", "threads"]',
        "A string",
    ),
    "shard": ValueType(
        "I/N, with I from 0 to N-1", "uint32_t", "tuple[int, int] | str", "`(i, n)`"
    ),
    "text": ValueType("a text", "char *", "str", "A string"),
    "path": ValueType("a path", "", "Path", "A path"),
    "pattern": ValueType("a pattern", *STRINGS),
    "extensions": ValueType("extensions, such as dart or c,h", *STRINGS),
    "list": ValueType("names with commas between them", "", "str", "A string"),
    "dedup": ValueType("exact or near", "", 'Literal["exact", "near"]', '`"exact"` or `"near"`'),
    "fraction": ValueType("a number from 0.1 to 1, such as 0.7", "", "float", "A number"),
}


@dataclass(frozen=True)
class Option:
    """A table of options.toml, whose opening comment explains the fields."""

    name: str
    type: str
    manual: str
    reader: str = "loader"
    field: str = ""
    default: str = ""
    takes: str = ""
    help: str = ""
    letter: str = ""
    value: str = ""
    python: bool = True

    @property
    def keyword(self) -> str:
        return self.name.replace("-", "_")

    @property
    def constant(self) -> str:
        return f"OPTION_{self.keyword.upper()}"

    @property
    def in_library(self) -> bool:
        return self.reader != "command"

    @property
    def in_python(self) -> bool:
        return self.in_library and self.python


def c_string(text: str) -> str:
    return json.dumps(text) if text else "NULL"


def c_header(options: list[Option]) -> str:
    constants = "".join(f"    {option.constant},\n" for option in options)
    types = "".join(f"    VALUE_{name.upper()},\n" for name in TYPES)
    return (
        f"// {NOTICE}\n\n#pragma once\n\n"
        f"enum option_id {{\n{constants}    OPTION_COUNT,\n}};\n\n"
        f"enum option_type {{\n{types}}};\n"
    )


def c_row(option: Option) -> str:
    field = option.field or option.keyword
    c_type = TYPES[option.type].c_type
    if option.reader == "loader" and not c_type:
        raise SystemExit(f"{option.name}: a path would mean another file in a daemon's loader")
    offset = f"FIELD({field}, {c_type})" if option.reader == "loader" else "0"
    takes = c_string(option.takes or TYPES[option.type].takes)
    return (
        f"    {{{option.constant}, {c_string(option.name)}, READ_BY_{option.reader.upper()},"
        f" VALUE_{option.type.upper()},\n     {offset}, {c_string(option.default)}, {takes}}},\n"
    )


def c_flag(option: Option) -> str:
    letter = f"'{option.letter}'" if option.letter else "0"
    text = c_string(option.help.format(default=option.default))
    return f"    {{{c_string(option.name)}, {letter}, {c_string(option.value)}, {text}}},\n"


def c_source(options: list[Option]) -> str:
    rows = "".join(map(c_row, options))
    flags = "".join(c_flag(option) for option in options if option.help)
    return (
        f'// {NOTICE}\n\n#include "select/options.h"\n\n'
        "// clang-format off\n"
        "// Does not compile unless the field has the type that its parser writes.\n"
        "#define FIELD(name, type) \\\n"
        "    _Generic(&(struct options){0}.name, typeof(type) *: offsetof(struct options, name))"
        "\n\n"
        f"const struct option_info option_table[OPTION_COUNT] = {{\n{rows}}};\n\n"
        f"const struct flag option_flags[] = {{\n{flags}    {{0}},\n}};\n// clang-format on\n"
    )


def python_module(options: list[Option]) -> str:
    options = [option for option in options if option.in_python]
    fields = "".join(f"    {o.keyword}: {TYPES[o.type].annotation} | None\n" for o in options)
    repeatable = ", ".join(f'"{o.keyword}"' for o in options if TYPES[o.type].repeatable)
    paths = ", ".join(f'"{o.keyword}"' for o in options if o.type == "path")
    return f'''"""{NOTICE}"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias, TypedDict

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class Options(TypedDict, total=False):
    """The command's long flags, with `_` for `-`, and `on_error`. None means not given."""

{fields}    on_error: Callable[[OSError], object] | None


REPEATABLE = {{{repeatable}}}
PATHS = {{{paths}}}
'''


def manual_row(option: Option) -> str:
    forms = [f"-{option.letter}"] * bool(option.letter) + [f"--{option.name} {option.value}"]
    meaning = " ".join(option.manual.split())
    cells = [
        ", ".join(f"`{form.strip()}`" for form in forms) if option.help else "",
        f"`{option.name}`" if option.in_library else "",
        TYPES[option.type].python_value if option.in_python else "",
        meaning + (f" The default is `{option.default}`." if option.default else ""),
    ]
    return f"| {' | '.join(cells)} |\n"


def manual_page(options: list[Option], page: str) -> str:
    """The page's own text, and then the table in place of the old one."""
    marker = f"<!-- {NOTICE} -->\n"
    heading = "\n| Flag | Option | Value in Python | Meaning |\n|---|---|---|---|\n"
    return page.partition(marker)[0] + marker + heading + "".join(map(manual_row, options))


def outputs() -> dict[Path, str]:
    table = tomllib.loads((HERE / "options.toml").read_text())
    options = [Option(name, **fields) for name, fields in table.items()]
    page = ROOT / "docs/options.md"
    return {
        HERE / "option_table.h": c_header(options),
        HERE / "option_table.c": c_source(options),
        ROOT / "python/src/ringfeed/_option_table.py": python_module(options),
        page: manual_page(options, page.read_text()),
    }
