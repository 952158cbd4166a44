"""scripts/check-layout passes a sound tree, and names each kind of fault."""

import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).resolve().parents[2] / "scripts/check-layout"
SOUND = {
    "src/cli/main.c": "//   cli   commands\n//   lexer tokens\n//   base  buffers\n",
    "src/cli/ls.c": '#include "base/buffer.h"\n',
    "src/cli/command.h": "#pragma once\nstruct command { int flags; };\nint run(void);\n",
    "src/base/buffer.h": "#pragma once\n#include <stddef.h>\nstruct buffer { size_t size; };\n",
    **{f"src/base/{i}.c": "" for i in range(24)},
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return subprocess.run([CHECK, root], capture_output=True, text=True)


def test_a_sound_tree_passes(tmp_path):
    result = check(tmp_path, SOUND)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("src/base/0.c", '#include "cli/command.h"', "0.c: includes cli/command.h, but cli is"),
        ("src/base/0.c", "#include <cli/command.h>", "cli is above base"),
        ("src/base/deep/a.c", '#include "../../cli/command.h"', "cli is above base"),
        ("src/base/deep/a.inc", '#include "cli/command.h"', "cli is above base"),
        ("asm/a.S", '#include "cli/command.h"', "cli is above lexer"),
        ("src/cli/a.c", "struct __attribute__((packed)) buffer\n{};", "a type named buffer"),
        ("src/other/a.c", "", "does not list other"),
        ("src/base/notes.txt", "", "src/base: holds 26 files"),
        ("src/cli/a.c", "struct buffer { int x; };", "each has a type named buffer"),
        ("python/native/a.c", "enum command { A };", "each has a type named command"),
        ("src/cli/other.h", "long run(void);", "do not compile together"),
    ],
)
def test_each_fault_is_named(tmp_path, name, text, complaint):
    result = check(tmp_path, {**SOUND, name: text})
    assert result.returncode == 1
    assert complaint in result.stderr
