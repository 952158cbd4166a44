"""Bar charts as SVG. Each has a background of its own, light or dark as its reader prefers, so it
can be read on any page."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from header import printable

WIDTH, MARGIN = 800, 16
ROW_HEIGHT, BAR_HEIGHT, LINE_HEIGHT = 22, 14, 16
LETTER_WIDTH = 6.9  # On average, in a wide sans-serif font at 12 pixels.
MOST_TICKS = 6

# Okabe and Ito's colours, which differ also for the colour-blind, and a grey.
BLUE, ORANGE, GREY = "#1f86cb", "#e69f00", "#939fa9"
STAGE_COLOURS = ("#56b4e9", "#cc79a7", "#009e73", "#e69f00", "#d55e00", "#939fa9")
STYLE = """\
text { fill: #1f2328 } .page { fill: #fff } .faint { fill: #59636e } .warning { fill: #b3261e }
.grid { stroke: #dde1e6 } .whisker { stroke: #1f2328; fill: none }
@media (prefers-color-scheme: dark) {
text { fill: #e6edf3 } .page { fill: #0d1117 } .faint { fill: #9ba5b0 } .warning { fill: #ff8a80 }
.grid { stroke: #30363d } .whisker { stroke: #e6edf3 }
}"""


@dataclass
class Bar:
    label: str
    parts: Sequence[tuple[str, float]]  # The name in the legend, and the length.
    note: str
    interval: tuple[float, float] | None = None

    @property
    def reach(self) -> float:
        return self.interval[1] if self.interval else sum(length for _, length in self.parts)


@dataclass
class Panel:
    title: str
    unit: str
    colours: dict[str, str]  # By name in the legend.
    bars: Sequence[Bar]
    warnings: Sequence[str] = ()


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}"{more}>{escape(printable(words))}</text>'


def box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{BAR_HEIGHT}" fill="{colour}"/>'


def tick_step(longest: float) -> float:
    power = 10.0 ** math.floor(math.log10(longest / MOST_TICKS))
    return next(power * m for m in (1, 2, 5, 10, 20) if longest / (power * m) <= MOST_TICKS)


class Page:
    """Is filled from the top down."""

    def __init__(self) -> None:
        self.shapes: list[str] = []
        self.y = MARGIN

    def write(self, words: str, style: str) -> None:
        for line in textwrap.wrap(words, int((WIDTH - 2 * MARGIN) / (LETTER_WIDTH - 0.4))):
            self.y += LINE_HEIGHT
            self.shapes.append(text(MARGIN, self.y - 4, line, style))

    def legend(self, panel: Panel, x: float) -> None:
        used = {name for bar in panel.bars for name, _ in bar.parts}
        for name in filter(used.__contains__, panel.colours):
            self.shapes += [
                box(x, self.y, BAR_HEIGHT, panel.colours[name]),
                text(x + 19, self.y + 11, name),
            ]
            x += LETTER_WIDTH * len(name) + 36
        self.y += ROW_HEIGHT + 4

    def bar(self, bar: Bar, panel: Panel, left: float, scale: float) -> Iterator[str]:
        yield text(left - 8, self.y + 11, bar.label, ' text-anchor="end"')
        x = left
        for name, length in bar.parts:
            yield box(x, self.y, length * scale, panel.colours[name])
            x += length * scale
        if bar.interval:
            low, high = (left + end * scale for end in bar.interval)
            yield f'<path class="whisker" d="M{low:.1f} {self.y + 3}v8m0-4H{high:.1f}m0-4v8"/>'
        yield text(left + bar.reach * scale + 6, self.y + 11, bar.note)

    def panel(self, panel: Panel, left: float) -> None:
        self.y += 10
        self.write(panel.title, ' font-weight="bold"')
        for warning in panel.warnings:
            self.write(warning, ' class="warning"')
        self.y += 6
        self.legend(panel, MARGIN)
        room = WIDTH - MARGIN - left - 6
        scale = min(
            (room - LETTER_WIDTH * len(bar.note)) / max(bar.reach, 1e-9) for bar in panel.bars
        )
        longest = max(1e-9, *(bar.reach for bar in panel.bars))
        bottom = self.y + ROW_HEIGHT * len(panel.bars) - 4
        step = tick_step(longest)
        for tick in range(int(longest / step) + 1):
            x = left + tick * step * scale
            self.shapes += [
                f'<path class="grid" d="M{x:.1f} {self.y - 4}V{bottom}"/>',
                text(
                    x,
                    bottom + 14,
                    f"{tick * step:g} {panel.unit}",
                    ' class="faint" text-anchor="middle"',
                ),
            ]
        for bar in panel.bars:
            self.shapes += self.bar(bar, panel, left, scale)
            self.y += ROW_HEIGHT
        self.y += LINE_HEIGHT + 4


def svg(title: str, panels: Sequence[Panel], captions: Sequence[str]) -> str:
    page = Page()
    page.write(title, ' font-size="15" font-weight="bold"')
    letters = max(len(bar.label) for panel in panels for bar in panel.bars)
    for panel in panels:
        page.panel(panel, min(WIDTH / 2, MARGIN + 8 + LETTER_WIDTH * letters))
    for caption in captions:
        page.write(caption, ' class="faint" font-size="11"')
    height = page.y + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}"'
            f' width="{WIDTH}"'
            f' height="{height}" font-family="sans-serif" font-size="12">',
            f"<title>{escape(printable(title))}</title>",
            f"<style>\n{STYLE}\n</style>",
            f'<rect class="page" width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
            *page.shapes,
            "</svg>\n",
        ]
    )
