"""Times each way of loading DIR, warm and cold, and writes tables, CSV files and plots."""

import argparse
import math
import re
import shlex
from pathlib import Path

from cases import ROOT, SUITES
from volumes import FILE_SYSTEMS

DEFAULT_BUDGET = 1200
DEFAULT_OUT = Path("build-experiment")


def count(text: str) -> int:
    if not text.isdecimal():
        raise ValueError
    return int(text)


def amount(text: str, unit: str) -> float:
    number = float(text.removesuffix(unit))
    if not 0 < number < math.inf:
        raise ValueError
    return number


def seconds(text: str) -> float:
    return amount(text, "s")


def percentage(text: str) -> float:
    return amount(text, "%") / 100


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/experiment", description=__doc__)
    add = parser.add_argument
    add("corpus", metavar="DIR", type=Path, nargs="?")
    add("--quick", action="store_true", help="the headline rows, in two minutes and without root")
    add("--compare", metavar=("OLD", "NEW"), type=Path, nargs=2, help="compare two result folders")
    add("--suite", action="append", choices=SUITES, help="may be repeated (default: all)")
    add("--only", metavar="REGEX", type=pattern, default="", help="only rows whose names match")
    add("--fs", action="append", choices=FILE_SYSTEMS, help="may be repeated (default: ext4)")
    add("--budget", metavar="SECONDS", type=seconds, help=f"for timing (default: {DEFAULT_BUDGET})")
    add(
        "--precision",
        metavar="PERCENT",
        type=percentage,
        default="5",
        help="a table ends once each interval is within this of its median (default: 5)",
    )
    add("--warm", metavar="N", type=count, help="exactly N warm rounds, whatever the budget")
    add("--cold", metavar="N", type=count, help="exactly N cold rounds, whatever the budget")
    add("--copies", metavar="N", type=count, default=1, help="measure N copies of DIR as one tree")
    add("--out", metavar="DIR", type=Path, default=DEFAULT_OUT, help="for the results")
    add("--work", metavar="DIR", type=Path, help="keep images and archives here for the next run")
    add("--no-install", action="store_true", help="leave out the peers and tools that are missing")
    add("--wrap", metavar="CMD", type=shlex.split, default=[], help="around each 20 s of timing")
    add("--wrap-setup", metavar="CMD", type=shlex.split, default=[], help="around all other work")
    arguments = parser.parse_args()
    if arguments.compare:
        if arguments.corpus or arguments.quick:
            parser.error("--compare measures nothing, and takes neither DIR nor --quick")
        return arguments
    if not arguments.corpus:
        parser.error("name a directory to measure")
    if not arguments.corpus.is_dir():
        parser.error(f"{arguments.corpus}: not a directory")
    if arguments.copies < 1:
        parser.error("--copies: at least 1")
    if arguments.quick and (arguments.suite or arguments.work or arguments.copies > 1):
        parser.error("--quick goes with none of --suite, --work and --copies")
    if arguments.out is DEFAULT_OUT and Path.cwd().is_relative_to(arguments.corpus.resolve()):
        arguments.out = ROOT / DEFAULT_OUT
    for directory in (arguments.out, arguments.work):
        if directory and directory.resolve().is_relative_to(arguments.corpus.resolve()):
            parser.error(f"{directory} lies in the tree to be measured: see --out and --work")
    return arguments
