"""The values that advice may give a column, and how far each is from the value that the case has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..models.base.spelling import plain_number
from ..models.columns.column import Column, Profile, Value
from ..models.columns.units import conversion
from ..models.columns.words import name_words
from ..models.learning.relations import sounds_negotiable
from ..models.learning.steps import is_multiple
from ..models.protocol import RiskModel
from .scoring import Case
from .sweep import is_stepwise, nearest_valid, ordinary_categories

WAITS = (3, 6, 12, 24)
"""In months."""
_UNKNOWN_DISTANCE = 50
"""The distance, in percentiles, between values that have no order. Doubling or halving a large number costs as much."""
UNROUND_PENALTY = 1_000
"""Added to the distance of a value such as 2,837, so that it is proposed only where no round one reaches the goal."""
_FEW_VALUES, _MOST_STEPS, _A_LARGE_NUMBER = 12, 2_000, 100
_NOT_THE_AMOUNT = set(
    "deposit down downpayment collateral security guarantee equity rate interest apr fee payment payments repayment "
    "instalment instalments installment installments maturity length period days weeks months years".split()
)


@dataclass(frozen=True)
class Moves:
    values: Sequence[Value]
    distances: np.ndarray
    """In whole percentiles of the training data, at least 1."""


def is_drastic(before: Value, after: Value) -> bool:
    """Whether a change at least doubles a large number, such as an income."""
    return isinstance(before, float) and isinstance(after, float) and after / 2 >= before >= _A_LARGE_NUMBER


def is_a_term(column: Column) -> bool:
    """Whether a column is named as the length of a loan."""
    return any(
        word.lower() in ("term", "duration", "tenor", "tenure") for word in name_words(f"{column.name} {column.label}")
    )


def is_the_amount(column: Column) -> bool:
    """Whether a column is the sum to borrow: a negotiable number that is not a term, a price or a security."""
    words = {word.lower() for word in name_words(f"{column.name} {column.label} {column.unit}")}
    is_requested = sounds_negotiable(column) or (bool(column.negotiable) and column.change != "up")
    return is_requested and column.holds == "number" and words.isdisjoint(_NOT_THE_AMOUNT) and not is_a_term(column)


def has_few_values(profile: Profile) -> bool:
    """Whether no values lie between those seen, as with terms of 36 and 60 months."""
    return len(set(profile.percentiles)) <= _FEW_VALUES


def may_be_proposed(column: Column, numbers: np.ndarray) -> np.ndarray:
    """Whether each number keeps to the dictionary's `advice_min`, `advice_max` and `advice_step`."""
    low = -np.inf if column.advice_min is None else column.advice_min
    high = np.inf if column.advice_max is None else column.advice_max
    is_on_step = is_multiple(numbers, column.advice_step) if column.advice_step else True
    return column.quantities(numbers) & (numbers >= low - 1e-9) & (numbers <= high + 1e-9) & is_on_step


def round_values(column: Column, profile: Profile) -> np.ndarray:
    """Round values for a column: two significant digits, more where its values lie close, and terms by half years."""
    usual = np.unique(profile.percentiles)
    if len(usual) <= _FEW_VALUES or column.holds == "date":
        return usual
    if is_a_term(column) and (conversion(column.unit, "months") == 1 if column.unit else profile.high > 30):
        return np.concatenate([[3, 9], np.arange(6, 120, 6), np.arange(120, min(profile.high, 1200) + 1, 12)])
    low, high = profile.percentiles[2], profile.percentiles[98]
    step = max(10 ** np.floor(np.log10((high - low) / 20 or profile.step)), profile.step)
    largest = np.log10(max(abs(profile.low), abs(profile.high), step) / step)
    two_digits = np.outer(step * 10.0 ** np.arange(-1, np.ceil(largest)), np.arange(10, 100)).ravel()
    two_digits = two_digits[two_digits >= step * (10 if step <= profile.step else 1)]
    usual = step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)
    tails = np.concatenate([-two_digits, step * np.arange(-9, 10), two_digits])
    # Whole thousands are too coarse for a small loan.
    return np.concatenate([usual, tails[(tails < low) | (tails > high) | ((tails > 1_000) & is_the_amount(column))]])


def _numbers(
    model: RiskModel, name: str, wanted: Sequence[float], turns: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The numbers that advice may propose, and a mask of those that are not round.

    `wanted` are numbers that the user named, and `turns` are further points at which this case's risk changes.
    """
    column, profile = model.column[name], model.profiles[name]
    low = profile.low if column.advice_min is None else column.advice_min
    high = profile.high if column.advice_max is None else column.advice_max
    has_exact_points = name in model.inputs and (model.origin is None or is_stepwise(model))
    points = np.array([low, high, *turns, *(model.turning_points(name) if has_exact_points else ())])
    ends = [end for end in (column.advice_min, column.advice_max) if end is not None]
    if step := column.advice_step:
        first, last = np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9)
        near = np.concatenate([round_values(column, profile), points, wanted]) / step
        multiples = np.arange(first, last + 1) if last - first < _MOST_STEPS else [np.floor(near), np.ceil(near)]
        values = round_numbers = np.unique(multiples * np.array(step)).round(9)
    else:
        round_numbers = np.union1d(nearest_valid(model, name, round_values(column, profile)), ends)
        round_numbers = np.union1d(
            round_numbers, [number for number in wanted if profile.low <= number <= profile.high]
        )
        is_continuous = not has_few_values(profile)
        values = np.union1d(
            round_numbers, nearest_valid(model, name, points if is_continuous or model.origin is None else [])
        )
    values = values[(values >= low - 1e-9) & (values <= high + 1e-9) & column.quantities(values)]
    return values, ~np.isin(values, round_numbers)


def moves(
    model: RiskModel, name: str, value: Value, limit: str, wanted: Sequence[float] = (), turns: Sequence[float] = ()
) -> Moves:
    """The other values that a column may take, nearest first.

    `limit` is `up`, `down` or `any`. A special code or a missing value has no direction, so only `any` moves it.
    """
    column, profile = model.column[name], model.profiles[name]
    if column.is_numeric:
        current, is_known = value if column.is_quantity(value) else np.nan, column.is_quantity(value)
        values, is_unround = _numbers(model, name, wanted, turns)
        gaps, places = values - current, profile.percentile_of(np.append(values, current))
        distances = np.abs(places[:-1] - places[-1]) if is_known else np.full(len(values), np.nan)
        if current >= _A_LARGE_NUMBER and column.holds == "number":
            distances = np.maximum(distances, _UNKNOWN_DISTANCE * np.abs(np.log2(np.maximum(values / current, 0.25))))
        nearness = np.abs(values - (current if is_known else profile.percentiles[50]))
    else:
        categories = ordinary_categories(model, name)
        values, places = np.array(categories, dtype=object), _category_percentiles(column, profile.counts, categories)
        gaps = np.array([places.get(category, np.nan) for category in categories]) - places.get(value, np.nan)
        distances, is_unround, order = np.abs(gaps), False, model.category_order(name)
        nearness = np.abs(np.array([order.get(category, 0) for category in categories]) - order.get(str(value), 0))
    whole = (
        np.maximum(np.ceil(np.nan_to_num(distances, nan=_UNKNOWN_DISTANCE) - 1e-9), 1) + UNROUND_PENALTY * is_unround
    )
    allowed = (gaps > 0 if limit == "up" else gaps < 0) if limit != "any" else values != value
    by_distance = np.lexsort((nearness, whole))
    kept = by_distance[allowed[by_distance]]
    return Moves(values[kept].tolist(), whole[kept])


def _category_percentiles(column: Column, counts: dict[str, int], categories: list[str]) -> dict[Value, float]:
    """Each category's percentile in the training data, if the dictionary orders them or they are two numbers."""
    if column.kind == "ordered":
        ranked = [category for category in categories if category in column.values]
    elif len(categories) == 2 and None not in map(plain_number, categories):
        ranked = sorted(categories, key=float)
    else:
        return {}
    rows = np.array([counts[category] for category in ranked])
    return dict(zip(ranked, (100 * (rows.cumsum() - rows / 2) / max(rows.sum(), 1)).tolist(), strict=True))


def after_waiting(model: RiskModel, case: Case, months: float, unscored: Sequence[str] = ()) -> dict[str, float]:
    """The new value of each quantity that grows with time, up to the largest in the data."""
    grown = {}
    for name in dict.fromkeys([*model.inputs, *unscored]):
        column, value = model.column[name], case.get(name)
        if column.change == "wait" and column.is_quantity(value):
            elapsed = months * (conversion("months", "days" if column.holds == "date" else column.unit) or 1)
            later = nearest_valid(model, name, [min(value + elapsed, model.profiles[name].high)])
            if len(later) and later[0] > value:
                grown[name] = float(later[0])
    return grown


def allowed_waits(
    model: RiskModel, case: Case, is_risky: bool, allowed: set[str], unscored: Sequence[str] = ()
) -> dict[int, dict[str, float]]:
    """For each number of months to wait, from 0, the columns that it changes. A wait that adds nothing is left out."""
    waited: dict[int, dict[str, float]] = {0: {}}
    for months in WAITS if is_risky else ():
        grown = after_waiting(model, case, months, unscored)
        if set(grown) <= allowed and grown not in waited.values():
            waited[months] = grown
    return waited


def movement_of_wait(model: RiskModel, case: Case, grown: dict[str, float]) -> float:
    """The distance of a wait: the most percentiles by which it moves any column."""
    spans = [np.ptp(model.profiles[name].percentile_of(np.array([case[name], value]))) for name, value in grown.items()]
    return float(np.ceil(max(spans, default=0)))
