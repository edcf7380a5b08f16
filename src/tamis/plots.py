"""Charts, as PNG or SVG. Matplotlib is an extra, and is imported only to draw one."""

import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tamis.arrays import Floats, Ints
from tamis.errors import UsageError, import_extra
from tamis.files import atomically

LONGEST_LABEL = 56

# The first comes with Matplotlib and has Arabic. Any others that are installed fill its gaps.
_FONTS = (
    *("DejaVu Sans", "Noto Sans", "Noto Sans Arabic", "Noto Sans CJK SC", "Noto Sans CJK JP"),
    *("Noto Sans Devanagari", "Noto Sans Thai", "WenQuanYi Zen Hei", "FreeSans"),
    *("Arial Unicode MS", "Microsoft YaHei", "Nirmala UI"),
)
_STYLE = {
    "text.parse_math": False,  # A label from the web may hold dollar signs.
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "tamis",  # The same chart gives the same file.
}
_drawing = threading.Lock()  # Matplotlib's style belongs to the whole process.


class Bar(NamedTuple):
    """Bars of one `group` share a colour."""

    label: str
    value: float
    group: str | None = None


def check_paths(*paths: str | Path | None) -> None:
    """Fail before the work that a chart would show, not after it."""
    for path in map(Path, filter(None, paths)):
        if path.suffix.lower() not in (".png", ".svg"):
            raise UsageError(f"Cannot draw a chart as {path.name}. Use .png or .svg.")
        import_extra("matplotlib", "plot")


def top_bars(path: Path, bars: Sequence[Bar], title: str, measure: str) -> None:
    groups = list(dict.fromkeys(bar.group for bar in bars))
    with _figure(path, title, 9, 1.6 + 0.28 * len(bars)) as figure:
        axes = figure.subplots()
        drawn = _bars(axes, bars, [_colour(groups.index(bar.group)) for bar in bars])
        axes.set_xlabel(measure)
        if any(groups):
            samples = {bar.group: patch for bar, patch in zip(bars, drawn, strict=True)}
            labels = [_label(group or "no topic") for group in samples]
            figure.legend(samples.values(), labels, loc="outside right center")


def degree_distribution(path: Path, degrees: Mapping[str, Ints], noun: str) -> None:
    """On logarithmic axes a power law is a straight line. They have no place for a degree of 0."""
    with _figure(path, "Degree distribution", 7, 5) as figure:
        axes, corners = figure.subplots(), [(10, 10)]
        for (direction, values), marker in zip(degrees.items(), "o^", strict=True):
            degree, count = np.unique(values[values > 0], return_counts=True)
            label = f"{direction}-degree ({np.sum(values == 0):,} {noun} have none)"
            axes.plot(degree, count, marker, markersize=4, alpha=0.7, label=label)
            corners.append((int(degree.max(initial=0)), int(count.max(initial=0))))
        widest, tallest = 1.3 * np.max(corners, 0)
        axes.set(xlim=(0.8, widest), ylim=(0.8, tallest), xscale="log", yscale="log")
        axes.set(xlabel=f"Degree: distinct {noun} linking in, or linked to", ylabel=noun.title())
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,.0f}")
            axis.set_minor_formatter("")
        axes.legend()


def cluster_map(path: Path, points: Floats, groups: Ints, bars: Sequence[Bar], noun: str) -> None:
    """The points of each group in a plane, beside the groups' bars in the same colours."""
    with _figure(path, f"Clusters of {noun}", 13, max(5.5, 1.5 + 0.28 * len(bars))) as figure:
        plane, sizes = (half.subplots() for half in figure.subfigures(1, 2))
        for group in np.unique(groups).tolist():
            own = points[groups == group]
            area = np.clip(12_000 / len(points), 6, 60)
            plane.scatter(*own.T, s=area, color=_colour(group), alpha=0.6, linewidths=0)
            box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": _colour(group)}
            mark = plane.text(*np.median(own, 0), group + 1, ha="center", va="center", bbox=box)
            mark.set_in_layout(False)
        plane.set_axis_off()
        _bars(sizes, bars, [_colour(group) for group in range(len(bars))])
        sizes.set_xlabel(noun.title())


def score_bars(path: Path, topics: Sequence[str], scores: Mapping[str, Sequence[float]]) -> None:
    """For each topic, a bar for each of the `scores`, which lie between 0 and 1."""
    with _figure(path, "Precision, recall and F", 8, 1.8 + 0.6 * len(topics)) as figure:
        axes, places, height = figure.subplots(), np.arange(len(topics)), 0.8 / len(scores)
        for number, (name, values) in enumerate(scores.items()):
            shifted = places - 0.4 + height * (number + 0.5)
            axes.bar_label(axes.barh(shifted, values, height, label=name), fmt="%.2f", padding=3)
        axes.set_yticks(places, [_label(topic) for topic in topics])
        axes.set(xlim=(0, 1.08), ylim=(len(topics) - 0.5, -0.5))
        figure.legend(loc="outside lower center", ncols=len(scores))


@contextmanager
def _figure(path: Path, title: str, width: float, height: float) -> Iterator[Any]:
    matplotlib = import_extra("matplotlib", "plot")
    from matplotlib.figure import Figure
    from matplotlib.font_manager import get_font_names

    installed = set(get_font_names())
    style = _STYLE | {"font.family": [name for name in _FONTS if name in installed]}
    with _drawing, matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), layout="constrained")
        figure.suptitle(title)
        yield figure
        with atomically(path) as scratch:
            figure.savefig(scratch, dpi=130, metadata={"Date": None})


def _bars(axes: Any, bars: Sequence[Bar], colours: Sequence[Any]) -> Any:
    places, values = range(len(bars)), [bar.value for bar in bars]
    drawn = axes.barh(places, values, color=colours)
    axes.bar_label(
        drawn, [f"{v:,}" if isinstance(v, int) else f"{v:.3g}" for v in values], padding=3
    )
    axes.set_yticks(places, [_label(bar.label) for bar in bars])
    axes.set(xlim=(0, 1.12 * max(values, default=0) or 1), ylim=(max(len(bars), 1) - 0.4, -0.6))
    axes.locator_params(axis="x", integer=all(isinstance(value, int) for value in values))
    return drawn


def _colour(number: int) -> Any:
    """Ten strong colours, then their ten pale twins."""
    palette = import_extra("matplotlib", "plot").colormaps["tab20"]
    return palette(2 * (number % 10) + number // 10 % 2)


def _label(text: str) -> str:
    """Matplotlib joins Arabic letters and orders them itself, so labels stay in logical order."""
    text = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text)
    half = LONGEST_LABEL // 2
    return text if len(text) <= LONGEST_LABEL else f"{text[:half]}…{text[1 - half :]}"
