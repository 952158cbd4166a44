"""Times each way of loading DIR, warm and cold, and writes a table, CSV files and a plot."""

import argparse
import os
import platform
import re
import shlex
import shutil
import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import plot
import report
from cases import CORES, LAB, SUITES
from checks import survey
from measure import SYSCALLS, perf_counts
from model import Failure, Group, Unavailable
from session import Session
from sources import Workshop
from volumes import FILE_SYSTEMS, Volume

LEGEND = (
    "Times are medians, with 95% confidence intervals (below nine rounds, the range). Speed-ups are"
    " over the first row, round by round. I/O, decompression and lexing are processor time."
)


def count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError
    return int(text)


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/experiment", description=__doc__)
    add = parser.add_argument
    add("corpus", metavar="DIR", type=Path)
    add("--suite", action="append", choices=SUITES, help="may be repeated (default: all)")
    add("--only", metavar="REGEX", type=pattern, default="", help="only rows whose names match")
    add("--fs", action="append", choices=FILE_SYSTEMS, help="may be repeated (default: ext4)")
    add("--warm", metavar="N", type=count, default=9, help="warm rounds (default: 9)")
    add("--cold", metavar="N", type=count, default=6, help="cold rounds (default: 6)")
    add("--copies", metavar="N", type=count, default=1, help="measure N copies of DIR as one tree")
    add("--out", metavar="DIR", type=Path, default="build-experiment", help="for the results")
    add("--work", metavar="DIR", type=Path, help="keep images and archives here for the next run")
    add("--wrap", metavar="CMD", type=shlex.split, default=[], help="around each 20 s of timing")
    add("--wrap-setup", metavar="CMD", type=shlex.split, default=[], help="around all other work")
    arguments = parser.parse_args()
    if not arguments.corpus.is_dir():
        parser.error(f"{arguments.corpus}: not a directory")
    if arguments.copies < 1:
        parser.error("--copies: at least 1")
    for directory in (arguments.out, arguments.work):
        if directory and directory.resolve().is_relative_to(arguments.corpus.resolve()):
            parser.error(f"{directory} lies in the tree to be measured: see --out and --work")
    return arguments


def select(arguments: argparse.Namespace) -> list[Group]:
    groups = [
        replace(group, cases=cases)
        for suite in dict.fromkeys(arguments.suite or SUITES)
        for group in SUITES[suite]()
        if (cases := [case for case in group.cases if arguments.only.search(case.name)])
    ]
    if not groups:
        raise Failure("--only matches no row")
    return groups


def claim(workshop: Workshop) -> str:
    """Ties the work directory to one corpus, and returns a description of the experiment."""
    contents = survey(workshop.corpus, tuple(workshop.wrapper))
    if not contents.files:
        raise Failure(f"{workshop.corpus} holds no files")
    stamp, identity = workshop.directory / "corpus", f"{contents} {workshop.copies}\n"
    workshop.directory.mkdir(parents=True, exist_ok=True)
    if any(workshop.directory.iterdir()) and not (
        stamp.is_file() and stamp.read_text() == identity
    ):
        raise Failure(f"{workshop.directory} is neither empty nor made from these files")
    stamp.write_text(identity)

    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{contents.files * workshop.copies:,} files,"
        f" {contents.size * workshop.copies / 1e6:,.0f} MB;"
        f" {CORES} cores of {model[1] if model else platform.machine()};"
        f" Linux {platform.release().split('-')[0]}."
    )


def default_file_system(session: Session) -> str:
    try:
        with Volume("ext4", session.workshop).mounted():
            return "ext4"
    except Unavailable as reason:
        session.remark(f"Left out the ext4 image, and read the files where they lie: {reason}.")
        return "native"


def experiment(arguments: argparse.Namespace, work: Path) -> None:
    groups = select(arguments)
    workshop = Workshop(arguments.corpus.resolve(), arguments.copies, work, arguments.wrap_setup)
    caption = claim(workshop)
    arguments.out.mkdir(parents=True, exist_ok=True)
    session = Session(workshop, {"warm": arguments.warm, "cold": arguments.cold}, arguments.wrap)
    if not perf_counts("task-clock"):
        session.remark("Left out perf stat: it is not installed, or not permitted.")
    if not perf_counts(SYSCALLS):
        session.remark("Left out syscall counts: they need perf and root.")
    if not shutil.which("time"):
        session.remark("Left out peak memory: GNU time is not installed.")

    try:
        for name in dict.fromkeys(arguments.fs or [default_file_system(session)]):
            with session.optional(name):
                for group in groups:
                    session.run(group, Volume(name, workshop))
    finally:
        # What was finished before a failure or an interrupt is still worth having.
        if session.tables:
            text = report.markdown(f"{caption} {LEGEND}", session.tables, session.remarks)
            (arguments.out / "table.md").write_text(text)
            (arguments.out / "plot.svg").write_text(plot.svg(caption, session.tables))
            report.write_csvs(arguments.out, session.tables)
            print(text)
            print(f"experiment: the results are in {arguments.out}", file=sys.stderr)
    if not session.tables and (arguments.warm or arguments.cold):
        raise Failure("nothing could run")


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.pop("RINGFEED_SOCKET", None)
    try:
        if not os.access(LAB, os.X_OK):
            raise Failure(f"{LAB} is not built")
        if arguments.work:
            experiment(arguments, arguments.work.resolve())
            return 0
        # Not /tmp, which is often in memory and then has no disk to be cold on.
        work = tempfile.mkdtemp(prefix="ringfeed-lab-", dir=os.environ.get("TMPDIR", "/var/tmp"))
        try:
            experiment(arguments, Path(work))
        finally:
            # A mount that could not be undone may show the user's own files.
            if work not in Path("/proc/self/mounts").read_text():
                shutil.rmtree(work)
    except (Failure, OSError) as error:
        print(f"experiment: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
