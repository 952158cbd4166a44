"""scripts/experiment. session.py runs the cases of cases.py, and results.py writes them up."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import counters
import header
import needs
import quick
import results
from arguments import DEFAULT_BUDGET, parse_arguments
from cases import LAB, SUITES
from checks import survey
from compare import compare
from interrupt import ignore_signals, unwind_on_signals
from measure import probe
from model import Failure, Group, Sample, Unavailable
from session import Effort, Session, say
from sources import Workshop, regular_files
from summary import DISTURBING_CORES, mean_lost_cores
from volumes import Volume, mounts_under, unmount_all

PROBES_BEFORE = 10


def select(arguments: argparse.Namespace) -> list[Group]:
    groups = []
    for suite in dict.fromkeys(["tree"] if arguments.quick else arguments.suite or SUITES):
        for group in SUITES[suite]():
            cases = [case for case in group.cases if case.headline or not arguments.quick]
            if cases := [case for case in cases if arguments.only.search(case.name)]:
                groups.append(replace(group, cases=cases))
    if not groups:
        raise Failure("--only matches no row")
    return groups


def prepare(arguments: argparse.Namespace, groups: Sequence[Group]) -> None:
    if script := os.environ.get("RINGFEED_PREPARE"):
        file_systems = arguments.fs or ([] if arguments.quick else ["ext4"])
        wants = [] if arguments.no_install else needs.missing(groups, file_systems)
        if wants:
            say(f"these rows also use {', '.join(wants)}; --no-install does without them")
        if subprocess.call([script, *wants]) != 0:
            raise Failure("the lab could not be built")
    if not os.access(LAB, os.X_OK):
        raise Failure(f"{LAB} is not built")


@contextmanager
def work_directory(kept: Path | None) -> Iterator[Path]:
    # Not /tmp, which is often in memory and then has no disk to be cold on.
    parent = os.environ.get("TMPDIR", "/var/tmp")
    work = Path(kept or tempfile.mkdtemp(prefix="ringfeed-lab-", dir=parent)).resolve()
    try:
        yield work
    finally:
        ignore_signals()
        if (work / "corpus").is_file():  # Otherwise it may not be ours.
            unmount_all(work)
        # A mount that could not be undone may show the user's own files.
        if not kept and not mounts_under(work):
            for directory, _, _ in os.walk(work):  # Copies keep their modes.
                os.chmod(directory, 0o700)
            shutil.rmtree(work)


def claim(workshop: Workshop) -> str:
    """Ties the work directory to one corpus, and returns a description of that."""
    contents = survey(workshop.corpus, tuple(workshop.wrapper))
    stamp, identity = workshop.directory / "corpus", f"{contents} {workshop.copies}\n"
    workshop.directory.mkdir(parents=True, exist_ok=True)
    is_empty = all(path == workshop.corpus for path in workshop.directory.iterdir())
    if not is_empty and not (stamp.is_file() and stamp.read_text() == identity):
        raise Failure(f"{workshop.directory} is neither empty nor made from these files")
    stamp.write_text(identity)
    files, megabytes = contents.files * workshop.copies, contents.size * workshop.copies / 1e6
    return f"{files:,} file{'s' * (files > 1)}, {megabytes:,.{0 if megabytes >= 10 else 2}f} MB"


def default_file_system(session: Session) -> str:
    try:
        with Volume("ext4", session.workshop).mounted():
            return "ext4"
    except Unavailable as reason:
        session.remark(f"Left out the ext4 image, and read the files where they lie: {reason}.")
        return "native"


def describe_file_system(name: str, workshop: Workshop) -> str:
    if name == "native":
        return f"native, which is {header.file_system_of(workshop.source('tree'))}"
    image = f"in a loop image on {header.file_system_of(workshop.directory)}"
    return {"tmpfs": name, "overlayfs": f"overlayfs over ext4 {image}"}.get(name, f"{name} {image}")


def probe_before(session: Session) -> list[Sample]:
    probes = [probe(session.effort.wrapper) for _ in range(PROBES_BEFORE)]
    if (lost := mean_lost_cores(probes)) >= DISTURBING_CORES:
        say(f"the machine is busy: other work takes {lost:.2f} cores. Stop it for better figures")
    return probes


def experiment(
    arguments: argparse.Namespace, groups: Sequence[Group], work: Path, began: float
) -> None:
    corpus = arguments.corpus.resolve()
    obstacle = quick.find_obstacle(corpus) if arguments.quick else None
    corpus = quick.copy_sample(corpus, work / "first-files") if obstacle else corpus
    workshop = Workshop(corpus, arguments.copies, work, arguments.wrap_setup)
    facts = header.begin() | {"Files": claim(workshop)}
    cold = 0 if arguments.quick and not arguments.fs and arguments.cold is None else arguments.cold
    effort = Effort({"warm": arguments.warm, "cold": cold}, arguments.precision, arguments.wrap)
    session = Session(workshop, effort)
    if obstacle:
        sample = f"This is a copy of its first {facts['Files']}"
        session.remark(f"Left out part of the tree: {obstacle}. {sample}.")
    for remark in counters.left_out():
        session.remark(remark)
    before = probe_before(session)

    names = arguments.fs or ["native" if arguments.quick else default_file_system(session)]
    names = list(dict.fromkeys(names))
    budget = arguments.budget or (quick.budget(began) if arguments.quick else DEFAULT_BUDGET)
    try:
        for number, name in enumerate(names):
            with session.optional(name):
                share = (budget - session.spent) / (len(names) - number)
                session.run(groups, Volume(name, workshop), share)
    except BaseException:
        session.remarks.append("Left out the remaining rounds: the run was cut short.")
        raise
    finally:
        # What was finished before a failure or an interrupt is still worth having.
        if tables := session.tables:
            used = dict.fromkeys(table.file_system for table in tables)
            facts["File system"] = "; ".join(describe_file_system(name, workshop) for name in used)
            facts |= header.describe_noise(before, tables)
            text = results.write(arguments.out, facts, tables, session.remarks)
            with suppress(OSError):  # The terminal may have hung up.
                print(text, flush=True)
                say(f"the results are in {arguments.out}")
    if not session.tables and (arguments.warm, arguments.cold) != (0, 0):
        raise Failure("nothing could run")


def main() -> int:
    began = time.monotonic()
    arguments = parse_arguments()
    unwind_on_signals()
    os.environ.pop("RINGFEED_SOCKET", None)
    try:
        if arguments.compare:
            print(compare(arguments.compare[0], arguments.compare[1], arguments.out))
            say(f"the comparison is in {arguments.out}")
            return 0
        groups = select(arguments)
        if not any(regular_files(arguments.corpus)):
            raise Failure(f"Left out everything: {arguments.corpus} holds no readable files")
        results.check_writable(arguments.out)
        prepare(arguments, groups)
        with work_directory(arguments.work) as work:
            experiment(arguments, groups, work, began)
    except (Failure, OSError) as error:
        say(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
