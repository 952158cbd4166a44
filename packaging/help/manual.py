"""Writes manual pages in roff."""

from helptext import Example, Flag, Help, Item

ENVIRONMENT = [
    Item("RINGFEED_SOCKET", "The daemon's socket, as with --socket."),
    Item("XDG_RUNTIME_DIR", "Holds the default socket, ringfeed.sock."),
]
KIND_HEADERS = ("kinds.h", "tokens.h")


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    return rf"\&{text}" if text.startswith((".", "'")) else text


def entry(part: Flag | Item) -> list[str]:
    if isinstance(part, Item):
        term = rf"\fB{escape(part.term)}\fR"
    else:
        term = ", ".join(rf"\fB{escape(spelling)}\fR" for spelling in part.spellings)
        term += rf" \fI{escape(part.value)}\fR" if part.value else ""
    return [".TP", term, escape(part.help)]


def section(heading: str, items: list[Item]) -> list[str]:
    return [f".SH {heading}", *(line for item in items for line in entry(item))]


def opening(name: str, number: int, summary: str, version: str) -> list[str]:
    # No date, so that two builds give the same bytes.
    title = f'.TH {name.upper()} {number} "" "{version}"'
    return [title, ".SH NAME", rf"{escape(name)} \- {escape(summary)}"]


def new_paragraph(lines: list[str]) -> list[str]:
    return [] if lines[-1].startswith(".S") else [".PP"]


def page_name(command: Help) -> str:
    return f"ringfeed-{command.name}" if command.name else "ringfeed"


def command_page(command: Help, others: list[Help], version: str) -> str:
    lines = opening(page_name(command), 1, command.summary.rstrip("."), version)
    lines += [".SH SYNOPSIS", escape(command.usage), ".SH DESCRIPTION"]
    for part in command.parts:
        if isinstance(part, Example):
            lines += [*new_paragraph(lines), ".EX", *map(escape, part.lines), ".EE"]
        elif not isinstance(part, str):
            lines += entry(part)
        elif part.endswith(":"):
            lines.append(f".SS {escape(part[:-1])}")
        else:
            lines += [*new_paragraph(lines), escape(part)]
    if not command.name:
        lines += section("ENVIRONMENT", ENVIRONMENT)
    lines.append(".SH SEE ALSO")
    lines += [f".BR {escape(page_name(other))} (1)," for other in others]
    return "\n".join([*lines, ".BR libringfeed (3)", ""])


def library_page(headers: dict[str, str], version: str) -> str:
    """The headers document each call, so the page is made of them."""
    summary = "read many small files fast, compute columns about them, and lex source code"
    lines = opening("libringfeed", 3, summary, version)
    lines += [".SH SYNOPSIS", escape("cc program.c $(pkg-config --cflags --libs ringfeed)")]
    lines.append(".SH DESCRIPTION")
    # The header that every program needs comes first, and the long lists of token kinds come last.
    for name in sorted(headers, key=lambda name: (name != "feed.h", name in KIND_HEADERS)):
        text = headers[name]
        lines += [f".SS #include <ringfeed/{name}>", ".nf", *map(escape, text.splitlines()), ".fi"]
    return "\n".join([*lines, ".SH SEE ALSO", ".BR ringfeed (1)", ""])
