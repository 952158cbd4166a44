import json

import pytest
from tools import commit_tree

FILES = {
    "a.go": '// A.\n\nvar s = "/*"\nvar t = 1 // */\n',
    "b.GO": "\ufeff/*\r\n\r\n*/\r\n",
    "latin1.go": b"// \xe9\n",
    "c.ts": "a",
    "d.tsx": "<a>\n</a>",
    "e.md": "one\n\nthree\n",
    "vendor/f.go": "package f\n",
    "unknown": "?\n",
}


@pytest.fixture
def tree(tmp_path):
    tree = commit_tree(tmp_path / "tree", FILES)
    (tree / ".git/hook.sh").write_text("true\n")
    return tree


def row(*values):
    keys = ("files", "bytes", "lines", "code_lines", "comment_lines", "blank_lines")
    return dict(zip(keys, values, strict=True))


def test_json_has_a_row_for_each_language_and_a_total(each_way, tree):
    result = each_way("count", "--json", tree)
    assert json.loads(result.stdout) == {
        "languages": {
            "go": row(4, 64, 8, 3, 4, 1),
            "markdown": row(1, 11, 3, None, None, None),
            "typescript": row(2, 9, 3, 3, 0, 0),
        },
        "total": row(7, 84, 14, 6, 4, 1),
    }
    assert b"no known language, not counted: 1\n" in result.stderr
    assert b"counted with no lines: 1\n" in result.stderr


def test_the_table_has_the_most_lines_first_and_obeys_filters(ringfeed, tree):
    lines = ringfeed("count", "--no-vendored", "--language=md,go", tree).stdout.splitlines()
    assert [line.decode().split() for line in lines] == [
        ["Language", "Files", "Lines", "Code", "Comments", "Blanks"],
        ["go", "3", "7", "2", "4", "1"],
        ["markdown", "1", "3", "-", "-", "-"],
        ["total", "4", "10", "2", "4", "1"],
    ]


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("", ["files in no known language, not counted: 1"]),
        ("--no-vendored", ["dropped 1 vendored", "files in no known language, not counted: 1"]),
        ("--no-vendored --language=go", ["dropped 4 language, 1 vendored"]),
    ],
)
def test_it_says_what_the_filters_dropped(each_way, tree, flags, told):
    result = each_way("count", "--exclude=latin1.go", *flags.split(), tree)
    assert result.stderr.decode().splitlines() == [f"ringfeed: {line}" for line in told]


def test_it_says_that_it_skipped_a_link(ringfeed, tree):
    (tree / "link.go").symlink_to("a.go")
    assert b"dropped 1 skipped (links and special files)\n" in ringfeed("count", tree).stderr


def test_a_failure_is_named_and_the_rest_is_counted(ringfeed, tree):
    result = ringfeed("count", "--json", tree / "missing", tree / "e.md", status=2)
    assert json.loads(result.stdout)["total"] == row(1, 11, 3, None, None, None)
    assert b"missing: No such file" in result.stderr


def test_a_huge_file_in_no_language_is_no_failure(each_way, tmp_path):
    for name in "film.mp4", "model.weights":
        with open(tmp_path / name, "wb") as file:
            file.truncate(3 << 30)
    assert b"not counted: 2\n" in each_way("count", tmp_path).stderr
    (tmp_path / "film.mp4").rename(tmp_path / "film.go")
    assert b"film.go: larger than" in each_way("count", tmp_path, status=2).stderr


def test_nothing_counts_as_zero(ringfeed, tree):
    counted = json.loads(ringfeed("count", "--json", "--ext=none", tree).stdout)
    assert counted == {"languages": {}, "total": row(0, 0, 0, 0, 0, 0)}
