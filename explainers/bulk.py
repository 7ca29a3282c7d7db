"""Risks and the leading factors of many cases at once."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from ..models.base import limits
from ..models.cases.typed import Cases
from ..models.protocol import RiskModel
from . import reason_codes
from .scoring import NEGLIGIBLE, Scorer

_CELLS_IN_CACHE, _CELLS_OF_SLOW_SHARES = 2**19, 2**22
_POSITION_BITS = (1 << limits.TABLE_COLUMNS.bit_length()) - 1


def _largest(shares: list[np.ndarray], count: int) -> np.ndarray:
    """For each rank and case, the position of the share that holds it; -1 where none is left above zero.

    Each share carries its position in its lowest bits, so that `maximum` and `minimum` alone do the sorting.
    """
    leaders = np.zeros((count, len(shares[0])))
    spare = np.empty(len(shares[0]))
    for position, share in enumerate(shares):
        falling = ((share.view(np.int64) | _POSITION_BITS) - position).view(float)
        for leader in leaders[: position + 1]:
            np.minimum(leader, falling, out=spare)
            np.maximum(leader, falling, out=leader)
            falling, spare = spare, falling
    return np.where(leaders > NEGLIGIBLE, ~leaders.view(np.int64) & _POSITION_BITS, -1)


def _by_code(model: RiskModel, shares: dict[str, np.ndarray], cells: Mapping[str, Any]) -> list[np.ndarray]:
    """Each input's share. Of the harms that share a reason code, the largest takes their sum and the others nothing."""
    members = defaultdict(lambda: defaultdict(list))
    for name in model.inputs:
        for fit, key in reason_codes.groups(model, name).items():
            members[key][name].append(fit)
    shared = [names for names in members.values() if len(names) > 1]
    fits = {name: reason_codes.fits(model, name, cells[name]) for name in set().union(*shared)}
    for names in shared:
        harms = np.array([np.maximum(shares[name], 0) * np.isin(fits[name], names[name]) for name in names])
        total, largest = harms.sum(axis=0), harms.argmax(axis=0)
        shares = shares | {
            name: np.where(harms[at] > 0, total * (largest == at), shares[name]) for at, name in enumerate(names)
        }
    return [shares[name] for name in model.inputs]


def rows_at_once(model: RiskModel) -> int:
    """Quick shares gain from blocks that fit the cache, and a booster's from tables that serve many rows."""
    return max((_CELLS_OF_SLOW_SHARES if model.most_rows_shared else _CELLS_IN_CACHE) // len(model.inputs), 1024)


def top_factors(scorer: Scorer, cells: Mapping[str, Any], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The logits and the positions of the features that raise the risk most; -1 where none is left."""
    model = scorer.model
    rows = len(cells[model.inputs[0]])
    logits, top = np.empty(rows), np.empty((count, rows), dtype=np.int16)
    for first in range(0, rows, size := rows_at_once(model)):
        block = slice(first, first + size)
        encoded = model.encoded(inputs := {name: cells[name][block] for name in model.inputs})
        if not count:
            logits[block] = model.logits(encoded)
            continue
        logits[block], shares = model.shares(encoded, scorer.reference)
        top[:, block] = _largest(_by_code(model, shares, inputs), count)
    return logits, top


def scores(scorer: Scorer, cases: Cases, reasons: int) -> pa.Table:
    logits, top = top_factors(scorer, cases.cells, reasons)
    names = pa.array(list(scorer.model.inputs))
    columns = {
        "id": pa.array(cases.ids),
        "risk": scorer.model.risks(logits),
        "decision": pa.array(["low", "high"]).take((logits > scorer.cutoff_logit).astype(np.int8)),
    }
    return pa.table(columns | {f"reason_{n}": names.take(pa.array(row, mask=row < 0)) for n, row in enumerate(top, 1)})
