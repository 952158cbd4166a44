"""--git REV."""

import contextlib
import io
import json
import os
import random
import signal
import socket
import struct
import subprocess
import tarfile
import time
from pathlib import Path

import pytest
from trees.tools import commit_tree, git, listed, make_tree

rng = random.Random(1)
FILES = {f"many/{i}.dart": f"var v{i};\n".encode() for i in range(300)} | {
    "a-b": b"before the directory",
    "a/b": b"",
    "a0": b"after it",
    "large": rng.randbytes(3 << 20),
    "medium": rng.randbytes(100_000),
    "odd\n\udcff\tname": b"\0\r\n",
}
NAMES = sorted(FILES, key=os.fsencode)


def content_of(names):
    return b"".join(FILES[name] for name in names)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Its tag `first` holds FILES, a link and a submodule. HEAD and the work tree differ."""
    root = tmp_path_factory.mktemp("repository")
    (root / "link.dart").symlink_to("a0")
    commit_tree(root, FILES)
    git(root, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module.dart")
    git(root, "update-index", "--chmod=+x", "a0")
    git(root, "commit", "-qm", "submodule")
    git(root, "tag", "-am", "first", "first")
    make_tree(root, {"a0": "changed", "new/file": ""})
    git(root, "add", "a0", "new")
    git(root, "commit", "-qm", "second")
    make_tree(root, {"a0": "not committed"})
    git(root, "config", "uploadpack.allowFilter", "true")
    return root


def test_a_revision_gives_its_own_files_in_the_order_of_a_tree(each_way, repository):
    assert listed(each_way, repository, "--git", "first") == NAMES
    assert each_way("cat", "--git", "first", repository).stdout == content_of(NAMES)
    assert each_way("cat", "--git", "HEAD", "--glob", "a0", repository).stdout == b"changed"


def test_links_and_submodules_are_skipped_and_counted(each_way, repository):
    totals = json.loads(each_way("lex", "--json", "--git", "first", repository).stdout)
    assert (totals["files"], totals["tokens"], totals["skipped"]) == (300, 900, 2)


def test_a_subdirectory_a_tree_and_a_bare_repository_are_read(each_way, repository):
    assert listed(each_way, repository / "a", "--git", "first") == ["b"]
    assert listed(each_way, repository, "--git", "first:a") == ["b"]
    assert listed(each_way, repository / ".git", "--git", "first") == NAMES


def test_a_sha256_repository_is_read(each_way, tmp_path):
    root = commit_tree(tmp_path, {"a": "1", "b": "2"}, "--object-format=sha256")
    assert each_way("cat", "--git", "HEAD", root).stdout == b"12"


def test_files_have_their_mode_and_the_time_of_the_commit(each_way, repository):
    flags = ["--git", "first", "--glob", "/a?*", "."]
    output = each_way("cat", "--tar", *flags, cwd=repository).stdout
    when = int(git(repository, "log", "-1", "--format=%ct", "first"))
    with tarfile.open(fileobj=io.BytesIO(output)) as tar:
        found = [(member.mode, member.size, member.mtime) for member in tar]
    assert found == [(0o644, 20, when), (0o755, 8, when)]
    lines = each_way("ls", "-l", "--json", *flags, cwd=repository).stdout.splitlines()
    assert [json.loads(line)["size"] for line in lines] == [20, 8]


def test_filters_and_shards_agree_with_a_checkout(each_way, repository, tmp_path):
    checkout = make_tree(tmp_path, FILES)
    for flags in ["--exclude many", "--max-depth 1", "--glob many/1?.* --ext dart", "--shard 1/3"]:
        expected = listed(each_way, checkout, *flags.split())
        assert listed(each_way, repository, "--git", "first", *flags.split()) == expected


def test_blobs_over_the_size_limit_are_refused_and_the_rest_arrive(each_way, repository):
    result = each_way("cat", "--git", "first", "--max-file-size", "1K", repository, status=2)
    assert result.stdout == content_of(name for name in NAMES if name not in ("large", "medium"))
    assert b"/large: " in result.stderr
    assert b"/medium: " in result.stderr


def test_a_bad_revision_is_named_and_never_run(each_way, repository):
    for revision in ["nothing", "--full-tree", "$(touch ran)"]:
        result = each_way("ls", f"--git={revision}", repository, status=2)
        assert f"Not a valid object name {revision}".encode() in result.stderr
        assert result.stdout == b""
    assert not (repository / "ran").exists()


def test_a_source_that_the_revision_cannot_speak_for_says_so(each_way, repository, tmp_path):
    assert b"not a git repository" in each_way("ls", "--git", "HEAD", tmp_path, status=2).stderr
    assert b"no files here" in each_way("ls", "--git", "first", repository / "new").stderr
    assert each_way("cat", "--git", "first", repository / "a0", status=2).stdout == b""


def test_a_partial_clone_fetches_nothing_and_names_what_it_lacks(each_way, repository, tmp_path):
    git(tmp_path, "clone", "-q", "--bare", "--filter=blob:limit=1k", f"file://{repository}", ".")
    packs = set((tmp_path / "objects/pack").iterdir())
    present = content_of(name for name in NAMES if name not in ("large", "medium"))
    result = each_way("cat", "--git", "first", tmp_path, status=2)
    assert result.stdout == present
    assert result.stderr.count(b"is not in the repository") == 2
    assert b"/large: blob" in result.stderr
    assert set((tmp_path / "objects/pack").iterdir()) == packs

    # A filtered blob is not asked for.
    flags = ["--exclude", "large", "--exclude", "medium"]
    assert each_way("cat", "--git", "first", *flags, tmp_path).stdout == present


@pytest.mark.parametrize("damage", ["removed", "cut", "flipped"])
def test_a_damaged_blob_is_reported_and_the_rest_arrive(each_way, tmp_path, damage):
    root = commit_tree(tmp_path, {"a": "1", "b": FILES["medium"], "c": "3"})
    name = git(root, "rev-parse", "HEAD:b").decode().strip()
    path = root / ".git/objects" / name[:2] / name[2:]
    stored = bytearray(path.read_bytes())
    path.unlink()
    stored[50_000] ^= 1
    if damage != "removed":
        path.write_bytes(stored[:50_000] if damage == "cut" else stored)
    result = each_way("cat", "--git", "HEAD", root, status=2)
    assert result.stdout == b"13"
    assert f"{root}/b: ".encode() in result.stderr


def test_without_git_the_error_says_so_and_the_source_supplies_none(ringfeed, tmp_path):
    (make_tree(tmp_path, {"git": "#!/bin/sh\n"}) / "git").chmod(0o755)
    result = ringfeed("ls", "--git", "HEAD", tmp_path, env={"PATH": "."}, status=2)
    assert b"cannot run git" in result.stderr


def test_the_callers_git_directory_and_signal_handling_do_not_matter(ringfeed, repository):
    options = {
        "env": os.environ | {"GIT_DIR": "/nowhere"},
        "preexec_fn": lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN),
    }
    assert ringfeed("cat", "--git", "first", repository, **options).stdout == content_of(NAMES)
    assert b"nothing" in ringfeed("ls", "--git", "nothing", repository, status=2, **options).stderr


def children_of(pid):
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):  # It has just ended.
            if int(Path(f"/proc/{name}/stat").read_bytes().rpartition(b")")[2].split()[1]) == pid:
                found.append(name)
    return found


def test_a_killed_client_leaves_no_git_behind_in_the_daemon(ringfeed, daemon_socket, repository):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as probe:
        probe.connect(daemon_socket)
        daemon, _, _ = struct.unpack(
            "3i", probe.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )

    def wait_until(has_children):
        deadline = time.monotonic() + 120
        while bool(children_of(daemon)) != has_children:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    # Nobody reads the output, so the feed stalls with git still running.
    command = ringfeed.argv("cat", "--socket", daemon_socket, "--git", "first", *[repository] * 100)
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        wait_until(has_children=True)
        client.kill()
    wait_until(has_children=False)
