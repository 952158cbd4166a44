"""--compare: the rows that two result folders share, side by side."""

import json
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import markdown
import plot
import records
from header import Header
from model import Failure, Row, Table
from results import BARS_CAPTION, time_bar, write_plots
from summary import Estimate, disturbances, is_above_one, noise, seconds, unit_for

LEGEND = """\
Times are medians. Brackets hold a 95% confidence interval, and a figure without them has none. That
of a ratio reaches from the least to the most that the two times' intervals allow. A row is faster
or slower only if they lie apart, and
in a disturbed run by more than the part of the cores that other work took.
"""
COLOURS = {"old": plot.GREY, "new": plot.BLUE}
NOTABLE_DRIFT = 0.03
SAME, UNKNOWN = "no clear difference", "too few rounds"


@dataclass
class Folder:
    facts: Header
    tables: list[Table]


def read_folder(path: Path) -> Folder:
    """The first releases wrote no run.json."""
    facts, cores = {}, 1
    if (run := path / "run.json").exists():
        try:
            stored = json.loads(run.read_bytes())
            facts = {str(name): str(text) for name, text in stored["header"].items()}
            cores = max(1, int(stored["cores"]))
        except (ValueError, LookupError, OverflowError, TypeError, AttributeError):
            raise Failure(f"{run}: not what scripts/experiment wrote") from None
    return Folder({"Folder": str(path), **facts}, records.read_tables(path, cores))


def ratio_of(over: Estimate, under: Estimate) -> Estimate:
    confidence = min(over.confidence, under.confidence)
    return Estimate(
        over.median / under.median, over.low / under.high, over.high / under.low, confidence
    )


@dataclass
class Pairing:
    old: Table
    new: Table

    @property
    def rows(self) -> list[tuple[Row, Row]]:
        olds = {row.case.name: row for row in self.old.rows}
        return [(olds[row.case.name], row) for row in self.new.rows if row.case.name in olds]

    @property
    def setting(self) -> str:
        file_systems = " and ".join(dict.fromkeys([self.old.file_system, self.new.file_system]))
        return f"{file_systems}, {self.new.cache}, n = {self.old.rounds} and {self.new.rounds}"

    @property
    def warnings(self) -> list[str]:
        sides = {"old": self.old, "new": self.new}
        return [
            f"The {side} run was disturbed: {cause}."
            for side, table in sides.items()
            for cause in disturbances(table)
        ]

    def verdict(self, old: Row, new: Row) -> str:
        margin = max(noise(self.old), noise(self.new))
        if is_above_one(ratio_of(seconds(old), seconds(new)), margin):
            return "faster"
        ratio = ratio_of(seconds(new), seconds(old))
        return "slower" if is_above_one(ratio, margin) else SAME if ratio.has_interval else UNKNOWN

    def markdown(self) -> str:
        unit, factor = unit_for([row for pair in self.rows for row in pair])
        cells = [
            {
                "": new.case.name,
                f"Old, {unit}": seconds(old).text(factor),
                f"New, {unit}": seconds(new).text(factor),
                "New over old": ratio_of(seconds(new), seconds(old)).text(),
                "New is": self.verdict(old, new),
            }
            for old, new in self.rows
        ]
        heading = f"## {markdown.escape(f'{self.new.title}: {self.setting}')}\n"
        return "\n".join(
            filter(None, [heading, markdown.table(cells), markdown.bullets(self.warnings)])
        )

    def svg(self, captions: Sequence[str]) -> str:
        unit, factor = unit_for([row for pair in self.rows for row in pair])
        bars = []
        for old, new in self.rows:
            verdict = self.verdict(old, new)
            more = f" {unit}" + f", {verdict}" * (verdict not in (SAME, UNKNOWN))
            bars.append(time_bar(new.case.name, "old", seconds(old), factor, f" {unit}"))
            bars.append(time_bar("", "new", seconds(new), factor, more))
        panel = plot.Panel(self.setting, unit, COLOURS, bars, self.warnings)
        return plot.svg(self.new.title, [panel], [BARS_CAPTION, *captions])

    def records(self) -> Iterator[records.Record]:
        for old, new in self.rows:
            ratio = ratio_of(seconds(new), seconds(old))
            yield records.key_of(new, self.new) | {
                "old_seconds": seconds(old).median,
                "new_seconds": seconds(new).median,
                "ratio": ratio.median,
                "ratio_low": ratio.low if ratio.has_interval else None,
                "ratio_high": ratio.high if ratio.has_interval else None,
                "verdict": self.verdict(old, new),
            }


def pair_up(old: Sequence[Table], new: Sequence[Table]) -> list[Pairing]:
    """Where each run had one file system, those are compared even if they are not the same."""
    any_system = all(len({table.file_system for table in side}) == 1 for side in (old, new))
    pairings = [
        Pairing(before, after)
        for after in new
        for before in old
        if (before.title, before.cache) == (after.title, after.cache)
        and (any_system or before.file_system == after.file_system)
    ]
    return [pairing for pairing in pairings if pairing.rows]


def drift(old: Folder, new: Folder) -> float:
    """By what factor the probe's time changed, on a machine that is the same as far as we know."""
    if any(
        old.facts.get(name) != new.facts.get(name)
        for name in ("Processor", "Kernel", "Mitigations")
    ):
        return 1
    before, after = (
        [
            ns
            for table in folder.tables
            for row in table.rows
            for ns in row.values("empty_syscall_ns")
            if ns > 0
        ]
        for folder in (old, new)
    )
    return statistics.median(after) / statistics.median(before) if before and after else 1


def remarks_on(old: Folder, new: Folder, pairings: Sequence[Pairing]) -> Iterator[str]:
    if len({folder.facts["Files"] for folder in (old, new) if "Files" in folder.facts}) > 1:
        yield "The runs read different files, so their times are not of the same work."
    if abs(change := drift(old, new) - 1) >= NOTABLE_DRIFT:
        yield (
            "The machine looks the same in both runs, but an empty system call took"
            f" {abs(change):.0%} {'more' if change > 0 else 'less'} time in the new one. Its own"
            " speed changed, so rows may differ for that alone."
        )
    shared = {id(row) for pairing in pairings for pair in pairing.rows for row in pair}
    for side, folder in (("old", old), ("new", new)):
        if len(folder.facts) == 1:
            yield f"Left out the {side} run's header: its folder has no run.json."
            yield (
                f"The {side} run may have read other files. The releases that wrote no run.json"
                " lexed only the Dart files in every table."
            )
        for table in folder.tables:
            names = [f'"{row.case.name}"' for row in table.rows if id(row) not in shared]
            rows = "every row" if len(names) == len(table.rows) else ", ".join(names)
            if names:
                yield f'Left out {rows} of "{table.heading}": only the {side} run has that.'


def agreement(pairings: Sequence[Pairing]) -> str:
    ratios = [ratio_of(seconds(new), seconds(old)) for p in pairings for old, new in p.rows]
    known = [ratio for ratio in ratios if ratio.has_interval]
    same = sum(ratio.low <= 1 <= ratio.high for ratio in known)
    shared = f"The runs share {len(ratios)} rows."
    return f"{shared} Of the {len(known)} with intervals, {same} agree within them.\n"


def caption(side: str, facts: Header, others: Header) -> str:
    parts = [facts[name] for name in ("Folder", "Processor", "Kernel") if name in facts]
    for name in ("Mitigations", "File system", "Files", "Commit"):
        if name in facts and facts[name] != others.get(name):
            parts.append(f"{name.lower()}: {facts[name]}")
    return f"{side}: {'; '.join(parts)}."


def compare(old_path: Path, new_path: Path, out: Path) -> str:
    """Returns the text of compare.md."""
    old, new = read_folder(old_path), read_folder(new_path)
    pairings = pair_up(old.tables, new.tables)
    if not pairings:
        raise Failure(f"{old_path} and {new_path} have no row in common")
    facts = [
        {"": name, "Old": old.facts.get(name, "unknown"), "New": new.facts.get(name, "unknown")}
        for name in old.facts | new.facts
    ]
    captions = [caption("Old", old.facts, new.facts), caption("New", new.facts, old.facts)]
    for fact in facts:
        fact["New"] = "the same" if fact["New"] == fact["Old"] != "unknown" else fact["New"]
    parts = ["# Two runs of scripts/experiment\n", markdown.table(facts, text_columns=3), LEGEND]
    parts += [agreement(pairings), *(pairing.markdown() for pairing in pairings)]
    if remarks := list(remarks_on(old, new, pairings)):
        parts += ["## Remarks\n", markdown.bullets(remarks)]

    out.mkdir(parents=True, exist_ok=True)
    text = "\n".join(parts)
    (out / "compare.md").write_text(text, encoding="utf-8")
    records.write_csv(out / "compare.csv", [record for p in pairings for record in p.records()])
    write_plots(out / "compare-plots", {p.new.heading: p.svg(captions) for p in pairings})
    return text
