"""Shares and advice on wrapped models, against the libraries' own shares and against brute force."""

from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
import theirs
from hypothesis import given, settings
from hypothesis import strategies as st
from theirs import inputs, lending

from whyrisk.explainers import Scorer, factors, recourse, score
from whyrisk.explainers.sweep import reaches
from whyrisk.models import wrap

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def logit(risk):
    return np.log(risk / (1 - risk))


def shares_of(scorer, row):
    return {factor.node: factor.contribution for factor in factors(scorer, scorer.case(lending().iloc[row]))}


@pytest.mark.parametrize("kind", theirs.KINDS)
@settings(max_examples=10)
@given(row=st.integers(0, len(lending()) - 1), reference=st.sampled_from(["average", "typical", "borderline"]))
def test_shares_add_up_to_the_logit_less_the_references(kind, row, reference):
    scorer = Scorer.of(theirs.wrapped(kind), reference=reference)
    verdict = scorer.verdict(scorer.case(lending().iloc[row]))
    assert sum(shares_of(scorer, row).values()) == pytest.approx(
        verdict.logit - scorer.reference_verdict.logit, abs=1e-8
    )
    assert verdict.risk in (0, 1) or verdict.logit == pytest.approx(logit(verdict.risk), abs=1e-6)


@pytest.mark.parametrize("kind", theirs.KINDS)
def test_reasons_are_the_same_on_each_run_alone_or_among_many(kind):
    scale = theirs.SCALE if kind == "scorecard" else None
    again = Scorer.of(wrap(theirs.made(kind)[0], lending(), target="outcome", risky="bad", scale=scale))
    scorer = Scorer.of(theirs.wrapped(kind))
    assert scorer.reference_name == "average" and again.model.hash == scorer.model.hash
    for row, named in enumerate(score(again, lending()[:8]).filter(like="reason").to_numpy()):
        shares = shares_of(scorer, row)
        assert shares == shares_of(again, row)
        assert (
            list(named[pd.notna(named)]) == sorted((n for n in shares if shares[n] > 0), key=lambda n: -shares[n])[:4]
        )


def test_a_boosters_shares_are_its_librarys_against_the_average():
    library = theirs.made("lightgbm")[0].predict(inputs(), pred_contrib=True)[:, :-1]
    expected = dict(zip(inputs(), library[3] - library.mean(axis=0), strict=True))
    assert shares_of(Scorer.of(theirs.wrapped("lightgbm")), 3) == pytest.approx(expected, abs=1e-7)


def test_sampled_shares_come_near_the_exact_shapley_values():
    scorer, names = Scorer.of(theirs.wrapped("function")), ["loan amount", "monthly income", "late payments"]
    for row in range(10):
        exact = dict.fromkeys(names, 0.0)
        for order in permutations(names):
            mixed = lending().copy()
            for name in order:
                before, mixed[name] = logit(theirs.formula(mixed)).mean(), lending()[name][row]
                exact[name] += (logit(theirs.formula(mixed)).mean() - before) / 6
        assert shares_of(scorer, row) == pytest.approx(exact, abs=0.15)


def test_a_risk_of_exactly_one_is_kept_and_still_has_reasons():
    scorer = Scorer.of(wrap(lambda table: (table["late payments"] / 4).clip(0, 1), lending()))
    for late, risk in ((0, 0), (6, 1)):
        case = scorer.case(lending().iloc[0].to_dict() | {"late payments": late})
        assert scorer.verdict(case).risk == risk and [factor.node for factor in factors(scorer, case)] == [
            "late payments"
        ]


@cache
def values_of(name):
    """Each that the sample holds, and for a count or a share all those between."""
    held = sorted(lending()[name].dropna().unique())
    return held if name in theirs.WORDS else np.unique([*held[:: len(held) // 40 + 1], held[-1]]).tolist()


def fewest_by_brute_force(kind, row, names, cutoff):
    for size in (1, 2):
        for chosen in combinations(names, size):
            grid = pd.MultiIndex.from_product(list(map(values_of, chosen)), names=chosen).to_frame(index=False)
            if (
                theirs.made(kind)[1](lending().iloc[[row] * len(grid)].reset_index().assign(**grid)) < cutoff - 1e-6
            ).any():
                return size
    return 3


@pytest.mark.parametrize("kind", theirs.KINDS)
def test_advice_needs_no_more_changes_than_brute_force(kind):
    risks_of, sizes, barred = theirs.made(kind)[1], set(), ("ref", "loan amount")
    table, risks = lending(), theirs.made(kind)[1](lending())
    has_a_gap = table["card usage"].isna()
    for cutoff in (0.15, 0.35):
        scorer = Scorer.of(theirs.wrapped(kind), cutoff)
        names = [name for name in scorer.model.inputs if name not in barred]
        for row in [*np.flatnonzero((risks > 0.4) & has_a_gap)[:2], *np.flatnonzero((risks > 0.4) & ~has_a_gap)[:3]]:
            plans = recourse(scorer, scorer.case(table.iloc[row]), exclude=barred[1:]).plans
            fewest = fewest_by_brute_force(kind, row, names, cutoff)
            assert fewest == 3 or (plans and plans[0].size <= fewest), (row, cutoff)
            for plan in plans:
                changed = table.iloc[[row]].assign(**{change.feature: change.value for change in plan.changes})
                assert risks_of(changed)[0] == pytest.approx(plan.risk, abs=1e-4) and plan.risk <= cutoff
                assert plan.size == plans[0].size and all(change.feature in names for change in plan.changes)
            sizes.add(fewest)
    assert 2 in sizes and (1 in sizes or kind == "function")


def test_advice_keeps_to_the_dictionary_and_can_wait():
    table = lending().assign(**{"months in job": np.arange(len(lending())) % 60})
    dictionary = pd.DataFrame(
        {"name": ["months in job", "loan amount"], "change": ["wait", "up"], "unit": ["months", ""]}
    )

    def model(rows):
        return 0.5 + (20 - rows["months in job"]) / 200 + (rows["loan amount"] - 5000) / 1e5

    scorer = Scorer.of(wrap(model, table[["months in job", "loan amount"]], dictionary=dictionary))
    [plan] = recourse(scorer, {"months in job": 10.0, "loan amount": 5000.0}).plans
    assert (plan.wait, [(change.feature, change.value) for change in plan.changes]) == (12, [("months in job", 22)])


@pytest.mark.parametrize("kind", ["lightgbm", "xgboost", "scorecard"])
def test_edges_give_exactly_the_values_that_flip(kind):
    scorer, risks = Scorer.of(theirs.wrapped(kind)), theirs.made(kind)[1]
    for row in np.argsort(np.abs(risks(lending()) - 0.5))[:6]:
        case = scorer.case(lending().iloc[row])
        found = next(reach for reach in reaches(scorer, case) if reach.feature == "card usage")
        values = (
            np.arange(round(10 * lending()["card usage"].min()), round(10 * lending()["card usage"].max()) + 1) / 10
        )
        flips = (risks(lending().iloc[[row] * len(values)].assign(**{"card usage": values})) > 0.5) != scorer.verdict(
            case
        ).risky
        assert [any(low <= value <= high for low, high in found.ranges) for value in values] == flips.tolist()
