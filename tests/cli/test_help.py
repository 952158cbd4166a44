"""What --help says is true: its examples work, and the values that it lists are the right ones."""

import contextlib
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from command_names import COMMANDS

ROOT = Path(__file__).resolve().parents[2]


def help_of(ringfeed, *command):
    return ringfeed(*command, "--help").stdout.decode()


def examples_in(text):
    return re.findall(r"^  \$ ringfeed (.*)", text.replace("\\\n", ""), re.MULTILINE)


@contextlib.contextmanager
def daemon(ringfeed, arguments):
    with subprocess.Popen([ringfeed.path, *shlex.split(arguments)]) as process:
        try:
            while ringfeed("status", "--socket", "rf.sock", status=None).returncode != 0:
                assert process.poll() is None
                time.sleep(0.01)
            ringfeed("watch", "--socket", "rf.sock", "repos")  # Returns once it is loaded.
            yield
        finally:
            process.terminate()


def test_the_help_leads_with_the_common_jobs_and_then_lists_every_command(ringfeed):
    text = help_of(ringfeed)
    jobs, commands = text.split("\n  ingest  ")
    assert [line.split()[0] for line in examples_in(jobs)] == ["ingest", "count", "serve", "ingest"]
    listed = re.findall(r"^  ([a-z]+)  ", commands, re.MULTILINE)
    assert sorted(["ingest", *listed]) == sorted(COMMANDS)


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_example_works(ringfeed, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples/dart", "repos")
    examples = examples_in(help_of(ringfeed, *command.split()))
    assert any(line.startswith(command) for line in examples)
    with contextlib.ExitStack() as stack:
        if command in ("watch", "unwatch", "status"):
            stack.enter_context(daemon(ringfeed, "serve --socket rf.sock"))
        for line in examples:
            if line.startswith("serve "):
                stack.enter_context(daemon(ringfeed, line))
            else:
                subprocess.run(["sh", "-c", f'"$0" {line}', ringfeed.path], check=True, timeout=60)


@pytest.mark.parametrize(
    ("command", "flag"), [("ingest", "columns"), ("ingest", "language"), ("lex", "language")]
)
def test_the_values_listed_are_those_that_a_flag_takes(ringfeed, command, flag):
    block = help_of(ringfeed, command).split(f"Values of --{flag}:\n")[1].split("\n\n")[0]
    listed = re.findall(r"[\w-]+", block)
    ringfeed(command, f"--{flag}", ",".join(listed), ROOT / "examples/dart")
    refusal = ringfeed(command, f"--{flag}", "?", ".", status=2).stderr.decode()
    known = re.search(r"(?: are | some of )(.*?)(?:, not| \(try)", refusal)[1]
    assert {*listed, "auto"} == {*re.split(", | and ", known), "auto"}
