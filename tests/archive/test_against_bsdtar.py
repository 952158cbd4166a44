"""What common tools write gives the files that bsdtar extracts."""

import os
import random
import shlex
import sys
from pathlib import Path

import pytest
from archive_samples import flipped, noise, pipe, read, source_text, write_tree

pytest_plugins = ["archive_fixtures"]
pytestmark = pytest.mark.usefixtures("in_scratch_directory")

UTF8 = {**os.environ, "LC_ALL": "C.UTF-8"}
PYTHON = shlex.quote(sys.executable)

# Each writes the directory t as x. What follows a "|" compresses it.
WRITERS = [
    *(f"tar --format={dialect} -cf x t" for dialect in ("gnu", "oldgnu", "pax")),
    *(
        f"bsdtar --format={dialect} -cf x t"
        for dialect in ("pax", "gnutar", "zip", "7zip", "newc", "odc", "bin", "iso9660")
    ),
    *(f"bsdtar {flag} -cf x t" for flag in ("-Z", "--lzma", "--lzip")),
    "bsdtar --format=7zip --options=compression=bzip2 -cf x t",
    "bsdtar --format=ar -cf x t/long-enough-for-the-table.txt t/odd.txt",
    *(
        f"tar -cf x t | {tool}"
        for tool in ("gzip", "zstd", "xz", "bzip2", "lz4", "lz4 -l", "xz -Flzma")
    ),
    "bsdtar --format=newc -cf x t | gzip",
    "zip -qry x.zip t",
    "zip -qry -Z bzip2 x.zip t",
    f"{PYTHON} -m zipfile -c x t",
    f"{PYTHON} -m tarfile -c x t",
    "dpkg-deb --root-owner-group -b t x",
]


def random_tree(seed):
    dice = random.Random(seed)
    names = ["a", "b.dart", "é", "日本", "with space", "n" * 60]
    files = {
        "/".join([*dice.choices(names, k=dice.randint(0, 3)), f"{i}.f"]): dice.choice(
            [b"", source_text(i, i), noise(dice.choice([1, 511, 512, 70_000]), i)]
        )
        for i in range(25)
    }
    files |= {"long-enough-for-the-table.txt": b"even", "odd.txt": b"odd", "empty": b""}
    files["DEBIAN/control"] = (
        b"Package: t\nVersion: 1\nArchitecture: all\nMaintainer: t\nDescription: t\n"
    )
    tree = write_tree(Path("t"), files)
    for link, target in ("a-link", "odd.txt"), ("z-link", "odd.txt"), ("empty-link", "empty"):
        os.link(tree / target, tree / link)
    (tree / "symbolic").symlink_to("odd.txt")


def write_archive(writer):
    command, _, compressor = writer.partition(" | ")
    pipe(shlex.split(command), env=UTF8)
    if Path("x.zip").exists():
        Path("x.zip").rename("x")
    if compressor:
        Path("x").write_bytes(pipe(compressor.split(), Path("x").read_bytes()))
    return Path("x").read_bytes()


@pytest.mark.parametrize("writer", WRITERS, ids=lambda writer: writer.replace(PYTHON, "python"))
def test_the_files_are_those_that_bsdtar_extracts(ringfeed, writer):
    random_tree(writer.replace(PYTHON, ""))
    data = write_archive(writer)
    Path("out").mkdir()
    pipe(["bsdtar", "-C", "out", "-xf", "x"], env=UTF8)
    expected = sorted(
        (str(path.relative_to("out")), path.read_bytes())
        for path in Path("out").rglob("*")
        if path.is_file() and not path.is_symlink()
    )
    assert len(expected) > 1
    files, complaints = read(ringfeed, "x")
    assert (sorted((name[2:], data) for name, data in files), complaints) == (expected, "")
    if "iso9660" not in writer:  # Nothing in its first 32 KiB says what it is.
        assert sorted(read(ringfeed, "-", input=data)[0]) == expected
    assert sorted(ringfeed("ls", "-0", "x").stdout.decode().split("\0")[:-1]) == sorted(dict(files))
    name, content = expected[-1]
    assert ringfeed("cat", f"x/{name}").stdout == content


@pytest.mark.parametrize(
    "writer",
    [
        "bsdtar --format=7zip -cf x t",
        "bsdtar --lzip -cf x t",
        "bsdtar --format=newc -cf x t | gzip",
    ],
)
def test_a_cut_or_a_flipped_bit_is_an_error_in_these_formats_too(routed, writer):
    write_tree(Path("t"), {"a": noise(3000), "b": noise(3000, 2)})
    data = write_archive(writer)
    for bad in data[:3000], data[:-3], flipped(data, 1000), flipped(data, 5000):
        Path("x").write_bytes(bad)
        assert b"ringfeed: x" in routed("cat", "x", status=2).stderr


@pytest.mark.parametrize(
    "writer",
    [
        "bsdtar --format=ar -cf x t/a",
        "bsdtar --format=odc -cf x t/a",
        "bsdtar -Z -cf x t/a",
        "tar -cf x t/a | lz4 -l",
    ],
)
def test_a_cut_is_an_error_where_there_is_no_checksum(routed, writer):
    write_tree(Path("t"), {"a": noise(300_000)})
    Path("x").write_bytes(write_archive(writer)[:200_000])
    for command in "cat", "ls":
        routed(command, "x", status=2)


def test_a_second_cpio_after_the_first_is_not_lost_in_silence(routed):
    write_tree(Path("t"), {"a": b"1"})
    Path("x").write_bytes(write_archive("bsdtar --format=newc -cf x t/a") * 2)
    files, complaints = read(routed, "x", status=2)
    assert files == [("x/t/a", b"1")] and "more data follows" in complaints
