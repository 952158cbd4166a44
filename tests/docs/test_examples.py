"""Runs the sh, c and python examples of the README and the manual, as a reader would.

A page's examples run in order in one scratch directory, which holds the checkout's examples/ and
scripts/, against an installed copy of the release build.
"""

import contextlib
import functools
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if page.exists()]
BLOCK = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
# tests/packaging builds the cmake examples.
NOT_RUN = {"text", "json", "ini", "cmake", "dart"}
# Each of these is a step of CI already, and takes minutes.
CI_STEPS = re.compile(r"^(scripts/(test|lint|format)|\.ci/run)( +#.*)?$", re.MULTILINE)
SECONDS_EACH = 300

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@functools.cache
def python_with_ringfeed():
    return Path(output_of(ROOT / "scripts/test-python", "--venv")) / "bin/python"


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    output_of(ROOT / "scripts/run", "--version")
    output_of("cmake", "--build", ROOT / "build", "--target", "ringfeed_library")
    output_of("cmake", "--install", ROOT / "build", "--prefix", prefix)
    return prefix


class Reader:
    def __init__(self, directory, prefix):
        self.directory = directory / "work"
        self.log = directory / "log"
        self.sessions = []
        shutil.copytree(ROOT / "examples", self.directory / "examples")
        for name in ("scripts", ".ci", "build"):
            (self.directory / name).symlink_to(ROOT / name)
        libraries = next(prefix.rglob("libringfeed.so")).parent
        self.environment = {
            **{name: value for name, value in os.environ.items() if name != "RINGFEED_SOCKET"},
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
            "LD_LIBRARY_PATH": str(libraries),
            "XDG_RUNTIME_DIR": str(directory),
        }

    def run(self, *command):
        """Returns what the command printed if it failed, and otherwise None."""
        # A file, since a daemon left in the background would hold a pipe open.
        with self.log.open("w") as log:
            process = subprocess.Popen(
                command,
                cwd=self.directory,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.sessions.append(process.pid)
        if process.wait(SECONDS_EACH) == 0:
            return None
        return f"exit {process.returncode}\n{self.log.read_text(errors='replace')}"

    def sh(self, text):
        return self.run("bash", "-euc", CI_STEPS.sub(r"\1 --help", text))

    def c(self, text):
        (self.directory / "example.c").write_text(text)
        return self.sh(
            "cc -Wall -Wextra -Werror example.c -o example $(pkg-config --cflags --libs ringfeed)\n"
            "./example examples/dart"
        )

    def python(self, text):
        (self.directory / "example.py").write_text(text)
        # Ray asks cloud metadata addresses about the machine as it starts.
        return self.run(ROOT / "scripts/without-network", python_with_ringfeed(), "example.py")

    def leave(self):
        for session in self.sessions:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(session, signal.SIGKILL)


@pytest.fixture
def reader(tmp_path, prefix):
    reader = Reader(tmp_path, prefix)
    yield reader
    reader.leave()


@each_page
def test_every_example_runs(page, reader):
    runners = {"sh": reader.sh, "c": reader.c, "python": reader.python}
    text = page.read_text()
    for block in BLOCK.finditer(text):
        indent, language, code = block.groups()
        where = f"{page.relative_to(ROOT)}:{len(text[: block.start()].splitlines()) + 1}"
        if language not in NOT_RUN:
            assert language in runners, f"{where}: mark this block sh, c, python or text"
            failure = runners[language](re.sub(f"(?m)^{indent}", "", code))
            assert failure is None, f"{where}: {failure}"


def test_a_command_that_fails_in_the_middle_of_an_example_is_noticed(reader):
    assert "no-such-directory" in reader.sh("ringfeed ls no-such-directory\ntrue")


@each_page
def test_every_link_leads_to_a_file(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
