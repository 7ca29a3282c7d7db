"""Advice and single-feature edges, against brute force."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from trees import CODE, VALUES, risk_of, scorers

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, recourse
from whyrisk.explainers.moves import moves
from whyrisk.explainers.sweep import reaches
from whyrisk.models import InputError, load


def is_risky(scorer, case):
    return risk_of(scorer.model, case) > scorer.cutoff


def allowed_values(column, value, is_declined):
    scale = VALUES if column.is_numeric else list("abc")
    limit = column.change if is_declined or column.change == "fixed" else "any"
    if limit in ("fixed", "wait"):
        return []
    if limit in ("up", "down"):
        return [] if value not in scale else [v for v in scale if (v > value if limit == "up" else v < value)]
    return [v for v in scale if v != value]


def all_flips(scorer, case, excluded=()):
    """Every allowed set of changes that flips the decision, with how many changes it counts as."""
    is_declined = is_risky(scorer, case)
    options = {
        c.name: allowed_values(c, case[c.name], is_declined) for c in scorer.model.columns if c.name not in excluded
    }
    growing = [c.name for c in scorer.model.columns if c.change == "wait" and case[c.name] in VALUES[:-1]]
    waits = [{}]
    if is_declined and growing and not set(growing) & set(excluded):
        waits += [{name: min(case[name] + months, 4.0) for name in growing} for months in (3, 6)]
    for waited, size in product(waits, range(len(options) + 1)):
        for names in combinations(options, size):
            for values in product(*(options[name] for name in names)):
                changes = waited | dict(zip(names, values, strict=True))
                if is_risky(scorer, case | changes) != is_declined:
                    yield size + bool(waited), changes


@settings(max_examples=250)
@given(scorers(5) | scorers(5, is_joint=True))
def test_plans_flip_keep_the_limits_and_are_as_short_as_brute_force(drawn):
    scorer, case = drawn
    for excluded in ((), ("f0",)):
        flips = list(all_flips(scorer, case, excluded))
        advice = recourse(scorer, case, exclude=excluded)
        fewest = min((size for size, _ in flips), default=None)
        shortest = [changes for size, changes in flips if size == fewest]
        planned = [{change.feature: change.value for change in plan.changes} for plan in advice.plans]
        assert all(changes in shortest for changes in planned)
        assert (
            len({frozenset(changes) for changes in planned})
            == len(planned)
            == min(3, len({frozenset(c) for c in shortest}))
        )
        if not flips and advice.closest:
            assert abs(advice.closest.risk - scorer.cutoff) < abs(advice.verdict.risk - scorer.cutoff) + 1e-12


@settings(max_examples=250)
@given(scorers(most_features=5))
def test_the_first_plan_moves_least(drawn):
    scorer, case = drawn
    waiting = tuple(column.name for column in scorer.model.columns if column.change == "wait")
    flips, plans = list(all_flips(scorer, case, waiting)), recourse(scorer, case, exclude=waiting).plans

    def movement(changes):
        options = {name: moves(scorer.model, name, case[name], "any") for name in changes}
        return sum(options[name].distances[options[name].values.index(value)] for name, value in changes.items())

    assert bool(plans) == bool(flips)
    if plans:
        first = {change.feature: change.value for change in plans[0].changes}
        assert (len(first), movement(first)) == min((size, movement(changes)) for size, changes in flips)


@settings(max_examples=250)
@given(scorers() | scorers(is_joint=True))
def test_flattened_edges_follow_definition_4(drawn):
    scorer, case = drawn
    now = is_risky(scorer, case)
    for found in reaches(scorer, case):
        name, current = found.feature, case[found.feature]
        scale = VALUES if scorer.model.column[name].is_numeric else list("abc")
        flipping = [value for value in scale if is_risky(scorer, case | {name: value}) != now]
        assert set(found.witnesses) <= set(flipping) and bool(found.witnesses) == bool(flipping)
        assert [*found.categories, *(v for v in VALUES for low, high in found.ranges if low <= v <= high)] == flipping
        if current not in (CODE, None):
            signs = {(1 if value > current else -1) * (-1 if now else 1) for value in flipping}
            assert (
                found.relation == {(): "none", (1,): "support", (-1,): "attack", (-1, 1): "mixed"}[tuple(sorted(signs))]
            )


@pytest.mark.parametrize("cutoff", [0.3, 0.5])
def test_printed_advice_flips_when_typed_back(cutoff):
    chat, checked = Conversation("loans", cutoff=cutoff), 0
    for case in np.random.default_rng(0).integers(1, 1001, 40):
        was_risky = chat.ask(f"/open {case}").risky
        for plan in chat.ask("/recourse").plans:
            typed = " ".join(f'{change["feature"]}="{change["value"]}"' for change in plan["changes"])
            turn = chat.ask(f"/what_if {typed}")
            assert (turn.risky, turn.risk) == (not was_risky, pytest.approx(plan["risk"]))
            chat.ask("/reset")
            checked += 1
    assert checked > 40


def test_a_limit_on_an_unknown_column_is_an_error():
    scorer = Scorer.of(load("loans"))
    with pytest.raises(InputError, match="The nearest is 'amount'"):
        recourse(scorer, dict.fromkeys(scorer.model.leaves), only=("amout",))
