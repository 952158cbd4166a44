"""--gitignore, with git itself as the judge."""

import os
import random

import pytest
from trees.tools import commit_tree, git, listed, make_tree, split_paths

NAMES = ["a", "b", "ab", "A", "a.c", "b.o", ".x", "a b", "a ", "#a", "!a", "[a]", "*", "a\\", "é"]
GLOBS = [
    *NAMES,
    *["*", "*", "**", "**", "***", "a*", "*b", "*.[co]", "?", "??", "*.*", "**b", "[a-b]", "[!a]*"],
    *["[[:upper:]]", "[^[:alpha:]]*", "[]a]", "[a", "[a/]", "\\#a", "\\!a", "\\*", "a\\ ", "a\\\\"],
]
ROUNDS = int(os.environ.get("RINGFEED_IGNORE_ROUNDS", "12"))


def by_git(directory):
    output = git(directory, "ls-files", "-z", "-co", "--exclude-standard")
    return sorted(set(split_paths(output)), key=os.fsencode)


def random_rules(rng, most):
    def rule():
        glob = "/".join(rng.choices(GLOBS, k=rng.choice([1, 1, 2, 2, 3])))
        before = rng.choice(["", "", "", "!", "!", "/", "!/", "#", " "])
        return before + glob + rng.choice(["", "", "", "/", " ", "/  "])

    end = rng.choice(["\n", "\r\n", "\n\n"])
    text = end.join(rule() for _ in range(rng.randint(0, most)))
    return rng.choice(["", "\ufeff"]) + text + rng.choice(["", end])


def random_files(rng, prefix="", depth=3):
    files = {prefix + ".gitignore": random_rules(rng, 6)} if rng.random() < 0.6 else {}
    for name in rng.sample(NAMES, 6):
        if depth and rng.random() < 0.4:
            files |= random_files(rng, f"{prefix}{name}/", depth - 1)
        else:
            files[prefix + name] = ""
    return files


@pytest.fixture(scope="module")
def random_repositories(tmp_path_factory):
    """Directories of random repositories, each with git's listing."""
    answers = {}
    kept = total = 0
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        files = random_files(rng)
        root = make_tree(tmp_path_factory.mktemp(f"seed{seed}-"), files)
        git(root, "init", "-q", "--template=")
        make_tree(
            root / ".git", {"info/exclude": random_rules(rng, 2), "own": random_rules(rng, 2)}
        )
        git(root, "config", "core.excludesFile", ".git/own")
        tracked = os.fsencode("\0".join(rng.sample(sorted(files), len(files) // 15)))
        git(root, "update-index", "--add", "-z", "--stdin", stdin=tracked)
        for directory in [root, *((root / name).parent for name in rng.sample(sorted(files), 2))]:
            answers[directory] = by_git(directory)
        kept, total = kept + len(answers[root]), total + len(files)
    assert 0.2 < kept / total < 0.9
    return answers


def test_random_trees_and_rules_give_what_git_lists(each_way, random_repositories):
    for directory, expected in random_repositories.items():
        assert listed(each_way, directory, "--gitignore") == expected, directory


def test_parents_apply_and_an_ignored_source_gives_only_tracked_files(each_way, tmp_path):
    root = commit_tree(tmp_path, {".gitignore": "*.o\n/a/b/x\nout/\n", "a/out/deep/kept": ""})
    others = ["a/b/1.o", "a/b/2.o", "a/b/x", "a/b/y", "a/out/deep/new"]
    make_tree(root, {"a/.gitignore": "!2.o", "a/out/.gitignore": "!*"} | dict.fromkeys(others, ""))
    assert listed(each_way, root / "a/b", "--gitignore") == ["2.o", "y"]
    assert listed(each_way, root / "a/out", "--gitignore") == ["deep/kept"]
    (root / "link").symlink_to("a/out/deep")
    assert listed(each_way, root / "link", "--gitignore") == ["kept"]


@pytest.mark.parametrize("form", ["extended", "version 4", "split", "sha256"])
def test_tracked_files_are_kept_in_every_form_of_index(each_way, tmp_path, form):
    files = {".gitignore": "*.o\n"} | {f"long/path/{i}.o": "" for i in range(200)}
    root = commit_tree(tmp_path, files, *(["--object-format=sha256"] if form == "sha256" else []))
    git(root, "config", "splitIndex.maxPercentChange", "100")
    if form in ("version 4", "split"):
        git(root, "update-index", "--split-index" if form == "split" else "--index-version=4")
    make_tree(root, {"long/new.o": "", "long/untracked.o": "", "long/path/7.o": "changed"})
    git(root, "add", "--force", *(["-N"] if form == "extended" else []), "long/new.o")
    git(root, "add", "--force", "long/path/7.o")
    git(root, "rm", "-q", "--cached", "long/path/[1-4]?*.o", "long/path/98.o")
    expected = by_git(root)
    assert len(expected) == 61
    assert listed(each_way, root, "--gitignore") == expected


def test_a_damaged_index_is_reported_and_the_rules_still_apply(each_way, tmp_path):
    root = make_tree(commit_tree(tmp_path, {".gitignore": "*.o", "a": ""}), {"b.o": ""})
    whole = (root / ".git/index").read_bytes()
    for damaged in [b"", whole[:40], whole[:80], whole[:7] + b"\x09" + whole[8:]]:
        (root / ".git/index").write_bytes(damaged)
        result = each_way("ls", "--gitignore", ".", cwd=root, status=2)
        assert b".git/index: damaged" in result.stderr
        assert result.stdout == b"./.gitignore\n./a\n"


def test_a_linked_work_tree_has_the_shared_excludes_and_its_own_index(each_way, tmp_path):
    main = commit_tree(tmp_path / "main", {"a": ""})
    make_tree(main, {".git/info/exclude": "*.o\n"})
    git(main, "worktree", "add", "-q", "../linked")
    linked = make_tree(tmp_path / "linked", {"b.o": "", "c.o": "", "d": ""})
    git(linked, "add", "--force", "c.o")
    assert listed(each_way, linked, "--gitignore") == by_git(linked) == ["a", "c.o", "d"]


def test_an_inner_repository_is_read_by_its_own_rules(each_way, tmp_path):
    outer = commit_tree(tmp_path, {".gitignore": "*.o\n/ignored\n"})
    for name in ("inner", "ignored"):
        commit_tree(outer / name, {".gitignore": "/*.c\n", "tracked.c": ""})
        make_tree(outer / name, {"a.o": "", "b.c": "", "c.h": "", ".git/info/exclude": "/c.h"})
    make_tree(outer, {"fake/.git/nothing": "", "fake/a.o": "", "fake/b": ""})
    assert by_git(outer) == [".gitignore", "fake/b", "inner/"]
    inner = [f"inner/{name}" for name in by_git(outer / "inner")]
    assert listed(each_way, outer, "--gitignore") == [".gitignore", "fake/b", *inner]
    assert inner == ["inner/.gitignore", "inner/a.o", "inner/tracked.c"]


def test_outside_a_repository_the_source_is_the_top(each_way, tmp_path):
    make_tree(tmp_path, {".gitignore": "a", "s/.gitignore": "/b", "s/a": "", "s/b": ""})
    assert listed(each_way, tmp_path / "s", "--gitignore") == [".gitignore", "a"]
    assert listed(each_way, tmp_path / "s") == [".gitignore", "a", "b"]


CONFIGS = [
    ("[core]\nexcludesFile = .git/x\n", "bc"),
    ('[CORE] EXCLUDESFILE=".git/x" ; comment\r\n', "bc"),
    ('[core]\n\texcludesfile = .git/\\\nx # "\n[core "other"]\nexcludesfile = none', "bc"),
    ("[core]\nexcludesFile = .git/x\nexcludesFile =\n", "abc"),
    ("[core]\nexcludesFile = .git/upper\n", "abc"),
    ("[core]\nexcludesFile = .git/upper\nignoreCase\n", "a"),
    ("[include]\npath = included\n", "bc"),
    ('[includeIf "gitdir:work/"]\npath = included\n', "bc"),
    ('[includeIf "gitdir/i:WORK/"]\npath = included\n', "bc"),
    ('[includeIf "gitdir:play/"]\npath = included\n', "abc"),
    ('[includeIf "onbranch:top*"]\npath = included\n', "bc"),
    ('[includeIf "onbranch:main"]\npath = included\n', "abc"),
]


def test_configuration_is_read_as_git_reads_it(each_way, tmp_path):
    root = make_tree(tmp_path / "work", dict.fromkeys("abc", ""))
    git(root, "init", "-q", "--template=", "--initial-branch=topic")
    make_tree(root / ".git", {"x": "a", "upper": "B\n[C-D]", "included": CONFIGS[0][0]})
    for config, expected in CONFIGS:
        make_tree(root, {".git/config": config})
        assert listed(each_way, root, "--gitignore") == by_git(root) == list(expected), config
    make_tree(root, {".git/config": "[include]\n" + "path = config\n" * 20})
    assert b"too many includes" in each_way("ls", "--gitignore", root, status=2).stderr


def test_the_users_own_ignore_file_applies(ringfeed, tmp_path):
    root = make_tree(tmp_path / "tree", dict.fromkeys("abc", ""))
    home = make_tree(tmp_path / "home", {".config/git/ignore": "a", "named": "b"})
    env = {"HOME": str(home), "GIT_CONFIG_NOSYSTEM": "1"}
    assert listed(ringfeed, root, "--gitignore", env=env) == ["b", "c"]
    make_tree(home, {".gitconfig": "[core]\nexcludesFile = ~/named\n"})
    assert listed(ringfeed, root, "--gitignore", env=env) == ["a", "c"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be"])
def test_a_utf16_ignore_file_gets_one_message_and_loses_no_file(each_way, tmp_path, encoding):
    make_tree(tmp_path, {"d/.gitignore": "*.o\r\n".encode(encoding), "d/a.o": ""})
    result = each_way("ls", "--gitignore", ".", cwd=tmp_path, status=2)
    assert result.stderr.count(b"d/.gitignore: UTF-16") == 1
    assert result.stdout == b"./d/.gitignore\n./d/a.o\n"


def test_an_ignore_file_that_is_no_regular_file_holds_no_rules(each_way, tmp_path):
    make_tree(tmp_path, {"rules": "a", "link/a": "", "fifo/a": "", "dir/a": ""})
    (tmp_path / "link/.gitignore").symlink_to("../rules")
    os.mkfifo(tmp_path / "fifo/.gitignore")
    (tmp_path / "dir/.gitignore").mkdir()
    assert listed(each_way, tmp_path, "--gitignore") == ["dir/a", "fifo/a", "link/a", "rules"]


def test_an_ignore_file_over_the_limit_is_refused(each_way, tmp_path):
    make_tree(tmp_path, {".gitignore": ""})
    os.truncate(tmp_path / ".gitignore", (100 << 20) + 1)
    assert b"over 100 MiB" in each_way("ls", "--gitignore", tmp_path, status=2).stderr
