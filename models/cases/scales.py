"""Columns of the cases that look to be on another scale than the model knows, such as cents for dollars."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..base.errors import InputError, Notify, quoted, unknown
from ..base.spelling import name_key
from ..columns.column import Column, Profile
from ..protocol import RiskModel

_FEWEST_VALUES, _VALUES_LOOKED_AT = 20, 2_000
_NEARLY_ALL, _MOST = 0.9, 0.7
_FACTORS, _SMALL_FACTORS = (100, 1_000, 1_000_000), (10, 12)
"""A population may shift by a small one, so those count only beyond all that training saw."""


def _factor(column: Column, profile: Profile, cells: np.ndarray) -> float | None:
    """That which would put the values back. Zeros are the same on every scale."""
    cells = cells[:: -(-len(cells) // _VALUES_LOOKED_AT)]
    sizes, known = np.abs(cells[column.quantities(cells)]), np.abs(profile.percentiles)
    sizes, known = sizes[sizes > 0], known[known > 0]
    # A share in place of a percentage shows in its decimals, however few the values are.
    is_off_its_steps = (
        column.unit == "%" and len(sizes) and sizes.max() <= 1 and (np.round(sizes / profile.step, 6) % 1).any()
    )
    if len(sizes) < (1 if is_off_its_steps else _FEWEST_VALUES) or not len(known):
        return None
    low, middle, high = np.quantile(known, [0.03, 0.5, 0.97])
    if max(np.mean(sizes < low), np.mean(sizes > high)) < _NEARLY_ALL:
        return None
    is_beyond_all = max(np.mean(sizes < known.min()), np.mean(sizes > known.max())) >= _NEARLY_ALL
    factors = np.array([*_FACTORS, *(_SMALL_FACTORS if is_beyond_all else ())], float) ** np.sign(
        middle - np.median(sizes)
    )
    best = min(factors, key=lambda factor: abs(np.log(factor * np.median(sizes) / middle)))
    back, (near, far) = best * sizes, np.quantile(known, [0.1, 0.9]) if len(sizes) >= _FEWEST_VALUES else (low, high)
    is_back = (
        np.mean((back >= 0.99 * low) & (back <= 1.01 * high)) >= _MOST and 0.99 * near <= np.median(back) <= 1.01 * far
    )
    return float(best) if is_back else None


def off_scale(model: RiskModel, cells: Mapping[str, Any]) -> dict[str, str]:
    """What is wrong with each such column."""
    found = {}
    for name in (name for name in model.inputs if name in cells and model.column[name].holds == "number"):
        if factor := _factor(model.column[name], profile := model.profiles[name], cells[name]):
            way = f"multiplied by {factor:,.0f}" if factor > 1 else f"divided by {1 / factor:,.0f}"
            found[name] = (
                f"{quoted(name)} looks to be on another scale: nearly all its values lie outside the usual "
                f"{profile.percentiles[3]:,.6g} to {profile.percentiles[97]:,.6g}, and would fit if {way}."
            )
    return found


def warn_of_scales(model: RiskModel, cells: Mapping[str, Any], where: str, notify: Notify) -> None:
    for cause in off_scale(model, cells).values():
        notify(f"Warning: in {where}, {cause} Until that is checked, trust no risk or reason.")


def check_scales(model: RiskModel, cells: Mapping[str, Any], accepted: Iterable[str]) -> None:
    names = {name_key(name): name for name in model.inputs}
    if strange := [name for name in accepted if name_key(name) not in names]:
        raise unknown("scored column", strange[0], model.inputs, "--accept")
    taken = {names[name_key(name)] for name in accepted}
    if found := {name: cause for name, cause in off_scale(model, cells).items() if name not in taken}:
        raise InputError(
            f"{' '.join(found.values())} Convert it or, if it is right, pass --accept {quoted(','.join(found))}."
        )
