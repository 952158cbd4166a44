"""What the release wrote opens whole today. tests/archive/kept holds the first release's files."""

import pytest
from archive_samples import VARIED, pipe, write_tree
from compatibility_samples import write_files
from test_pack import MANY, describe

PACKS = ["--format=pack", "--frame-size=1K", "--level=12"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    return write_tree(write_files(tmp_path_factory.mktemp("tree")), VARIED | MANY)


@pytest.mark.parametrize("flag", [*PACKS, "--format=sqlar"])
def test_names_content_modes_and_times_are_the_trees(released, ringfeed, tree, tmp_path, flag):
    released("pack", flag, "-C", tree, "-o", tmp_path / "x", ".")
    result = ringfeed("cat", "--tar", "-C", tmp_path, "x")
    assert result.stderr == b""
    (tmp_path / "out").mkdir()
    pipe(["tar", "-xp", "-C", tmp_path / "out"], result.stdout)

    unit = 10**9 if "sqlar" in flag else 1
    files, expected = describe(tmp_path / "out/x"), describe(tree)
    assert files.keys() == expected.keys()
    for name, (data, mode, time) in expected.items():
        assert files[name] == (data, mode, time // unit * unit), name

    # One name at a time goes through the index.
    names = sorted(expected)[::7]
    found = ringfeed("cat", "-C", tmp_path, *(f"x/{name}" for name in names)).stdout
    assert found == b"".join(expected[name][0] for name in names)


@pytest.mark.parametrize("flag", PACKS)
def test_a_pack_verifies(released, ringfeed, tree, tmp_path, flag):
    released("pack", flag, "-o", tmp_path / "x", tree)
    assert f" {len(describe(tree))} files".encode() in ringfeed("verify", tmp_path / "x").stdout
