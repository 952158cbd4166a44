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
from outside import ROOT, TOKENS, run, write_project

CLEAN = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "HOME": "/nonexistent"}
COMMANDS = ["ingest", "count", "lex", "ls", "cat", "pack", "verify", "serve", "status", "profile"]
COMMANDS += ["watch", "unwatch"]


@functools.cache
def package(*architecture):
    return run(ROOT / "scripts/make-deb", *architecture).strip()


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
    # Stands in for the function that zsh's completion system would call.
    specs = installed(
        "zsh",
        "-fc",
        f"_arguments() {{ print -l -- $@ }}; words=(ringfeed {command} -); CURRENT=3;"
        "autoload _ringfeed; _ringfeed",
    )
    assert flags == flags_in(re.sub(r"\[.*", "", specs))


def bash_completes(installed, *words):
    script = """source /usr/share/bash-completion/completions/ringfeed
        COMP_WORDS=(ringfeed "$@") COMP_CWORD=$#
        _ringfeed ringfeed "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
        """
    return installed("bash", "-c", script, "bash", *words).split()


def test_bash_completes_commands_and_values(installed):
    assert set(COMMANDS) <= set(bash_completes(installed, ""))
    assert bash_completes(installed, "lex", "--engine", "") == ["auto", "uring", "threads"]
    assert bash_completes(installed, "lex", "--lexer", "=", "n") == ["neon"]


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
