"""Draws the README's plot from result folders of scripts/experiment, on standard output."""

import argparse
import re
import sys
from dataclasses import replace
from pathlib import Path

import plot
from compare import read_folder
from model import Failure, Table
from results import BARS_CAPTION, time_panel
from summary import seconds

# The table's title and cache, the rows to show, and the panel's title.
PANELS = (
    (
        "Making a deduplicated dataset",
        "warm",
        "dataset_job.py|ingest",
        "Build a deduplicated dataset, against a Python script on rensa, xxhash and pyarrow",
    ),
    ("Counting lines", "warm", ".*", "Count lines of code"),
    (
        "Loading the tree",
        "cold",
        "ripgrep|ringfeed$",
        "Read a tree that is not in the kernel's cache",
    ),
)


def panel(tables: list[Table], title: str, cache: str, names: str, heading: str) -> plot.Panel:
    for table in tables:
        if (table.title, table.cache) == (title, cache):
            rows = [row for row in table.rows if re.match(names, row.case.name)]
            rows.sort(key=lambda row: seconds(row).median, reverse=True)
            return replace(time_panel(replace(table, rows=rows), rows), title=heading)
    raise Failure(f'no folder has the {cache} table "{title}"')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", metavar="FOLDER", nargs="+", type=Path)
    try:
        folders = [read_folder(path) for path in parser.parse_args().folders]
        tables = [table for folder in folders for table in folder.tables]
        panels = [panel(tables, *choice) for choice in PANELS]
    except Failure as failure:
        sys.exit(f"{parser.prog}: {failure}")
    machine = folders[0].facts.get("Processor", "An unknown processor")
    captions = [BARS_CAPTION, f"× is the speed-up over the slowest row. {machine}."]
    sys.stdout.write(plot.svg("ringfeed against its peers", panels, captions))


if __name__ == "__main__":
    main()
