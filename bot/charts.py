"""Plots as inline SVG, for the backtest's report and the review page. They need `CSS`.

No style attribute and no script: a strict content security policy lets them through.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup, escape

Series = Mapping[str, Sequence[float]]
"""By name, a value for each category. Percentages run from 0 to 100."""

_LIGHT = ("#2f6fdb", "#e08a1e", "#2a9d78", "#c8477a", "#7c5cd6", "#8a94a3")
_DARK = ("#6ea3ff", "#f2b155", "#4fc9a2", "#ee7ba7", "#ab92f5", "#8791a0")
_WIDTH, _HEIGHT = 520, 230
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 24, 10, 26
_BAR, _GAP = 16, 10
_CHARACTER = 6.8
_LONGEST_LABEL = 36
_PALETTE = "".join(
    f".chart .s{at}{{color:light-dark({light},{dark})}}"
    for at, (light, dark) in enumerate(zip(_LIGHT, _DARK, strict=True))
)

CSS = Markup(
    ".chart{margin:0}.chart svg{display:block;width:100%;height:auto}"
    ".chart svg *{fill:currentColor}.chart text{font-size:12px}.chart .faint{opacity:.75}"
    ".chart line{stroke:currentColor;opacity:.15}"
    ".chart svg polyline{fill:none;stroke:currentColor;stroke-width:2.5;stroke-linejoin:round}"
    ".chart figcaption{display:flex;flex-wrap:wrap;gap:.2em 1.2em;margin-top:.4em;font-size:.85em}"
    ".chart figcaption i{display:inline-block;width:.75em;height:.75em;margin-right:.4em;"
    "border-radius:2px;background:currentColor}"
    f"{_PALETTE}"
)


def bars(categories: Sequence[str], series: Series, *, title: str, percent: bool = False) -> Markup:
    """Horizontal, with a bar for each series in each category."""
    labels = [_shortened(category) for category in categories]
    left = _CHARACTER * max(map(len, labels), default=0) + _GAP
    highest = 100 if percent else max((v for own in series.values() for v in own), default=0) or 1
    scale, pitch = (_WIDTH - left - 56) / highest, _BAR * len(series) + _GAP
    shapes = []
    for row, (category, label) in enumerate(zip(categories, labels, strict=True)):
        shapes.append(_text(left - 8, (row + 0.5) * pitch, label, "end"))
        for at, (name, values) in enumerate(series.items()):
            top, length = row * pitch + _GAP / 2 + at * _BAR, values[row] * scale
            tip = f"{category}, {name}: {_number(values[row], percent)}"
            shapes.append(_box(at, tip, left, top + 1, length, _BAR - 2))
            shapes.append(_text(left + length + 6, top + _BAR / 2, _number(values[row], percent)))
    return _figure(title, len(categories) * pitch, shapes, series)


def columns(
    categories: Sequence[str], series: Series, *, title: str, percent: bool = False
) -> Markup:
    """The series stacked, in a column for each category."""
    totals = map(sum, zip(*series.values(), strict=True))
    axes = _Axes(categories, max(totals, default=0), percent)
    shapes, width = [*axes.draw()], min(axes.pitch * 0.75, 48)
    for column, category in enumerate(categories):
        total = 0.0
        for at, (name, values) in enumerate(series.items()):
            bottom, total = axes.y(total), total + values[column]
            tip = f"{category}, {name}: {_number(values[column], percent)}"
            top = axes.y(total)
            shapes.append(_box(at, tip, axes.x(column) - width / 2, top, width, bottom - top))
    return _figure(title, _HEIGHT, shapes, series)


def lines(
    categories: Sequence[str], series: Series, *, title: str, percent: bool = False
) -> Markup:
    highest = max((value for values in series.values() for value in values), default=0)
    axes = _Axes(categories, highest, percent)
    shapes = [*axes.draw()]
    for at, (name, values) in enumerate(series.items()):
        points = [(axes.x(column), axes.y(value)) for column, value in enumerate(values)]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        shapes.append(_shape("polyline", {"class": _colour(at), "points": path}))
        for (x, y), category, value in zip(points, categories, values, strict=True):
            tip = f"{category}, {name}: {_number(value, percent)}"
            shapes.append(_with_tip("circle", at, f'cx="{x:.1f}" cy="{y:.1f}" r="3.5"', tip))
    return _figure(title, _HEIGHT, shapes, series)


@dataclass(frozen=True)
class _Axes:
    categories: Sequence[str]
    highest: float
    percent: bool

    @cached_property
    def pitch(self) -> float:
        return (_WIDTH - _LEFT - _RIGHT) / max(len(self.categories), 1)

    @cached_property
    def step(self) -> float:
        """A round number, four of which reach the highest value."""
        least = 25 if self.percent else max(self.highest / 4, 1)
        unit: float = 10 ** math.floor(math.log10(least))
        return next(s for f in (1, 2, 2.5, 5, 10) if (s := f * unit) >= least and s % 1 == 0)

    def x(self, column: int) -> float:
        return _LEFT + (column + 0.5) * self.pitch

    def y(self, value: float) -> float:
        return _HEIGHT - _BOTTOM - value / (4 * self.step) * (_HEIGHT - _TOP - _BOTTOM)

    def draw(self) -> Iterator[Markup]:
        for value in (self.step * tick for tick in range(5)):
            y = self.y(value)
            yield _shape("line", {"x1": _LEFT, "x2": _WIDTH - _RIGHT, "y1": y, "y2": y})
            yield _text(_LEFT - 6, y, _number(value, self.percent), "end", "faint")
        room = _CHARACTER * max(map(len, self.categories), default=0) + _GAP
        for column in range(0, len(self.categories), math.ceil(room / self.pitch)):
            yield _text(self.x(column), _HEIGHT - 10, self.categories[column], "middle", "faint")


def _figure(title: str, height: float, shapes: Iterable[Markup], series: Series) -> Markup:
    frame = {"viewBox": f"0 0 {_WIDTH} {height}", "role": "img", "aria-label": title}
    keys = (
        _shape("span", {}, _shape("i", {"class": _colour(at)}) + name)
        for at, name in enumerate(series)
    )
    legend = _shape("figcaption", {}, Markup().join(keys)) if len(series) > 1 else ""
    return _shape(
        "figure", {"class": "chart"}, _shape("svg", frame, Markup().join(shapes)) + legend
    )


def _box(series: int, tip: str, x: float, y: float, width: float, height: float) -> Markup:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="2"'
    return _with_tip("rect", series, place, tip)


def _with_tip(tag: str, series: int, place: str, tip: str) -> Markup:
    """A year's plot has hundreds, so only the tip, which alone is not ours, is escaped."""
    return Markup(f'<{tag} class="{_colour(series)}" {place}><title>{escape(tip)}</title></{tag}>')


def _text(x: float, y: float, text: str, anchor: str = "start", look: str = "") -> Markup:
    return _shape("text", {"x": x, "y": y + 4, "text-anchor": anchor, "class": look}, text)


def _shape(tag: str, attributes: Mapping[str, str | float], content: str = "") -> Markup:
    pairs = [
        f' {name}="{escape(value) if isinstance(value, str) else round(value, 1)}"'
        for name, value in attributes.items()
    ]
    return Markup(f"<{tag}{''.join(pairs)}>{escape(content)}</{tag}>")


def _colour(series: int) -> str:
    return f"s{series % len(_LIGHT)}"


def _number(value: float, percent: bool) -> str:
    return f"{value:.0f}%" if percent else f"{value:,.0f}"


def _shortened(label: str) -> str:
    """Keeps the end, which says most of a path."""
    return label if len(label) <= _LONGEST_LABEL else f"…{label[1 - _LONGEST_LABEL :]}"
