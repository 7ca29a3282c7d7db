"""The kinds of picture. A description holds its words and figures ready to show, and can be stored as JSON.

Every kind has a `title`, a `note` on what it leaves out, and `in_words`, its text alternative. To add a kind, add it
to `Picture`, and give it a case in `sizes.height_of`, in `svg.drawn` and in the app's `pictures.drawn`.
"""

from typing import Literal

from msgspec import Struct

Tone = Literal["plain", "second", "third", "fourth", "fifth", "risky", "safe", "warning", "quiet"]
"""What a colour means. Each screen chooses the colour, and never lets it alone carry the meaning."""
TONES_OF_SERIES: tuple[Tone, ...] = "plain", "second", "third", "fourth", "fifth"


class Axis(Struct, frozen=True):
    label: str
    """With its unit, unless the ticks show that."""
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]


class Mark(Struct, frozen=True):
    """A point to stand out or, with one coordinate, a line across the chart. Its label goes in the legend."""

    label: str
    x: float | None = None
    y: float | None = None
    tone: Tone = "warning"


class Bar(Struct, frozen=True):
    label: str
    size: float
    figure: str
    tone: Tone = "plain"
    is_marked: bool = False
    """It is the open case's."""


class BarChart(Struct, frozen=True, tag="bars"):
    """Horizontal bars, from the top down."""

    title: str
    x: Axis
    bars: tuple[Bar, ...]
    marks: tuple[Mark, ...] = ()
    legend: tuple[tuple[Tone, str], ...] = ()
    """What the bars' tones mean."""
    note: str = ""

    @property
    def in_words(self) -> str:
        meanings = {tone: f" ({meaning})" for tone, meaning in self.legend}
        bars = "; ".join(f"{bar.label}: {bar.figure}{meanings.get(bar.tone, '')}" for bar in self.bars)
        return ". ".join([self.x.label, bars, *(mark.label for mark in self.marks)]) + "."


class Series(Struct, frozen=True):
    label: str
    points: tuple[tuple[float, float], ...]
    style: Literal["curve", "joined", "guide", "backdrop"] = "curve"
    """`joined` shows each point. A `guide` is dashed. A `backdrop` is a histogram, whose heights have no scale."""
    tone: Tone = "plain"


class LineChart(Struct, frozen=True, tag="lines"):
    title: str
    x: Axis
    y: Axis
    series: tuple[Series, ...]
    in_words: str
    marks: tuple[Mark, ...] = ()
    note: str = ""


TONES_OF_SIGNS: dict[str, Tone] = {"±": "plain", "✗": "risky", "✓": "safe", "▲": "plain", "▼": "plain", "·": "quiet"}


class Node(Struct, frozen=True):
    name: str
    label: str
    value: str
    sign: str
    """How its value counts for the outcome, as the legend explains."""
    is_changed: bool

    @property
    def tone(self) -> Tone:
        return TONES_OF_SIGNS.get(self.sign, "plain")


class Link(Struct, frozen=True):
    source: str
    target: str
    relation: str
    is_changed: bool


class Graph(Struct, frozen=True, tag="graph"):
    """A causal model's variables, the outcome first, with the label that RX gives each link."""

    title: str
    nodes: tuple[Node, ...]
    links: tuple[Link, ...]
    legend: tuple[tuple[str, str], ...]
    """The meaning of `support`, `attack`, `none`, `changed` and each sign."""
    in_words: str
    note: str = ""


Picture = BarChart | LineChart | Graph
