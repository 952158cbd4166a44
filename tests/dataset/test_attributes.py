"""linguist-generated and linguist-vendored, against `git check-attr`."""

import random

import pytest
from dataset_samples import parse, rows
from tools import commit_tree, git, make_tree

DIRECTORIES = ["", "a/", "a/b/", "a b/", "vendor/", "vendor/generated/"]
NAMES = ["x.c", "y.lock", "é.c"]
FILES = [directory + name for directory in DIRECTORIES for name in NAMES]
PATTERNS = ["*", "*.c", "/x.c", "a/*", "a/**", "**/b/*", "vendor", "vendor/", "vendor/**", "!x.c"]
PATTERNS += [
    '"a b/*"',
    r'"\303\251.c"',
    "[xy].*",
    "#*",
    "x.c",
    "x.c",
    "y.lock",
    "a/x.c",
    "b/x.c",
    "x.c/",
]
WORDS = ["linguist-generated", "linguist-vendored"]
WORDS = [
    form.format(word) for word in WORDS for form in ("{}", "-{}", "!{}", "{}=true", "{}=false")
]
WORDS += ["text", "made", "-made", "linguist-generated-not"]


def random_lines(generator):
    lines = [
        " ".join([generator.choice(PATTERNS), *generator.sample(WORDS, generator.randint(0, 2))])
        for _ in range(generator.randint(0, 4))
    ]
    return generator.choice(["\n", "\r\n", "\n\n  "]).join(lines)


def ask_git(tree):
    names = "".join(f"{name}\0" for name in FILES).encode()
    asked = ["linguist-generated", "linguist-vendored"]
    fields = git(tree, "check-attr", "-z", "--stdin", *asked, stdin=names).decode().split("\0")
    expected = {
        name: {"generated": "generated/" in name or ".lock" in name, "vendored": "vendor/" in name}
        for name in FILES
    }
    for name, attribute, value in zip(fields[0::3], fields[1::3], fields[2::3], strict=False):
        if value != "unspecified":
            expected[name][attribute.removeprefix("linguist-")] = value in ("set", "true")
    return expected


def judged(run, *arguments, **options):
    found = rows(run, "--columns=path,generated,vendored", "--ext=c,lock", *arguments, **options)
    return {row.pop("path"): row for row in found}


def test_random_attributes_are_read_as_git_reads_them(ringfeed, tmp_path):
    tree = commit_tree(tmp_path / "tree", dict.fromkeys(FILES, ""))
    for seed in range(30):
        generator = random.Random(seed)
        files = {f"{place}.gitattributes": random_lines(generator) for place in DIRECTORIES}
        files[".gitattributes"] += "\n[attr]made linguist-generated -linguist-vendored\n"
        make_tree(tree, files | {".git/info/attributes": random_lines(generator) * (seed % 3 == 0)})
        expected = ask_git(tree)
        found = judged(ringfeed, ".", cwd=tree)
        assert {path[2:]: row for path, row in found.items()} == expected, seed
        shuffled = "\n".join(generator.sample(FILES, len(FILES))).encode()
        assert judged(ringfeed, "-T-", cwd=tree, input=shuffled) == expected, seed


def test_attributes_apply_however_a_file_is_reached(ringfeed, route, tmp_path):
    files = {".gitattributes": "\ufeffa/b/x.c linguist-generated\r\n", "a/b/x.c": "", "a/b/y.c": ""}
    tree = commit_tree(tmp_path / "repos/tree", files)
    (tmp_path / "link").symlink_to(tree / "a")
    for place, *arguments in (
        (tmp_path, "repos"),
        (tmp_path, "link"),
        (tmp_path, tree / "a/b/"),
        (tree, "--git=HEAD", "."),
        (tree / "a/b", "x.c", "./y.c"),
        (tree / "a/b", ".."),
        (tree / "a", "-T-"),
    ):
        listed = f"./b/../b//x.c\n{tree}/a/b/y.c\n".encode()
        found = judged(ringfeed, *route, *arguments, cwd=place, input=listed)
        assert [row["generated"] for row in found.values()] == [True, False], arguments


def test_attributes_stop_at_the_edges_of_their_work_tree(ringfeed, tmp_path):
    files = {".gitattributes": "*.c linguist-vendored", "x.c": ""}
    commit_tree(tmp_path / "outer", files)
    commit_tree(tmp_path / "outer/inner", {"x.c": ""})
    make_tree(tmp_path / "plain", files)
    ringfeed("pack", "-o", "outer/a.pack", "plain", cwd=tmp_path)
    found = judged(ringfeed, ".", "outer/a.pack", cwd=tmp_path)
    assert len(found) == 4
    assert [path for path, row in found.items() if row["vendored"]] == ["./outer/x.c"]


@pytest.mark.parametrize("name", [".gitattributes", ".git/info/attributes"])
def test_attributes_in_utf16_are_an_error_that_loses_no_file(ringfeed, route, tmp_path, name):
    tree = commit_tree(tmp_path / "tree", {"x.c": ""})
    make_tree(tree, {name: "* linguist-generated".encode("utf-16")})
    result = ringfeed("ingest", "--ext=c", *route, tree, status=2)
    assert f"{tree}/{name}: UTF-16 is not supported".encode() in result.stderr
    assert [row["generated"] for row in parse(result.stdout)] == [False]


def test_attributes_with_cr_alone_are_an_error(ringfeed, tmp_path):
    tree = commit_tree(tmp_path / "tree", {".gitattributes": "# Ours.\r* linguist-generated\r"})
    assert b".gitattributes: its lines end in CR" in ringfeed("ingest", tree, status=2).stderr
