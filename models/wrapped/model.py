"""A model that was made elsewhere, as a `RiskModel`. Its library computes every risk."""

import copy
import hashlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec
import numpy as np

from .. import references
from ..base.errors import InputError, warn
from ..base.logistic import logit, sigmoid
from ..cases.typed import cells_holding, values_in
from ..columns.column import Column, Profile, Record, Value
from ..columns.formulas import Formulas
from ..origin import DECIMALS
from ..protocol import (
    DECISION,
    MARGIN_OF_A_CUTOFF,
    Case,
    Cells,
    Reference,
    ReferenceName,
    Varying,
    cached_property,
    features_in,
    parents_in,
)
from .description import Description
from .file import read_wrapped, write_wrapped
from .predictor import Predictor, as_input_error
from .shapley import shapley

_CASES_REMEMBERED = 64
_ORDERS_OF_A_COMPARISON = 50
_ROWS_SAMPLED = 60
_ROUNDING, _SAME_RISK = 1e-7, 1e-4
_ROUNDING_OF_TABLES = 1e-5
"""A booster's shares of many rows are summed in single precision, whose noise must not become a reason."""


class Concept(Record, frozen=True):
    children: tuple[str, ...]
    evidence: float | None
    """How alike its columns' descriptions are, unless the dictionary gave it."""


class Wrapped:
    causal = argument_tree = None
    conditions: Mapping[str, Any] = MappingProxyType({})
    default_reference: ReferenceName = "average"

    def __init__(self, description: Description, predictor: Predictor) -> None:
        self.description = description
        self.predictor = predictor.configured(description.model_inputs, description.settings)
        self.origin, self.target, self.risky = description.origin, description.target, description.risky
        self.columns, self.profiles, self.children = description.columns, description.profiles, description.children
        self.references: dict[ReferenceName, Reference] = description.references
        self.training, self.outcome = description.training, self.target.name
        self.cutoff, self.margin = description.cutoff, description.cutoff * MARGIN_OF_A_CUTOFF
        self.column = {column.name: column for column in (*self.columns, self.target)}
        self.formulas = Formulas({column.name: column for column in self.columns})
        unused = description.unused_inputs
        self.inputs = tuple(taken.column for taken in description.model_inputs if taken.column not in unused)
        self.defaults: Mapping[str, Value] = dict.fromkeys(self.inputs)
        self.concepts = {
            name: Concept(nodes, description.mined.get(name)) for name, nodes in self.children.items() if name
        }
        self.parent = parents_in(self.children)
        self.risk_sign = dict.fromkeys([DECISION, *self.parent], 1)
        self.most_rows_shared = _ROWS_SAMPLED if self.origin.shares == "sampled" else self.predictor.most_rows_shared()
        self._placeholders = {name: cells_holding(self.column[name], [value]) for name, value in unused.items()}
        self._logit_of = lru_cache(_CASES_REMEMBERED)(lambda values: float(self.logits(self._cells_of(values))[0]))
        self._contributions_of = lru_cache(_CASES_REMEMBERED)(lambda values: self.contributions(self._cells_of(values)))
        self._expected: dict[tuple[Value, ...], np.ndarray] = {}

    @classmethod
    def from_document(cls, document: dict[str, Any], name: str) -> "Wrapped":
        """Open a file's JSON, and check that the installed library still gives the risks that it records."""
        model = cls(*read_wrapped(document, name))
        with as_input_error(f"{name} is damaged"):
            gap = np.abs(model.risks(model.logits(model.background)) - model.description.background_risks).max()
        if gap > _SAME_RISK:
            raise InputError(
                f"{name} gives other risks here than when it was wrapped, by up to {gap:.2g}. "
                f"Install the version of {model.origin.name} that it was wrapped with, or wrap it again."
            )
        if model.origin.guesses:
            warn(
                f"An earlier release wrapped {name}, and guessed {', and '.join(model.origin.guesses)}. "
                "To prove it, wrap the model again with --recorded, and --target or --predicts."
            )
        return model

    def __repr__(self) -> str:
        return f"<whyrisk: a wrapped {self.origin.name} of {len(self.inputs)} columns>"

    @property
    def scoring(self) -> "Wrapped":
        return self

    @cached_property
    def hash(self) -> str:
        """What a log knows the model by. For one that lives only in Python, that is its risks on the background."""
        stored, settings = self.description, self.description.settings
        columns = stored.columns_as_hashed or stored.columns
        known_by = columns, stored.cutoff, stored.children, stored.model_inputs, stored.background
        calling = (
            [] if (settings.missing, settings.iterations) == (None, "best") else [settings.missing, settings.iterations]
        )
        risks = [round(risk, 6) for risk in stored.background_risks]
        encoded = msgspec.json.encode(((*known_by, stored.training.table_hash), risks, *calling), enc_hook=str)
        return hashlib.sha256(encoded + (self.predictor.stored() or b"")).hexdigest()

    def save(self, path: str | Path) -> None:
        """Write the file that `whyrisk wrap` would."""
        write_wrapped(self.description, self.predictor, path)

    @cached_property
    def background(self) -> dict[str, Any]:
        return {name: cells_holding(self.column[name], self.description.background[name]) for name in self.inputs}

    def with_columns(self, columns: tuple[Column, ...], profiles: dict[str, Profile]) -> "Wrapped":
        other, by_name = copy.copy(self), {column.name: column for column in columns}
        other.columns, other.profiles, other.formulas = columns, profiles, Formulas(by_name)
        other.column = by_name | {self.outcome: self.target}
        return other

    def features_under(self, node: str) -> list[str]:
        return features_in(self.children, node)

    def encoded(self, cells: Cells) -> dict[str, Any]:
        return {name: cells[name] for name in self.inputs if name in cells}

    def _values_of(self, case: Case) -> tuple[Value, ...]:
        return tuple(map(case.get, self.inputs))

    def _cells_of(self, values: Sequence[Value]) -> dict[str, Any]:
        return {name: cells_holding(self.column[name], [v]) for name, v in zip(self.inputs, values, strict=True)}

    def _model_cells(self, cells: Cells) -> list[Any]:
        rows = len(cells[self.inputs[0]])
        names = (taken.column for taken in self.predictor.inputs)
        return [self._placeholders[name].repeat(rows) if name in self._placeholders else cells[name] for name in names]

    def logits(self, cells: Cells) -> np.ndarray:
        if not len(cells[self.inputs[0]]):
            return np.zeros(0)
        with as_input_error(f"the {self.origin.name} model cannot score these values"):
            logits = logit(self.predictor.probabilities(self._model_cells(cells)))
        logits = np.where(np.isinf(logits), np.sign(logits) * self._logit_of_certainty, logits)
        return -logits if self.description.is_reversed else logits

    @cached_property
    def _logit_of_certainty(self) -> float:
        return -logit(self.description.floor)

    def risks(self, logits: Any) -> Any:
        is_certain = np.abs(logits) == self._logit_of_certainty
        return np.where(is_certain, np.greater(logits, 0), np.round(sigmoid(logits), DECIMALS))

    def cutoff_logit(self, cutoff: float) -> float:
        above = logit(min(cutoff + 10.0**-DECIMALS / 2, 1 - 1e-16))
        return float(np.clip(above, -self._logit_of_certainty, np.nextafter(self._logit_of_certainty, 0)))

    def contributions(self, cells: Cells) -> np.ndarray:
        """Each input's contribution to each row's logit, before a reference is subtracted."""
        if self.origin.shares == "sampled":
            return shapley(self.logits, self.encoded(cells), self.background)
        with as_input_error(f"the {self.origin.name} model cannot explain these values"):
            shares = self.predictor.contributions(self._model_cells(cells))
        scored = [at for at, taken in enumerate(self.predictor.inputs) if taken.column not in self._placeholders]
        return shares[:, scored] * (-1 if self.description.is_reversed else 1)

    def _shares_against(
        self, reference: Reference, logits: np.ndarray, contributions: np.ndarray, is_tabled: bool
    ) -> np.ndarray:
        """Contributions less the reference's. The largest takes up the float32 rounding, so that they add up."""
        shares = contributions - [reference[name] for name in self.inputs]
        shares[np.abs(shares) < (_ROUNDING_OF_TABLES if is_tabled else _ROUNDING)] = 0
        rest = (logits - reference[DECISION] - shares.sum(axis=1)) * (shares.any(axis=1) if is_tabled else 1)
        shares[np.arange(len(shares)), np.abs(shares).argmax(axis=1)] += rest
        return shares

    def shares(self, cells: Cells, reference: Reference) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        is_tabled = self.predictor.uses_tables(len(logits := self.logits(cells)))
        shares = self._shares_against(reference, logits, self.contributions(cells), is_tabled)
        return logits, dict(zip(self.inputs, np.ascontiguousarray(shares.T), strict=True))

    @contextmanager
    def expecting(self, cells: Cells) -> Iterator[None]:
        if self.predictor.uses_tables(len(cells[self.inputs[0]])):
            rows = zip(*(values_in(cells[name]) for name in self.inputs), strict=True)
            self._expected.update(zip(rows, self.contributions(cells)[:, None], strict=True))
        try:
            yield
        finally:
            self._expected.clear()

    def reference_among(self, cells: Cells) -> Reference:
        """The reference that is the mean of these rows."""
        shares = dict(zip(self.inputs, self.contributions(cells).T, strict=True))
        return references.average(shares | {DECISION: self.logits(cells)})

    def borderline(self, cells: Cells, cutoff: float) -> Reference | None:
        rows = references.borderline_rows(self.logits(cells), self.cutoff_logit(cutoff))
        rows = rows[:: -(-2 * len(rows) // self.most_rows_shared) or 1]
        return self.reference_among({name: cells[name][rows] for name in self.inputs}) if len(rows) else None

    def reference_logit(self, reference: Reference) -> float:
        return reference[DECISION]

    def logit_of(self, case: Case) -> float:
        return self._logit_of(self._values_of(case))

    def shares_of(self, case: Case, reference: Reference) -> dict[str, float]:
        tabled = self._expected.get(values := self._values_of(case))
        contributions = self._contributions_of(values) if tabled is None else tabled
        [row] = self._shares_against(reference, np.array([self.logit_of(case)]), contributions, tabled is not None)
        shares = dict[str, float](zip(self.inputs, row.tolist(), strict=True))
        return shares | {
            name: math.fsum(shares[feature] for feature in self.features_under(name)) for name in self.concepts
        }

    def additions(self, case: Case, reference: Reference) -> dict[str, float]:
        """A concept adds up its features' shares."""
        return self.shares_of(case, reference)

    def differences(self, first: Case, second: Case) -> dict[str, float]:
        differing = [name for name in self.inputs if first.get(name) != second.get(name)]
        if not differing:
            return {}
        one, other = (self._cells_of(self._values_of(case)) for case in (first, second))

        def logits(mixed: dict[str, Any]) -> np.ndarray:
            return self.logits({name: cells.repeat(len(mixed[differing[0]])) for name, cells in one.items()} | mixed)

        starts = {name: other[name].repeat(_ORDERS_OF_A_COMPARISON) for name in differing}
        return dict(
            zip(differing, shapley(logits, {name: one[name] for name in differing}, starts)[0].tolist(), strict=True)
        )

    def varying(self, case: Case) -> Varying:
        fixed = self._cells_of(self._values_of(case))
        return lambda name, values: self._crossed(fixed, name, values)[0]

    def beside(self, case: Case) -> Callable[[Cells], np.ndarray]:
        fixed = self._cells_of(self._values_of(case))

        def logits(cells: Cells) -> np.ndarray:
            rows = len(next(iter(cells.values())))
            return self.logits(
                {name: cells[name] if name in cells else one.repeat(rows) for name, one in fixed.items()}
            )

        return logits

    def _crossed(self, rows: Cells, name: str, values: Sequence[Value]) -> np.ndarray:
        """The logit of each row with each of the values."""
        count, tried = len(rows[name]), cells_holding(self.column[name], values)
        cells = {other: column.repeat(len(values)) for other, column in rows.items()}
        return self.logits(cells | {name: tried[np.tile(np.arange(len(values)), count)]}).reshape(count, len(values))

    def turning_points(self, name: str) -> Sequence[float]:
        """The values on both sides of each split, since libraries differ in where a value on a split falls."""
        profile = self.profiles[name]
        if self.origin.splits is None:
            return sorted(set(profile.percentiles))
        splits = np.array(self.origin.splits.get(name, ()))
        points = np.concatenate([[profile.low, profile.high], splits - profile.step / 2, splits + profile.step / 2])
        steps = points / profile.step
        points = np.unique([np.floor(steps.round(6)), np.ceil(steps.round(6))]) * profile.step
        return (
            points[(points >= profile.low - profile.step / 2) & (points <= profile.high + profile.step / 2)]
            .round(12)
            .tolist()
        )

    def heights(self, name: str, values: Sequence[Value]) -> np.ndarray:
        """The mean change in the background's logits, if all its rows had that value."""
        return self._crossed(self.background, name, values).mean(axis=0) - self.logits(self.background).mean()

    def category_order(self, name: str) -> Mapping[str, float]:
        return {}
