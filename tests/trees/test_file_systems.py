"""File systems that list, read or cache in their own ways. Mounting them needs root."""

import contextlib
import ctypes
import json
import mmap
import os
import random
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from trees.odd_fs import DT_DIR, DT_REG, DT_UNKNOWN, Node, directory
from trees.tools import listed, make_tree

DATA = random.Random(6).randbytes(700_001)


@contextlib.contextmanager
def mounted(path, *arguments):
    path.mkdir(exist_ok=True)
    result = subprocess.run(["mount", *arguments, path], capture_output=True, check=False)
    if result.returncode != 0:
        pytest.skip(f"mounting needs root: {result.stderr.decode().strip()}")
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


@pytest.fixture(scope="module")
def ext4(tmp_path_factory):
    """Made without the feature `filetype`, so it lists every entry as DT_UNKNOWN."""
    if os.geteuid() != 0:
        pytest.skip("mounting needs root")
    base = tmp_path_factory.mktemp("ext4")
    make = ["mkfs.ext4", "-q", "-b", "4096", "-O", "^filetype,^has_journal", base / "image", "32M"]
    subprocess.run(make, capture_output=True, check=True)
    with mounted(base / "mount", "-o", "loop", base / "image") as path:
        yield path


def test_entries_of_unknown_type_give_the_same_files(each_way, ext4, tmp_path):
    files = {"a-b.c": "1", "a/b.c": "2", "a0.c": "3", "d.c/e.h": "4"}
    root = make_tree(ext4 / tmp_path.name, files)
    (root / "link.c").symlink_to("a")
    os.mkfifo(root / "fifo.c")
    assert each_way("cat", root).stdout == b"1234"
    assert listed(each_way, root, "--ext", "c", "-L") == ["a-b.c", "a/b.c", "a0.c", "link.c/b.c"]


def test_types_may_become_unknown_in_the_middle_of_a_listing(each_way, fuse):
    children = {}
    for i in range(150):
        file = Node(data=b"%d " % i)
        kinds = [file, directory({"f": file}), Node(stat.S_IFLNK | 0o777, b"000")]
        children[f"{i:03}"] = kinds[i % 3]
        kinds[i % 3].listed_as = DT_UNKNOWN if i >= 70 else None
    expected = b"".join(b"%d " % i for i in range(150) if i % 3 != 2)
    assert each_way("cat", fuse(children)).stdout == expected


def odd_files():
    return {
        "1-drips": Node(data=DATA[:100], most_per_read=7),
        "2-pours": Node(data=DATA, most_per_read=30_000),
        "3-grew": Node(data=DATA, stated_size=100_000),
        "4-shrank": Node(data=DATA[:300_000], stated_size=600_000),
        "5-sizeless": Node(data=DATA[:5000], stated_size=0, most_per_read=4096),
    }


def test_short_reads_and_stale_sizes_lose_nothing(each_way, fuse):
    files = odd_files()
    root = fuse(files)
    expected = b"".join(file.data for file in files.values())
    assert each_way("cat", root).stdout == expected
    assert each_way("cat", *(root / name for name in files)).stdout == expected
    listing = "\n".join(f"fuse/{name}" for name in files).encode()
    assert each_way("cat", "--files-from", "-", cwd=root.parent, input=listing).stdout == expected


def test_short_reads_lose_nothing_when_reached_from_a_local_tree(each_way, fuse, tmp_path):
    root = fuse({"f": Node(data=DATA[:100], most_per_read=7)})
    assert each_way("cat", tmp_path).stdout == DATA[:100]
    local = make_tree(tmp_path / "local", {"a": "a"})
    (local / "link").symlink_to(root / "f")
    assert each_way("cat", "-L", local).stdout == b"a" + DATA[:100]


def test_short_reads_lose_nothing_under_an_overlay(each_way, fuse, tmp_path):
    files = odd_files()
    layers = f"lowerdir={fuse(files)}:{make_tree(tmp_path / 'empty', {})}"
    with mounted(tmp_path / "view", "-t", "overlay", "-o", layers, "overlay") as root:
        assert each_way("cat", root).stdout == b"".join(file.data for file in files.values())


def test_a_file_that_hides_its_size_is_still_held_to_the_limit(each_way, fuse):
    root = fuse({"a": Node(data=DATA, stated_size=0), "b": Node(data=b"b")})
    result = each_way("cat", "--max-file-size", "600K", root, status=2)
    assert result.stdout == b"b"
    assert b"/a: " in result.stderr


def test_procfs_files_arrive_whole(each_way):
    # With its many mappings, a waiting Python has an smaps of many pages that come one at a time.
    command = [sys.executable, "-c", "print(flush=True); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        root = Path(f"/proc/{process.pid}")
        found = each_way("cat", "--glob", "/smaps", root).stdout
        expected = (root / "smaps").read_bytes()
        process.communicate(b"\n")
    assert len(found) > 8192
    assert found.count(b"\n") == expected.count(b"\n")


CHANGED = {
    "file removed": Node(gone=True),
    "directory removed": directory({}, gone=True),
    "file now a directory": directory({}, listed_as=DT_REG),
    "directory now a FIFO": Node(stat.S_IFIFO | 0o644, listed_as=DT_DIR),
    "file now a FIFO": Node(stat.S_IFIFO | 0o644, listed_as=DT_REG),
    "file now a socket": Node(stat.S_IFSOCK | 0o644, listed_as=DT_REG),
    "file now a link": Node(stat.S_IFLNK | 0o777, b"a.dart", listed_as=DT_REG),
    "directory now a link": Node(stat.S_IFLNK | 0o777, b".", listed_as=DT_DIR),
    "removed, type unknown": Node(gone=True, listed_as=DT_UNKNOWN),
    "read fails": Node(data=DATA, fails_at=0),
    "read fails midway": Node(data=DATA, fails_at=200_000, most_per_read=50_000),
    "listing fails": directory({}, fails_at=0),
}


@pytest.mark.parametrize("change", CHANGED)
def test_what_changes_after_the_listing_is_accounted_for(each_way, fuse, change):
    root = fuse({"a.dart": Node(data=b"a"), "x.dart": CHANGED[change], "z.dart": Node(data=b"z")})
    result = each_way("lex", "--json", root, status=None)
    totals = json.loads(result.stdout)
    assert (totals["files"], totals["bytes"], totals["failed"] + totals["skipped"]) == (2, 2, 1)
    if "now" not in change or totals["failed"]:
        assert result.returncode == 2
        assert b"/x.dart" in result.stderr


def keep_only_the_first_page(path):
    with path.open("rb", buffering=0) as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)  # No read-ahead.
        file.read(1)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY) as view:
            start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(view)))
            cached = ctypes.create_string_buffer(len(view) // mmap.PAGESIZE + 1)
            assert ctypes.CDLL(None).mincore(start, ctypes.c_size_t(len(view)), cached) == 0
    assert cached.raw.rstrip(b"\0") == b"\1"


@pytest.mark.parametrize("overlay", [False, True], ids=["ext4", "overlayfs"])
def test_a_file_with_only_its_first_page_cached_arrives_whole(each_way, ext4, tmp_path, overlay):
    files = {str(size): DATA[:size] for size in (20_000, 4097, 700_001, 8192)}
    lower = make_tree(ext4 / tmp_path.name / "lower", files)
    layers = f"lowerdir={lower}:{make_tree(lower.with_name('empty'), {})}"
    view = mounted(tmp_path / "view", "-t", "overlay", "-o", layers, "overlay")
    with view if overlay else contextlib.nullcontext(lower) as root:
        for name in files:
            keep_only_the_first_page(lower / name)
        assert each_way("cat", root).stdout == b"".join(files.values())


def test_one_file_system_stops_at_mounts_and_at_links_onto_them(each_way, tmp_path):
    make_tree(tmp_path, {"a": "", "z/z": ""})
    with mounted(tmp_path / "mount", "-t", "tmpfs", "tmpfs") as inner:
        make_tree(inner, {"d/f": ""})
        (tmp_path / "link").symlink_to("mount/d")
        assert listed(each_way, tmp_path) == ["a", "mount/d/f", "z/z"]
        assert listed(each_way, tmp_path, "--one-file-system", "-L") == ["a", "z/z"]
        assert listed(each_way, inner, "--one-file-system") == ["d/f"]
