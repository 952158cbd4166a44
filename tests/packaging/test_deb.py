import functools
import json
import os
import platform
import re
import shutil
import signal
import socket
import subprocess

import pytest
from command_names import COMMANDS
from outside import ROOT, TOKENS, package, run, write_project

CLEAN = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "HOME": "/nonexistent"}


@pytest.fixture(scope="module")
def overlay(tmp_path_factory):
    """The start of a command line that runs on this system with the package installed."""
    if os.geteuid() != 0:
        pytest.skip("installing a package needs root")
    prefix = [ROOT / "tests/packaging/in-overlay", tmp_path_factory.mktemp("overlay")]
    # Container images tell dpkg to leave manual pages out.
    run(*prefix, "dpkg", "--path-include=*", "--install", package(), env=CLEAN)
    return prefix


@pytest.fixture
def installed(overlay, tmp_path):
    return functools.partial(run, *overlay, env=CLEAN, cwd=tmp_path)


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


def flags_of(installed, command):
    lines = installed("ringfeed", command, "--help").splitlines()
    return flags_in(" ".join(line.strip().split("  ")[0] for line in lines if line[:1] == " "))


def test_the_command_lexes(installed, tmp_path):
    shutil.copytree(ROOT / "examples/dart", tmp_path / "dart")
    assert json.loads(installed("ringfeed", "lex", "--json", "dart"))["tokens"] == TOKENS


def test_the_command_builds_a_dataset(installed, tmp_path):
    for name in "one", "two":
        shutil.copytree(ROOT / "examples/dart", tmp_path / name)
    ingest = "ingest --ext dart --dedup near --columns token_count -o data.jsonl.zst one two"
    installed("ringfeed", *ingest.split())
    rows = map(json.loads, installed("zstd", "-dc", "data.jsonl.zst").splitlines())
    assert sum(row["token_count"] for row in rows) == TOKENS


def test_the_command_loads_no_library_that_slows_its_start(installed):
    # The image holds no others, either.
    loaded = set(re.findall(r"(lib\w+)\.so\S* =>", installed("ldd", "/usr/bin/ringfeed")))
    assert {"libc"} <= loaded <= {"libc", "libm", "libisal"}


def test_a_program_builds_with_pkg_config(installed, tmp_path):
    write_project(tmp_path, "find_package")
    installed("sh", "-c", "cc main.c -o count $(pkg-config --cflags --libs ringfeed)")
    assert int(installed("./count", "dart")) == TOKENS
    assert "[libringfeed.so.0]" in installed("readelf", "--dynamic", "count")


def test_a_program_builds_with_find_package(installed, tmp_path):
    write_project(tmp_path, "find_package")
    installed("sh", "-c", "cmake -G Ninja -B build && cmake --build build")
    assert int(installed("build/count", "dart")) == TOKENS


@pytest.mark.parametrize("compiler", ["gcc -x c -std=c99", "g++ -x c++ -std=c++11"])
def test_each_header_stands_alone(installed, compiler):
    for header in (ROOT / "include/ringfeed").iterdir():
        source = f"#include <ringfeed/{header.name}>\nint x;\n"
        installed(*compiler.split(), "-Wpedantic", "-Werror", "-fsyntax-only", "-", input=source)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_and_both_shells_know_every_flag(installed, command):
    flags = flags_of(installed, command)
    assert "--help" in flags
    assert flags <= flags_in(installed("env", "MANWIDTH=500", "man", f"ringfeed-{command}"))
    assert flags == set(bash_completes(installed, command, "--"))
    assert flags == flags_in(re.sub(r"\[.*", "", zsh_offers(installed, command, "-")))


def zsh_offers(installed, *words):
    # These stand in for the functions of zsh's completion system.
    script = """_arguments() { print -l -- $@ }; _describe() { print -l -- ${(P)2} }
        words=(ringfeed "$@") CURRENT=$(($# + 1))
        autoload _ringfeed; _ringfeed
        """
    return installed("zsh", "-fc", script, "zsh", *words)


def bash_completes(installed, *words):
    script = """source /usr/share/bash-completion/completions/ringfeed
        COMP_WORDS=(ringfeed "$@") COMP_CWORD=$#
        compopt() { echo "$2"; }
        _ringfeed ringfeed "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
        """
    return installed("bash", "-c", script, "bash", *words).split()


def test_the_manual_and_both_shells_know_every_command(installed):
    assert {"ingest", "unwatch"} <= set(COMMANDS)
    assert set(COMMANDS) <= set(bash_completes(installed, ""))
    assert set(COMMANDS) == set(re.findall(r"^(\w+):", zsh_offers(installed, ""), re.MULTILINE))
    page = installed("env", "MANWIDTH=500", "man", "ringfeed")
    assert set(COMMANDS) == set(re.findall(r"ringfeed-(\w+)\(1\)", page))


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["lex", "--engine", ""], "auto uring threads"),
        (["lex", "--lexer", "=", "n"], "neon"),
        (["lex", "--language", "go,r"], "go,rust"),
        (["pack", "--format", ""], "pack tar sqlar"),
        (["ingest", "--dedup", ""], "none exact near"),
        (["ingest", "--columns", "default,text,sh"], "default,text,sha256"),
        (["count", "--language", "=", "ru"], "rust ruby"),
        (["profile", "--columns", "def"], "default"),
        (["ingest", "--split", ""], ""),
        # The rest are the names of bash's own ways to complete a path.
        (["ingest", "-o", ""], "default"),
        (["count", "re"], "default"),
        (["watch", ""], "dirnames"),
        (["status", ""], ""),
    ],
    ids=str,
)
def test_bash_completes_values(installed, words, offered):
    assert bash_completes(installed, *words) == offered.split()


def test_zsh_completes_values(installed):
    specs = zsh_offers(installed, "ingest", "")
    assert re.search(r"--dedup=.*:\(none exact near\)\n", specs)
    assert re.search(r"--columns=.*:_sequence compadd - default .* sha256 ", specs)
    assert re.search(r"--language=.*:_sequence compadd - .* rust .* markdown ", specs)
    assert zsh_offers(installed, "watch", "").endswith("*:DIR:_files -/\n")


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_manual_shows_each_example_as_it_is_typed(installed, command):
    examples = re.findall(r"\$ ringfeed .*\n", installed("ringfeed", *command.split(), "--help"))
    page = installed("man", "ringfeed", *command.split())
    assert examples
    assert [example for example in examples if example not in page] == []


def test_the_manual_has_every_function_of_the_library(installed):
    (library,) = re.findall(r".*/libringfeed\.so\.0$", installed("dpkg", "-L", "ringfeed"), re.M)
    functions = set(re.findall(r" T (rf_\w+)", installed("nm", "--dynamic", library)))
    declared = re.findall(r"^ +\w[\w *]*\b(rf_\w+)\(", installed("man", "libringfeed"), re.M)
    assert "rf_watch" in functions
    assert functions <= set(declared)


def test_the_manual_pages_are_well_formed(installed):
    pages = re.findall(r".*/man/.*\.gz", installed("dpkg", "--listfiles", "ringfeed"))
    assert len(pages) == len(COMMANDS) + 2
    for page in pages:
        installed("mandoc", "-T", "lint", "-W", "error", input=installed("zcat", page))


@pytest.mark.parametrize("unit", ["service", "socket"])
@pytest.mark.parametrize("manager, name", [("--system", "ringfeed@daemon"), ("--user", "ringfeed")])
def test_systemd_finds_no_fault_in_a_unit(installed, tmp_path, manager, name, unit):
    verify = f"systemd-analyze {manager} verify --recursive-errors=no {name}.{unit} 2>&1"
    assert installed("sh", "-c", f"XDG_RUNTIME_DIR=$PWD {verify}") == ""


@pytest.fixture(scope="module")
def system_calls(overlay, tmp_path_factory):
    """The system calls that each command makes when tests/packaging/every-command runs it."""
    wrappers, traces, work = map(tmp_path_factory.mktemp, ["wrappers", "traces", "work"])
    # With -D the command keeps its process id, so that the script can signal the daemon.
    (wrappers / "ringfeed").write_text(
        f'#!/bin/sh\nexec strace -D -f -A -o "{traces}/$1" /usr/bin/ringfeed "$@"\n'
    )
    (wrappers / "ringfeed").chmod(0o755)
    script = [ROOT / "tests/packaging/every-command", ROOT / "examples/dart"]
    environment = {**CLEAN, "PATH": f"{wrappers}:{CLEAN['PATH']}"}
    run(*overlay, *script, env=environment, cwd=work, timeout=120)
    return {
        trace.name: set(re.findall(r"^\d+ +(\w+)\(", trace.read_text(), re.MULTILINE))
        for trace in traces.iterdir()
    }


@pytest.mark.parametrize("command", COMMANDS)
def test_the_seccomp_profile_allows_the_calls_of_every_command(installed, system_calls, command):
    profile = json.loads(installed("cat", "/usr/share/ringfeed/seccomp.json"))
    allowed = {name for rule in profile["syscalls"] for name in rule["names"]}
    assert "execve" in system_calls.get(command, ()), f"every-command does not run {command}"
    # The profile refuses clone3 on purpose, and glibc then calls clone.
    assert system_calls[command] - allowed <= {"clone3"}


@pytest.mark.parametrize("unit", ["system/ringfeed@.service", "user/ringfeed.service"])
def test_a_unit_allows_the_calls_of_the_daemon(installed, system_calls, unit):
    listing = re.sub(r"#.*", "", installed("systemd-analyze", "syscall-filter"))
    groups = {name: members for name, *members in map(str.split, listing.strip().split("\n\n"))}

    def expand(names):
        return set().union(*(expand(groups[name]) if name[0] == "@" else {name} for name in names))

    allowed = set()
    text = installed("cat", f"/usr/lib/systemd/{unit}")
    for refuses, names in re.findall(r"^SystemCallFilter=(~?)(.*)", text, re.MULTILINE):
        allowed = allowed - expand(names.split()) if refuses else allowed | expand(names.split())
    assert "inotify_add_watch" in system_calls["serve"]
    assert system_calls["serve"] <= allowed


def test_the_daemon_starts_on_the_first_request_and_says_that_it_is_ready(
    overlay, installed, tmp_path
):
    path = tmp_path / "activated.sock"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(20)
        activate = ["systemd-socket-activate", "--seqpacket", f"--listen={path}"]
        activate += [f"--setenv=NOTIFY_SOCKET={tmp_path}/notify", "ringfeed", "serve"]
        with subprocess.Popen([*overlay, *activate], env=CLEAN, stderr=subprocess.PIPE) as daemon:
            try:
                assert b"Listening" in daemon.stderr.readline()
                lex = ["ringfeed", "lex", "--json", "--socket", path, ROOT / "examples/dart"]
                assert json.loads(installed(*lex, timeout=20))["tokens"] == TOKENS
                assert b"READY=1" in manager.recv(4096)
            finally:
                daemon.send_signal(signal.SIGTERM)
        assert daemon.returncode == 0


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the other tests cover this package")
def test_the_arm64_package_matches_the_native_one_and_lexes_with_neon(tmp_path):
    def contents(deb):
        names = run("sh", "-c", 'dpkg-deb --fsys-tarfile "$0" | tar -t', deb)
        return sorted(re.sub(r"\w+-linux-gnu", "TRIPLET", names).splitlines())

    def dependencies(deb):
        return set(re.findall(r"(?:^|, )([\w.+-]+)", run("dpkg-deb", "--field", deb, "Depends")))

    arm64 = package("arm64")
    assert run("dpkg-deb", "--field", arm64, "Architecture") == "arm64\n"
    assert contents(arm64) == contents(package())
    assert dependencies(arm64) == dependencies(package())

    run("dpkg-deb", "--extract", arm64, tmp_path)
    qemu = ["qemu-aarch64", "-L", run(ROOT / "scripts/arm64-sysroot").strip()]
    lex = [tmp_path / "usr/bin/ringfeed", "lex", "--json", ROOT / "examples/dart"]
    totals = json.loads(run(*qemu, *lex, cwd=tmp_path))
    assert (totals["tokens"], totals["lexer"]) == (TOKENS, "neon")
