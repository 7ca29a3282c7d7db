"""The table of an optbinning scorecard, which is turned into a scorecard of our form.

The table leaves two things open: it names its special bins without their values, and it rounds the edges of intervals.
"""

import ast
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..base.errors import InputError, quoted
from ..base.spelling import name_key, number_text, plain_number, value_key
from ..columns.cells import Cells
from ..columns.column import Column
from ..origin import Scale
from .predictor import Evidence, Predictor, Reading, columns_named, likely_codes, numbers_in
from .scorecard import INTERVAL, JOINER, Row, Scorecard

SPECIAL_VALUES = (
    "the values of special bins (list them under `codes` in the dictionary, with the bin's name as meaning)"
)
ROUNDED_EDGES = "the edges of bins, which the table rounds (fit the scorecard with `show_digits=10`)"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_LIST = re.compile(rf"""(?:<\w+>\s*)?\[((?:{_QUOTED}|[^\]()'"]|\((?:{_QUOTED}|[^()'"]*)\))*)\]""")
_FIRST_INTERVAL = re.compile(r"\(-inf, -?\d+\.\d{2,}\)")
_MOST_EDGES_TRIED = 200


def is_optbinning(rows: Sequence[Row]) -> bool:
    last_bins = {name_key(variable): text for variable, text, _ in rows if name_key(variable) != "basepoints"}
    return set(last_bins.values()) == {"Missing"} and any(
        text == "Special" or _FIRST_INTERVAL.fullmatch(text) for _, text, _ in rows
    )


def _categories_in(text: str) -> list[str] | None:
    """The values in a list as Python, NumPy or pandas prints it; None if the text is no list."""
    if not (found := _LIST.match(text)):
        return None
    items = re.findall(rf"{_QUOTED}|[^\s,()]+", re.sub(r"\bnp\.\w+\(", "(", found[1]))
    return [ast.literal_eval(item) if item[0] in "'\"" else item for item in items]


@dataclass
class _Variable:
    """One variable's bins, under one reading of what the table leaves open."""

    name: str
    numbers: np.ndarray
    """The sample's values."""
    edges: list[float]
    interval_points: list[float]
    fixed_rows: list[Row]
    """The bins of categories and of missing values."""
    special_points: dict[str, float]
    special_bin_of: Mapping[str, str | None]
    open_edges: dict[int, list[float]]
    """For each edge that a value of the sample may lie on either side of, the places where it could be."""
    open_values: list[str]
    """The values of the sample that may belong to a special bin."""

    def rows(self) -> list[Row]:
        ends = [-np.inf, *self.edges, np.inf]
        intervals = [(self.name, f"[{ends[at]},{ends[at + 1]})", p) for at, p in enumerate(self.interval_points)]
        special = [(self.name, value, points) for value, points in self.special_values.items()]
        return intervals + special + self.fixed_rows

    def alternatives(self) -> Sequence[tuple[str, "_Variable"]]:
        """Each reading that differs from this one in one edge or one value, with the question that it answers."""
        found = [
            (ROUNDED_EDGES, replace(self, edges=[*self.edges[:at], place, *self.edges[at + 1 :]]))
            for at, places in self.open_edges.items()
            for place in places
        ]
        return found + [
            (SPECIAL_VALUES, replace(self, special_bin_of={**self.special_bin_of, value: name}))
            for value in self.open_values
            for name in (*self.special_points, None)
        ]

    def with_open_values_special(self) -> "_Variable":
        first = next(iter(self.special_points), None)
        return replace(self, special_bin_of={**self.special_bin_of, **dict.fromkeys(self.open_values, first)})

    @property
    def special_values(self) -> dict[str, float]:
        return {value: self.special_points[name] for value, name in self.special_bin_of.items() if name}

    def points(self) -> np.ndarray:
        """The points of the sample's values, for a variable of intervals. Gaps get none."""
        if not self.interval_points:
            return np.zeros(len(self.numbers))
        points = np.array(self.interval_points)[np.searchsorted(self.edges, self.numbers, side="right")]
        for value, special in self.special_values.items():
            points[self.numbers == plain_number(value)] = special
        return np.where(np.isnan(self.numbers), 0, points)


def _open_edges(written: Sequence[str], numbers: np.ndarray) -> dict[int, list[float]]:
    values, found = np.unique(numbers[~np.isnan(numbers)]), {}
    for at, text in enumerate(written):
        decimals, edge = len(text.partition(".")[2]), float(text)
        # An edge lies midway between two values, so it is exact if those have fewer decimals than it shows.
        if (values.round(decimals - 1) != values).any():
            half = 0.5 * 10.0**-decimals
            if len(near := values[np.abs(values - edge) < half * (1 + 1e-9)]):
                places = [edge - 1.001 * half, *(near[1:] + near[:-1]) / 2, edge + 1.001 * half]
                found[at] = [float(place) for place in places[:: -(-len(places) // _MOST_EDGES_TRIED)]]
    return found


def _variable(rows: Sequence[Row], cells: Cells, column: Column) -> _Variable:
    name, numbers = rows[0][0], numbers_in(cells)
    written, interval_points, fixed_rows, special_points = [], [], [], {}
    for _, text, points in rows:
        if (found := INTERVAL.fullmatch(text)) and text.endswith(")"):
            if float(found[2]) != float(written[-1] if written else "-inf"):
                raise InputError(f"in the scorecard, the interval before {quoted(text)} of {quoted(name)} is missing.")
            written.append(found[3])
            interval_points.append(points)
        elif values := [text] if text == "Missing" else _categories_in(text):
            fixed_rows.append((name, JOINER.join(values), points))
        elif not text.startswith("["):
            special_points[text] = points
    if written and float(written[-1]) != np.inf:
        raise InputError(f"in the scorecard, the last interval of {quoted(name)}, from {written[-1]}, is missing.")
    bin_named = {value_key(text): text for text in special_points}
    special_bin_of = {
        code: special
        for code, meaning in column.codes.items()
        if (special := bin_named.get(value_key(meaning), bin_named.get("special")))
        and (plain_number(code) is not None if written else not any(code in row[1].split(JOINER) for row in fixed_rows))
    }
    open_values = [value for value in map(number_text, likely_codes(numbers)) if value not in special_bin_of]
    return _Variable(
        name,
        numbers,
        [float(text) for text in written[:-1]],
        interval_points,
        fixed_rows,
        special_points,
        special_bin_of,
        _open_edges(written[:-1], numbers),
        open_values if written else [],
    )


def _fitted(variables: Sequence[_Variable], totals: np.ndarray) -> tuple[float, list[_Variable]]:
    """Change one thing at a time while that brings the sum of points nearer to `totals`. Returns the error too."""
    variables, is_improving = list(variables), True
    residuals = totals - sum(variable.points() for variable in variables)
    while is_improving:
        is_improving = False
        for at, variable in enumerate(variables):
            wanted = residuals + variable.points()
            options = [variable, *(other for _, other in variable.alternatives())]
            best = min(options, key=lambda option: round(np.nansum(np.abs(wanted - option.points())), 6))
            variables[at], residuals, is_improving = best, wanted - best.points(), is_improving or best is not variable
    return float(np.nansum(np.abs(residuals))), variables


class OptbinningTable(Predictor):
    library, name = "scorecard", "scorecard"

    def __init__(self, rows: Sequence[Row], scale: Scale) -> None:
        self._scale, self._base = scale, [row for row in rows if name_key(row[0]) == "basepoints"]
        self._rows: dict[str, list[Row]] = {}
        spellings: dict[str, str] = {}
        for row in rows:
            if row not in self._base:
                self._rows.setdefault(spellings.setdefault(name_key(row[0]), row[0]), []).append(row)
        if not self._base and all(min(points for *_, points in bins) == 0 for bins in self._rows.values()):
            raise InputError(
                "each variable's least points are 0, as with optbinning's `intercept_based=True`, whose table leaves "
                "the intercept out. Add a row with the variable `basepoints`, and `intercept_` as its points."
            )

    def _scorecard(self, variables: Sequence[_Variable], evidence: Evidence) -> Predictor:
        rows = [*self._base, *(row for variable in variables for row in variable.rows())]
        return Scorecard(json.dumps(rows).encode(), self._scale).readings(evidence)[0].predictor

    def readings(self, evidence: Evidence) -> list[Reading]:
        columns = [Cells(evidence.table, name) for name in columns_named(list(self._rows), evidence.table)]
        variables = [
            _variable(rows, cells, evidence.columns[cells.name])
            for rows, cells in zip(self._rows.values(), columns, strict=True)
        ]
        as_written = self._scorecard(variables, evidence)
        if evidence.recorded_points is not None:
            cells = [
                variable.numbers if variable.interval_points else source.categories(Column(source.name), [])
                for variable, source in zip(variables, columns, strict=True)
            ]
            assert isinstance(as_written, Scorecard)
            totals = evidence.recorded_points - as_written.scores(cells) + sum(v.points() for v in variables)
            # Codes often come together in a row, where changing one at a time gains nothing, so both ends are tried.
            starts = variables, [variable.with_open_values_special() for variable in variables]
            _, fitted = min((_fitted(start, totals) for start in starts), key=lambda found: found[0])
            return [Reading(self._scorecard(fitted, evidence))]
        readings = [Reading(as_written, dict.fromkeys((SPECIAL_VALUES, ROUNDED_EDGES), ""))]
        for question in (SPECIAL_VALUES, ROUNDED_EDGES):
            for at, variable in enumerate(variables):
                others = (other for asked, other in variable.alternatives() if asked == question)
                if other := next((o for o in others if (o.points() != variable.points()).any()), None):
                    predictor = self._scorecard([*variables[:at], other, *variables[at + 1 :]], evidence)
                    readings.append(Reading(predictor, {**readings[0].choices, question: f"in {columns[at].name}"}))
        return readings
