"""Makes Python's constants for kinds and classes from the C library's public headers."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

OPENING = '''"""Made by scripts/generate from the headers in include/ringfeed. Do not edit.

The kinds of token in each language, and the classes that all languages share.
"""

from enum import IntEnum
'''

# Where str.capitalize() would not give the name.
TITLES = {"javascript": "JavaScript"}


def enums(header: str) -> dict[str, list[tuple[str, str]]]:
    """Each enum's constants, less their first two words, with their values."""
    text = (ROOT / "include/ringfeed" / header).read_text()
    return {
        name: re.findall(r"^ +RF_[A-Z]+_(\w+) = (\d+),", body, re.MULTILINE)
        for name, body in re.findall(r"^enum rf_(\w+) \{$(.*?)^\};", text, re.MULTILINE | re.DOTALL)
    }


def python_enum(name: str, constants: list[tuple[str, str]]) -> str:
    members = "".join(f"    {member} = {value}\n" for member, value in constants)
    return f"\n\nclass {name}(IntEnum):\n{members}"


def outputs() -> dict[Path, str]:
    classes = [constant for constant in enums("lexer.h")["class"] if constant[0] != "NONE"]
    text = OPENING + python_enum("TokenClass", classes)
    dart = enums("tokens.h")["token_kind"]
    text += python_enum("Dart", [(name.removeprefix("KW_"), value) for name, value in dart])
    languages = enums("kinds.h")
    shared = languages.pop("shared_kind")
    for name, own in languages.items():
        language = name.removesuffix("_kind")
        # C++ has the keyword TEMPLATE, and no use for the shared kind of that name.
        constants = [constant for constant in shared if constant[0] not in dict(own)] + own
        text += python_enum(TITLES.get(language, language.capitalize()), constants)
    return {ROOT / "python/src/ringfeed/kinds.py": text + "\n\nTypeScript = JavaScript\n"}
