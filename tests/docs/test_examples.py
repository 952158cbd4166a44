"""Runs the sh, c and python examples of the README and the manual, as a reader would.

A page's examples run in order in one scratch directory, which holds the checkout's examples/ and
scripts/, against an installed copy of the release build. A block marked `output` must be what the
example before it printed.
"""

import contextlib
import functools
import itertools
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if page.exists()]
BLOCK = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# tests/packaging builds the cmake examples.
NOT_RUN = {"text", "json", "ini", "cmake", "dart"}
# Each of these is a step of CI already, and takes minutes.
CI_STEPS = re.compile(r"^(scripts/(test|lint|format)|\.ci/run)( +#.*)?$", re.MULTILINE)
# Times, cursors, and the scripts' word of what they install and build.
VARYING = re.compile(r"\d+\.\d+ s$|rf1-[-0-9a-f]+|^run: .*\n", re.MULTILINE)
NOT_INHERITED = {"RINGFEED_SOCKET", "VIRTUAL_ENV"}
SECONDS_EACH = 300

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


class Failed(Exception):
    pass


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@functools.cache
def python_environment():
    return output_of(ROOT / "scripts/test-python", "--venv")


@pytest.fixture(scope="session")
def constraints(tmp_path_factory):
    """Holds what a page installs with pip to the versions that the package is tested with."""
    path = tmp_path_factory.mktemp("pip") / "constraints"
    path.write_text(output_of(f"{python_environment()}/bin/pip", "freeze", "--exclude=ringfeed"))
    return path


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    output_of(ROOT / "scripts/run", "--version")
    output_of("cmake", "--build", ROOT / "build", "--target", "ringfeed_library")
    output_of("cmake", "--install", ROOT / "build", "--prefix", prefix)
    return prefix


class Reader:
    """Has one shell, so that a page's variables and background jobs last from block to block."""

    def __init__(self, directory, prefix, constraints):
        self.directory = directory / "work"
        self.block = directory / "block"
        self.logs = (directory / f"log-{number}" for number in itertools.count())
        shutil.copytree(ROOT / "examples", self.directory / "examples")
        for name in ("scripts", ".ci", "build"):
            (self.directory / name).symlink_to(ROOT / name)
        libraries = next(prefix.rglob("libringfeed.so")).parent
        environment = {
            **{name: value for name, value in os.environ.items() if name not in NOT_INHERITED},
            "PIP_CONSTRAINT": str(constraints),
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
            "LD_LIBRARY_PATH": str(libraries),
            "XDG_RUNTIME_DIR": str(directory),
        }
        self.shell = subprocess.Popen(
            ["bash", "-eu"],
            cwd=self.directory,
            env=environment,
            stdin=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def sh(self, text):
        """Returns what the commands printed, or raises Failed."""
        self.block.write_text(CI_STEPS.sub(r"\1 --help", text))
        # Files, since a daemon left in the background would hold a pipe open.
        log = next(self.logs)
        done = log.with_suffix(".done")
        line = f"source '{self.block}' </dev/null >'{log}' 2>&1; : >'{done}'"
        print(line, file=self.shell.stdin, flush=True)
        deadline = time.monotonic() + SECONDS_EACH
        while not done.exists() and self.shell.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
        output = log.read_text(errors="replace")
        if not done.exists():
            raise Failed(f"exit {self.shell.returncode}\n{output}")
        return output

    def c(self, text):
        (self.directory / "example.c").write_text(text)
        return self.sh(
            "cc -Wall -Wextra -Werror example.c -o example $(pkg-config --cflags --libs ringfeed)\n"
            "./example examples/dart"
        )

    def python(self, text):
        """Only standard output is shown in the manual, since Ray fills the other with its log."""
        (self.directory / "example.py").write_text(text)
        # A page may have made an environment of its own.
        python = f'"${{VIRTUAL_ENV:-{python_environment()}}}/bin/python"'
        # Ray asks cloud metadata addresses about the machine as it starts.
        command = f"scripts/without-network {python} example.py"
        return self.sh(f"{command} 2>example.log || {{ cat example.log; false; }}")

    def follow(self, text):
        runners = {"sh": self.sh, "c": self.c, "python": self.python}
        printed = ""
        for block in BLOCK.finditer(text):
            indent, language, code = block.groups()
            code = re.sub(f"(?m)^{indent}", "", code)
            where = f"line {len(text[: block.start()].splitlines()) + 1}"
            if language == "output":
                assert VARYING.sub("", printed) == VARYING.sub("", code), where
            elif language not in NOT_RUN:
                assert language in runners, f"{where}: mark this block sh, c, python or text"
                try:
                    printed = runners[language](code)
                except Failed as failure:
                    raise Failed(f"{where}: {failure}") from None

    def leave(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.shell.pid, signal.SIGKILL)
        self.shell.communicate()


@pytest.fixture
def reader(tmp_path, prefix, constraints):
    reader = Reader(tmp_path, prefix, constraints)
    yield reader
    reader.leave()


@each_page
def test_every_example_runs_and_prints_what_the_page_shows(page, reader):
    reader.follow(page.read_text())


def test_a_command_that_fails_in_the_middle_of_an_example_is_noticed(reader):
    with pytest.raises(Failed, match="no-such-directory"):
        reader.sh("ringfeed ls no-such-directory\ntrue")


def test_output_that_the_example_does_not_print_is_noticed(reader):
    page = "```sh\necho kept 7 files, in 0.01 s\n```\n```output\nkept {} files, in 2.50 s\n```\n"
    reader.follow(page.format(7))
    with pytest.raises(AssertionError, match="line 4"):
        reader.follow(page.format(8))


def anchors_of(page):
    """As GitHub makes them."""
    headings = re.findall(r"(?m)^#+ (.*)$", BLOCK.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    def is_sound(name, anchor):
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text()))
    assert [link for link in links if not is_sound(*link)] == []
