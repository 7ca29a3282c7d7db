"""A model that was made elsewhere, as a `RiskModel`. Its risks are its own library's."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec
import numpy as np

from .. import references
from ..cam.model import Training, logit, sigmoid
from ..cases.typed import cells_holding
from ..columns.column import Column, Profile, Record, Value
from ..columns.formulas import Formulas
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
from .origin import DECIMALS, Origin
from .predictor import Feed, Predictor, blaming
from .shapley import shapley

_CASES_REMEMBERED = 64
_ORDERS_OF_A_COMPARISON = 50
_ROWS_SHARED = {"own": 2_000, "sampled": 60}
_ROUNDING = 1e-7


class Concept(Record, frozen=True):
    children: tuple[str, ...]
    evidence: float | None
    """How alike its columns' descriptions are, unless the dictionary gave it."""


class Description(Record, frozen=True):
    """All of a wrapped model but the model itself."""

    origin: Origin
    target: Column
    risky: tuple[str, ...]
    cutoff: float
    columns: tuple[Column, ...]
    profiles: dict[str, Profile]
    feeds: tuple[Feed, ...]
    idle: dict[str, Value]
    """Inputs that change nothing and are not scored, such as an id, each with the value that it is given."""
    is_reversed: bool
    """Its probability is that of the safe outcome."""
    floor: float
    """What stands for a probability of 0 in logits."""
    children: dict[str, tuple[str, ...]]
    mined: dict[str, float]
    """For each concept that the dictionary did not give, how alike its columns' descriptions are."""
    background: dict[str, tuple[Value, ...]]
    """Some rows of the sample, from all over the range of risks."""
    background_risks: tuple[float, ...]
    references: dict[ReferenceName, Reference]
    """Each input's own share in that reference, and under `DECISION` its logit."""
    training: Training


class Wrapped:
    causal = argument_tree = None
    conditions: Mapping[str, Any] = MappingProxyType({})
    default_reference: ReferenceName = "average"

    def __init__(self, description: Description, predictor: Predictor) -> None:
        self.description, self.predictor, own = description, predictor, description
        self.origin, self.target, self.risky, self.cutoff = own.origin, own.target, own.risky, own.cutoff
        self.columns, self.profiles, self.children = own.columns, own.profiles, own.children
        self.references: dict[ReferenceName, Reference] = own.references
        self.training, self.outcome, self.margin = own.training, own.target.name, own.cutoff * MARGIN_OF_A_CUTOFF
        self.column = {column.name: column for column in (*own.columns, own.target)}
        self.formulas = Formulas({column.name: column for column in own.columns})
        self.inputs = tuple(feed.column for feed in own.feeds if feed.column not in own.idle)
        self.defaults: Mapping[str, Value] = dict.fromkeys(self.inputs)
        self.concepts = {name: Concept(own.children[name], own.mined.get(name)) for name in own.children if name}
        self.parent = parents_in(own.children)
        self.risk_sign = dict.fromkeys([DECISION, *self.parent], 1)
        self.most_rows_shared = _ROWS_SHARED[own.origin.shares]
        predictor.feeds = own.feeds
        self._idle = {name: cells_holding(self.column[name], [value]) for name, value in own.idle.items()}
        self._logit_of = lru_cache(_CASES_REMEMBERED)(lambda values: float(self.logits(self._cells_of(values))[0]))
        self._own_shares_of = lru_cache(_CASES_REMEMBERED)(lambda values: self.own_shares(self._cells_of(values))[0])

    def __repr__(self) -> str:
        return f"<whyrisk: a wrapped {self.origin.name} of {len(self.inputs)} columns>"

    @property
    def scoring(self) -> "Wrapped":
        return self

    @cached_property
    def hash(self) -> str:
        """One that lives only in Python is known by its risks on the sample, which the description holds."""
        own = self.description
        known_by = own.columns, own.cutoff, own.children, own.feeds, own.background, own.training.table_hash
        risks = [round(risk, 6) for risk in own.background_risks]
        encoded = msgspec.json.encode((known_by, risks), enc_hook=str)
        return hashlib.sha256(encoded + (self.predictor.stored() or b"")).hexdigest()

    def save(self, path: str | Path) -> None:
        """Write the file that `whyrisk wrap` would."""
        from .file import save_wrapped

        save_wrapped(self, path)

    @cached_property
    def background(self) -> dict[str, Any]:
        return {name: cells_holding(self.column[name], self.description.background[name]) for name in self.inputs}

    def features_under(self, node: str) -> list[str]:
        return features_in(self.children, node)

    def encoded(self, cells: Cells) -> dict[str, Any]:
        return {name: cells[name] for name in self.inputs if name in cells}

    def _values_of(self, case: Case) -> tuple[Value, ...]:
        return tuple(map(case.get, self.inputs))

    def _cells_of(self, values: Sequence[Value]) -> dict[str, Any]:
        return {name: cells_holding(self.column[name], [v]) for name, v in zip(self.inputs, values, strict=True)}

    def _fed(self, cells: Cells) -> list[Any]:
        rows = len(cells[self.inputs[0]])
        names = (feed.column for feed in self.description.feeds)
        return [self._idle[name].repeat(rows) if name in self._idle else cells[name] for name in names]

    def logits(self, cells: Cells) -> np.ndarray:
        if not len(cells[self.inputs[0]]):
            return np.zeros(0)
        with blaming(f"the {self.origin.name} model cannot score these values"):
            chances = self.predictor.probabilities(self._fed(cells))
        with np.errstate(divide="ignore"):
            logits = np.log(chances) - np.log1p(-chances)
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

    def own_shares(self, cells: Cells) -> np.ndarray:
        """A row for each case, against no reference yet."""
        if self.origin.shares == "sampled":
            return shapley(self.logits, self.encoded(cells), self.background)
        with blaming(f"the {self.origin.name} model cannot share these values out"):
            shares = self.predictor.shares(self._fed(cells))
        scored = [at for at, feed in enumerate(self.description.feeds) if feed.column not in self._idle]
        return shares[:, scored] * (-1 if self.description.is_reversed else 1)

    def _against(self, reference: Reference, logits: np.ndarray, own_shares: np.ndarray) -> np.ndarray:
        """What a library's float32 leaves over goes to the largest share."""
        shares = own_shares - [reference[name] for name in self.inputs]
        shares[np.abs(shares) < _ROUNDING] = 0
        shares[np.arange(len(shares)), np.abs(shares).argmax(axis=1)] += (
            logits - reference[DECISION] - shares.sum(axis=1)
        )
        return shares

    def shares(self, cells: Cells, reference: Reference) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        shares = self._against(reference, logits := self.logits(cells), self.own_shares(cells))
        return logits, dict(zip(self.inputs, np.ascontiguousarray(shares.T), strict=True))

    def reference_among(self, cells: Cells) -> Reference:
        """The mean of these rows."""
        shares = dict(zip(self.inputs, self.own_shares(cells).T, strict=True))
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
        own = self._against(
            reference, np.array([self.logit_of(case)]), self._own_shares_of(self._values_of(case))[None]
        )
        shares = dict[str, float](zip(self.inputs, own[0].tolist(), strict=True))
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
        own = self._cells_of(self._values_of(case))
        return lambda name, values: self._crossed(own, name, values)[0]

    def beside(self, case: Case) -> Callable[[Cells], np.ndarray]:
        own = self._cells_of(self._values_of(case))

        def logits(cells: Cells) -> np.ndarray:
            rows = len(next(iter(cells.values())))
            return self.logits({name: cells[name] if name in cells else one.repeat(rows) for name, one in own.items()})

        return logits

    def _crossed(self, rows: Cells, name: str, values: Sequence[Value]) -> np.ndarray:
        """The logit of each row with each of the values."""
        count, tried = len(rows[name]), cells_holding(self.column[name], values)
        cells = {other: own.repeat(len(values)) for other, own in rows.items()}
        return self.logits(cells | {name: tried[np.tile(np.arange(len(values)), count)]}).reshape(count, len(values))

    def turning_points(self, name: str) -> Sequence[float]:
        """A step is taken from both sides, as libraries differ in where a value on it falls."""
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
