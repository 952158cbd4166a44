"""What `perf stat` can count here, and how to read what it prints."""

import functools
import shutil
import subprocess
from collections.abc import Iterable

from model import Sample

SYSCALLS = "raw_syscalls:sys_enter"
# Each event of a timed run, the metric that it gives, and the factor from perf's unit.
TIMED = {
    "duration_time": ("seconds", 1e-9),
    "task-clock": ("cpu_seconds", 1e-3),
    "context-switches": ("context_switches", 1.0),
    "page-faults": ("page_faults", 1.0),
    SYSCALLS: ("syscalls", 1.0),
}
# The processor's own counters. They get a run apart, since in a virtual machine they slow each
# context switch. Each is named, so that a processor with two kinds of core gives both one name.
HARDWARE = {
    f"{mode}_{event}": f"{event}/name={mode}_{event}/{mode[0]}"
    for event in ("cycles", "instructions")
    for mode in ("user", "kernel")
}
CALL_PREFIX = "syscalls:sys_enter_"
# The calls that programs make for each file or thread. Not all 300, since closing each event can
# take the kernel tens of milliseconds.
CALLS = (
    "openat openat2 read pread64 close newfstat newfstatat statx fstatfs getdents64 lseek fcntl"
    " ioctl fadvise64 fadvise64_64 copy_file_range io_uring_enter mmap munmap mprotect madvise brk"
    " futex write clock_gettime clock_nanosleep sched_yield"
    " faccessat2 getxattr lgetxattr rt_sigaction rt_sigprocmask"
)
LEAST_COVERAGE = 95  # In percent of a run. A counter that had to take turns has missed the rest.


def command(events: Iterable[str], output: str) -> list[str]:
    return ["perf", "stat", "-x,", "--no-scale", "-o", output, "-e", ",".join(events), "--"]


def is_counted_apart(metric: str) -> bool:
    return metric == "syscalls" or metric in HARDWARE or metric.startswith(CALL_PREFIX)


def parse(text: str) -> Sample:
    """A call's count has the name of its event."""
    counts: Sample = {}
    coverage: Sample = {}
    for line in text.splitlines():
        value, _, event, _, percent, *_ = [*line.split(","), "", "", "", ""]
        # An event that perf may count only in user space, marked ":u", would mislead.
        if (event in TIMED or is_counted_apart(event)) and value[:1].isdigit():
            metric, factor = TIMED.get(event, (event, 1.0))
            counts[metric] = counts.get(metric, 0) + float(value) * factor
            coverage[metric] = coverage.get(metric, 0) + float(percent or 100)
    return {name: count for name, count in counts.items() if coverage[name] >= LEAST_COVERAGE}


def perf(*arguments: str) -> str:
    """What it prints, or nothing if it is missing or fails."""
    if not shutil.which("perf"):
        return ""
    done = subprocess.run(["env", "LC_ALL=C", *arguments], capture_output=True, errors="replace")
    return "" if done.returncode else done.stdout


@functools.cache
def can_count(event: str) -> bool:
    return bool(parse(perf(*command([event], "/dev/stdout"), "true")))


def hardware_events() -> list[str]:
    return list(filter(can_count, HARDWARE.values()))


@functools.cache
def call_events() -> list[str]:
    """The total first. Which names there are depends on the kernel and the processor."""
    if not can_count(SYSCALLS):
        return []
    known = perf("perf", "list", "--raw-dump", "tracepoint").split()
    return [SYSCALLS, *(event for name in CALLS.split() if (event := CALL_PREFIX + name) in known)]


def calls_by_name(counts: Sample) -> Sample:
    calls = {
        event.removeprefix(CALL_PREFIX): count
        for event, count in counts.items()
        if event.startswith(CALL_PREFIX) and count
    }
    return calls | {"other": max(0, counts["syscalls"] - sum(calls.values()))} if calls else {}


def left_out() -> list[str]:
    lacking = "Left out perf stat, and with it the counts of syscalls, cycles and instructions"
    if not shutil.which("perf"):
        return [f"{lacking}: perf is not installed."]
    if not perf(*command(["duration_time,task-clock"], "/dev/stdout"), "true"):
        return [f"{lacking}: it does not run here. See kernel.perf_event_paranoid, or be root."]
    remarks = []
    if not call_events():
        remarks.append("Left out syscall counts: they need root, and a kernel with tracepoints.")
    elif len(call_events()) == 1:
        remarks.append("Left out syscalls by name: this kernel has no tracepoints for them.")
    if not hardware_events():
        remarks.append(
            "Left out cycles and instructions: this machine gives perf no such counters."
        )
    elif len(hardware_events()) < len(HARDWARE):
        remarks.append("Left out the kernel's cycles and instructions: they need root.")
    return remarks
