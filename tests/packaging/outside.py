"""What the packaging tests share: they all work outside the checkout."""

import functools
import re
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# What the official scanner counts in examples/dart.
TOKENS = 680


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout


@functools.cache
def package(*architecture):
    return run(ROOT / "scripts/make-deb", *architecture).strip()


def copy_checkout(destination):
    """Copies the files that git would commit, with their uncommitted changes."""
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, destination / name)
    return destination


def write_project(directory, using):
    """Writes a user's project around the example of docs/install.md that has this word."""
    blocks = re.findall(r"```cmake\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
    (block,) = (block for block in blocks if using in block)
    opening = "cmake_minimum_required(VERSION 3.22)\nproject(user C)\n"
    (directory / "CMakeLists.txt").write_text(opening + block)
    shutil.copy(ROOT / "tests/packaging/main.c", directory)
    shutil.copytree(ROOT / "examples/dart", directory / "dart")
