"""Advice where a table rounds a computed column, or the risk is not monotone, against brute force on the real model."""

import re
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from whyrisk.chat import Conversation
from whyrisk.models import CAMClassifier, wrap
from whyrisk.models.wrapped.model import Wrapped

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

AMOUNTS = np.arange(500.0, 20001)
ROUNDINGS = {
    "round(amount / income, 2)": lambda ratio: np.round(ratio, 2),
    "floor(amount / income, 2)": lambda ratio: np.floor(ratio * 100 + 1e-9) / 100,
    "ceil(amount / income, 2)": lambda ratio: np.ceil(ratio * 100 - 1e-9) / 100,
}
NEAREST, DOWN, UP = ROUNDINGS
INPUTS = ["amount", "income", "burden"]


@cache
def table(formula=NEAREST):
    """Loans are bad at some burdens and in some bands of the amount, with safe ones between."""
    random = np.random.default_rng(1)
    rows = pd.DataFrame({"amount": random.choice(AMOUNTS, 3000), "income": random.integers(200, 801, 3000) * 100.0})
    rows.loc[:1, "amount"] = AMOUNTS[[0, -1]]
    rows["burden"] = ROUNDINGS[formula](rows.amount / rows.income)
    is_bad = rows.burden.between(0.305, 0.455) | (rows.burden > 0.525) | (rows.amount < 2500)
    is_bad |= rows.amount.between(2850, 6000)
    return rows.assign(bad=(random.random(3000) < np.where(is_bad, 0.9, 0.08)).astype(int))


@cache
def made(kind, formula=NEAREST, **limits):
    """A model, and the risks that its maker gives."""
    rows, dictionary = table(formula), pd.DataFrame([{"name": "amount", **limits}])
    if kind == "cam":
        maker = CAMClassifier(dictionary=dictionary, encoder="none").fit(rows[INPUTS], rows.bad)
        model = maker.model_
    else:
        maker = lightgbm.LGBMClassifier(n_estimators=25, num_leaves=10, n_jobs=1, verbose=-1)
        maker.fit(rows[INPUTS], rows.bad)
        theirs = maker if kind == "trees" else lambda frame: maker.predict_proba(frame[INPUTS])[:, 1]
        model = wrap(theirs, rows, target="bad", risky=1, dictionary=dictionary)
    return model, lambda frame: maker.predict_proba(frame[INPUTS])[:, 1]


def as_stored_without_rounding(model):
    columns = tuple(replace(c, computed_as="amount / income") if c.name == "burden" else c for c in model.columns)
    if model.argument_tree:
        return replace(model, columns=columns)
    return Wrapped(replace(model.description, columns=columns), model.predictor)


def risks_after(risks, formulas, row, amount, income):
    """A row of risks for each way in which production may round, ties included."""
    rows = pd.DataFrame({"amount": np.atleast_1d(amount), "income": income})
    is_moved = (rows.amount != row.amount) | (rows.income != row.income)
    nudges = (-4e-11, 4e-11) if len(formulas) == 1 else (0,)
    burdens = [ROUNDINGS[formula](rows.amount / rows.income + nudge) for formula in formulas for nudge in nudges]
    return np.array([risks(rows.assign(burden=np.where(is_moved, burden, row.burden))) for burden in burdens])


def opened(model, rows, risks, count):
    """Conversations about declined cases, and about a few that pass."""
    chat, is_declined = Conversation(model, cases=rows), risks(rows) > 0.5
    for at in [*np.flatnonzero(is_declined)[:count], *np.flatnonzero(~is_declined)[:2]]:
        chat.ask(f"/open {at + 1}")
        yield chat, rows.iloc[at], is_declined[at]


def number(text):
    return float(text.replace(",", ""))


@pytest.mark.parametrize("is_stated", [True, False])
@pytest.mark.parametrize(("kind", "formula"), [("cam", NEAREST), *(("trees", formula) for formula in ROUNDINGS)])
def test_plans_pass_as_production_rounds_and_never_borrow_more(kind, formula, is_stated):
    model, risks = made(kind, formula)
    assert model.column["burden"].computed_as == formula
    model, checked = model if is_stated else as_stored_without_rounding(model), 0
    for chat, row, is_declined in opened(model, table(formula), risks, 12):
        for plan in chat.ask("/recourse").plans:
            after = {"amount": row.amount, "income": row.income} | {c["feature"]: c["value"] for c in plan["changes"]}
            possible = risks_after(risks, [formula] if is_stated else ROUNDINGS, row, **after)
            assert (possible.max() <= 0.49 and after["amount"] <= row.amount) if is_declined else possible.min() > 0.5
            assert np.isclose(possible, plan["risk"]).any()
            checked += 1
    assert checked > 12


@pytest.mark.parametrize("formula", ROUNDINGS)
def test_a_what_if_is_scored_as_production_rounds(formula):
    model, risks = made("trees", formula)
    chat = Conversation(model, cases=table(formula), case=3)
    for amount in (15120, 15370, 22610, 22880):
        turn = chat.ask(f"/what_if amount={amount} income=50000")
        row = pd.DataFrame([{"amount": amount, "income": 50000, "burden": ROUNDINGS[formula](amount / 50000)}])
        assert turn.risk == pytest.approx(risks(row)[0]) and "cannot tell" not in turn.answer


def test_a_what_if_that_turns_on_an_unknown_rounding_gives_both_results():
    model = made("trees")[0]
    for stored, amount in ((model, 15250), (as_stored_without_rounding(model), 15120)):
        answer = Conversation(stored, cases=table(), case=3).ask(f"/what_if amount={amount} income=50000").answer
        assert re.search(r"cannot tell .* burden at 0\.31, the risk would be [\d.]+%, high", answer), answer


@pytest.mark.parametrize("kind", ["cam", "trees", "function"])
@pytest.mark.parametrize("limits", [{}, {"advice_min": 3000, "advice_max": 9000, "advice_step": 250}])
def test_the_most_is_the_largest_amount_that_passes_and_the_ranges_are_true(kind, limits):
    model, risks = made(kind, **limits)
    allowed = (AMOUNTS >= 3000) & (AMOUNTS <= 9000) & (AMOUNTS % 250 == 0) if limits else AMOUNTS > 0
    for chat, row, is_declined in opened(model, table(), risks, 3):
        turn, possible = chat.ask("/recourse amount"), risks_after(risks, [NEAREST], row, AMOUNTS, row.income)
        most = re.search(r"The (\w+) that (passes|I would propose) is ([\d,]+\d)", turn.answer)
        passing = AMOUNTS[(possible.max(axis=0) <= 0.49) & allowed]
        assert (most and (most[1], number(most[3]))) == (("most", passing[-1]) if len(passing) else None)
        flips = possible.max(axis=0) <= 0.5 if is_declined else possible.min(axis=0) > 0.5
        said = np.zeros(len(AMOUNTS), bool)
        for low, high in re.findall(r"([\d,]+\d)(?: to ([\d,]+\d))?", turn.answer.partition("it would be")[2]):
            said |= (number(low) <= AMOUNTS) & (number(high or low) >= AMOUNTS)
        assert (said == flips).all()
        if is_declined:
            assert all(plan["changes"][0]["value"] in passing[passing < row.amount] for plan in turn.plans)
            assert bool(turn.plans) == (passing < row.amount).any()


def test_a_bound_raises_the_amount_only_as_far_as_it_asks():
    chat = Conversation(made("trees")[0], cases=table())
    chat.ask("/open amount=1000 income=60000")
    assert not chat.ask("/recourse only amount amount>=4000").plans
    assert chat.ask("/recourse amount>=7000").plans[0]["changes"][0]["value"] == 7000


def test_a_computed_amount_is_not_raised_through_its_parents():
    rows = table().assign(price=table().amount + (deposit := table().index % 50 * 100.0), deposit=deposit)
    words = pd.DataFrame({"name": ["amount", "price"], "computed_as": ["price - deposit", ""], "change": ["", "fixed"]})
    maker = lightgbm.LGBMClassifier(n_estimators=25, n_jobs=1, verbose=-1).fit(rows[["amount"]], rows.bad)
    chat = Conversation(wrap(maker, rows, target="bad", risky=1, dictionary=words), cases=rows)
    assert chat.ask("/open price=7000 deposit=2000").risky and not chat.ask("/what_if deposit=0").risky
    chat.ask("/reset")
    plans = chat.ask("/recourse only deposit").plans
    assert all(plan["changes"][0]["value"] > 2000 for plan in plans) and "to 0" not in chat.ask("/options").answer


@cache
def on_the_ratio_alone():
    card = [("basepoints", "", 500), ("burden", "[-inf,0.3)", 40), ("burden", "[0.3,inf)", -40)]
    card += [("age", "[-inf,30)", -5), ("age", "[30,inf)", 5)]
    rows = table().assign(age=np.arange(3000) % 50 + 20, owed=table().amount // 3)
    model = wrap(pd.DataFrame(card, columns=["variable", "bin", "points"]), rows, scale="600,19,50", cutoff=500)
    return model, rows, int(np.flatnonzero(rows.burden > 0.4)[0])


def test_a_ratio_is_traced_to_parts_that_the_model_does_not_take(tmp_path):
    model, rows, row = on_the_ratio_alone()
    assert model.column["burden"].computed_as == NEAREST and "owed" not in model.profiles
    model.save(tmp_path / "card.json")
    chat = Conversation(tmp_path / "card.json", cases=rows, case=row + 1)
    most = AMOUNTS[np.round(AMOUNTS / rows.income[row], 2) < 0.3].max()
    said = re.search(r"The most that passes is ([\d,]+)", chat.ask("/recourse amount").answer)
    assert most - 100 <= float(said[1].replace(",", "")) <= most
    assert "Counter-offer: change the amount" in chat.ask("/recourse").answer
    assert "now low risk" in chat.ask("/what_if amount=1000").answer


def test_a_fitted_ratio_is_traced_to_parts_that_are_ignored():
    dictionary = pd.DataFrame({"name": ["amount", "income"], "kind": "ignore"})
    model = CAMClassifier(dictionary=dictionary, encoder="none").fit(table()[INPUTS], table().bad).model_
    assert list(model.inputs) == ["burden"] and model.column["burden"].computed_as == NEAREST


def test_a_ratio_whose_part_the_cases_lack_is_not_turned_into_a_gap():
    model, rows, row = on_the_ratio_alone()
    chat = Conversation(model, cases=rows.drop(columns="income"), case=row + 1)
    for question in ("/what_if amount=1000", "/recourse amount", "/what_if amount=1000 where age>0"):
        assert "the income, which is not on file" in chat.ask(question).answer
    assert "amount" not in chat.ask("/recourse").answer
    risky = (np.round(rows.amount / 50_000, 2) >= 0.3).sum()
    assert f"set to 50,000, {risky:,} " in chat.ask("/what_if income=50000 where age>0").answer
    assert "now low risk" in chat.ask("/what_if amount=1000 income=50000").answer


def test_the_count_of_changes_is_true_of_every_plan():
    card = [("basepoints", "", 500), ("amount", "[-inf,5000)", 30), ("amount", "[5000,inf)", 0)]
    card += [("term", "[-inf,30)", 30), ("term", "[30,inf)", 0), ("usage", "[-inf,50)", 60), ("usage", "[50,inf)", 0)]
    rows = table()[["amount"]].assign(term=np.arange(3000) % 5 * 12 + 12, usage=np.arange(3000) % 99)
    model = wrap(pd.DataFrame(card, columns=["variable", "bin", "points"]), rows, scale="600,19,50", cutoff=550)
    chat = Conversation(model)
    chat.ask("/open amount=8000 term=48 usage=60")
    assert "it takes 1 or 2 changes." in chat.ask("/recourse").answer
    assert "it takes 2 changes:" in chat.ask("/recourse not usage").answer


@pytest.mark.parametrize(
    ("period", "yearly"), [("a fortnight", 52_000), ("per fortnight", 52_000), ("a month", 24_000)]
)
def test_an_income_for_another_period_is_converted(period, yearly):
    dictionary = pd.DataFrame([{"name": "income", "description": "The annual income"}])
    model = wrap(lambda frame: 1 / (1 + frame.income / 1e4), table()[["income"]], dictionary=dictionary)
    assert f"{yearly:,})" in Conversation(model, cases=table(), case=1).ask(f'/what_if income="2000 {period}"').answer
