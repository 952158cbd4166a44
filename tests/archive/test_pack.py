"""`ringfeed pack` and `ringfeed verify`, and what is special in reading a pack."""

import os
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from archive_samples import (
    COMPRESSORS,
    FEW,
    VARIED,
    flipped,
    noise,
    pipe,
    read,
    seek_table,
    source_text,
    tar_of,
    under,
    untar,
    write_tree,
    zip_of,
)

pytest_plugins = ["archive_fixtures"]
pytestmark = pytest.mark.usefixtures("in_scratch_directory")

KEPT = Path(__file__).parent / "kept"

# What kept/version-1.tar.zst and kept/version-1.sqlar hold: content, mode and time by name.
KEPT_FILES = {
    "bin/run": (b"#!/bin/sh\n", 0o755, 1_700_000_000_000_000_000),
    "empty": (b"", 0o600, 0),
    "lib/before-1970.dart": (b"var a;\n", 0o644, -1_500_000_000),
    "lib/in-pieces.dart": (b"var piece;\n" * 2000, 0o644, 1_700_000_000_123_456_789),
    "lib/" + "d" * 90 + "/" + "split" * 10: (b"prefix\n", 0o644, 9_000_000_000_000_000_000),
    "lib/" + "é" * 100: (b"long name\n", 0o444, 1_000_000_000),
}

# Enough names for the index to have several pages.
MANY = {f"d{i // 50:02}/{'n' * 150}{i:04}": b"%d," % i for i in range(1200)}


def describe(root):
    files = {str(p.relative_to(root)): p for p in root.rglob("*") if p.is_file()}
    return {
        name: (path.read_bytes(), path.stat().st_mode & 0o7777, path.stat().st_mtime_ns)
        for name, path in files.items()
    }


def pack_of(routed, files, *flags):
    """Packs the files as x, under their own names."""
    Path("source.tar").write_bytes(tar_of(files))
    routed("pack", "-o", "x", *flags, "-", input=Path("source.tar").read_bytes())
    return Path("x").read_bytes()


@pytest.mark.parametrize("program", ["tar", "bsdtar"])
@pytest.mark.parametrize("kind", ["pack", "tar"])
def test_tar_restores_the_same_bytes_modes_and_times(ringfeed, program, kind):
    root = write_tree(Path("t"), {**VARIED, os.fsdecode(b"\xff" * 150): b"raw", "a\nb": b"line"})
    os.chmod(root / "lib/n1.bin", 0o751)
    os.utime(root / "lib/n1.bin", ns=(0, 1_234_567_890_123_456_789))
    os.utime(root / "lib/n0.bin", (0, 1_000_000_000))
    os.utime(root / "lib/n511.bin", (0, -86400))
    ringfeed("pack", "-o", "x", f"--format={kind}", root)
    Path("out").mkdir()
    pipe([program, "-xpf", "x", "-C", "out"], env={**os.environ, "LC_ALL": "C"})
    assert describe(Path("out/t")) == describe(root)


def test_a_pack_is_seekable_zstd_whose_frames_hold_whole_members(ringfeed):
    files = {**{f"f{i:02}": noise(3000, i) for i in range(40)}, "z": noise(200_000)}
    pack = pack_of(ringfeed, files, "--frame-size=16K")
    pipe(["zstd", "-t", "x"])
    *frames, end, index = seek_table(pack)
    contents = [pipe(["zstd", "-d"], pack[at : at + size]) for at, size, _ in [*frames, end]]
    assert [len(content) for content in contents] == [frame[2] for frame in [*frames, end]]
    assert [len(untar(content + bytes(1024))) for content in contents[:10]] == [4] * 10
    assert [len(content) for content in contents[10:]] == [65536, 65536, 65536, 4096, 1024]
    assert pack[index[0] + 8 : index[0] + 20] == b"ringfeed\1\0\0\0"
    assert read(ringfeed, "x") == (under("x", files), "")


def test_sqlite3_extracts_what_was_packed_as_sqlar(ringfeed):
    root = write_tree(Path("t"), VARIED)
    ringfeed("pack", "-o", "x", "--format=sqlar", "--mtime=1000", root)
    assert pipe(["sqlite3", "x", "PRAGMA integrity_check"]) == b"ok\n"
    Path("out").mkdir()
    pipe(["sqlite3", "../x", "-Ax"], cwd="out")
    assert describe(Path("out/t")) == {n: (data, 0o644, 10**12) for n, data in VARIED.items()}


@pytest.mark.parametrize("flags", ["--frame-size=8K", "--format=tar", "--format=sqlar"])
def test_the_bytes_depend_on_neither_threads_nor_checkout(routed, flags):
    write_tree(Path("one"), VARIED)
    write_tree(Path("two"), dict(reversed(VARIED.items())))
    os.chmod("two/lib/n1.bin", 0o660)
    routed("pack", "-C", "one", "-o", "../a", flags, "-j1", "--mtime=@86400", ".")
    routed(
        "pack", "-C", "two", "-o", "../b", flags, "-j5", "--mtime=1970-01-02", "--unordered", "."
    )
    assert Path("a").read_bytes() == Path("b").read_bytes()


def test_a_higher_level_makes_a_smaller_pack(ringfeed):
    files = {"a": source_text(5000)}
    assert len(pack_of(ringfeed, files, "--level=15")) < len(pack_of(ringfeed, files, "--level=1"))


def test_any_source_can_be_packed_under_the_names_that_ls_prints(routed):
    write_tree(Path("t"), FEW)
    Path("z.zip").write_bytes(zip_of(FEW))
    Path("in").mkdir()
    routed("pack", "-C", "in", "-o", "x", "--ext=txt", "../z.zip", "./../t", Path("t").resolve())
    names = ["z.zip/lib/c.txt", "t/lib/c.txt", f"{os.getcwd()[1:]}/t/lib/c.txt"]
    assert routed("ls", "in/x").stdout.decode().split() == [f"in/x/{name}" for name in names]
    assert routed("cat", "in/x/t/lib/c.txt").stdout == FEW["lib/c.txt"]


@pytest.mark.parametrize("flags", [[], ["--archives"], ["--max-file-size=1000"]])
def test_a_pack_inside_its_source_leaves_itself_out(ringfeed, flags):
    files = {**FEW, "lib/x.tar.zst": b"only its namesake\n", "noise": noise(900)}
    if "--archives" in flags:  # It would be an error, being no archive.
        del files["lib/x.tar.zst"]
    write_tree(Path(), files)
    ringfeed("pack", "-o", "x.tar.zst", *flags, ".")
    first = Path("x.tar.zst").read_bytes()
    assert b"left out" in ringfeed("pack", "-o", "lib/../x.tar.zst", *flags, ".").stderr
    assert Path("x.tar.zst").read_bytes() == first
    assert read(ringfeed, "x.tar.zst")[0] == under("x.tar.zst", files)
    assert b"cannot also be a source" in ringfeed("pack", "-o", "noise", "noise", status=2).stderr


def test_redirected_output_is_left_out_too(ringfeed):
    write_tree(Path(), FEW)
    with open("x", "wb") as out:
        ringfeed("pack", "-o", "-", ".", stdout=out)
    assert read(ringfeed, "x")[0] == under("x", FEW)


def test_an_unreadable_input_keeps_the_old_pack_unless_told_to_go_on(ringfeed):
    write_tree(Path("t"), FEW)
    Path("x").write_bytes(b"old")
    complaints = ringfeed("pack", "-o", "x", "missing", "t", status=2).stderr
    assert b"missing" in complaints and b"--keep-going" in complaints
    assert Path("x").read_bytes() == b"old"
    ringfeed("pack", "-o", "x", "--keep-going", "missing", "t", status=2)
    assert read(ringfeed, "x")[0] == under("x/t", FEW)


def test_tainted_files_are_never_packed(ringfeed):
    data = COMPRESSORS["gz"](tar_of(FEW))
    Path("bad").write_bytes(flipped(data, len(data) - 6))
    ringfeed("pack", "-o", "x", "--keep-going", "bad", status=2)
    assert os.listdir() == ["bad"]


@pytest.mark.parametrize("kind", ["pack", "tar", "sqlar"])
def test_a_failed_write_leaves_the_old_file_whole(ringfeed, kind):
    write_tree(Path("t"), {f"f{i}": noise(100_000, i) for i in range(30)})
    Path("x").write_bytes(b"old")
    arguments = ringfeed.argv("pack", "-o", "x", f"--format={kind}", "-")
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # The limit also binds shared memory, so it is lowered once the feed has made its own.
        tar = pipe(["tar", "-c", "t"])
        process.stdin.write(tar[:200_000])
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
        complaints = process.communicate(tar[200_000:])[1]
    assert (process.returncode, complaints) == (2, b"ringfeed: x: File too large\n")
    assert Path("x").read_bytes() == b"old" and sorted(os.listdir()) == ["t", "x"]
    if kind != "sqlar":
        full = ringfeed("pack", "-o", "/dev/full", f"--format={kind}", "t", status=2)
        assert b"No space left" in full.stderr


def test_a_kill_leaves_the_old_file_whole_and_nothing_else(ringfeed):
    Path("x").write_bytes(b"old")
    tar = tar_of({f"f{i}": noise(100_000, i) for i in range(60)})
    arguments = ringfeed.argv("pack", "-o", "x", "--frame-size=4K", "-")
    with subprocess.Popen(arguments, stdin=subprocess.PIPE) as process:
        process.stdin.write(tar[:-1024])
        process.stdin.flush()
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert Path("x").read_bytes() == b"old" and os.listdir() == ["x"]


def test_replacing_a_pack_keeps_its_mode_and_the_link_to_it(ringfeed):
    write_tree(Path("t"), FEW)
    Path("real").touch(0o600)
    os.symlink("real", "link")
    ringfeed("pack", "-o", "link", "t")
    assert os.path.islink("link") and os.stat("real").st_mode & 0o777 == 0o600
    ringfeed("verify", "real")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("", "-o"),
        ("-o x --level=0", "--level"),
        ("-o x --level=23", "--level"),
        ("-o x --format=tar --level=1", "--level"),
        ("-o x --format=rar", "--format"),
        ("-o x --frame-size=65M", "--frame-size"),
        ("-o x --mtime=2023-02-30", "--mtime"),
        ("-o x --mtime=99999999999999", "--mtime"),
        ("-o - --format=sqlar", "regular file"),
        ("-o t", "Is a directory"),
        ("-o no/x", "No such file"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(ringfeed, flags, complaint):
    write_tree(Path("t"), FEW)
    assert complaint in ringfeed("pack", *flags.split(), "t", status=2).stderr.decode()
    assert os.listdir() == ["t"]


def test_only_the_frames_that_are_needed_are_decoded(routed):
    files = {f"f{i}.{'dart' if i else 'txt'}": noise(3000, i) for i in range(4)}
    pack = pack_of(routed, files, "--frame-size=4K")
    Path("x").write_bytes(flipped(pack, 1000))
    assert len(routed("ls", "-l", "x").stdout.splitlines()) == 4
    assert routed("cat", "x/f1.dart").stdout == files["f1.dart"]
    assert routed("cat", "--shard=1/2", "x").stdout == files["f1.dart"] + files["f3.dart"]
    del files["f0.txt"]
    assert read(routed, "--ext=dart", "x") == (under("x", files), "")
    delivered, complaints = read(routed, "x", status=2)
    assert delivered == under("x", files) and "x/f0.txt: the data is damaged" in complaints


@pytest.mark.parametrize("order", [sorted, lambda items: sorted(items, key=lambda i: i[1][::-1])])
def test_a_name_is_found_on_any_page_whatever_the_order(ringfeed, order):
    pack_of(ringfeed, order(MANY.items()), "--frame-size=16K")
    found = ringfeed("cat", *(f"x/{name}" for name in MANY)).stdout
    assert found == b"".join(MANY.values())
    assert len(ringfeed("ls", *(f"x/d{i:02}" for i in range(24))).stdout.split()) == len(MANY)


@pytest.mark.parametrize("where", ["directory", "page"])
def test_a_damaged_index_is_an_error_and_loses_no_file(routed, where):
    pack = pack_of(routed, MANY, "--frame-size=16K")
    offset, size, _ = seek_table(pack)[-1]
    Path("x").write_bytes(flipped(pack, offset + (40 if where == "directory" else size // 2)))
    files, complaints = read(routed, "x", status=2)
    assert files == under("x", MANY) and "x: its index is damaged" in complaints
    shards = [read(routed, f"--shard={i}/2", "x", status=2)[0] for i in range(2)]
    assert sorted(shards[0] + shards[1]) == files


def test_an_index_cannot_rename_what_the_tar_holds(routed):
    honest = pack_of(routed, {"a": b"data"})
    other = pack_of(routed, {"b": b"data"})
    ours, theirs = seek_table(honest), seek_table(other)
    table = b"".join(struct.pack("<II", *frame[1:]) for frame in [*ours[:2], theirs[2]])
    Path("x").write_bytes(honest[: ours[2][0]] + other[theirs[2][0] : -33] + table + other[-9:])
    files, complaints = read(routed, "x", status=2)
    assert files == [] and "does not match its tar headers" in complaints


def test_a_pack_of_a_later_version_is_read_as_a_tar(routed, ringfeed):
    pack = pack_of(routed, FEW)
    Path("x").write_bytes(flipped(pack, seek_table(pack)[-1][0] + 16, 1))
    files, complaints = read(routed, "x")
    assert files == under("x", FEW) and "read as a plain tar" in complaints
    assert b"version 3" in ringfeed("verify", "x", status=2).stderr


def test_verify_passes_a_whole_pack_and_nothing_less(ringfeed):
    pack = pack_of(ringfeed, FEW, "--frame-size=1K")
    total = sum(map(len, FEW.values()))
    assert ringfeed("verify", "x").stdout.decode() == f"x: ok, 3 files, {total} bytes\n"
    frames = seek_table(pack)
    index, table = frames[-1][0], frames[-1][0] + frames[-1][1]
    places = [*range(index, index + 24), *range(table, len(pack)), table - 1]
    places += [at + part for at, size, _ in frames for part in (0, size // 2, size - 1)]
    variants = {f"flip{at}": flipped(pack, at) for at in places}
    variants |= {f"cut{at}": pack[:at] for at in (0, index, table, len(pack) - 1)}
    variants |= {"longer": pack + b"\0", "tar": COMPRESSORS["zst"](tar_of(FEW))}
    write_tree(Path(), variants)
    result = ringfeed("verify", *variants, "missing", ".", "x", status=2)
    assert result.stdout.startswith(b"x: ok") and result.stdout.count(b"\n") == 1
    assert all(f" {name}" in result.stderr.decode() for name in variants)


@pytest.mark.parametrize("name", ["version-1.tar.zst", "version-1.sqlar"])
def test_what_the_first_release_wrote_is_still_read(routed, ringfeed, name):
    result = routed("cat", "--tar", "-C", KEPT, name)
    assert result.stderr == b""
    pipe(["tar", "-xp", "--strip-components=1"], result.stdout)
    unit = 10**9 if name.endswith("sqlar") else 1
    assert describe(Path()) == {
        name: (data, mode, time // unit * unit) for name, (data, mode, time) in KEPT_FILES.items()
    }
    if unit == 1:
        ringfeed("verify", KEPT / name)


@pytest.mark.parametrize("kind", ["pack", "tar", "sqlar"])
def test_a_file_that_is_given_twice_is_packed_once(ringfeed, kind):
    write_tree(Path("src"), FEW)
    result = ringfeed("pack", "--format", kind, "-o", "p", "src", "./src", "src//lib")
    assert b"given twice, and packed once: 5" in result.stderr
    assert read(ringfeed, "p") == (under("p/src", FEW), "")


def test_a_tar_that_was_added_to_keeps_each_version_in_its_order(ringfeed):
    versions = [("a", b"old"), ("a", b"new"), ("a", b"old")]
    ringfeed("pack", "-o", "p", "-", input=tar_of(versions))
    assert read(ringfeed, "p")[0] == [(f"p/{name}", data) for name, data in versions]
    result = ringfeed("pack", "-o", "q", "--format=sqlar", "-", input=tar_of(versions), status=2)
    assert b"two files of one name" in result.stderr


def test_two_files_that_would_have_one_name_are_refused(ringfeed):
    write_tree(Path(), {"a": b"outer", "d/a": b"inner"})
    complaints = ringfeed("pack", "-C", "d", "-o", "../p", "a", "../a", status=2).stderr
    assert b"../a: another file has gone into the archive as a" in complaints
    assert not Path("p").exists()


@pytest.mark.parametrize(
    ("arguments", "real"),
    [
        ("x.tar.gz", "a tar compressed with zstd"),
        ("x.ZIP", "a tar compressed with zstd"),
        ("x.tar", "a tar compressed with zstd"),
        ("x.tar.zst --format=tar", "a tar with no compression"),
        ("x.gz --format=sqlar", "an SQLite Archive"),
        *(
            (name, None)
            for name in (
                "x",
                "x.pack",
                "x.TAR.ZST",
                "x.tzst",
                "x.tar --format=tar",
                "x.sqlar --format=sqlar",
            )
        ),
    ],
)
def test_a_name_that_says_another_format_gets_a_warning(ringfeed, arguments, real):
    complaints = ringfeed(
        "pack", "-o", *arguments.split(), write_tree(Path("src"), FEW)
    ).stderr.decode()
    assert f"warning: despite its name, this is {real};" in complaints if real else not complaints
