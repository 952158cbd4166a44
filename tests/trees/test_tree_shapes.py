"""Links, special files, depth, width, and what cannot be opened."""

import json
import os
import stat
import subprocess

import pytest
from trees.tools import confined, listed, make_tree


def counts(run, *arguments, **options):
    totals = json.loads(run("lex", "--json", *arguments, **options).stdout)
    return {key: totals[key] for key in ("files", "skipped", "failed")}


@pytest.fixture
def linked_tree(tmp_path):
    make_tree(tmp_path, {"tree/d/a.dart": "a", "tree/out.dart": "o", "outside/b.dart": "b"})
    (tmp_path / "tree/file.dart").symlink_to("d/a.dart")
    (tmp_path / "tree/out").symlink_to("../outside")
    return tmp_path / "tree"


def test_links_are_skipped_and_counted(each_way, linked_tree):
    (linked_tree / "out").unlink()
    (linked_tree / "d/parent.dart").symlink_to("..")
    (linked_tree / "dangling.dart").symlink_to("nowhere")
    assert listed(each_way, linked_tree) == ["d/a.dart", "out.dart"]
    assert counts(each_way, linked_tree) == {"files": 2, "skipped": 3, "failed": 0}


def test_a_link_named_as_a_source_is_followed(each_way, linked_tree):
    assert each_way("cat", linked_tree / "out", linked_tree / "file.dart").stdout == b"ba"


def test_followed_links_sort_and_filter_as_what_they_lead_to(each_way, linked_tree):
    (linked_tree / "twice").symlink_to("d")
    expected = ["d/a.dart", "file.dart", "out.dart", "out/b.dart", "twice/a.dart"]
    assert listed(each_way, linked_tree, "-L", "--ext", "dart") == expected
    assert each_way("cat", "-L", "--exclude", "twice/", linked_tree).stdout == b"aaob"


@pytest.mark.parametrize("target", ["..", "."])
def test_a_followed_cycle_is_reported_once_and_the_walk_ends(each_way, linked_tree, target):
    (linked_tree / "d/cycle").symlink_to(target)
    result = each_way("cat", "-L", linked_tree, status=None)
    assert result.stdout == b"aaob"
    assert result.stderr.count(b"/d/cycle") == 1


def test_a_followed_link_that_leads_nowhere_is_skipped_and_counted(each_way, linked_tree):
    (linked_tree / "dangling.dart").symlink_to("nowhere")
    (linked_tree / "itself.dart").symlink_to("itself.dart")
    assert counts(each_way, "-L", linked_tree) == {"files": 4, "skipped": 2, "failed": 0}


@pytest.mark.parametrize("kind", ["fifo", "socket", "device"])
def test_a_special_file_is_skipped_and_counted(each_way, tmp_path, kind):
    make_tree(tmp_path, {"z.dart": "z"})
    modes = {"fifo": stat.S_IFIFO, "socket": stat.S_IFSOCK, "device": stat.S_IFCHR}
    try:
        os.mknod(tmp_path / "x.dart", modes[kind] | 0o600, os.stat("/dev/zero").st_rdev)
    except PermissionError:
        pytest.skip("making a device needs root")
    (tmp_path / "y.dart").symlink_to("x.dart")
    for flags in ([], ["-L"]):
        assert counts(each_way, *flags, tmp_path) == {"files": 1, "skipped": 2, "failed": 0}


def test_what_is_swapped_or_removed_during_the_walk_holds_nothing_up(each_way, tmp_path):
    # The reader stalls among the first files, long after the listing and long before the last.
    make_tree(tmp_path, {"0": bytes(200_000), "z": "end"})
    for i in range(1, 400):
        os.link(tmp_path / "0", tmp_path / str(i))
    names = ["fifo", "held-fifo", "link", "removed", "socket", "subdirectory"]
    make_tree(tmp_path, dict.fromkeys(names, "old"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(each_way.argv("cat", "-j", "1", tmp_path), **pipes) as process:
        process.stdout.read(1)
        for name in names:
            (tmp_path / name).unlink()
        os.mkfifo(tmp_path / "fifo")
        os.mkfifo(tmp_path / "held-fifo")
        (tmp_path / "link").symlink_to("z")
        os.mknod(tmp_path / "socket", stat.S_IFSOCK | 0o600)
        (tmp_path / "subdirectory").mkdir()
        with open(tmp_path / "held-fifo", "r+b", buffering=0) as writer:
            writer.write(b"not a file")
            output, messages = process.communicate(timeout=300)
    assert (len(output), output[-4:]) == (400 * 200_000 - 1 + 3, b"\0end")
    assert b"/removed: No such file" in messages
    assert process.returncode == 2


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Makes nested directories. Some also hold a file `z` with their depth, read on the way up."""
    made = {}

    def make(name, levels):
        if (name, levels) not in made:
            root = made[name, levels] = tmp_path_factory.mktemp("chain")
            fd = os.open(root, os.O_RDONLY)
            for depth in range(levels):
                if depth % 100 == 0 or depth == levels - 1:
                    file = os.open("z", os.O_WRONLY | os.O_CREAT, dir_fd=fd)
                    os.write(file, b"%d\n" % depth)
                    os.close(file)
                os.mkdir(name, dir_fd=fd)
                fd, parent = os.open(name, os.O_RDONLY, dir_fd=fd), fd
                os.close(parent)
            os.close(fd)
        return made[name, levels]

    yield make
    # pytest's own clean-up would run out of stack.
    subprocess.run(["rm", "-rf", *made.values()], check=True)


def depths(levels):
    return b"".join(b"%d\n" % depth for depth in [levels - 1, *range(0, levels, 100)[::-1]])


@pytest.mark.parametrize(("name", "levels"), [("d" * 255, 40), ("dir", 2000)], ids=["long", "deep"])
def test_paths_longer_than_path_max_are_loaded(each_way, chain, name, levels):
    root = chain(name, levels)
    assert each_way("cat", root).stdout == depths(levels)
    assert listed(each_way, root, "--gitignore")[0] == f"{name}/" * (levels - 1) + "z"


def test_a_tree_past_the_depth_limit_is_an_error_and_the_rest_arrives(each_way, chain):
    result = each_way("cat", chain("d", 4098), status=2)
    assert b"4097\n" + result.stdout == depths(4098)
    (message,) = result.stderr.splitlines()
    assert b"limit of 4096 levels" in message


@pytest.fixture(scope="module")
def wide_tree(tmp_path_factory):
    names = sorted(f"{i % 17}/{i % 19}/{i}" for i in range(1000))
    root = make_tree(tmp_path_factory.mktemp("wide"), {name: name for name in names})
    return root, "".join(names).encode()


def test_thirty_two_descriptors_are_enough(each_way, chain, wide_tree):
    with confined(each_way, "prlimit", "--nofile=32") as run:
        root, content = wide_tree
        for flags in ([], ["-j", "16"], ["--gitignore", "-L"]):
            assert run("cat", *flags, root).stdout == content
        assert run("cat", *[root / "0/0"] * 50).stdout == b"0/0/00/0/3230/0/6460/0/969" * 50
        assert run("cat", chain("dir", 2000)).stdout == depths(2000)


def test_what_may_not_be_read_is_reported_by_name(each_way, tmp_path):
    powerless = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    with confined(each_way, *(powerless if os.geteuid() == 0 else [])) as run:
        modes = {"file": 0, "locked": 0, "unsearchable": 0o400}
        files = {"a": "a", "file": "?", "locked/f": "?", "unsearchable/f": "?", "z": "z"}
        root = make_tree(tmp_path / "tree", files)
        for name, mode in modes.items():
            (root / name).chmod(mode)
        result = run("cat", root, status=2)
        for name in modes:
            (root / name).chmod(0o700)
        assert result.stdout == b"az"
        assert len(result.stderr.splitlines()) == result.stderr.count(b"Permission denied") == 3
        assert all(f"{root}/{name}".encode() in result.stderr for name in modes)


def test_a_missing_source_is_reported_and_the_others_arrive(each_way, tmp_path):
    make_tree(tmp_path, {"a": "a", "z": "z"})
    result = each_way("cat", "a", "missing", "z", cwd=tmp_path, status=2)
    assert result.stdout == b"az"
    assert b"missing: No such file" in result.stderr


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    root = make_tree(tmp_path_factory.mktemp("crowded"), {"0": "x"})
    for i in range(1, 8000):
        os.link(f"{root}/0", f"{root}/{i}")
    return root


def test_a_directory_that_takes_many_reads_to_list_is_sorted_whole(each_way, crowded):
    assert listed(each_way, crowded) == sorted(map(str, range(8000)))
    assert each_way("cat", crowded).stdout == b"x" * 8000
