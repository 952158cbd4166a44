"""Sound archives that are easy to misread, and archives that contradict themselves."""

import gzip
import io
import json
import os
import sqlite3
import struct
import subprocess
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from archive_samples import (
    FEW,
    MTIME,
    VARIED,
    noise,
    pipe,
    read,
    source_text,
    tar_of,
    under,
    write_sqlar,
    write_tree,
    zip_of,
)

pytest_plugins = ["archive_fixtures"]
pytestmark = pytest.mark.usefixtures("in_scratch_directory")

SKIPPABLE = b"P*M\x18\0\0\0\0"
NS = 10**9


def zip_with(name=b"a", data=b"data", year=2020, **fields):
    """A zip of one member, whose name is any bytes."""
    info = zipfile.ZipInfo("N" * len(name), (year, 1, 2, 3, 4, 6))
    for field, value in fields.items():
        setattr(info, field, value)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        archive.writestr(info, data)
        info.external_attr = fields.get("external_attr", info.external_attr)
    return out.getvalue().replace(b"N" * len(name), name)


def extra(kind, layout, *values):
    return struct.pack("<HH" + layout, kind, struct.calcsize("<" + layout), *values)


def header(name, size=0, kind=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.size, info.type, info.mtime = size, kind, MTIME
    return info.tobuf(tarfile.USTAR_FORMAT)


def padded(data):
    return data + bytes(-len(data) % 512)


def extension(kind, text):
    return header("x", len(text), kind) + padded(text)


def pax(kind=b"x", **records):
    lines = b""
    for key, value in records.items():
        line = f" {key}={value}\n".encode()
        size = len(line) + len(str(len(line)))
        lines += b"%d%s" % (len(line) + len(str(size)), line)
    return extension(kind, lines)


def member(name, data=b"data"):
    return header(name, len(data)) + padded(data)


def times(run, source="x", **options):
    lines = run("ls", "-l", "--json", source, **options).stdout.splitlines()
    return [json.loads(line)["mtime_ns"] for line in lines]


@pytest.mark.parametrize("compress", [["lz4"], ["lz4", "-l"], ["zstd"]], ids=" ".join)
@pytest.mark.parametrize("frames", [b"", SKIPPABLE, b"_*M\x18\xd0\7\0\0" + bytes(2000)], ids=len)
def test_the_frame_after_skippable_ones_says_what_the_compression_is(routed, compress, frames):
    text = source_text(500)
    Path("a.dart.z").write_bytes(frames + pipe(compress, text))
    assert read(routed, "a.dart.z") == ([("a.dart.z/a.dart", text)], "")


def test_legacy_lz4_may_have_many_blocks(routed):
    files = {"large": source_text(1000) * 1000}
    Path("x").write_bytes(pipe(["lz4", "-l"], tar_of(files)) + pipe(["lz4"], tar_of(FEW)))
    assert read(routed, "x") == (under("x", files | FEW), "")


def test_streams_of_different_compressions_are_one_archive(routed):
    Path("x").write_bytes(pipe(["lz4"], tar_of(FEW)) + gzip.compress(tar_of({"z": b"z"})))
    assert read(routed, "x") == (under("x", FEW | {"z": b"z"}), "")


def test_an_lzma_file_with_unusual_settings_is_known_by_its_name(routed):
    Path("x.tlz").write_bytes(pipe(["xz", "-Flzma", "--lzma1=lc=4,dict=64KiB"], tar_of(FEW)))
    assert read(routed, "x.tlz") == (under("x.tlz", FEW), "")


def test_a_tar_that_was_compressed_twice_is_not_called_damaged(routed):
    Path("x.tgz").write_bytes(gzip.compress(gzip.compress(tar_of(FEW))))
    assert b"compressed again" in routed("ls", "x.tgz", status=2).stderr


def test_a_legacy_lz4_that_is_cut_between_blocks_is_an_error(routed):
    Path("x").write_bytes(pipe(["lz4", "-l"], b"text") + b"\x10\0")
    assert b"cut short" in routed("cat", "x", status=2).stderr


def rar5(*blocks):
    def block(body, data=b""):
        body = bytes([len(body)]) + body
        return struct.pack("<I", zlib.crc32(body)) + body + data

    return b"Rar!\x1a\7\1\0" + b"".join(block(*parts) for parts in blocks)


def stored_in_rar5(name, data):
    fields = bytes([2, 2, len(data), 4, len(data), 0]) + struct.pack("<I", zlib.crc32(data))
    return fields + bytes([0, 1, len(name)]) + name, data


def test_a_cut_anywhere_in_a_rar_or_in_the_header_of_an_ar_is_an_error(routed):
    rar = rar5([b"\1\0\0"], stored_in_rar5(b"a", b"one"), stored_in_rar5(b"b", b"two"), [b"\5\4\0"])
    ar = pipe(["bsdtar", "--format=ar", "-cf", "-", *FEW], cwd=write_tree(Path("t"), FEW))
    second = ar.index(b"b.dart")
    cuts = {f"{i}.rar": rar[:i] for i in range(len(rar) - 2)}
    cuts |= {f"{i}.deb": ar[:i] for i in range(second + 1, second + 60)}
    complaints = routed("cat", "--archives", write_tree(Path("v"), cuts), status=2).stderr.decode()
    assert {name for name in cuts if f"v/{name}" not in complaints} == set()
    Path("x").write_bytes(rar)
    assert read(routed, "x") == ([("x/a", b"one"), ("x/b", b"two")], "")


def test_what_cannot_be_read_gets_its_real_reason(routed):
    samples = [source_text(30, seed) for seed in range(200)]
    write_tree(Path("s"), {str(i): text for i, text in enumerate(samples)})
    pipe(["zstd", "-q", "--train", "-r", "s", "-o", "dictionary", "--maxdict=4096"])
    pipe(["zip", "-q", "-s", "64k", "split.zip", write_tree(Path(), {"n": noise(100_000)}) / "n"])
    deflate64 = bytearray(zip_of({"a": b"data"}))
    deflate64[8] = deflate64[deflate64.index(b"PK\1\2") + 10] = 9
    causes = {
        "xar archive, which is not supported": b"xar!\0\x1c\0\1" + noise(100),
        "lzop, which is not supported": b"\x89LZO\0\r\n\x1a\n" + noise(100),
        "needs the dictionary": pipe(["zstd", "-D", "dictionary"], samples[0]),
        "zip method 9, Deflate64, is not supported": deflate64,
        "one part of a split zip": Path("split.z01").read_bytes(),
        "one volume of a split archive": rar5([b"\1\0\1"], [b"\5\4\1"]),
        "it is encrypted": rar5([b"\4\0\0\0"]),
        "over the limit of 16 MiB": pax(comment="c" * (17 << 20)) + member("a"),
        "of 1 MiB for a name": pax(path="p" * (2 << 20)) + member("a") + bytes(1024),
    }
    for cause, data in causes.items():
        Path("x").write_bytes(data)
        complaints = routed("cat", "x", status=2).stderr.decode()
        assert cause in complaints and "damaged" not in complaints


@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize("size", [20_000, 1_100_000, 5_000_000])
def test_a_pax_header_may_be_large(routed, compress, size):
    before = member("before", noise(1000) * 1700)
    big = pax(**{"SCHILY.xattr.user.big": "x" * size}, path="real/name") + member("short")
    Path("x").write_bytes(compress(before + big + big + member("after") + bytes(1024)))
    files, complaints = read(routed, "x")
    assert (files[1:], complaints) == ([*[("x/real/name", b"data")] * 2, ("x/after", b"data")], "")


def test_pax_times_may_be_global_or_negative_before_and_after_odd_members(routed):
    odd = pax(unknown="1")
    parts = [
        (member("own", noise(1000) * 1700), MTIME * NS),
        (pax(b"g", mtime="1234.5") + member("a"), 1234 * NS + NS // 2),
        (pax(mtime="-1.25") + member("b"), -NS - NS // 4),
        (odd + member("c"), 1234 * NS + NS // 2),
        (pax(unknown="1", mtime="-0.5") + member("d"), -NS // 2),
        (member("e", noise(1000) * 1700), 1234 * NS + NS // 2),
        (pax(b"g", mtime="") + member("f"), MTIME * NS),
    ]
    data = b"".join(part for part, _ in parts) + bytes(1024)
    Path("x").write_bytes(data)
    assert times(routed) == times(routed, "-", input=data) == [time for _, time in parts]


def test_a_pax_time_is_for_one_member_in_the_oldest_format_too(routed):
    os.utime(write_tree(Path(), {"a": b"1"}) / "a", (MTIME, MTIME))
    Path("x").write_bytes(
        pax(mtime="5") + pipe(["tar", "--format=v7", "--hard-dereference", "-c", "a", "a"])
    )
    assert times(routed) == [5 * NS, MTIME * NS]


def test_the_end_of_a_tar_from_maven_is_no_damage(routed):
    Path("x").write_bytes(tar_of(FEW)[:-1] + b"\n")
    assert read(routed, "x") == (under("x", FEW), "")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {"extra": extra(0x0A, "IHHQQQ", 0, 1, 24, (MTIME + 11644473600) * 10**7 + 3, 1, 1)},
            MTIME * NS + 300,
        ),
        ({"extra": extra(0x5455, "Bi", 1, -86400), "year": 1980}, -86400 * NS),
        ({"extra": extra(0x5455, "BI", 1, 2**31 + 5), "year": 2038}, (2**31 + 5) * NS),
        ({"extra": extra(0x5855, "II", 1, MTIME)}, MTIME * NS),
    ],
    ids=["ntfs", "1969", "2038", "old unix"],
)
def test_a_zip_has_its_time_in_any_of_several_fields(routed, fields, expected):
    Path("x").write_bytes(zip_with(**fields))
    assert times(routed) == [expected]


@pytest.mark.parametrize("host", [0, 6, 10, 11, 14])
def test_a_zip_from_windows_may_have_backslashes_and_its_own_mark_of_a_directory(routed, host):
    for stored, name in [
        (b"lib\\a.dart", b"lib/a.dart"),
        ("é\\a.dart".encode(), "é/a.dart".encode()),
        ("ﾃｽ\\a".encode("shift_jis"), "ﾃｽ/a".encode("shift_jis")),
        ("表.dart".encode("shift_jis"), "表.dart".encode("shift_jis")),
        ("ソあ\\a".encode("shift_jis"), "ソあ/a".encode("shift_jis")),
    ]:
        Path("x").write_bytes(zip_with(stored, create_system=host))
        assert routed("ls", "-0", "x").stdout == b"x/" + name + b"\0"
    Path("x").write_bytes(zip_with(b"lib", b"", create_system=host, external_attr=0x10))
    assert read(routed, "x") == ([], "")


@pytest.mark.parametrize(("name", "encoding"), [("café", "cp437"), ("папка", "cp866")])
def test_a_backslash_that_might_be_half_of_a_character_is_a_warning(routed, name, encoding):
    Path("x").write_bytes(zip_with(f"{name}\\a".encode(encoding), create_system=0))
    result = routed("ls", "-0", "x")
    assert result.stdout == f"x/{name}/a\0".encode(encoding)
    assert b"may be half of a GBK or Big5 character" in result.stderr


def test_a_backslash_in_a_zip_from_unix_is_part_of_the_name(routed):
    Path("x").write_bytes(zip_with(b"a\\b", create_system=3))
    assert routed("ls", "-0", "x").stdout == b"x/a\\b\0"


def write_wrapping_zip(sizes):
    """As macOS does, with the low 32 bits of each number. Holes keep it small on the disk."""
    directory = b""
    with open("x.zip", "wb") as file:
        for i, size in enumerate(sizes):
            name, offset = b"%d" % i, file.tell()
            common = struct.pack(
                "<HHHHHIIIHH", 20, 0, 0, 0, 33, zlib.crc32(name), size % 2**32, size % 2**32, 1, 0
            )
            directory += (
                b"PK\1\2\x14\3" + common + struct.pack("<HHHII", 0, 0, 0, 0, offset % 2**32) + name
            )
            file.write(b"PK\3\4" + common + name + name)
            file.seek(size - 1, os.SEEK_CUR)
        end = struct.pack(
            "<HHHHIIH", 0, 0, len(sizes), len(sizes), len(directory), file.tell() % 2**32, 0
        )
        file.write(directory + b"PK\5\6" + end)


def test_a_zip_whose_offsets_wrap_is_read_unless_a_size_wraps_too(routed):
    write_wrapping_zip([1, 3 << 30, 1, 3 << 30, 1, 3 << 30, 1])
    assert routed("cat", "--glob=[0246]", "x.zip").stdout == b"0246"
    write_wrapping_zip([1, 5 << 30, 1])
    assert b"over 4 GiB but no zip64" in routed("cat", "x.zip", status=2).stderr


def test_a_large_zip_in_a_pipe_needs_no_temporary_directory(ringfeed):
    files = {"large": noise(1 << 20) * 20, "small": b"data"}
    env = {**os.environ, "TMPDIR": "/no/such/place"}
    assert read(ringfeed, "-", input=zip_of(files, 0), env=env) == (list(files.items()), "")


def test_an_sqlite_archive_may_be_without_rowid(routed):
    with sqlite3.connect(write_sqlar("x", VARIED)) as database:
        database.executescript("""
            ALTER TABLE sqlar RENAME TO old;
            CREATE TABLE sqlar(name TEXT PRIMARY KEY, mode, mtime, sz, data) WITHOUT ROWID;
            INSERT INTO sqlar SELECT * FROM old;
        """)
    assert read(routed, "x") == (under("x", VARIED), "")
    assert routed("ls", "x/lib/n1.bin").stdout == b"x/lib/n1.bin\n"
    assert b"No such file" in routed("ls", "x/missing", status=2).stderr


def patched(data, offset, value):
    return data[:offset] + value + data[offset + len(value) :]


END = member("after") + bytes(1024)
ONE = zip_with()
CONTRADICTIONS = {
    "another name": pax(path="a") + extension(b"L", b"b\0") + member("c") + END,
    "two sizes, of which": pax(size=4) + header("a", 600) + padded(b"data") + END,
    "link or special file a size": header("link", 1024, tarfile.SYMTYPE) + member("a") + END,
    "to all members": pax(b"g", path="one") + member("a") + END,
    "another name too": zip_with(b"b", extra=extra(0x7075, "BI1s", 1, zlib.crc32(b"b"), b"a")),
    "two sizes or checksums": patched(ONE, 22, b"\2"),
    "marks this member as a directory": zip_with(external_attr=0o40755 << 16),
}


@pytest.mark.parametrize("cause", CONTRADICTIONS)
def test_a_member_that_can_be_read_in_two_ways_gets_a_warning(routed, cause):
    Path("x").write_bytes(CONTRADICTIONS[cause])
    files, complaints = read(routed, "x")
    assert files[0][1] == b"data"
    assert "warning: the archive contradicts itself" in complaints and cause in complaints


def test_an_unlisted_member_is_found_among_long_local_headers(routed):
    for name in "abcd":
        Path(name).write_bytes(b"1")
    subprocess.run(["bsdtar", "--format=zip", "-cf", "x", *"abcd"], check=True)
    four = Path("x").read_bytes()
    start, end = four.index(b"PK\1\2"), four.rindex(b"PK\5\6")
    size = (end - start) // 4
    assert len(read(routed, "x")[0]) == 4
    for hidden in range(4):
        entries = four[start : start + size * hidden] + four[start + size * (hidden + 1) : end]
        last = b"PK\5\6" + struct.pack("<HHHHIIH", 0, 0, 3, 3, len(entries), start, 0)
        Path("x").write_bytes(four[:start] + entries + last)
        files, complaints = read(routed, "x", status=2)
        assert len(files) == 3 and "its directory does not list" in complaints


def test_a_contradiction_that_would_lose_a_file_is_an_error(routed):
    three = zip_of({"a": b"1", "b": b"2", "c": b"3"}, 0)
    start = three.index(b"PK\1\2")
    for hidden in range(3):
        entries = b"".join(three[start + 47 * i :][:47] for i in range(3) if i != hidden)
        Path("x").write_bytes(
            three[:start] + entries + b"PK\5\6" + struct.pack("<HHHHIIH", 0, 0, 2, 2, 94, start, 0)
        )
        files, complaints = read(routed, "x", status=2)
        assert len(files) == 2 and "its directory does not list" in complaints
    Path("x").write_bytes(patched(ONE, 30, b"b"))
    assert b"x/a: the archive contradicts itself" in routed("cat", "x", status=2).stderr
    Path("x").write_bytes(member("d/", member("smuggled")) + END)
    files, complaints = read(routed, "x", status=2)
    assert files == [("x/after", b"data")] and "x/d/: a file cannot have this name" in complaints


def test_a_zips_directory_may_be_in_any_order(routed):
    three = zip_of({"a": b"1", "b": b"2", "c": b"3"}, 0)
    start = three.index(b"PK\1\2")
    entries = b"".join(three[start + 47 * i :][:47] for i in (0, 2, 1))
    Path("x").write_bytes(patched(three, start, entries))
    assert routed("cat", "x").stdout == b"132"


@pytest.mark.parametrize(
    "flags",
    [
        "--exclude=**/test/**",
        "--glob=!**/test/**",
        "--glob=**/test/**/",
        "--exclude=**/a/b --exclude=!a",
    ],
)
def test_a_very_deep_name_takes_no_time_to_filter(ringfeed, flags):
    """Matching each directory of each name anew would take hours."""
    names = [f"{'a/' * 400_000}{i}" for i in range(20)]
    Path("x.tgz").write_bytes(
        gzip.compress(tar_of(dict.fromkeys(names, b""), tarfile.PAX_FORMAT), 1)
    )
    listed = ringfeed("ls", *flags.split(), "x.tgz").stdout
    assert listed.count(b"\n") == (0 if flags.endswith("/") else 20)
