"""Reads what the command says of itself in --help."""

import re
import subprocess
from dataclasses import dataclass, field

FLAG = re.compile(r" +(?:-(\w)(?:, |(?= )))?(?:--([\w-]+))?(?:[ =](\S+))?(?:  +(.*))?")
ITEM = re.compile(r"  (\S.*?)  +(.*)")
VALUES = re.compile(r"Values of --([\w-]+):")


@dataclass
class Flag:
    letter: str
    name: str
    value: str  # What the help calls it; empty for a switch.
    help: str
    # What it takes a list of, with commas between: the help has these under "Values of --NAME".
    list_items: list[str] = field(default_factory=list)

    @property
    def spellings(self) -> list[str]:
        return [dashes + text for dashes, text in (("-", self.letter), ("--", self.name)) if text]

    @property
    def choices(self) -> list[str]:
        """The words of a help such as `the format: pack (the default), tar or sqlar`."""
        plain = re.sub(r" \(.*?\)", "", self.help)
        listed = re.fullmatch(r"(?:.*: )?((?:\w+, )*\w+ or \w+)", plain)
        return re.split(", | or ", listed[1]) if listed and self.value else []

    @property
    def takes_directory(self) -> bool:
        return self.value == "DIR"

    @property
    def takes_file(self) -> bool:
        return self.value in ("FILE", "OUT", "PATH")


@dataclass
class Item:
    """An indented term and its meaning, such as a command and its summary."""

    term: str
    help: str


@dataclass
class Example:
    """Command lines and their comments, to be shown as they are."""

    lines: list[str]


@dataclass
class Help:
    name: str  # Empty for the program itself.
    summary: str
    usage: str
    parts: list[str | Flag | Item | Example]  # A string is a paragraph or a heading.

    @property
    def flags(self) -> list[Flag]:
        return [part for part in self.parts if isinstance(part, Flag)]

    @property
    def operand(self) -> str:
        """What the usage calls the words that are not flags, such as SOURCE; empty for none."""
        named = re.search(r" ([A-Z]+)\.\.\.$", self.usage)
        return named[1] if named else ""


def parse_table(lines: list[str]) -> list[Flag | Item]:
    rows: list[Flag | Item] = []
    for line in lines:
        if re.match(r" {2,6}-", line) and (flag := FLAG.fullmatch(line)):
            letter, name, value, meaning = flag.groups("")
            rows.append(Flag(letter, name, value, meaning))
        elif item := ITEM.fullmatch(line):
            rows.append(Item(*item.groups()))
        elif rows and re.match(r" {7}| {3,6}[^ -]", line):
            rows[-1].help = f"{rows[-1].help} {line.strip()}".strip()
        else:
            raise ValueError(f"a line of the help is neither a flag nor a term: {line}")
    return rows


def parse(name: str, summary: str, text: str) -> Help:
    """Blank lines divide the text into blocks. A block that is indented may have a heading."""
    usage, *blocks = text.split("\n\n")
    if not usage.startswith("Usage: "):
        raise ValueError(f"the help of ringfeed {name} does not open with its usage")
    result = Help(name, summary, usage.removeprefix("Usage: "), [])
    for lines in map(str.splitlines, blocks):
        heading = lines.pop(0) if lines[0].endswith(":") and lines[0][0] != " " else ""
        if heading:
            result.parts.append(heading)
        prose = " ".join(map(str.strip, lines))
        if values := VALUES.fullmatch(heading):
            (flag,) = (flag for flag in result.flags if flag.name == values[1])
            flag.list_items = prose.split(", ")
            result.parts.append(prose)
        elif lines[0].startswith(("  # ", "  $ ")):
            result.parts.append(Example([line[2:] for line in lines]))
        elif lines[0].startswith(" "):
            result.parts += parse_table(lines)
        else:
            result.parts.append(prose)
    return result


def ask(program: list[str], *arguments: str) -> str:
    return subprocess.check_output([*program, *arguments], text=True)


def read(program: list[str]) -> tuple[Help, list[Help]]:
    """Returns the help of the program, and of each of its commands."""
    summary = "turn trees of source code into datasets, counts and tokens"
    top = parse("", summary, ask(program, "--help"))
    items = [part for part in top.parts if isinstance(part, Item) and part.term.islower()]
    return top, [parse(item.term, item.help, ask(program, item.term, "--help")) for item in items]
