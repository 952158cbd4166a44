"""What the wheel of scripts/make-wheel holds. $RINGFEED_WHEEL names it, for either processor."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

GLIBC = {"libc.so.6", "libm.so.6", "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}
MACHINES = {"x86_64": "X86-64", "aarch64": "AArch64"}
# For each library, its source package and some words of its terms.
TERMS = {
    "archive": ("libarchive", "Tim Kientzle"),
    "bz2": ("bzip2", "Julian R Seward"),
    "isal": ("libisal", "Intel Corporation"),
    "lz4": ("lz4", "Yann Collet"),
    "lzma": ("xz-utils", "Lasse Collin"),
    "nettle": ("nettle", "Niels Möller"),
    "sqlite3": ("sqlite3", "Richard Hipp"),
    "uring": ("liburing", "Jens Axboe"),
    "xxhash": ("xxhash", "Yann Collet"),
    "z": ("zlib", "Mark Adler"),
    "zstd": ("libzstd", "Yann Collet"),
}


@pytest.fixture(scope="module")
def wheel():
    return Path(os.environ["RINGFEED_WHEEL"])


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture(scope="module")
def binaries(unpacked):
    """{path: what readelf says}, for each ELF file."""
    files = [path for path in unpacked.rglob("*") if path.is_file()]
    readelf = ["readelf", "--wide", "--file-header", "--segments", "--dynamic", "--version-info"]
    found = {
        path: subprocess.check_output(
            [*readelf, path], text=True, env={**os.environ, "LC_ALL": "C"}
        )
        for path in files
        if path.read_bytes().startswith(b"\x7fELF")
    }
    assert {"ringfeed", "_native.abi3.so"} <= {path.name for path in found}
    return found


@pytest.fixture(scope="module")
def licenses(unpacked):
    (directory,) = unpacked.glob("*.dist-info/licenses")
    return directory


def needed(description):
    names = set(re.findall(r"\(NEEDED\).*\[(.*)\]", description))
    assert "libc.so.6" in names
    return names


def test_the_command_is_the_binary_itself_and_needs_only_glibc(unpacked, binaries):
    (command,) = unpacked.glob("*.data/scripts/*")
    assert command.name == "ringfeed"
    assert command in binaries
    assert needed(binaries[command]) <= GLIBC


def test_every_library_needed_is_in_glibc_or_in_the_wheel(unpacked, binaries):
    bundled = {path.name for path in unpacked.glob("ringfeed.libs/*")}
    for path, description in binaries.items():
        assert needed(description) <= GLIBC | bundled, path


def test_the_tag_is_true_of_every_binary(wheel, binaries):
    tag = re.fullmatch(r"ringfeed-[\d.]+-cp310-abi3-manylinux_2_(\d+)_(\w+)\.whl", wheel.name)
    for path, description in binaries.items():
        assert re.search(f"Machine:.*{MACHINES[tag[2]]}", description), path
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", description))) <= int(tag[1]), path
        assert "(RELR)" not in description, f"{path} needs glibc 2.36"


def test_a_wheel_built_on_debian_12_runs_on_glibc_2_34(wheel):
    if "VERSION_CODENAME=bookworm" not in Path("/etc/os-release").read_text():
        pytest.skip("a later glibc gives a later tag")
    assert "-manylinux_2_34_" in wheel.name


def test_no_binary_needs_writable_code(binaries):
    # SELinux refuses both kinds, and recent versions of glibc load no such library's stack.
    for path, description in binaries.items():
        assert "TEXTREL" not in description, path
        assert re.search(r"GNU_STACK.* RW +0x", description), path


@pytest.mark.parametrize("library", TERMS)
def test_each_library_has_its_version_and_its_terms(licenses, library):
    source, words = TERMS[library]
    notice = (licenses / "copyright").read_text(encoding="utf-8")
    _, *parts = re.split(r"(?m)^======== (\S+)=\d\S* ========$", notice)
    assert words in dict(zip(parts[::2], parts[1::2], strict=True))[source]


def test_no_library_is_linked_or_bundled_without_its_terms(wheel, unpacked):
    link_lines = (wheel.parent / "build.ninja").read_text().splitlines()
    linked = " ".join(line for line in link_lines if "LINK_LIBRARIES" in line)
    names = {*re.findall(r"/lib(\w+)\.a\b", linked)} - {"ringfeed_internal"}
    names |= {re.match(r"lib(\w+)-", path.name)[1] for path in unpacked.glob("ringfeed.libs/*")}
    assert {"archive", "nettle"} <= names <= TERMS.keys()


def test_the_licences_that_the_terms_refer_to_are_there(licenses):
    notice = (licenses / "copyright").read_text(encoding="utf-8")
    referred = set(re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", notice))
    texts = {path.name: path.read_text() for path in (licenses / "common-licenses").iterdir()}
    assert {"Apache-2.0"} <= referred <= texts.keys()
    # Linking Nettle statically asks for both of these.
    assert re.search(r"GNU LESSER GENERAL PUBLIC LICENSE\s+Version 3", texts["LGPL-3"])
    assert re.search(r"GNU GENERAL PUBLIC LICENSE\s+Version 3", texts["GPL-3"])
