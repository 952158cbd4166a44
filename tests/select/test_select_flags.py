"""--ext, --glob, --exclude, --max-depth and --shard, on trees."""

import json
import os
import shutil

import pytest
from trees.tools import listed, make_tree

FILES = [
    ".hidden/h.dart",
    "README.md",
    "build/out.dart",
    "lib/a.dart",
    "lib/a.g.dart",
    "lib/build/b.dart",
    "lib/src/c.dart",
    "lib/src/notes.txt",
    "main.dart",
    "sqlite3.dart/LICENSE",
    "tool/build",
]


def all_but(*names):
    assert set(names) <= set(FILES)
    return [name for name in FILES if name not in names]


CASES = {
    "": FILES,
    "--ext md,.txt": ["README.md", "lib/src/notes.txt"],
    "--ext md --ext g.dart": ["README.md", "lib/a.g.dart"],
    "--glob *.dart": [name for name in FILES if name.endswith(".dart")],
    "--glob /*.dart --glob lib/*.dart": ["lib/a.dart", "lib/a.g.dart", "main.dart"],
    "--glob lib/**/[bc].dart": ["lib/build/b.dart", "lib/src/c.dart"],
    "--glob src/": ["lib/src/c.dart", "lib/src/notes.txt"],
    "--glob ./lib/ --glob !*.dart --glob c.*": ["lib/src/c.dart", "lib/src/notes.txt"],
    "--glob !build": all_but("build/out.dart", "lib/build/b.dart", "tool/build"),
    "--exclude build": all_but("build/out.dart", "lib/build/b.dart", "tool/build"),
    "--exclude build/": all_but("build/out.dart", "lib/build/b.dart"),
    "--exclude ./build --exclude .*": all_but("build/out.dart", ".hidden/h.dart"),
    "--exclude a.* --exclude !a.dart": all_but("lib/a.g.dart"),
    "--exclude src --exclude !c.dart": all_but("lib/src/c.dart", "lib/src/notes.txt"),
    "--max-depth 0": [],
    "--max-depth 1": ["README.md", "main.dart"],
    "--max-depth 2 --ext dart --glob lib/ --exclude *.g.dart": ["lib/a.dart"],
}


@pytest.fixture
def tree(tmp_path):
    return make_tree(tmp_path / "lib", {name: name + "\n" for name in FILES})


def test_each_flag_selects_what_the_manual_says(each_way, tree):
    assert {flags: listed(each_way, tree, *flags.split()) for flags in CASES} == CASES


def test_the_flags_select_the_same_members_of_an_archive(each_way, tree, tmp_path):
    archive = shutil.make_archive(tmp_path / "all", "tar", tree)
    assert {flags: sorted(listed(each_way, archive, *flags.split())) for flags in CASES} == CASES


def test_every_command_selects(each_way, tree):
    flags = ["--glob", "lib/", "--exclude", "a.*", "--ext", "dart"]
    assert each_way("cat", *flags, tree).stdout == b"lib/build/b.dart\nlib/src/c.dart\n"
    assert json.loads(each_way("lex", "--json", *flags, tree).stdout)["files"] == 2


def test_a_file_named_outright_is_not_filtered(each_way, tree):
    assert each_way("cat", "--exclude", "*.md", tree / "README.md").stdout == b"README.md\n"


def test_what_is_left_out_is_never_opened(each_way, tree):
    # An access time older than the file's last change is updated by the first read.
    wanted, unwanted = [tree / "lib/a.dart", tree / "lib"], [tree / "main.dart", tree / "build"]
    for path in wanted + unwanted:
        os.utime(path, (1, 2))
    assert each_way("cat", "--glob", "lib/a.dart", tree).stdout == b"lib/a.dart\n"
    if all(path.stat().st_atime == 1 for path in wanted):
        pytest.skip("this file system keeps no access times")
    assert [path.stat().st_atime for path in unwanted] == [1, 1]


def test_shards_are_disjoint_complete_and_the_same_at_any_mount_point(each_way, tmp_path):
    names = sorted(f"d{i % 7}/f{i}" for i in range(200))
    here = make_tree(tmp_path / "here", dict.fromkeys(names, ""))
    shards = [listed(each_way, here, "--shard", f"{i}/3") for i in range(3)]
    assert sorted(name for shard in shards for name in shard) == names
    assert all(len(shard) > 40 for shard in shards)

    (tmp_path / "far").mkdir()
    away = here.rename(tmp_path / "far/away")
    assert [listed(each_way, away, "--shard", f"{i}/3") for i in range(3)] == shards
    assert listed(each_way, ".", "--shard", "1/3", cwd=away) == shards[1]


def test_a_named_file_and_a_link_each_fall_in_one_shard(each_way, tmp_path):
    tree = make_tree(tmp_path, {"named.dart": ""})
    (tree / "links").mkdir()
    (tree / "links/link.dart").symlink_to("nowhere")
    sources = [tree / "named.dart", tree / "links"]
    totals = [
        json.loads(each_way("lex", "--json", "--shard", f"{i}/3", *sources).stdout)
        for i in range(3)
    ]
    assert [sum(total[key] for total in totals) for key in ("files", "skipped")] == [1, 1]


def test_a_bad_value_is_refused_by_the_name_of_its_flag(each_way, tree):
    for flag, value in [("shard", "3/3"), ("max-depth", "-1"), ("ext", "*.c"), ("glob", "")]:
        result = each_way("ls", f"--{flag}={value}", tree, status=2)
        assert flag.encode() in result.stderr
        assert result.stdout == b""
