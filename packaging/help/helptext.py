"""Reads what the command says of itself in --help."""

import re
import subprocess
from dataclasses import dataclass

FLAG = re.compile(r" +(?:-(\w)(?:, |(?= )))?(?:--([\w-]+))?(?:[ =](\S+))?(?:  +(.*))?")
ITEM = re.compile(r"  (\S.*?)  +(.*)")


@dataclass
class Flag:
    letter: str
    name: str
    value: str  # What the help calls it; empty for a switch.
    help: str

    @property
    def spellings(self) -> list[str]:
        return [dashes + text for dashes, text in (("-", self.letter), ("--", self.name)) if text]

    @property
    def choices(self) -> list[str]:
        """The words of a help such as `pack (the default), tar or sqlar`."""
        listed = re.fullmatch(r"(?:\w+, )*\w+ or \w+", re.sub(r" \(.*?\)", "", self.help))
        return re.split(", | or ", listed[0]) if listed and self.value else []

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
class Help:
    name: str  # Empty for the program itself.
    summary: str
    usage: str
    parts: list[str | Flag | Item]  # A string is a line of prose, a heading or blank.

    @property
    def flags(self) -> list[Flag]:
        return [part for part in self.parts if isinstance(part, Flag)]


def parse(name: str, summary: str, text: str) -> Help:
    usage, *lines = text.splitlines()
    if not usage.startswith("Usage: "):
        raise ValueError(f"the help of ringfeed {name} does not open with its usage")
    parts: list[str | Flag | Item] = []
    for line in lines:
        if re.match(r" {2,6}-", line):
            if not (flag := FLAG.fullmatch(line)):
                raise ValueError(f"the help of ringfeed {name} has a strange flag: {line}")
            parts.append(Flag(*flag.groups("")))
        elif item := ITEM.fullmatch(line):
            parts.append(Item(*item.groups()))
        elif line.startswith("   ") and parts and not isinstance(parts[-1], str):
            parts[-1].help = f"{parts[-1].help} {line.strip()}".strip()
        else:
            parts.append(line.strip())
    return Help(name, summary, usage.removeprefix("Usage: "), parts)


def ask(program: list[str], *arguments: str) -> str:
    return subprocess.check_output([*program, *arguments], text=True)


def read(program: list[str]) -> tuple[Help, list[Help]]:
    """Returns the help of the program, and of each of its commands."""
    top = parse("", "load many small files fast, and lex source code", ask(program, "--help"))
    items = [part for part in top.parts if isinstance(part, Item) and part.term.islower()]
    return top, [parse(item.term, item.help, ask(program, item.term, "--help")) for item in items]
