"""What the tests of columns and datasets share."""

import json
import random

import slow_columns

PLAIN = list(slow_columns.plain_columns("", "", b""))
EVERY_COLUMN = ",".join(
    [*PLAIN, *slow_columns.LEXED, "source", "mode", "mtime", "errors", "tokens"]
)


def prose(seed, words):
    generator = random.Random(seed)
    return " ".join(f"w{generator.randrange(10**6)}" for _ in range(words)) + "\n"


VARIED = {
    "empty.c": "",
    "bom.py": "\ufeffimport os  # The system.\r\n\r\n# Alone.\r\nprint(os.name, 'é' * 3)\r\n",
    "only-bom.go": "\ufeff",
    "macro.h": "#define A \\\n  /* why */ \\\n  \\\n  1 // one\n/* a\n\n b */ int x;\n \t\n",
    "raw.rs": 'let s = r#"\n\n// no comment\n"#; /* a /* b */\n*/\n',
    "page.tsx": "const a = <b>\n\n  // text\n  {/* c */}\n</b>;\n`\n${x}\n`",
    "main.dart": "/// Doc.\nlibrary a;\nvar s = '''\n\n${a}\n''';\n",
    "Open.java": 'class A {\n  String s = "open\n}\n',
    "latin1.c": b"/* caf\xe9 */\nint x;\n",
    "utf16.txt": "text\n".encode("utf-16"),
    "cut.md": "€".encode()[:2],
    "nul.json": b"{}\0",
    "controls.txt": '\x01\x1b[0m\x7f\x85\u2028"\\\t\r',
    "bin/run": "#!/usr/bin/env bash\necho a b c d e\n",
    'odd\udcff\n"\\name.go': "package odd\n",
    "vendor/lib/a.pb.go": "package lib\n",
    "words/four": "a b c d",
    "words/five": "a b c d e",
    "words/same": "a " * 9000,
    **{f"words/edge-{size}": "a b c d ".ljust(size, "e") for size in (64, 4096, 4097, 8192)},
    "words/long": f"a b {'c' * 9000} d e f",
    **{f"words/{count}.txt": prose(count, count) for count in (300, 2000, 9000)},
}


def parse(output):
    return [json.loads(line) for line in output.decode().splitlines()]


def rows(run, *arguments, **options):
    return parse(run("ingest", *arguments, **options).stdout)
