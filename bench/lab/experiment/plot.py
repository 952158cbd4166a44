"""The results as one SVG: a panel of bars for each table."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from model import STAGES, Row, Table
from summary import estimate, median, unit_for

WIDTH, LEFT, RIGHT = 900, 300, 830
ROW_HEIGHT, BAR_HEIGHT = 20, 13
KIND_COLOURS = {"ringfeed": "#0072b2", "strategy": "#a9b4bd", "peer": "#e69f00"}
STAGE_COLOURS = {"io": "#56b4e9", "decompression": "#cc79a7", "lexing": "#009e73"}
STAGE_LABELS = {"io": "I/O", "decompression": "decompression", "lexing": "lexing"}


def text(x: float, y: float, words: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{BAR_HEIGHT}" fill="{colour}"/>'


def tick_step(longest: float) -> float:
    power = 10.0 ** math.floor(math.log10(longest / 8))
    return next(power * m for m in (1, 2, 5, 10) if longest / (power * m) <= 8)


@dataclass
class Panel:
    title: str
    rows: Sequence[Row]
    stacked: bool  # Processor time by stage, in place of wall time.

    @property
    def height(self) -> int:
        return ROW_HEIGHT * len(self.rows) + 70

    def parts(self, row: Row) -> list[tuple[str, float]]:
        if self.stacked:
            return [(STAGE_COLOURS[s], median(row, f"{s}_cpu_seconds") or 0) for s in STAGES]
        return [(KIND_COLOURS[row.case.kind], estimate(row.values("seconds")).median)]

    def reach(self, row: Row) -> float:
        if self.stacked:
            return sum(length for _, length in self.parts(row))
        return estimate(row.values("seconds")).high

    def legend(self, top: int) -> Iterator[str]:
        if self.stacked:
            keys = {STAGE_LABELS[stage]: colour for stage, colour in STAGE_COLOURS.items()}
        else:
            keys = {row.case.kind: KIND_COLOURS[row.case.kind] for row in self.rows}
        x = WIDTH - 10
        for label, colour in reversed(keys.items()):
            x -= 7 * len(label) + 30
            yield box(x, top + 7, BAR_HEIGHT, colour)
            yield text(x + 18, top + 18, label)

    def draw(self, top: int) -> Iterator[str]:
        unit, factor = unit_for(self.rows)
        longest = max(1e-9, *map(self.reach, self.rows))
        scale = (RIGHT - LEFT) / longest
        first, last = top + 30, top + 30 + ROW_HEIGHT * len(self.rows)
        yield text(10, top + 18, self.title, style=' font-weight="bold"')
        yield from self.legend(top)
        step = tick_step(longest)
        for tick in range(int(longest / step) + 1):
            x = LEFT + tick * step * scale
            yield f'<path d="M{x:.1f} {first - 3}V{last}" stroke="#e2e2e2"/>'
            yield text(x, last + 14, f"{tick * step * factor:g} {unit}", "middle", ' fill="#555"')

        for i, row in enumerate(self.rows):
            y = first + i * ROW_HEIGHT
            yield text(LEFT - 8, y + 11, row.case.name, "end")
            total = 0.0
            for colour, length in self.parts(row):
                yield box(LEFT + total * scale, y, length * scale, colour)
                total += length
            if not self.stacked:
                _, low, high = (LEFT + part * scale for part in estimate(row.values("seconds")))
                whisker = f"M{low:.1f} {y + 3}v7m0-3.5H{high:.1f}m0-3.5v7"
                yield f'<path d="{whisker}" stroke="#222" fill="none"/>'
            yield text(LEFT + self.reach(row) * scale + 6, y + 11, f"{total * factor:.2f}")


def panels(table: Table) -> Iterator[Panel]:
    fastest_first = sorted(table.rows, key=lambda row: estimate(row.values("seconds")).median)
    yield Panel(table.heading, fastest_first, stacked=False)
    if profiled := [row for row in fastest_first if row.case.profiled]:
        yield Panel(f"{table.heading}: processor time by stage", profiled, stacked=True)


def svg(caption: str, tables: Sequence[Table]) -> str:
    shapes = [
        text(10, 20, caption),
        text(10, 37, "Bars are medians, and whiskers their confidence intervals. Less is better."),
    ]
    top = 50
    for table in tables:
        for panel in panels(table):
            shapes += panel.draw(top)
            top += panel.height
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top}" width="{WIDTH}"'
            f' height="{top}" font-family="sans-serif" font-size="12">',
            f'<rect width="{WIDTH}" height="{top}" fill="white"/>',
            *shapes,
            "</svg>\n",
        ]
    )
