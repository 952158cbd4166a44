"""The commands by the source, so that the tests hold a new one even if --help forgets it."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = "".join(path.read_text() for path in sorted(ROOT.glob("src/cli/*.c")))
COMMANDS = re.findall(r"^const struct command (\w+)_command = ", SOURCES, re.MULTILINE)
