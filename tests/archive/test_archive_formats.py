"""Sound archives, embedded and through the daemon."""

import functools
import gzip
import io
import json
import os
import sqlite3
import struct
import tarfile
import zipfile
import zlib
from pathlib import Path

import pytest
from archive_samples import (
    COMPRESSORS,
    FEW,
    VARIED,
    flipped,
    hard_link,
    noise,
    pipe,
    read,
    tar_of,
    under,
    write_sqlar,
    write_tree,
    zip_of,
)

pytest_plugins = ["archive_fixtures"]
pytestmark = pytest.mark.usefixtures("in_scratch_directory")

FORMATS = ["tar", *(f"tar.{suffix}" for suffix in COMPRESSORS), "zip", "sqlar", "pack", "own-tar"]


@functools.cache
def compressed_tar(suffix, few):
    return COMPRESSORS.get(suffix, bytes)(tar_of(FEW if few else VARIED))


def make(ringfeed, kind, name, files=FEW):
    if kind == "zip":
        Path(name).write_bytes(zip_of(files))
    elif kind == "sqlar":
        write_sqlar(name, files)
    elif kind in ("pack", "own-tar"):
        write_tree(Path("to-pack"), files)
        ringfeed(
            "pack",
            "-C",
            "to-pack",
            "-o",
            Path(name).resolve(),
            "--format",
            kind.removeprefix("own-"),
            ".",
        )
    else:
        Path(name).write_bytes(compressed_tar(kind[4:], files is FEW))


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format_is_known_by_content_and_gives_the_trees_files_and_tokens(routed, kind):
    make(routed, kind, "sample", VARIED)
    write_tree(Path("unpacked/sample"), VARIED)
    assert read(routed, "sample") == (under("sample", VARIED), "")
    assert read(routed, "-", input=Path("sample").read_bytes()) == (list(VARIED.items()), "")
    for command in ["ls", "-0"], ["lex", "--tokens", "--exclude=large.dart"]:
        expected = routed(*command, "-C", "unpacked", "sample").stdout
        assert routed(*command, "sample").stdout == expected


@pytest.mark.parametrize("kind", ["tar", "tar.gz", "zip", "sqlar", "pack"])
def test_a_path_inside_an_archive_names_a_file_or_a_directory(routed, kind):
    make(routed, kind, "x")
    assert routed("cat", "x/lib/b.dart").stdout == FEW["lib/b.dart"]
    assert routed("ls", "x/./lib//").stdout == b"x/lib/b.dart\nx/lib/c.txt\n"
    assert routed("ls", "--ext=dart", "x/lib", "x/lib/c.txt").stdout == (
        b"x/lib/b.dart\nx/lib/c.txt\n"
    )
    Path("outside").write_text("secret")
    for missing in "li", "lib/b", "zzz", "../outside":
        result = routed("cat", f"x/{missing}", status=2)
        assert result.stdout == b""
        assert f"x/{missing}: No such file" in result.stderr.decode()


@pytest.mark.parametrize("kind", ["tar.gz", "zip", "sqlar", "pack"])
def test_filters_and_shards_apply_to_members(routed, kind):
    make(routed, kind, "x", VARIED)

    def names(*flags):
        return routed("ls", *flags, "x").stdout.decode().splitlines()

    assert names("--ext=bin") == [f"x/{name}" for name in VARIED if name.endswith(".bin")]
    assert names("--exclude=lib") == [f"x/{name}" for name in VARIED if name[:4] != "lib/"]
    shards = [names(f"--shard={i}/3") for i in range(3)]
    assert all(shards)
    assert sorted(name for shard in shards for name in shard) == sorted(names())


def test_a_walk_opens_archives_only_when_asked(each_way):
    Path("d").mkdir()
    make(each_way, "tar.gz", "d/a.tgz")
    make(each_way, "zip", "d/b.ZIP")
    Path("d/c.dart").write_bytes(b"var c;")
    assert each_way("ls", "d").stdout == b"d/a.tgz\nd/b.ZIP\nd/c.dart\n"
    assert b"--archives" in each_way("lex", "d").stderr
    expected = [*under("d/a.tgz", FEW), *under("d/b.ZIP", FEW), ("d/c.dart", b"var c;")]
    assert read(each_way, "--archives", "d") == (expected, "")
    assert each_way("cat", "--no-archives", "d/a.tgz").stdout == Path("d/a.tgz").read_bytes()


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_every_stream_of_a_file_is_read(routed, suffix):
    compress, tar = COMPRESSORS[suffix], tar_of(FEW)
    pieces = [tar[:100], b"", tar[100:1300], tar[1300:], tar_of({"second": b"tar"})]
    Path("x").write_bytes(b"".join(map(compress, pieces)))
    assert read(routed, "x") == (under("x", {**FEW, "second": b"tar"}), "")


def test_skippable_frames_are_passed_over(routed):
    skippable = b"\x50\x2a\x4d\x18\x04\0\0\0abcd"
    Path("x").write_bytes(skippable + compressed_tar("zst", True) + skippable)
    assert read(routed, "x") == (under("x", FEW), "")


@pytest.mark.parametrize("suffix", ["", *COMPRESSORS])
def test_zeros_after_the_end_are_nothing_and_garbage_is_a_warning(routed, suffix):
    Path("padded").write_bytes(compressed_tar(suffix, True) + bytes(100_001))
    Path("dirty").write_bytes(compressed_tar(suffix, True) + b"\0\0some garbage" * 50)
    assert read(routed, "padded") == (under("padded", FEW), "")
    files, complaints = read(routed, "dirty")
    assert files == under("dirty", FEW)
    assert "dirty" in complaints and "garbage" in complaints


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_no_name_leads_outside_the_archive(routed, pack):
    names = ["./a", "../b", "/c", "x/../../d", ".//./e", "._a.dart", "..f/g.."]
    directory = {".": {"type": tarfile.DIRTYPE}} if pack is tar_of else {"./": b""}
    Path("x").write_bytes(pack({**directory, **dict.fromkeys(names, b"data")}))
    listed = routed("ls", "x").stdout.decode().split()
    assert listed == ["x/a", "x/b", "x/c", "x/d", "x/e", "x/._a.dart", "x/..f/g.."]
    assert os.listdir() == ["x"]
    Path("y").write_bytes(pack({"a/..": b"data"}))
    assert b"y/a/..: a file cannot have this name" in routed("cat", "y", status=2).stderr


def test_an_apple_double_file_is_delivered_as_stored(routed):
    files = {"._a.dart": b"\0\5\x16\7\0\2\0\0Mac OS X" + bytes(100), "a.dart": b"var a;"}
    Path("x.tar").write_bytes(tar_of(files))
    Path("x.zip").write_bytes(zip_of({"__MACOSX/._a.dart": files["._a.dart"], **files}))
    assert read(routed, "x.tar") == (under("x.tar", files), "")
    assert len(read(routed, "x.zip")[0]) == 3


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_names_are_exact_in_any_locale(routed, locale):
    unicode = ["é/日本語.dart", "e\u0301.dart", "p" * 99 + "/" + "q" * 99, "ü" * 3000, "a\nb"]
    raw = os.fsdecode(b"\xff\xfe" * 70)
    archives = {
        "gnu": (lambda files: tar_of(files, tarfile.GNU_FORMAT), [*unicode, raw]),
        "pax": (lambda files: tar_of(files, tarfile.PAX_FORMAT), [*unicode, raw]),
        "zip": (zip_of, unicode),
    }
    for archive, (pack, names) in archives.items():
        Path(archive).write_bytes(pack(dict.fromkeys(names, b"data")))
        listed = routed("ls", "-0", archive, env={**os.environ, "LC_ALL": locale}).stdout
        assert os.fsdecode(listed).split("\0")[:-1] == [f"{archive}/{name}" for name in names]
        assert routed("cat", archive, env={**os.environ, "LC_ALL": locale}).stdout == b"data" * len(
            names
        )


@pytest.mark.parametrize("dialect", ["gnu", "pax"])
def test_a_sparse_file_has_its_holes_even_at_the_end(routed, dialect):
    with open("sparse", "wb") as file:
        for offset in 100_000, 400_000:
            file.seek(offset)
            file.write(b"island")
        file.truncate(700_001)
    with open("hole", "wb") as file:
        file.truncate(50_000)
    # The first member leaves the queue's memory dirty.
    Path("ones").write_bytes(b"\xff" * 900_000)
    pipe(["tar", "--sparse", f"--format={dialect}", "-cf", "x", "ones", "sparse", "hole"])
    assert os.path.getsize("x") < 1_000_000
    files = {name: Path(name).read_bytes() for name in ("ones", "sparse", "hole")}
    assert read(routed, *["x"] * 20) == (under("x", files) * 20, "")


def test_a_tar_may_go_on_from_our_headers_to_those_of_others(routed):
    files = {"large": noise(1000) * 900, "small": b"data"}
    ours = routed("cat", "--tar", "-C", write_tree(Path("t"), files), ".").stdout
    Path("x").write_bytes(ours[:-1024] + tar_of({"link": hard_link("small"), "more": b"!"}))
    assert read(routed, "x") == (under("x", {**files, "link": b"data", "more": b"!"}), "")
    assert routed("cat", "x/small").stdout == b"data"


def test_a_version_7_tar_has_no_magic_and_is_still_known(routed):
    write_tree(Path(), FEW)
    pipe(["tar", "--format=v7", "-cf", "x", *FEW])
    assert read(routed, "x") == (under("x", FEW), "")


LINKED = [
    ("a.txt", b"first"),
    ("early.dart", hard_link("./a.txt")),
    ("a.txt", b"second"),
    ("late.dart", hard_link("a.txt")),
    ("chain.dart", hard_link("early.dart")),
    ("symbolic.dart", {"type": tarfile.SYMTYPE, "linkname": "/etc/passwd"}),
    ("to-symbolic.dart", hard_link("symbolic.dart")),
    ("fifo.dart", {"type": tarfile.FIFOTYPE}),
]


@pytest.mark.parametrize("suffix", ["", "gz"])
def test_a_hard_link_has_the_content_that_its_target_had_then(routed, suffix):
    data = COMPRESSORS.get(suffix, bytes)(tar_of(LINKED))
    Path("x").write_bytes(data)
    links = {"early.dart": b"first", "late.dart": b"second", "chain.dart": b"first"}
    assert read(routed, "--ext=dart", "x")[0] == under("x", links)
    assert read(routed, "--ext=dart", "-", input=data)[0] == list(links.items())
    assert routed("cat", "x/late.dart").stdout == b"second"
    totals = json.loads(routed("lex", "--json", "x").stdout)
    assert (totals["files"], totals["skipped"]) == (3, 3)


def far_links():
    """More than is kept in memory lies between these links and their targets."""
    large = noise(1 << 20) * 17
    members = [("a", b"A"), ("b", hard_link("a")), ("large", large), ("c", b"C")]
    return tar_of([*members, ("d", hard_link("c")), ("e", hard_link("large")), ("f", b"F")]), large


def test_a_hard_link_in_a_pipe_reaches_far_back(routed):
    tar, large = far_links()
    assert routed("cat", "-", input=tar).stdout == b"AA" + large + b"CC" + large + b"F"


def test_without_temporary_space_only_the_far_links_fail(ringfeed):
    tar, large = far_links()
    result = ringfeed(
        "cat", "-", input=tar, env={**os.environ, "TMPDIR": "/no/such/place"}, status=2
    )
    assert result.stdout == b"AA" + large + b"CF"
    assert [line.split(": ")[1] for line in result.stderr.decode().splitlines()] == ["d", "e"]


def test_thousands_of_hard_links_each_find_their_target(routed):
    files = [(f"a/{i}", b"%d," % i) for i in range(2500)]
    links = [(f"b/{i}", hard_link(name)) for i, (name, _) in enumerate(reversed(files))]
    Path("x").write_bytes(gzip.compress(tar_of(files + links), 1))
    assert routed("cat", "x/b").stdout == b"".join(data for _, data in reversed(files))


def test_a_hard_link_to_nothing_fails_by_name(routed):
    Path("outside").write_text("secret")
    Path("x").write_bytes(tar_of({"link": hard_link("../outside"), "after": b"data"}))
    files, complaints = read(routed, "x", status=2)
    assert files == [("x/after", b"data")]
    assert "x/link: a hard link to a file that the archive lacks" in complaints


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_may_use_other_methods(routed, method):
    files = {**FEW, "empty": b"", "noise": noise(200_000)}
    Path("x").write_bytes(zip_of(files, method))
    assert read(routed, "x") == (under("x", files), "")


def test_a_zip_may_have_its_sizes_only_in_data_descriptors(routed):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    for method in zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2:
        out = Pipe()
        with zipfile.ZipFile(out, "w", method) as archive:
            for name, data in FEW.items():
                archive.writestr(name, data)
        assert out.getvalue().count(b"PK\7\x08") == len(FEW)
        Path("x").write_bytes(out.getvalue())
        assert read(routed, "x") == (under("x", FEW), "")


@functools.cache
def crowded_zip():
    return zip_of({f"{i}": b"%d," % i for i in range(66_000)}, zipfile.ZIP_STORED)


def test_a_zip_may_have_over_65535_entries(routed):
    Path("x").write_bytes(crowded_zip())
    assert routed("cat", "x").stdout == b"".join(b"%d," % i for i in range(66_000))


def test_zips_from_other_programs_keep_modes_and_times(routed):
    write_tree(Path("t"), FEW)
    os.chmod("t/a.dart", 0o751)
    os.symlink("a.dart", "t/link.dart")
    for name in FEW:
        os.utime(f"t/{name}", (1_600_000_001,) * 2)
    pipe(["zip", "-qry", "-fz", "zip64.zip", "t"])
    pipe(["bsdtar", "-a", "-cf", "bsd.zip", "t"])
    pipe(["sqlite3", "real.sqlar", "-Ac", "t"])
    pipe(["tar", "-czf", "gnu.tgz", "t"])
    Path("stub.zip").write_bytes(b"\x7fELF\0 a self-extractor" + Path("bsd.zip").read_bytes())
    for archive in "zip64.zip", "bsd.zip", "real.sqlar", "gnu.tgz", "stub.zip":
        with tarfile.open(fileobj=io.BytesIO(routed("cat", "--tar", archive).stdout)) as tar:
            found = {m.name: (m.mode, m.mtime, tar.extractfile(m).read()) for m in tar}
        assert found == {
            f"{archive}/t/{name}": (os.stat(f"t/{name}").st_mode & 0o7777, 1_600_000_001, data)
            for name, data in FEW.items()
        }


def test_a_large_window_is_refused_with_the_flag_that_allows_it(routed):
    Path("long").write_bytes(pipe(["zstd", "-1", "--long=31", "--single-thread"], tar_of(FEW)))
    # xz states its dictionary in the first block's header, which has a CRC of its own.
    xz = bytearray(compressed_tar("xz", True))
    xz[16] = 34  # 512 MiB
    xz[20:24] = zlib.crc32(xz[12:20]).to_bytes(4, "little")
    Path("wide").write_bytes(xz)
    for name in "long", "wide":
        assert b"--max-window" in routed("cat", name, status=2).stderr
        assert read(routed, "--max-window=2G", name) == (under(name, FEW), "")


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_compressed_file_that_is_no_tar_is_an_archive_of_one(routed, suffix):
    for data in b"", b"var a;", bytes(5000), noise(1000) * 600:
        Path(f"a.dart.{suffix}").write_bytes(COMPRESSORS[suffix](data))
        assert read(routed, f"a.dart.{suffix}") == ([(f"a.dart.{suffix}/a.dart", data)], "")
    assert b" 600000 " in b" " + routed("ls", "-l", f"a.dart.{suffix}").stdout


def test_what_only_resembles_an_archive_is_a_plain_file(routed):
    files = {
        "bzip": b"BZh91AY&SY is how bzip2 starts\n",
        "bzip-latin-1": b"BZh is caf\xe9\n",
        "zip": b"PK is how a zip starts\n",
        "sqlite": b"SQLite format 3 is how a database starts\n",
        "ustar": b"x" * 257 + b"ustar  " + b"x" * 300,
        "cpio": b"070701 is how a cpio starts\n",
        "dates": b"070701;M\xfcller\n" * 10,
        "numbers": struct.pack("<16i", 93, 1, *[0] * 14),
        "._a.jar": b"\0\5\x16\7\0\2\0\0Mac OS X",
        "compress": b"\x1f\x9d\xff and more",
        "number": (0x5D).to_bytes(64, "little"),
        "script": b"#!/bin/sh\necho PK\n",
        "program": b"\x7fELF\0" + zip_of(FEW) + b"is among its data",
        "windows": b"MZ" + noise(5000),
        "zeros": bytes(10240),
        "empty": b"",
    }
    write_tree(Path(), files)
    with sqlite3.connect("other.db") as database:
        database.execute("CREATE TABLE other(a)")
    files["other.db"] = Path("other.db").read_bytes()
    assert read(routed, *files) == (list(files.items()), "")
    assert routed("cat", "-", input=files["other.db"]).stdout == files["other.db"]


def test_an_archive_may_be_empty(routed):
    files = {"a.tar": bytes(10240), "b": gzip.compress(bytes(10240)), "c": zip_of({})}
    write_tree(Path(), files)
    Path("nothing").mkdir()
    routed("pack", "-o", "d", "nothing")
    result = routed("cat", *files, "d", write_sqlar("e", {}))
    assert (result.stdout, result.stderr) == (b"", b"")


def test_a_listing_of_a_zip_reads_no_member(routed):
    Path("x").write_bytes(flipped(zip_of(FEW), 50))
    assert routed("ls", "x").stdout.decode().split() == [f"x/{name}" for name in FEW]
    routed("cat", "x", status=2)


def test_a_large_member_of_a_plain_tar_is_passed_over_exactly(routed):
    tar = tar_of({"large": noise(1000) * 1500, "after": b"data"})
    Path("x").write_bytes(tar)
    Path("cut").write_bytes(tar[:1_400_000])
    assert routed("cat", "x/after").stdout == b"data"
    assert b"cut: the archive is cut short" in routed("ls", "cut", status=2).stderr


def test_an_sqlite_archive_with_changes_in_its_log_is_refused(routed):
    database = sqlite3.connect(write_sqlar("x", FEW), isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("DELETE FROM sqlar WHERE name = 'a.dart'")
    assert b"unfinished journal or log" in routed("cat", "x", status=2).stderr
    database.close()
    assert routed("ls", "x").stdout == b"x/lib/b.dart\nx/lib/c.txt\n"
