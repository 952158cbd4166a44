"""A file whose name promises an archive is opened, counted as passed over, or reported."""

import gzip
import json
import re
from pathlib import Path

import pytest
from archive_samples import FEW, noise, pipe, read, tar_of, under, write_tree, zip_of

pytest_plugins = ["archive_fixtures"]
pytestmark = pytest.mark.usefixtures("in_scratch_directory")

ZIP, TGZ = zip_of(FEW), gzip.compress(tar_of(FEW))
PACKAGES = {"a.crate": TGZ, "b.JAR": ZIP, "c.whl": ZIP}


def names_in_manual():
    page = (Path(__file__).resolve().parents[2] / "docs/archives.md").read_text()
    section = page.partition("### What counts as an archive")[2]
    rows = [line for line in section.splitlines() if re.match(r"\| (tar|zip|Others) ", line)]
    return re.findall(r"`\.([a-z0-9.]+)`", " ".join(rows), re.IGNORECASE)


def test_the_manual_lists_exactly_the_names_that_a_walk_opens(routed):
    table = (Path(__file__).resolve().parents[2] / "src/select/archive_name.c").read_text()
    names = names_in_manual()
    assert sorted(map(str.lower, names)) == sorted(
        re.findall(r'(?:[A-Z]\(|\{)"([a-z0-9.]+)"', table)
    )
    write_tree(Path("p"), {f"x.{name}": TGZ for name in names} | {"x.gz": TGZ, ".jar": ZIP})
    listed = routed("ls", "--archives", "--ext=txt", "p").stdout.decode().split()
    assert sorted(listed) == sorted(f"p/x.{name}/lib/c.txt" for name in names)


@pytest.mark.parametrize(
    ("lists", "opened"),
    [
        ([], "a.crate b.JAR c.whl"),
        (["whl,.foo"], "c.whl d.foo"),
        (["default,foo"], "a.crate b.JAR c.whl d.foo"),
        (["-jar"], "a.crate c.whl"),
        (["default,foo", "-crate,-foo"], "b.JAR c.whl"),
    ],
)
def test_a_flag_narrows_or_widens_the_names(routed, lists, opened):
    write_tree(Path("p"), PACKAGES | {"d.foo": ZIP})
    flags = [f"--archive-ext={names}" for names in lists]
    listed = routed("ls", "--archives", "--ext=txt", *flags, "p").stdout.decode().split()
    assert listed == [f"p/{name}/lib/c.txt" for name in opened.split()]


@pytest.mark.parametrize(
    "command",
    [
        "lex",
        "count",
        "ingest --text-only",
        "ingest --ext=dart",
        "ingest --language=dart",
        "ls --ext=dart",
        "cat --ext=dart",
    ],
)
def test_a_command_that_passes_over_archives_says_so(routed, command):
    write_tree(Path("p"), PACKAGES)
    assert b"passed over 3 archives: --archives opens them" in routed(*command.split(), "p").stderr
    assert b"passed over" not in routed(*command.split(), "--archives", "p").stderr


def test_a_name_that_is_added_may_be_that_of_a_lone_compressed_file(routed):
    write_tree(Path("p"), {"a.dart.gz": gzip.compress(b"var a;")})
    expected = [("p/a.dart.gz/a.dart", b"var a;")]
    assert read(routed, "--archives", "--archive-ext=default,gz", "p") == (expected, "")


def test_an_archive_that_is_delivered_as_a_file_is_not_passed_over(routed):
    write_tree(Path("p"), PACKAGES)
    assert routed("ls", "p").stderr == b""
    assert b"passed over" not in routed("ingest", "p").stderr
    assert json.loads(routed("lex", "--json", "p").stdout)["archives_passed_over"] == 3


@pytest.mark.parametrize("name", ["x.tar.gz", "x.jar", "x.7z", "x.sqlar"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<html>404</html>\n", "but holds text"),
        (b"<html>" + b"long " * 50_000, "but holds text"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (gzip.compress(b"<html>404</html>"), "but holds compressed text"),
        (b"", "but is empty"),
        (noise(2000), "starts like none that ringfeed reads"),
    ],
    ids=["html", "long", "lfs", "gzip", "empty", "binary"],
)
def test_a_file_that_is_not_what_its_name_says_is_an_error(routed, name, content, cause):
    write_tree(Path("p"), {name: content, "z.zip": ZIP})
    for arguments in ["--archives", "--ext=dart,txt", "p"], [f"p/{name}", "p/z.zip"]:
        files, complaints = read(routed, *arguments, status=2)
        assert files == under("p/z.zip", FEW)
        (complaint,) = complaints.splitlines()
        assert f"p/{name}: it " in complaint and cause in complaint
    assert routed("cat", "--no-archives", f"p/{name}").stdout == content


@pytest.mark.parametrize(
    "prefix",
    [
        b"#!/bin/sh\n",
        b"#!/bin/sh\n" + b"# A long launcher.\n" * 500,
        b"\x7fELF\0" + noise(9000),
        b"JM\1\0",
    ],
    ids=["script", "long", "program", "jmod"],
)
def test_a_zip_may_follow_a_script_or_a_program(routed, prefix):
    write_tree(Path("p"), {"app.jar": prefix + ZIP, "app": prefix + ZIP})
    assert read(routed, "p/app") == (under("p/app", FEW), "")
    assert read(routed, "--archives", "--exclude=app", "p") == (under("p/app.jar", FEW), "")


@pytest.mark.parametrize("name", ["x.zip", "x.7z"])
def test_a_download_that_is_still_all_zeros_is_an_error(routed, name):
    Path(name).write_bytes(bytes(100_000))
    assert b"starts like none" in routed("ls", name, status=2).stderr


def test_a_cut_launcher_is_not_taken_for_the_jar_inside_it(routed):
    outer = zip_of({"inner.jar": ZIP, "more": noise(500)}, 0)
    Path("app.jar").write_bytes(b"#!/bin/sh\n" + outer[:-400])
    assert read(routed, "app.jar", status=2)[0] == []


def test_content_alone_does_not_lead_a_walk_to_the_rarest_formats(routed):
    write_tree(Path("t"), FEW)
    Path("p").mkdir()
    pipe(["bsdtar", "-C", "t", "--format=iso9660", "-cf", "p/x.zip", "lib"])
    assert read(routed, "--archives", "p", status=2)[0] == []
    assert len(read(routed, "p/x.zip")[0]) == 2
    Path("p/x.zip").rename("p/x.iso")
    assert len(read(routed, "--archives", "--archive-ext=iso", "p")[0]) == 2
