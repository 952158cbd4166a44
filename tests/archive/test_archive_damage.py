"""Damaged and hostile archives, embedded and through the daemon."""

import os
import sqlite3
import struct
import tarfile
import zipfile
from pathlib import Path

import pytest
from archive_samples import (
    COMPRESSORS,
    FEW,
    flipped,
    noise,
    pipe,
    read,
    seek_table,
    tar_of,
    under,
    write_sqlar,
    write_tree,
    zip_of,
)

pytest_plugins = ["archive_fixtures"]
pytestmark = pytest.mark.usefixtures("in_scratch_directory")


def sample(routed, kind):
    """The bytes of a small archive, and the end of its name."""
    if kind == "zip":
        return zip_of(FEW), kind
    if kind == "sqlar":
        return write_sqlar(Path("sample"), FEW).read_bytes(), kind
    if kind == "own-tar":
        write_tree(Path("t"), {**FEW, "n" * 200: b"long"})
        return routed("cat", "--tar", "-C", "t", ".").stdout, "tar"
    if kind == "pack":
        write_tree(Path("t"), FEW)
        flags = ["--frame-size=1K", "--mtime=0"]
        return routed("pack", "-C", "t", "-o", "-", *flags, ".").stdout, "tar.zst"
    return COMPRESSORS.get(kind, bytes)(tar_of(FEW)), f"tar.{kind}".rstrip(".")


def read_variants(routed, variants, suffix):
    """Reads them all in one run. Gives each one's files, and the keys of those that failed."""
    write_tree(Path("v"), {f"{key:05}.{suffix}": data for key, data in variants.items()})
    files, complaints = read(routed, "--archives", "v", status=2)
    delivered = {key: {} for key in variants}
    for name, data in files:
        delivered[int(name[2:7])][name.partition(f".{suffix}/")[2]] = data
    errors = [line for line in complaints.splitlines() if "warning" not in line]
    return delivered, {int(line.split("v/")[1][:5]) for line in errors}


@pytest.mark.parametrize("kind", ["gz", "zst", "lz4", "xz", "bz2", "zip", "pack"])
def test_a_flipped_bit_anywhere_is_an_error_or_changes_nothing(routed, kind):
    data, suffix = sample(routed, kind)
    variants = {offset: flipped(data, offset, offset % 8) for offset in range(len(data))}
    delivered, failed = read_variants(routed, variants, suffix)
    assert [key for key in variants if key not in failed and delivered[key] != FEW] == []
    assert len(failed) > 0.7 * len(variants)  # The rest hit times, padding and the like.
    if kind in ("zip", "pack"):  # These check each file before they deliver it.
        assert all(FEW[name] == data for got in delivered.values() for name, data in got.items())


@pytest.mark.parametrize(
    "kind", ["", "own-tar", "gz", "zst", "lz4", "xz", "bz2", "zip", "sqlar", "pack"]
)
def test_a_cut_anywhere_is_an_error(routed, kind):
    data, suffix = sample(routed, kind)
    cuts = {*range(0, len(data), 1 + len(data) // 400), *range(0, len(data), 512)}
    cuts |= {*range(20), *range(len(data) - 20, len(data))}
    if kind == "pack":  # Without its index, or its seek table, it is still a whole .tar.zst.
        frames = seek_table(data)
        offset, size, _ = frames[-1]
        cuts = (cuts | {frame[0] for frame in frames}) - {offset, offset + size}
    _, failed = read_variants(routed, {cut: data[:cut] for cut in cuts}, suffix)
    assert failed == cuts


@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_a_cut_tar_is_an_error_even_if_its_compression_is_whole(routed, suffix):
    tar = tar_of({**FEW, "n" * 200: b"long"}, tarfile.PAX_FORMAT)
    variants = {cut: COMPRESSORS[suffix](tar[:cut]) for cut in range(0, len(tar), 512)}
    assert read_variants(routed, variants, f"tar.{suffix}")[1] == set(variants)


def test_files_that_came_before_a_failed_checksum_are_declared_tainted(routed):
    data = COMPRESSORS["gz"](tar_of(FEW))
    Path("bad").write_bytes(flipped(data, len(data) - 6))
    Path("good").write_bytes(data)
    files, complaints = read(routed, "bad", "good", status=2)
    assert files == under("bad", FEW) + under("good", FEW)
    assert "bad: its gzip data is damaged" in complaints
    assert "did not pass its checksum" in complaints and "good" not in complaints
    for command in ["ls", "bad"], ["lex", "bad"], ["cat", "bad/a.dart"]:
        routed(*command, status=2)


@pytest.mark.parametrize("victim", range(3))
@pytest.mark.parametrize("damage", ["flipped", "zeroed"])
def test_the_members_around_a_damaged_tar_header_still_arrive(routed, victim, damage):
    files = {"a": b"A" * 600, "b": b"", "c": b"C"}
    tar = tar_of(files)
    at = [0, 1536, 2048][victim]
    broken = (
        flipped(tar, at + 1) if damage == "flipped" else tar[:at] + bytes(512) + tar[at + 512 :]
    )
    Path("x.tar").write_bytes(broken)
    delivered, complaints = read(routed, "x.tar", status=2)
    del files["abc"[victim]]
    assert delivered == under("x.tar", files)
    assert "x.tar: " in complaints and "damaged" in complaints


@pytest.mark.parametrize("kind", ["gz", "zst", "zip", "sqlar", "pack"])
def test_a_member_over_the_size_limit_is_refused_and_the_rest_arrive(routed, kind):
    files = {"a": b"A" * 1000, "bomb": bytes(3 << 20), "c": bytes(1001), "d": b"D"}
    if kind == "sqlar":
        write_sqlar("x", files)
    elif kind == "pack":
        routed("pack", "-o", "../x", "-C", write_tree(Path("t"), files), ".")
    else:
        Path("x").write_bytes(zip_of(files) if kind == "zip" else COMPRESSORS[kind](tar_of(files)))
    delivered, complaints = read(routed, "--max-file-size=1000", "x", status=2)
    assert delivered == [("x/a", files["a"]), ("x/d", b"D")]
    assert "x/bomb" in complaints and "x/c" in complaints and "max-file-size" in complaints


def test_a_member_that_claims_a_terabyte_is_refused_from_its_header(routed):
    header = tarfile.TarInfo("huge")
    header.size = 1 << 40
    Path("x").write_bytes(COMPRESSORS["gz"](header.tobuf() + bytes(4096)))
    complaints = routed("cat", "x", status=2).stderr.decode()
    assert "x/huge" in complaints and "max-file-size" in complaints and "cut short" in complaints


def test_a_lone_file_is_refused_without_being_decoded_to_its_end(routed):
    """It holds 64 GiB, and its last frame is damaged: to reach that would give another error."""
    frame = pipe(["zstd", "-1"], bytes(16 << 20))
    Path("zeros.zst").write_bytes(frame * 4096 + flipped(frame, len(frame) - 1))
    complaints = routed("cat", "--max-file-size=2M", "zeros.zst", status=2).stderr.decode()
    assert "max-file-size" in complaints and "damaged" not in complaints


@pytest.mark.parametrize("claimed", [0, 10, (1 << 20) + 1])
def test_a_member_must_have_the_size_that_its_index_claims(routed, claimed):
    data = bytearray(zip_of({"liar": bytes(1 << 20), "honest": b"data"}))
    struct.pack_into("<I", data, data.index(b"PK\1\2") + 24, claimed)
    Path("zip").write_bytes(data)
    with sqlite3.connect(
        write_sqlar("db", {"liar": bytes(1 << 20), "honest": b"data"})
    ) as database:
        database.execute("UPDATE sqlar SET sz = ? WHERE name = 'liar'", [claimed])
    files, complaints = read(routed, "zip", "db", status=2)
    assert files == [("zip/honest", b"data"), ("db/honest", b"data")]
    assert "zip/liar: the data is damaged" in complaints
    assert "db/liar: the data is damaged" in complaints


def test_zip_members_may_not_share_their_data(routed):
    data = zip_of({"a": noise(1000)})
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    record = b"PK\5\6" + struct.pack("<HHHHIIH", 0, 0, 500, 500, 500 * (end - start), start, 0)
    Path("x").write_bytes(data[:start] + data[start:end] * 500 + record)
    files, complaints = read(routed, "x", status=2)
    assert len(files) == 1 and "x: its zip directory is damaged" in complaints


def test_a_cut_zip_is_not_mistaken_for_a_zip_stored_inside_it(routed):
    data = zip_of({"inner.zip": zip_of(FEW), "more": noise(500)}, zipfile.ZIP_STORED)
    Path("x.zip").write_bytes(data[:-400])
    assert read(routed, "x.zip", status=2)[0] == []


def test_an_encrypted_member_fails_by_name(routed):
    write_tree(Path(), FEW)
    pipe(["zip", "-q", "-P", "password", "x.zip", "a.dart"])
    pipe(["zip", "-q", "x.zip", "lib/c.txt"])
    files, complaints = read(routed, "x.zip", status=2)
    assert files == [("x.zip/lib/c.txt", FEW["lib/c.txt"])]
    assert "x.zip/a.dart: it is encrypted" in complaints


def test_an_sqlar_that_is_an_endless_view_is_not_run(routed):
    with sqlite3.connect("x.sqlar") as database:
        database.execute(
            "CREATE VIEW sqlar AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
            "SELECT i rowid, i name, 0 mode, 0 mtime, 0 sz, x'' data FROM n"
        )
    assert b"no usable sqlar table" in routed("ls", "x.sqlar", status=2).stderr
    assert os.listdir() == ["x.sqlar"]


def test_rows_that_an_sqlite_archive_has_lost_are_an_error(ringfeed):
    path = write_sqlar(Path("a.sqlar"), {"a": b"1", "b": b"2"})
    data = bytearray(path.read_bytes())
    assert data[4100] == 2  # The table's count of cells.
    data[4100] = 1
    path.write_bytes(data)
    assert b"a.sqlar: " in ringfeed("cat", path, status=2).stderr


@pytest.mark.parametrize("data", [tar_of(FEW)[:300], b"\x1f\x8b"], ids=["tar", "gzip"])
def test_a_pipe_cut_within_its_first_block_is_an_error(ringfeed, data):
    assert ringfeed("ls", "-", input=data, status=2).stdout == b""


def test_the_tail_of_a_file_in_a_later_volume_is_not_taken_for_the_file(ringfeed):
    Path("big").write_bytes(noise(30000))
    pipe(["tar", "-cM", "-L", "20", "-f", "1.tar", "-f", "2.tar", "big"], b"")
    assert ringfeed("cat", "2.tar", status=2).stdout == b""


@pytest.mark.parametrize("sources", [["-"], ["--keep-going", "typo"]])
def test_a_pack_is_not_replaced_when_nothing_could_be_read(ringfeed, sources):
    Path("old").write_bytes(b"old")
    ringfeed("pack", "-o", "old", *sources, input=b"", status=2)
    assert Path("old").read_bytes() == b"old"


def test_piped_members_under_the_outputs_name_are_packed(ringfeed):
    ringfeed("pack", "-o", "out", "-", input=tar_of({"out/a": b"1"}))
    assert ringfeed("cat", "out").stdout == b"1"


def test_a_path_inside_an_archive_finds_untidy_names(ringfeed):
    write_tree(Path("t"), {"d/a": b"1", "d/b": b"2"})
    ringfeed("pack", "-o", "p", "t//d/a", "t/./d/b")
    assert ringfeed("ls", "p/t/d").stdout == b"p/t/d/a\np/t/d/b\n"
    Path("x.tar").write_bytes(tar_of({"t/./d/a": b"1", "t//d/b": b"2"}))
    assert ringfeed("cat", "x.tar/t/d").stdout == b"12"
