"""Writes Dart files that hold only one thing, on which the vector lexers lose. Each gets a
directory of its own, to be given to scripts/bench and scripts/arm64-count."""

import argparse
from pathlib import Path

SIZE = 1 << 20
SOURCES = {
    "hexadecimals": "var a=[" + "0x1f3a, " * (SIZE // 8) + "];",
    "interpolations": 'var a="' + "${a}" * (SIZE // 4) + '";',
    "nested-comments": "/*" * (SIZE // 4) + "*/" * (SIZE // 4),
    "backslashes": 'var a="' + "\\" * SIZE + '";',
    "line-ends": 'var a="""' + "\n" * SIZE + '""";',
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", metavar="OUT", type=Path)
    out = parser.parse_args().out
    for name, source in SOURCES.items():
        (out / name).mkdir(parents=True, exist_ok=True)
        (out / name / "a.dart").write_text(source + "\n")


if __name__ == "__main__":
    main()
