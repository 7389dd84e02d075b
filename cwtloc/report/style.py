"""What all figures share."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from anyascii import anyascii
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
LINE_STYLES = ("-", "--", ":", "-.")
WIDTH_IN = 7.0  # a page's text, so that a figure in a paper keeps its type size
PAGE_HEIGHT_IN = 9.0
LINE_CHARACTERS = 96  # that fit that width
METHOD_CHARACTERS = 48
# Matplotlib's own font has no Chinese, Japanese or Korean. These are the usual ones on each system.
_CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "PingFang SC", "Hiragino Sans"),
    *("Arial Unicode MS", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)
T = TypeVar("T")


@cache
def _families() -> list[str]:
    return ["DejaVu Sans", *(name for name in _CJK_FONTS if name in font_manager.get_font_names())]


@cache
def _drawable() -> set[int]:
    fonts = (font_manager.get_font(font_manager.findfont(family)) for family in _families())
    return {code for font in fonts for code in font.get_charmap()}


def settings() -> dict[Any, Any]:
    return {
        "font.family": _families(),
        "font.size": 9,
        "axes.titlesize": 9,
        "figure.labelsize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "text.parse_math": False,  # a $ in a room's name is just a $
        "pdf.fonttype": 42,
    }


def legible(text: str) -> str:
    """On one line, with Latin letters for any that no installed font can draw."""
    return "".join(sign if ord(sign) in _drawable() else anyascii(sign) for sign in " ".join(text.split()))


def wrapped(text: str, width: int) -> str:
    lines = textwrap.wrap(legible(text), width, break_on_hyphens=False, break_long_words=False)
    return "\n".join(textwrap.fill(line, width) for line in lines)  # a word that is too long breaks at a hyphen


class CaptionedFigure(Figure):
    """Its title and note are not drawn: a page shows them as text, and a paper has captions of its own."""

    title = note = ""


def panels(
    title: str, note: str = "", count: int = 1, columns: int = 1, height_in: float = 3.2
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes, `height_in` to a row. The note says what it shows and leaves out."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = CaptionedFigure(figsize=(WIDTH_IN, rows * height_in + 0.1), layout="constrained")
    figure.title, figure.note = title, note
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Below the figure, which grows to hold it. Long names are wrapped, never cut."""
    if not names:
        return
    longest = max(len(legible(name)) for name in names)
    columns = max(1, min(4, LINE_CHARACTERS // (longest + 8)))  # a line's sample is about eight characters wide
    texts = [wrapped(name, LINE_CHARACTERS - 8) for name in names]
    figure.legend(handles, texts, loc="outside lower center", ncols=columns)
    figure.set_figheight(
        figure.get_figheight() + 0.19 * math.ceil(sum(text.count("\n") + 1 for text in texts) / columns)
    )


def pages(items: Sequence[T], most: int, noun: str) -> list[tuple[Sequence[T], str]]:
    """Items in even parts for one figure each, with what to add to its title."""
    step = math.ceil(len(items) / math.ceil(len(items) / most))
    parts = [(start, items[start : start + step]) for start in range(0, len(items), step)]
    return [
        (part, f" ({noun} {start + 1} to {start + len(part)} of {len(items)})" * (len(parts) > 1))
        for start, part in parts
    ]


def labels(names: Iterable[str], limit: int = METHOD_CHARACTERS) -> list[str]:
    """Shortened in the middle, but never so far that two look the same."""
    texts = [legible(name) for name in names]
    for length in (limit, limit * 3 // 2, 2 * limit):
        half = length // 2
        short = [text if len(text) <= length else f"{text[: half - 1]}…{text[-half:]}" for text in texts]
        if len(set(short)) == len(short):
            return short
    return [f"{number}: {text}" for number, text in enumerate(short, 1)]


def line_style(number: int) -> dict[str, Any]:
    round_, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": LINE_STYLES[round_ % len(LINE_STYLES)]}
