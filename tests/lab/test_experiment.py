"""scripts/experiment, from end to end. Nothing here judges a time."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from lab_support import (
    LAB,
    RINGFEED,
    ROOT,
    SIZES,
    experiment,
    invocation,
    make_corpus,
    needs_lab,
    records,
    write_script,
)
from measure import Trial, measure
from model import Case, Failure
from timing import run_piece

pytestmark = needs_lab

RELEASED_COLUMNS = [
    "group",
    "file_system",
    "cache",
    "name",
    "kind",
    "syscalls",
    "peak_bytes",
    "seconds",
    "seconds_low",
    "seconds_high",
    "speedup",
    "speedup_low",
    "speedup_high",
]
PLAIN_ONLY = ["--suite=tree", "--only=fstat", "--fs=native"]
NOBODY = 65534


@pytest.fixture
def corpus(tmp_path):
    return make_corpus(tmp_path)


def labels_of(plot):
    return {element.text for element in ElementTree.parse(plot).iter()}


def path_with(directory):
    return f"{directory}:{os.environ['PATH']}"


def test_every_way_of_loading_reads_the_same_bytes(corpus):
    options = ["--suite=tree", "--suite=formats", "--suite=stages", "--fs=native"]
    done = experiment(corpus, [*options, "--warm=0", "--cold=0"])
    excuses = ("not installed", "need root", "needs root", ": mount: ", "io_uring", "perf")
    for line in done.stderr.splitlines():
        assert "Left out" not in line or any(excuse in line for excuse in excuses)


def test_it_writes_tables_csv_files_and_plots(corpus):
    only = "--only=fstat|^ringfeed$|^profile, tar$|cat, -j"
    experiment(corpus, ["--suite=tree", "--suite=stages", only, "--fs=native", "--warm=2"])
    summary = records(corpus, "summary.csv")
    assert len(records(corpus, "samples.csv")) == 2 * len(summary) == 12
    assert float(summary[0]["speedup"]) == 1
    plots = sorted((corpus.parent / "out/plots").iterdir())
    assert [plot.name for plot in plots] == [
        "loading-and-lexing-native-warm-by-stage.svg",
        "loading-and-lexing-native-warm.svg",
        "loading-the-tree-native-warm.svg",
    ]
    labels = labels_of(plots[1]) | labels_of(plots[2])
    assert {"open, fstat, read, close", "ringfeed"} <= labels_of(corpus.parent / "out/plot.svg")
    assert list(summary[0])[: len(RELEASED_COLUMNS)] == RELEASED_COLUMNS
    assert float(records(corpus, "samples.csv")[-1]["decompression_cpu_seconds"]) > 0
    for row in summary:
        assert 0 < float(row["seconds_low"]) <= float(row["seconds"]) <= float(row["seconds_high"])
        assert row["name"] in labels
    table = (corpus.parent / "out/table.md").read_text()
    assert "Unpacking" in table and "Decompression" not in table
    for fact in (
        "Version: ringfeed 0",
        "Commit",
        "Date: 2",
        "Processor",
        f"Kernel: Linux {os.uname().release}",
        "Mitigations",
        "File system: native, which is",
        f"Files: {len(SIZES)} files",
        "Noise",
    ):
        assert f"\n- {fact}" in table
    assert f"--warm=2 '{corpus}'\n" in table
    assert "Left out cold runs on native" in table
    assert not list(corpus.parent.glob("ringfeed-lab-*"))


def test_the_scaling_suite_has_a_row_for_each_count_of_cores_and_a_model(corpus):
    if re.search(rb"lib[at]san", RINGFEED.read_bytes()):
        pytest.skip("nothing can be preloaded before a sanitizer")
    done = experiment(corpus, ["--suite=scaling", "--fs=native", "--warm=1"])
    cores = len(os.sched_getaffinity(0))
    summary = records(corpus, "summary.csv")
    for group in {row["group"] for row in summary}:
        rows = [row for row in summary if row["group"] == group]
        assert rows[0]["name"].endswith(" 1 core") and f" {cores} core" in rows[-1]["name"]
        assert 0 < float(rows[-1]["serial_share"]) < 1
    assert done.stdout.count("Model for 64 cores") == 6


def test_a_cold_run_reads_the_disk_and_leaves_nothing_mounted(corpus):
    done = experiment(corpus, ["--suite=tree", "--only=fstat", "--warm=1", "--cold=2"])
    if "Left out the ext4 image" in done.stderr:
        pytest.skip("loop images cannot be mounted here")
    cold = [row for row in records(corpus, "samples.csv") if row["cache"] == "cold"]
    assert [float(row["disk_bytes"]) >= sum(SIZES) for row in cold] == [True, True]
    assert str(corpus.parent) not in Path("/proc/self/mounts").read_text()


def test_without_perf_or_a_peer_it_runs_the_rest_and_says_so(corpus):
    tools = corpus.parent / "bin"
    tools.mkdir()
    for name in ("bash", "dirname", "realpath", "find"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").symlink_to(sys.executable)
    options = ["--suite=tree", "--only=fstat|ripgrep, d", "--fs=native", "--warm=1"]
    done = experiment(corpus, options, PATH=str(tools))
    assert "Left out perf stat" in done.stdout
    assert "Left out ripgrep, defaults: rg is not installed" in done.stdout
    assert [row["name"] for row in records(corpus, "summary.csv")] == ["open, fstat, read, close"]


def test_a_strategy_that_reads_other_bytes_ends_the_experiment(corpus):
    liar = corpus.parent / "ringfeed-lab"
    wrong = f"echo {len(SIZES)} {sum(SIZES)} 0123456789abcdef"
    write_script(liar, f'[ "$1" = mmap ] && exec {wrong}\nexec "{LAB}" "$@"')
    options = ["--suite=tree", "--only=mmap", "--fs=native"]
    done = experiment(corpus, options, status=2, ringfeed=liar.with_name("ringfeed"))
    assert "0123456789abcdef, where the plain loop gave" in done.stderr


def test_it_keeps_out_of_a_directory_that_is_not_its_own(corpus):
    done = experiment(corpus / "a", ["--work", corpus / ".d"], status=2)
    assert "neither empty nor made from these files" in done.stderr


def test_an_empty_directory_is_named_before_anything_is_installed(tmp_path):
    (tmp_path / "empty/inner").mkdir(parents=True)
    done = experiment(tmp_path / "empty", [], status=2, ringfeed="")
    assert (
        done.stderr
        == f"experiment: Left out everything: {tmp_path}/empty holds no readable files\n"
    )


def test_rows_that_would_lex_nothing_are_left_out_and_other_languages_are_lexed(tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/a.c").write_text("int a;\n")
    (tmp_path / "tree/b.txt").write_text("b\n")
    options = ["--suite=stages", "--suite=lex", "--only=unprofiled|uring, 1", "--fs=native"]
    done = experiment(tmp_path / "tree", [*options, "--warm=1"])
    assert "Left out lex --engine uring, 1 core: there are no files in Dart" in done.stdout
    assert [row["files"] for row in records(tmp_path / "tree", "summary.csv")] == ["1"]


@pytest.mark.parametrize(("flags", "is_installed"), [([], True), (["--no-install"], False)])
def test_it_names_each_package_before_it_installs_it(corpus, flags, is_installed):
    tools = corpus.parent / "bin"
    write_script(tools / "dpkg-query", "true")
    write_script(tools / "apt-get", f'echo "APT $*" >>"{corpus.parent}/log"')
    write_script(tools / "cmake", "false")
    write_script(tools / "sudo", '"$@"')
    write_script(tools / "flock", 'shift; "$@"')
    for name in ("bash", "dirname", "realpath", "env"):
        (tools / name).symlink_to(shutil.which(name))
    (tools / "python3").symlink_to(sys.executable)
    call = invocation(corpus, ["--suite=tree", "--only=ugrep", *flags], "", PATH=str(tools))
    with (corpus.parent / "log").open("a") as log:
        assert subprocess.run(**call | {"stderr": log}).returncode == 2
    announced, installed = set(), set()
    for line in (corpus.parent / "log").read_text().splitlines():
        announced |= set(line.partition("installing with apt-get: ")[2].split())
        installed |= set(line.partition("--no-install-recommends ")[2].split())
        assert installed <= announced
    assert "liburing-dev" in installed
    assert ("ugrep" in installed) == (is_installed and os.geteuid() == 0)
    assert "ripgrep" not in installed


def test_without_a_count_of_rounds_it_goes_on_until_the_interval_is_narrow(corpus):
    experiment(corpus, [*PLAIN_ONLY, "--precision=1000000%"])
    assert [row["rounds"] for row in records(corpus, "summary.csv")] == ["10"]
    done = experiment(corpus, [*PLAIN_ONLY, "--budget=0.001"])
    assert "n = 1\n" in done.stdout and "An interval needs 6 rounds" in done.stdout


def test_a_run_beside_a_busy_loop_says_that_it_was_disturbed(corpus):
    def pin():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    with subprocess.Popen(["nice", "sh", "-c", "while :; do :; done"], preexec_fn=pin) as loop:
        try:
            done = subprocess.run(**invocation(corpus, [*PLAIN_ONLY, "--warm=3"]), preexec_fn=pin)
        finally:
            loop.kill()
    assert "the machine is busy" in done.stderr
    assert "- Noise: disturbed" in done.stdout and "- Disturbed: other work took" in done.stdout
    assert "Disturbed: other work took" in (corpus.parent / "out/plot.svg").read_text()
    assert records(corpus, "summary.csv")[0]["disturbed"] == "1"


def test_quick_needs_no_root():
    # Another user can reach neither the checkout, it may be, nor pytest's directories.
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for part in ("scripts", "bench/lab/experiment"):
            shutil.copytree(ROOT / part, home / part)
        for program in (RINGFEED, LAB):
            shutil.copy(program, home)
        corpus = make_corpus(home)
        (corpus / "secret").touch(0)
        call = invocation(corpus, ["--quick", "--warm=1"], home / "ringfeed", PATH="/usr/bin:/bin")
        call["args"][0] = home / "scripts/experiment"
        if os.geteuid() == 0:
            os.chown(home, NOBODY, NOBODY)
            call |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        done = subprocess.run(**call, cwd=home)
        assert done.returncode == 0, done.stderr
        names = {row["name"] for row in records(corpus, "summary.csv")}
        assert {"open, fstat, read, close", "ringfeed"} <= names <= labels_of(home / "out/plot.svg")
        assert len(names) <= 6
        assert "secret: Permission denied. This is a copy of its first 78 files" in done.stdout

        (home / "out/table.md").chmod(0o444)
        assert "table.md cannot be written" in subprocess.run(**call, cwd=home).stderr


def test_quick_takes_the_first_files_of_a_tree_that_is_slow_to_read(corpus):
    slow = corpus.parent / "ringfeed-lab"
    write_script(
        slow, f'[ "$2" = "{corpus}" ] && ! mkdir "$0.ran" && exec sleep 30\nexec "{LAB}" "$@"'
    )
    done = experiment(
        corpus, ["--quick", "--only=fstat", "--warm=1"], ringfeed=slow.with_name("ringfeed")
    )
    assert (
        f"too large or slow for --quick. This is a copy of its first {len(SIZES)} files"
        in done.stdout
    )


def test_a_profiled_row_counts_only_the_calls_of_its_work_and_names_them(corpus):
    only = "--only=^profile, tree|fstat"
    done = experiment(corpus, ["--suite=tree", "--suite=stages", only, "--warm=1", "--cold=1"])
    if "Left out syscall" in done.stderr or "Left out perf" in done.stderr:
        pytest.skip("perf cannot count system calls here")
    summary = records(corpus, "summary.csv")
    assert all(0 < float(row["syscalls"]) < 10_000 for row in summary)
    plain = [row for row in records(corpus, "syscalls.csv") if row["name"] == summary[0]["name"]]
    calls = {row["syscall"]: int(row["calls"]) for row in plain}
    assert calls["openat"] >= len(SIZES) and calls["getdents64"] > 0
    assert sum(calls.values()) == float(summary[0]["syscalls"])
    assert re.search(
        r"Syscalls by name .* openat ", (corpus.parent / "out/counters.md").read_text()
    )


def test_the_processors_counters_are_given_for_each_file(corpus):
    """With a stand-in for perf, which answers as it does for two kinds of core."""
    count = 1000 * len(SIZES)
    script = f"""
        [ "$1" = stat ] && [ "$7" != raw_syscalls:sys_enter ] || exit 1
        printf '%s\\n' >"$5" {count},,user_cycles,6,60.00,, {count},,user_cycles,4,40.00,, \\
            {count},,kernel_cycles,9,100.00,, {count},,user_instructions,5,50.00,, \\
            '<not supported>,,kernel_instructions,0,100.00,,' 1000,ns,duration_time,1000,100.00,,
        shift 8
        exec "$@" >/dev/null"""
    write_script(corpus.parent / "bin/perf", script)
    experiment(corpus, [*PLAIN_ONLY, "--warm=1"], PATH=path_with(corpus.parent / "bin"))
    counters = (corpus.parent / "out/counters.md").read_text()
    assert re.search(
        r"User cycles \| Kernel cycles \| Context.*\n.*\n.* 2,000 \| +1,000 \|", counters
    )


def test_the_peers_of_ingest_and_count_must_do_about_the_same_work(corpus):
    """With stand-ins for them."""
    tools = corpus.parent / "tools"
    (tools / "dataset-peers").mkdir(parents=True)
    write_script(tools / "dataset-peers/bin/python", "echo '3 rows; read 0.0 s'")
    write_script(tools / "tokei", f"echo ' Total   {len(SIZES) - 1}   100'")
    options = ["--suite=ingest", "--suite=count", "--fs=native", "--warm=1"]
    done = experiment(corpus, options, PATH=path_with(tools), RINGFEED_TOOLS=str(tools))
    assert re.search(
        r"Left out dataset_job.py, 1 core: it gave 3, where ringfeed ingest gave \d", done.stdout
    )
    assert f"tokei counted {len(SIZES) - 1} files" in done.stdout
    names = {row["name"] for row in records(corpus, "summary.csv")}
    assert {"ingest, 1 core", "profile of ingest", "tokei", "ringfeed count"} <= names
    assert re.search(r"Columns \| Duplicates \| Output", done.stdout)


def test_the_slow_mount_serves_the_files_of_the_tree(corpus):
    done = experiment(
        corpus,
        ["--suite=mount", "--only=^ringfeed$", "--fs=native", "--warm=1"],
        status=0 if os.access("/dev/fuse", os.W_OK) else 2,
    )
    if done.returncode:
        pytest.skip("FUSE is not permitted here")
    assert [row["files"] for row in records(corpus, "summary.csv")] == [str(len(SIZES))]
    assert leftovers(corpus.parent) == []


def leftovers(directory):
    """The mounts, loop devices, processes and work directories that have to do with it."""
    found = list(directory.glob("ringfeed-lab-*"))
    places = [Path("/proc/self/mounts"), *Path("/sys/block").glob("loop*/loop/backing_file")]
    for place in places + list(Path("/proc").glob("[0-9]*/cmdline")):
        with contextlib.suppress(OSError):
            found += [place] * (os.fsencode(directory) in place.read_bytes())
    return found


@pytest.mark.parametrize(
    ("moment", "send", "number"),
    [
        ("warm round 1", os.killpg, signal.SIGINT),
        ("cold round 1", os.killpg, signal.SIGINT),
        ("cold round 1", os.kill, signal.SIGTERM),
    ],
)
def test_an_interrupt_leaves_no_mount_loop_device_or_daemon(moment, send, number):
    # The daemon's socket is in here, and needs a short path.
    with tempfile.TemporaryDirectory() as name:
        corpus = make_corpus(Path(name))
        rows = ["--suite=formats", "--suite=mount", "--only=resident|ringfeed, tree|^ringfeed$"]
        counts = ["--warm=1000"] if "warm" in moment else ["--warm=1", "--cold=1000"]
        with subprocess.Popen(**invocation(corpus, rows + counts), start_new_session=True) as child:
            for line in child.stderr:
                if "Left out the ext4 image" in line:
                    child.terminate()
                    pytest.skip("loop images cannot be mounted here")
                if moment in line:
                    break
            time.sleep(0.2)
            assert leftovers(corpus.parent)
            for _ in range(3):  # As an impatient user does.
                send(child.pid, number)
                time.sleep(0.01)
            output, errors = child.communicate()
        assert child.returncode == 130 and "Traceback" not in errors, errors
        assert "warm" in moment or "the run was cut short" in output
        deadline = time.monotonic() + 30  # The kernel frees a loop device a moment later.
        while leftovers(corpus.parent) and time.monotonic() < deadline:
            time.sleep(0.05)
        assert leftovers(corpus.parent) == []


def test_an_interrupt_just_as_the_timed_command_ends_stays_an_interrupt(monkeypatch, tmp_path):
    def wait_and_be_interrupted(child, options):
        os.waitpid(child, options)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "wait4", wait_and_be_interrupted)
    with pytest.raises(KeyboardInterrupt):
        measure(Trial(Case("true", "peer", ("true",), "bytes"), tmp_path, tmp_path))


def test_an_interrupt_just_as_the_timed_command_starts_ends_it(monkeypatch, tmp_path):
    def spawn_and_be_interrupted(*arguments, **options):
        children.append(spawn(*arguments, **options))
        signal.raise_signal(signal.SIGINT)
        return children[0]

    children, spawn = [], os.posix_spawn
    monkeypatch.setattr(os, "posix_spawn", spawn_and_be_interrupted)
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        measure(Trial(Case("sleep", "peer", ("sleep", "60"), "bytes"), tmp_path, tmp_path))
    signal.signal(signal.SIGINT, handler)
    assert not Path(f"/proc/{children[0]}").exists()


def test_an_interrupt_while_the_timing_process_starts_prints_nothing(monkeypatch, tmp_path, capfd):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "signal.raise_signal(signal.SIGINT)\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(Failure):
        run_piece([], [])
    assert capfd.readouterr().err == ""


def test_a_wrapper_is_open_to_ctrl_c():
    """It may have to wait long for its lock."""
    wrapper = (
        "import os, signal, sys\n"
        "assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])\n"
        "os.execv(sys.argv[1], sys.argv[1:])\n"
    )
    assert run_piece([], [sys.executable, "-c", wrapper]) == []


def test_the_path_of_python_may_look_like_an_assignment(tmp_path, monkeypatch):
    (python := tmp_path / "run=3").symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    assert run_piece([], []) == []


def test_a_signal_reaches_the_timed_command_behind_a_wrapper(corpus):
    hanging = corpus.parent / "ringfeed-lab"
    hang = 'echo $$ >"$0.new"; mv "$0.new" "$0.pid"; exec sleep 600'
    write_script(
        hanging, f'[ "$IS_TIMED" ] && [ "$1" = plain ] && {{ {hang}; }}\nexec "{LAB}" "$@"'
    )
    # Under perf, the command would be a child of the process that is ended.
    write_script(corpus.parent / "bin/perf", "false")
    options = [*PLAIN_ONLY, "--wrap", f"flock '{corpus.parent}/lock' env IS_TIMED=1"]
    call = invocation(
        corpus, options, hanging.with_name("ringfeed"), PATH=path_with(corpus.parent / "bin")
    )
    with subprocess.Popen(**call) as child:
        while not hanging.with_suffix(".pid").exists():
            assert child.poll() is None
            time.sleep(0.02)
        child.terminate()
        assert child.wait() == 130
    assert not Path("/proc", hanging.with_suffix(".pid").read_text().strip()).exists()


def test_a_name_that_is_not_text_is_escaped_in_the_header(tmp_path):
    tree = tmp_path / os.fsdecode(b"a\xff\x1b[2J\n")
    tree.mkdir()
    (tree / "a").write_text("a")
    done = experiment(tree, [*PLAIN_ONLY, "--warm=1"])
    assert "a\\xff\\x1b[2J\\n" in done.stdout
    assert "\\x1b" in json.loads((tmp_path / "out/run.json").read_text())["header"]["Command"]
