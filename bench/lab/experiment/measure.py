"""Runs one command and measures it."""

import contextlib
import json
import os
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import counters
from cases import LAB, SERIAL_TIME
from interrupt import deferred
from model import PROBED, STAGES, Case, Failure, Sample, Unavailable

CANNOT_RUN = 77
SERIAL_RUNS = 5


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
        if self.case.kind == "peer":
            last = message.splitlines()[-1:]
            raise Unavailable(": ".join([f"it ended with status {status}", *last]))
        raise Failure(f"{self.case.name}: exit status {status}: {message}")

    def unprofiled(self) -> "Trial":
        command = self.case.unprofiled or self.case.command
        return replace(self, case=replace(self.case, command=command, unprofiled=()))


def bytes_moved_by_disks() -> int:
    """Since the machine started."""
    counts = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    return 1024 * (int(counts.get("pgpgin", 0)) + int(counts.get("pgpgout", 0)))


def probe(wrapper: Sequence[str] = ()) -> Sample:
    """See probe.c. Since we do nothing else meanwhile, what the disks move is someone else's."""
    began, moved = time.monotonic(), bytes_moved_by_disks()
    done = subprocess.run([*wrapper, LAB, "probe"], capture_output=True, errors="backslashreplace")
    if done.returncode != 0:
        raise Failure(f"the noise could not be measured: {done.stderr.strip()}")
    disk_rate = (bytes_moved_by_disks() - moved) / (time.monotonic() - began)
    return dict(zip(PROBED, (*map(float, done.stdout.split()), disk_rate), strict=True))


def profile_metrics(report: bytes) -> Sample:
    profile = json.loads(report)
    stages = profile["stages"]
    metrics = {
        f"{group}_cpu_seconds": sum(stages[name]["cpu_seconds"] for name in names.split())
        for group, (_, names) in STAGES.items()
        if names.split()[0] in stages
    }
    sums = [sum(thread["seconds"].values()) for thread in profile["threads"]]
    return metrics | {"least_thread_seconds": min(sums), "most_thread_seconds": max(sums)}


def measure(trial: Trial, events: Sequence[str] = (), prefix: Sequence[str] = ()) -> Sample:
    """Under `perf stat` if any events are given. Its counts then replace the kernel's own."""
    with (
        tempfile.NamedTemporaryFile("r") as counts,
        tempfile.TemporaryFile() as errors,
        tempfile.TemporaryFile() if trial.case.unprofiled else open("/dev/zero", "wb") as output,
    ):
        perf = counters.command(events, counts.name) if events else []
        command = [*prefix, *perf, *trial.expand(trial.case.command)]
        # The output goes to /dev/zero, since some programs do less when they see /dev/null.
        files = [
            (os.POSIX_SPAWN_DUP2, output.fileno(), 1),
            (os.POSIX_SPAWN_DUP2, errors.fileno(), 2),
        ]
        program = shutil.which(command[0]) or command[0]
        environment = {**os.environ, "LC_ALL": "C"}
        child = None
        try:
            with deferred() as mask:
                started = time.perf_counter()
                child = os.posix_spawn(
                    program, command, environment, file_actions=files, setsigmask=mask
                )
            _, status, usage = os.wait4(child, 0)
        except BaseException:
            # Ctrl-C reaches the child too, so the wait may have reaped it and freed its id.
            with contextlib.suppress(ChildProcessError):
                if child and os.waitpid(child, os.WNOHANG)[0] == 0:
                    os.kill(child, signal.SIGTERM)
                    os.waitpid(child, 0)
            raise
        sample = {
            "seconds": time.perf_counter() - started,
            "cpu_seconds": usage.ru_utime + usage.ru_stime,
            "context_switches": usage.ru_nvcsw + usage.ru_nivcsw,
            "page_faults": usage.ru_minflt + usage.ru_majflt,
            "disk_bytes": usage.ru_inblock * 512,
        }
        errors.seek(0)
        trial.judge(os.waitstatus_to_exitcode(status), errors.read())
        if trial.case.unprofiled:
            output.seek(0)
            sample |= profile_metrics(output.read())
        return sample | counters.parse(counts.read())


def count_apart(trial: Trial, events: Sequence[str], wrapper: Sequence[str]) -> Sample:
    """In a run of its own, since counting slows it."""
    counts = measure(trial.unprofiled(), events, wrapper) if events else {}
    return {name: count for name, count in counts.items() if counters.is_counted_apart(name)}


def peak_memory(trial: Trial, wrapper: Sequence[str]) -> float:
    """By GNU time, since a child of this process would start with this process's peak."""
    if not shutil.which("time"):
        raise Unavailable("GNU time is not installed")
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
