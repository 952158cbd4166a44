"""Writes tables as C."""

from collections.abc import Iterable


def rows(values: Iterable[object], width: int = 16, indent: str = "    ") -> str:
    cells = [f"{value:>3}," for value in map(str, values)]
    return "".join(
        indent + " ".join(cells[i : i + width]) + "\n" for i in range(0, len(cells), width)
    )


def array(declaration: str, values: Iterable[object], width: int = 16) -> str:
    return f"const {declaration} = {{\n{rows(values, width)}}};\n"


def field(name: str, values: Iterable[object], width: int = 16) -> str:
    return f"    .{name} = {{\n{rows(values, width, 8 * ' ')}    }},\n"


def sparse(declaration: str, entries: Iterable[tuple[int, str]]) -> str:
    body = "".join(f"    [{index}] = {value},\n" for index, value in sorted(entries))
    return f"const {declaration} = {{\n{body}}};\n"


def braces(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace("??", "?\\?") + '"'
