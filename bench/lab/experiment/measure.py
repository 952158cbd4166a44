"""Runs one command and measures it."""

import functools
import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cases import SERIAL_TIME
from model import STAGES, Case, Failure, Unavailable

CANNOT_RUN = 77
SERIAL_RUNS = 5
SYSCALLS = "raw_syscalls:sys_enter"
# Each perf event, the metric that it gives, and the factor from perf's unit.
EVENTS = {
    "duration_time": ("seconds", 1e-9),
    "task-clock": ("cpu_seconds", 1e-3),
    "context-switches": ("context_switches", 1.0),
    "page-faults": ("page_faults", 1.0),
    SYSCALLS: ("syscalls", 1.0),
}


@dataclass(frozen=True)
class Trial:
    """A case, with the paths that it runs on."""

    case: Case
    source: Path
    socket: Path

    def expand(self, command: Sequence[str]) -> list[str]:
        def word(text: str) -> str:
            if text.startswith("SOURCE"):
                return f"{self.source}{text.removeprefix('SOURCE')}"
            if text.startswith("OUTPUT"):
                return str(self.socket.with_name(text.lower()))
            if text.endswith("SOCKET"):
                return f"{text.removesuffix('SOCKET')}{self.socket}"
            return text

        return [word(text) for text in command]

    def judge(self, status: int, errors: bytes) -> None:
        if status in self.case.statuses:
            return
        message = errors[-500:].decode(errors="backslashreplace").strip()
        if status == CANNOT_RUN or (status == 2 and "io_uring" in message):
            raise Unavailable(message)
        raise Failure(f"{self.case.name}: exit status {status}: {message}")


@functools.cache
def perf_counts(event: str) -> bool:
    command = ["perf", "stat", "-e", event, "true"]
    return bool(shutil.which("perf")) and not subprocess.call(command, stderr=subprocess.DEVNULL)


def parse_perf(text: str) -> dict[str, float]:
    counts = {}
    for line in text.splitlines():
        value, _, event, *_ = [*line.split(","), "", ""]
        # An event that perf may count only in user space, marked ":u", would mislead.
        if event in EVENTS and value[:1].isdigit():
            metric, factor = EVENTS[event]
            counts[metric] = float(value) * factor
    return counts


def profile_metrics(report: bytes) -> dict[str, float]:
    profile = json.loads(report)
    stages = profile["stages"]
    metrics = {
        f"{group}_cpu_seconds": sum(stages[name]["cpu_seconds"] for name in names)
        for group, names in STAGES.items()
    }
    sums = [sum(thread["seconds"].values()) for thread in profile["threads"]]
    return metrics | {"least_thread_seconds": min(sums), "most_thread_seconds": max(sums)}


def measure(
    trial: Trial, events: Sequence[str] = (), prefix: Sequence[str] = ()
) -> dict[str, float]:
    """Under `perf stat` if any events are given. Its counts then replace the kernel's own."""
    with (
        tempfile.NamedTemporaryFile("r") as counts,
        tempfile.TemporaryFile() as errors,
        tempfile.TemporaryFile() if trial.case.profiled else open("/dev/zero", "wb") as output,
    ):
        perf = ["perf", "stat", "-x,", "-o", counts.name, "-e", ",".join(events), "--"]
        command = [*prefix, *(perf if events else []), *trial.expand(trial.case.command)]
        # The output goes to /dev/zero, since some programs do less when they see /dev/null.
        files = [
            (os.POSIX_SPAWN_DUP2, output.fileno(), 1),
            (os.POSIX_SPAWN_DUP2, errors.fileno(), 2),
        ]
        program = shutil.which(command[0]) or command[0]
        environment = {**os.environ, "LC_ALL": "C"}
        started = time.perf_counter()
        child = os.posix_spawn(program, command, environment, file_actions=files)
        _, status, usage = os.wait4(child, 0)
        sample = {
            "seconds": time.perf_counter() - started,
            "cpu_seconds": usage.ru_utime + usage.ru_stime,
            "context_switches": usage.ru_nvcsw + usage.ru_nivcsw,
            "page_faults": usage.ru_minflt + usage.ru_majflt,
            "disk_bytes": usage.ru_inblock * 512,
        }
        errors.seek(0)
        trial.judge(os.waitstatus_to_exitcode(status), errors.read())
        if trial.case.profiled:
            output.seek(0)
            sample |= profile_metrics(output.read())
        return sample | parse_perf(counts.read())


def count_syscalls(trial: Trial, wrapper: Sequence[str]) -> float | None:
    """In a run of its own, since counting slows each system call."""
    return measure(trial, [SYSCALLS], wrapper).get("syscalls") if perf_counts(SYSCALLS) else None


def peak_memory(trial: Trial, wrapper: Sequence[str]) -> float | None:
    """By GNU time, since a child of this process would start with this process's peak."""
    if not shutil.which("time"):
        return None
    with tempfile.NamedTemporaryFile("r") as report:
        measure(trial, prefix=[*wrapper, "time", "-q", "-f", "%M", "-o", report.name])
        return 1024 * float(report.read())


def serial_share(trial: Trial, wrapper: Sequence[str]) -> float:
    """The median share of processor time that only one thread can spend: see serial_time.c."""
    shares = []
    for _ in range(SERIAL_RUNS):
        with tempfile.NamedTemporaryFile("r") as report:
            settings = [f"LD_PRELOAD={SERIAL_TIME}", f"SERIAL_TIME_FILE={report.name}"]
            measure(trial, prefix=[*wrapper, "env", *settings])
            times = [int(line.split()[0]) for line in report]
        if not times:
            raise Unavailable(f"{SERIAL_TIME} could not be preloaded")
        shares.append(sum(times[1:]) / times[0])
    return statistics.median(shares)
