"""Tars that are long enough to be read in slices, or to get a thread that decodes."""

import random
import subprocess
import tarfile
from pathlib import Path

import pytest
from archive_samples import COMPRESSORS, flipped, hard_link, noise, read, tar_of, under

SLICE = 768 << 10
DIALECTS = [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT]


@pytest.fixture(autouse=True)
def in_a_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def members(seed, count=400):
    """Long names make headers of several blocks, and inner tars make headers that are none."""
    numbers = random.Random(seed)
    files = {}
    for i in range(count):
        size = numbers.choice([0, 512, numbers.randrange(40_000)])
        if i % 100 == 50:
            size = numbers.choice([200_000, SLICE, 3 * SLICE + 1])
        content = noise(size, i)
        if i % 100 == 20:
            content = tar_of({f"inner{n}": noise(600, n) for n in range(700)})
        files[f"{i:03}/" + "n" * numbers.choice([1, 150, 3000])] = content
    return files


FILES = members(0)
TAR = tar_of(FILES)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("jobs", [1, 2, 256])
def test_a_plain_tar_is_the_same_for_any_number_of_workers(ringfeed, route, dialect, jobs):
    files = members(jobs)
    Path("a.tar").write_bytes(tar_of(files, dialect))
    assert read(ringfeed, *route, f"-j{jobs}", "a.tar") == (under("a.tar", files), "")
    assert len(ringfeed("ls", *route, f"-j{jobs}", "a.tar").stdout.splitlines()) == len(files)


@pytest.mark.parametrize("blocks", range(-4, 2))
def test_headers_may_lie_across_the_end_of_a_slice_or_of_a_chunk(ringfeed, blocks):
    files = {f"{i:02}" * 300: noise((1 << 18) - 1536 + 512 * blocks) for i in range(20)}
    Path("a.tar").write_bytes(tar_of(files))
    assert read(ringfeed, "-j2", "a.tar") == (under("a.tar", files), "")
    Path("a.tar.lz4").write_bytes(COMPRESSORS["lz4"](tar_of(files)))
    assert read(ringfeed, "a.tar.lz4") == (under("a.tar.lz4", files), "")


def with_odd_member(odd):
    items = list(FILES.items())
    return tar_of([*items[:250], ("odd", odd), *items[250:]])


def start_of(name):
    return TAR.index(name[:4].encode() + b"n") // 512 * 512


SHORT = next(name for name in list(FILES)[200:] if len(name) < 10 and FILES[name])
ODD_TARS = {
    "a hard link": lambda: with_odd_member(hard_link(SHORT)),
    "a FIFO": lambda: with_odd_member({"type": tarfile.FIFOTYPE}),
    "a second tar": lambda: TAR + TAR,
    "garbage at the end": lambda: TAR + noise(SLICE),
    "no end blocks": lambda: TAR[:-1024],
    "a cut in a member": lambda: TAR[: start_of(SHORT) + 513],
    "a cut in a header": lambda: TAR[: start_of(SHORT) + 100],
    "a damaged header": lambda: flipped(TAR, start_of(SHORT)),
}


# A pipe is read by one job, and with one job nothing decodes beside it.
@pytest.mark.parametrize("what", ODD_TARS)
@pytest.mark.parametrize("suffix", ["", "zst"])
def test_what_is_odd_reads_as_it_does_on_one_thread(ringfeed, what, suffix):
    data = COMPRESSORS.get(suffix, bytes)(ODD_TARS[what]())
    Path("a").write_bytes(data)
    alone = ringfeed("cat", "--tar", "-j1", "-", input=data, status=None)
    assert len(alone.stdout) > 2 * SLICE
    assert bool(alone.stderr) == (what not in ("a hard link", "a FIFO", "a second tar"))
    with open("a", "rb") as file:
        for source in {"stdin": file}, {"input": data}:
            shared = ringfeed("cat", "--tar", "-j8", "-", status=alone.returncode, **source)
            assert shared.stderr == alone.stderr
            assert hash(shared.stdout) == hash(alone.stdout)


@pytest.mark.parametrize("suffix", ["gz", "zst", "lz4"])
def test_a_compressed_tar_arrives_whole_and_a_late_checksum_still_counts(ringfeed, suffix):
    name, data = f"a.tar.{suffix}", COMPRESSORS[suffix](TAR)
    Path(name).write_bytes(data)
    assert read(ringfeed, name) == (under(name, FILES), "")
    Path(name).write_bytes(flipped(data, len(data) - (6 if suffix == "gz" else 2)))
    assert b"did not pass its checksum" in ringfeed("cat", name, status=2).stderr


def rewritten(offset, text, signed=False):
    """The tar with a field of one header changed, and that header's checksum made again."""
    start = start_of(SHORT)
    header = bytearray(TAR[start : start + 512])
    header[offset : offset + len(text)] = text
    header[148:156] = b" " * 8
    total = sum(byte - 256 * (signed and byte > 127) for byte in header)
    header[148:156] = b"%06o\0 " % total
    return TAR[:start] + header + TAR[start + 512 :]


def test_a_checksum_of_signed_bytes_is_no_damage(ringfeed):
    Path("a.tar").write_bytes(rewritten(265, b"\xe9", signed=True))
    assert read(ringfeed, "a.tar") == (under("a.tar", FILES), "")


@pytest.mark.parametrize(("offset", "text"), [(136, b"-0000000001"), (156, b"?")])
def test_a_header_that_would_be_refused_as_the_first_is_read_later(ringfeed, offset, text):
    Path("a.tar").write_bytes(rewritten(offset, text))
    assert read(ringfeed, "a.tar") == (under("a.tar", FILES), "")


@pytest.mark.parametrize(
    ("what", "message"),
    [
        ("a cut in a header", "the archive is cut short"),
        ("no end blocks", "the archive is cut short"),
        ("a damaged header", f"a damaged tar header follows member {list(FILES).index(SHORT)}"),
    ],
)
def test_damage_among_ordinary_members_is_named(ringfeed, what, message):
    Path("a.tar").write_bytes(ODD_TARS[what]())
    assert ringfeed("ls", "a.tar", status=2).stderr.decode() == f"ringfeed: a.tar: {message}\n"


def bytes_read_by(argv):
    script = '"$@" >/dev/null && grep rchar /proc/$$/io'  # A shell adds up those of its children.
    return int(subprocess.check_output(["bash", "-c", script, "bash", *argv]).split()[1])


def test_large_members_are_read_once_and_only_if_they_are_wanted(ringfeed):
    files = {f"{i:02}": noise(3 << 20, i) for i in range(20)}
    size = Path("a.tar").write_bytes(tar_of(files))
    assert read(ringfeed, "-j16", "a.tar") == (under("a.tar", files), "")
    assert bytes_read_by(ringfeed.argv("ls", "-j16", "a.tar")) < size / 10
    assert size < bytes_read_by(ringfeed.argv("cat", "-j16", "a.tar")) < size * 1.1
