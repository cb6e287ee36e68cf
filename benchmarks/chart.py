"""First-pass speed as an SVG: a panel for each vocabulary, three bars for each language."""

from html import escape
from math import ceil

from benchmarks.libraries import OURS, REFERENCE
from benchmarks.report import number
from benchmarks.results import Cell, Results

SERIES = {"isotok": "#0072b2", "best peer of the cell": "#e69f00", "tokenizers 0.23": "#777777"}
COLUMNS = 3
PANEL_WIDTH = 300
LABEL_WIDTH = 55
LONGEST_BAR = 150
BAR_HEIGHT = 11
GROUP_HEIGHT = 3 * BAR_HEIGHT + 9
HEADING_HEIGHT = 34
TOP = 60


def label(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text)}</text>'


def bar(x: float, y: float, width: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{BAR_HEIGHT - 1}"'
    return f'<rect x="{x:.0f}" y="{y:.0f}" {size} fill="{colour}"/>'


def speeds(cell: Cell) -> list[float | None]:
    ours = None if cell.ours_failed else cell.speed(OURS)
    return [ours, cell.speed(cell.best_peer() or REFERENCE), cell.speed(REFERENCE)]


def group(cell: Cell, x: float, y: float, scale: float) -> list[str]:
    shapes = [label(x - 6, y + 2 * BAR_HEIGHT - 2, cell.language, 'text-anchor="end"')]
    notes = ("", cell.best_peer() or "", "")
    for speed, colour, note in zip(speeds(cell), SERIES.values(), notes, strict=True):
        if speed:
            caption = f"{number(speed)} {note}".strip()
            shapes.append(bar(x, y, speed * scale, colour))
            shapes.append(label(x + speed * scale + 4, y + 9, caption, 'font-size="10"'))
        y += BAR_HEIGHT
    return shapes


def panel(cells: list[Cell], x: float, y: float, scale: float) -> list[str]:
    shapes = [label(x, y + 22, cells[0].vocabulary, 'font-weight="bold"')]
    for row, cell in enumerate(cells):
        shapes += group(cell, x, y + HEADING_HEIGHT + row * GROUP_HEIGHT, scale)
    return shapes


def heading() -> list[str]:
    title = "First pass over distinct documents, one core, in MB/s (longer is faster)"
    shapes = [label(LABEL_WIDTH, 26, title, 'font-size="15" font-weight="bold"')]
    for index, (name, colour) in enumerate(SERIES.items()):
        x = LABEL_WIDTH + 180 * index
        shapes += [bar(x, 40, 18, colour), label(x + 24, 49, name)]
    return shapes


def svg(results: Results) -> str:
    cells = results.of("batch-english", "batch-scripts", "batch-families")
    names = dict.fromkeys(cell.vocabulary for cell in cells)
    panels = [[cell for cell in cells if cell.vocabulary == name] for name in names]
    fastest = max((speed for cell in cells for speed in speeds(cell) if speed), default=1)
    shapes, y = heading(), TOP
    for row in range(ceil(len(panels) / COLUMNS)):
        side_by_side = panels[row * COLUMNS : (row + 1) * COLUMNS]
        for column, members in enumerate(side_by_side):
            shapes += panel(members, LABEL_WIDTH + column * PANEL_WIDTH, y, LONGEST_BAR / fastest)
        y += HEADING_HEIGHT + GROUP_HEIGHT * max(map(len, side_by_side))
    width, height = COLUMNS * PANEL_WIDTH + 10, y + 10
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="12" fill="#222">'
    )
    background = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([opening, background, *shapes, "</svg>\n"])
