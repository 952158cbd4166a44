"""Tables and lists in Markdown, which also read well in a terminal."""

import re
from collections.abc import Sequence

from header import Header, printable


def escape(text: str) -> str:
    """An underscore within a word means nothing to Markdown."""
    return re.sub(r"[\\|*`<\[&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def table(rows: Sequence[dict[str, str]], text_columns: int = 1) -> str:
    """Each row maps headings to cells. A column with nothing in it is left out."""
    rows = [{heading: escape(cell) for heading, cell in row.items()} for row in rows]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    widths = [max(3, len(heading), *(len(row[heading]) for row in rows)) for heading in headings]

    def line(cells: Sequence[str]) -> str:
        padded = (
            cell.ljust(width) if i < text_columns else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return f"| {' | '.join(padded)} |\n"

    rule = ["-" * (width - 1) + "-:"[i >= text_columns] for i, width in enumerate(widths)]
    return "".join(map(line, [headings, rule, *([row[h] for h in headings] for row in rows)]))


def bullets(texts: Sequence[str]) -> str:
    return "".join(f"- {escape(text)}\n" for text in texts)


def header(facts: Header) -> str:
    lines = [f"{name}: {text}" for name, text in facts.items() if name != "Command"]
    return f"{bullets(lines)}\nThe command:\n\n    {facts['Command']}\n"
