"""What was measured, on what, and how: the lines that open every result."""

import contextlib
import os
import platform
import re
import shlex
import statistics
import subprocess
import sys
from collections.abc import Sequence
from datetime import datetime, timezone
from pathlib import Path

from cases import CORES, RINGFEED, ROOT
from model import Sample, Table
from summary import DISTURBING_CORES, is_disturbed, mean_lost_cores

Header = dict[str, str]

VULNERABILITIES = Path("/sys/devices/system/cpu/vulnerabilities")


def printable(text: str) -> str:
    """With escapes for control characters, and for bytes that are not UTF-8."""
    text = os.fsencode(text).decode(errors="backslashreplace")
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def output_of(*command: str | Path) -> str:
    """Empty if the command is missing or fails."""
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        options = {**os.environ, "LC_ALL": "C"}
        return subprocess.check_output(
            command, stderr=subprocess.DEVNULL, env=options, errors="replace"
        ).strip()
    return ""


def commit() -> str:
    if not (Path(RINGFEED).is_relative_to(ROOT) and (ROOT / ".git").exists()):
        return "unknown"
    describe = ("describe", "--always", "--exclude=*", "--dirty= with changes")
    return output_of("git", "-C", ROOT, *describe) or "unknown"


def processor() -> str:
    """By lscpu, since an ARM64 kernel gives only part numbers."""
    facts = output_of("lscpu")
    models = dict.fromkeys(re.findall(r"(?m)^\s*Model name:\s*(.+)", facts))
    hypervisors = re.findall(r"(?m)^\s*Hypervisor vendor:\s*(.+)", facts)
    return (
        f"{' and '.join(models) or 'unknown'} ({platform.machine()}), {CORES}"
        f" core{'s' * (CORES > 1)}" + "".join(f", under {name}" for name in hypervisors)
    )


def mitigations() -> str:
    texts = {path.name: path.read_text() for path in sorted(VULNERABILITIES.glob("*"))}
    active = [name for name, text in texts.items() if "Mitigation: " in text]
    exposed = [name for name, text in texts.items() if text.startswith("Vulnerable")]
    parts = [", ".join(active) or ("none" if texts else "unknown")]
    if exposed:
        parts.append(f"vulnerable to {', '.join(exposed)}")
    with contextlib.suppress(OSError):
        boot = Path("/proc/cmdline").read_text().split()
        parts += [f"booted with {word}" for word in boot if word.startswith("mitigations=")]
    return "; ".join(parts)


def file_system_of(path: Path) -> str:
    types = output_of("findmnt", "--noheadings", "--output=FSTYPE", "--target", path).split()
    return types[-1] if types else "an unknown type"


def begin() -> Header:
    return {
        "Version": output_of(RINGFEED, "--version") or "unknown",
        "Commit": commit(),
        "Date": f"{datetime.now(timezone.utc):%Y-%m-%d %H:%M} UTC",
        "Processor": processor(),
        "Kernel": f"Linux {platform.release()}",
        "Mitigations": mitigations(),
        "Command": printable(shlex.join(["scripts/experiment", *sys.argv[1:]])),
    }


def describe_noise(before: Sequence[Sample], tables: Sequence[Table]) -> Header:
    during = [sample for table in tables for sample in table.samples if "lost_cores" in sample]
    calls = sorted(probe["empty_syscall_ns"] for probe in (*before, *during))
    tenth = len(calls) // 10
    disturbed = sum(map(is_disturbed, tables))
    if disturbed:
        verdict = "disturbed" + f" in {disturbed} of {len(tables)} tables" * (len(tables) > 1)
    else:
        verdict = (
            "quiet" if mean_lost_cores(before) < DISTURBING_CORES else "disturbed at the start"
        )
    return {
        "Noise": f"{verdict}. Other work took {mean_lost_cores(before):.2f} cores before the run,"
        f" and {mean_lost_cores(during):.2f} during it.",
        "Empty syscall": f"{statistics.median(calls):.0f} ns. Four fifths of {len(calls)} probes"
        f" gave {calls[tenth]:.0f} to {calls[-1 - tenth]:.0f} ns.",
    }
