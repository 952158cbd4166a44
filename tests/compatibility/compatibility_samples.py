"""The sources that both releases read. No test changes them."""

import os
import shutil
import tarfile
import zipfile
from pathlib import Path

from archive_samples import (
    COMPRESSORS,
    FEW,
    VARIED,
    flipped,
    hard_link,
    noise,
    pipe,
    tar_of,
    write_sqlar,
    write_tree,
    zip_of,
)
from test_pack import KEPT, KEPT_FILES
from tools import commit_tree

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/dart"

# comparison.py takes a message's path to end at its first space, so no such file has an error.
TEXT_NAMES = {
    **{name: data for name, data in VARIED.items() if name != "lib/src/large.dart"},
    "a.dart": b"#!/bin/dart\n/// A.\nvar a = '${0x1_f + .5e3}' >>> 1; /* b */\n",
    "lib/broken.dart": "var é = 1;\r\nvar b = 'é' + 'open\n".encode(),
    "lib/many-errors.dart": b"\x01 " * 150,
    "odd/-dash and space.dart": b"var dash;\n",
    'odd/"quote"\\.dart': b"var quote;\n",
    "odd/line\nbreak\t\x1b\x7f\u0085.dart": b"'open",
}
FILES = {**TEXT_NAMES, os.fsdecode(b"odd/\xff\xc3.dart"): b"/* open"}

FORMATS = [
    "tar",
    "pax.tar",
    *(f"tar.{suffix}" for suffix in COMPRESSORS),
    "zip",
    "stored.zip",
    "sqlar",
    "pack",
]
ARCHIVES = [f"sample.{suffix}" for suffix in FORMATS]
DAMAGED = [f"{how}.{suffix}" for how in ("cut", "flipped") for suffix in FORMATS]
KEPT_ARCHIVES = sorted(f"kept/{path.name}" for path in KEPT.iterdir())

# Larger than the queue's arena, of 40 MiB.
LARGE_FILE = noise(1 << 20) * 41


def write_files(root):
    write_tree(root, FILES)
    for name, (data, mode, time) in KEPT_FILES.items():
        write_tree(root, {name: data})
        os.chmod(root / name, mode)
        os.utime(root / name, ns=(time, time))
    return root


def write_main_tree(root):
    write_files(root)
    shutil.copytree(EXAMPLES, root / "examples")
    write_tree(root, {".gitignore": b"*.bin\nf0[0-4]*\n!f042.dart\n", "inner.zip": zip_of(FEW)})
    (root / "link.dart").symlink_to("a.dart")
    (root / "linked").symlink_to("examples")
    (root / "lib/cycle").symlink_to(".")
    os.mkfifo(root / "fifo")


def write_archives(root, released_command):
    link = {"type": tarfile.SYMTYPE, "linkname": "a.dart"}
    members = {**FILES, "hard.dart": hard_link("a.dart"), "soft.dart": link, "/./x/../y": b"y"}
    tar = tar_of(members)
    archives = {
        "tar": tar,
        "pax.tar": tar_of(members, tarfile.PAX_FORMAT),
        **{f"tar.{suffix}": compress(tar) for suffix, compress in COMPRESSORS.items()},
        "zip": zip_of(TEXT_NAMES),
        "stored.zip": zip_of(TEXT_NAMES, zipfile.ZIP_STORED),
        "sqlar": write_sqlar(root / "sample.sqlar", TEXT_NAMES).read_bytes(),
        "pack": pipe([released_command, "pack", "-o", "-", "--frame-size=4K", "-"], tar),
    }
    for suffix, data in archives.items():
        (root / f"sample.{suffix}").write_bytes(data)
        (root / f"cut.{suffix}").write_bytes(data[: len(data) // 2])
        (root / f"flipped.{suffix}").write_bytes(flipped(data, len(data) // 3))
    (root / "garbage.tar").write_bytes(tar_of(FEW) + b"garbage")
    (root / "one.dart.gz").write_bytes(COMPRESSORS["gz"](FEW["a.dart"]))
    shutil.copytree(KEPT, root / "kept")


def write_samples(root, released_command):
    write_main_tree(root / "tree")
    write_archives(root, released_command)

    commit_tree(root / "repository", FILES)
    write_tree(root / "repository", {"a.dart": b"var edited;\n", "new.dart": b"var added;\n"})

    write_tree(root / "large", {"a": b"before", "b": LARGE_FILE, "c": b"after"})
    # The link leads to another file system, with no need to mount one.
    (write_tree(root / "mounts", FEW) / "proc").symlink_to("/proc/sys/fs/inotify")

    listed = ["tree/lib/broken.dart", "./tree/a.dart", "tree/link.dart", "tree/lib", "sample.zip"]
    (root / "lines").write_text("\r\n".join(listed))
    (root / "nuls").write_bytes(b"".join(os.fsencode(f"tree/{name}\0") for name in FILES))
    return root
