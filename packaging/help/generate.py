"""Usage: generate.py OUT_DIR [EMULATOR...] RINGFEED

Makes the manual pages and the completions from the command's --help, so that they cannot drift.
"""

import gzip
import shutil
import sys
from pathlib import Path

import completion
import helptext
import manual

HEADERS = Path(__file__).resolve().parents[2] / "include/ringfeed"


def generate(program: list[str]) -> dict[str, str]:
    version = helptext.ask(program, "--version").splitlines()[0]
    top, commands = helptext.read(program)
    headers = {path.name: path.read_text() for path in sorted(HEADERS.glob("*.h"))}
    files = {
        "bash-completion/completions/ringfeed": completion.bash(commands),
        "_ringfeed": completion.zsh(commands),
        "man/man1/ringfeed.1.gz": manual.command_page(top, commands, version),
        "man/man3/libringfeed.3.gz": manual.library_page(headers, version),
    }
    for command in commands:
        page = manual.command_page(command, [top], version)
        files[f"man/man1/{manual.page_name(command)}.1.gz"] = page
    return files


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    out = Path(sys.argv[1])
    shutil.rmtree(out / "man", ignore_errors=True)
    for name, text in generate(sys.argv[2:]).items():
        path = out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = text.encode()
        path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)


if __name__ == "__main__":
    main()
