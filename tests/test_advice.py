"""Advice under formulas, bounds, steps and a margin, against brute force and the library that made the model."""

import re
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier

from whyrisk.chat import Conversation
from whyrisk.models import CAMClassifier, InputError, wrap
from whyrisk.models.columns.dictionary import read_dictionary

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PAYMENT = "amount * (rate / 1200) / (1 - (1 + rate / 1200) ** -term)"
DICTIONARY = pd.DataFrame(
    [
        ("amount", "", 1000, 20000, 1000, "yes", "any", ""),
        ("term", "", 12, 60, 12, "yes", "any", "months"),
        ("income", "", 20000, 80000, 10000, "", "up", ""),
        ("savings", "", 0, 9000, 3000, "", "up", ""),
        ("rate", "", None, None, None, "", "fixed", "%"),
        ("burden", "amount / income", None, None, None, "", "", ""),
        ("payment", PAYMENT, None, None, None, "", "", ""),
    ],
    columns=["name", "computed_as", "advice_min", "advice_max", "advice_step", "negotiable", "change", "unit"],
)
GRIDS = {
    row.name: np.arange(row.advice_min, row.advice_max + 1, row.advice_step) for row in DICTIONARY[:4].itertuples()
}
KINDS = pytest.mark.parametrize("kind", ["cam", "trees"])


@cache
def table():
    chance, rows = np.random.default_rng(2), 3000
    loans = pd.DataFrame(
        {
            "amount": chance.integers(10, 201, rows) * 100,
            "term": chance.choice([12, 24, 36, 48, 60], rows),
            "income": chance.integers(200, 801, rows) * 100,
            "savings": chance.integers(0, 91, rows) * 100,
            "rate": chance.integers(50, 200, rows) / 10,
        }
    )
    loans["burden"] = (loans.amount / loans.income).round(2)
    logit = -2.5 + 7 * loans.burden + loans.term / 25 - loans.savings / 4000 + loans.rate / 20
    return loans.assign(bad=(chance.random(rows) < 1 / (1 + np.exp(-logit))).astype(int))


@cache
def made(kind):
    features = table().drop(columns="bad")
    if kind == "cam":
        dictionary = DICTIONARY.assign(concept=["request", "request", "means", "means", "", "means", ""])
        classifier = model = CAMClassifier(dictionary=dictionary, encoder="none").fit(features, table().bad)
    else:
        classifier = HistGradientBoostingClassifier(max_iter=25, max_depth=3, random_state=0).fit(features, table().bad)
        model = wrap(classifier, table(), target="bad", risky=1, dictionary=DICTIONARY)
    return Conversation(model, cases=table()), lambda rows: classifier.predict_proba(rows[list(features)])[:, 1]


def chat_on(kind, row):
    chat = made(kind)[0].resumed()
    chat.ask(f"/open {row + 1}")
    return chat


def changed(row, **columns):
    """The rows that these changes make, with the formulas worked out by hand."""
    recorded = table().iloc[row]
    rows = pd.DataFrame({name: np.atleast_1d(values) for name, values in columns.items()})
    rows = rows.assign(**{name: value for name, value in recorded.items() if name not in columns})
    is_moved = (rows.amount != recorded.amount) | (rows.income != recorded.income)
    monthly = rows.rate / 1200
    return rows.assign(
        burden=np.where(is_moved, (rows.amount / rows.income).round(2), recorded.burden),
        payment=rows.amount * monthly / (1 - (1 + monthly) ** -rows.term),
    )


def clears_the_margin(risks, rows, row):
    """Whichever way production rounds a tie."""
    is_moved = (rows.amount != table().amount[row]) | (rows.income != table().income[row])
    burdens = (np.where(is_moved, (rows.amount / rows.income + nudge).round(2), rows.burden) for nudge in (-1e-9, 1e-9))
    return np.max([risks(rows.assign(burden=burden)) for burden in burdens], axis=0) <= 0.49


@cache
def declined(kind):
    return np.flatnonzero(made(kind)[1](table()) > 0.55).tolist()


def every_allowed_row(row):
    recorded = table().iloc[row]
    axes = {
        name: {recorded[name], *(v for v in grid if name in ("amount", "term") or v > recorded[name])}
        for name, grid in GRIDS.items()
    }
    rows = changed(row, **pd.DataFrame(product(*axes.values()), columns=list(axes)))
    return rows.assign(size=sum(rows[name] != recorded[name] for name in GRIDS))


@KINDS
@settings(max_examples=40)
@given(
    at=st.integers(0, 199), least=st.sampled_from([0, 3000, 8000, 15000]), most=st.sampled_from([150, 300, 600, 9999])
)
def test_plans_keep_to_formulas_bounds_steps_and_the_margin_and_are_the_shortest(kind, at, least, most):
    row, risks = declined(kind)[at], made(kind)[1]
    chat = chat_on(kind, row)
    chat.ask(f"/recourse amount>={least}")
    turn = chat.ask(f"/recourse payment<={most}")
    asked = max(least, table().amount[row])
    rows = every_allowed_row(row).query(f"{least} <= amount <= {asked} and payment <= {most}")
    passing = rows[clears_the_margin(risks, rows, row)] if len(rows) else rows
    for plan in turn.plans:
        values = {change["feature"]: change["value"] for change in plan["changes"]}
        after = changed(row, **values)
        assert (
            all(value in GRIDS[name] for name, value in values.items()) and len(passing.merge(after[list(GRIDS)])) == 1
        )
        assert plan["risk"] == pytest.approx(risks(after)[0], abs=1e-6)
        assert all(moved["value"] == pytest.approx(after[moved["feature"]][0]) for moved in plan.get("follows", ()))
        assert ("amount" in values) <= ({moved["feature"] for moved in plan.get("follows", ())} >= {"payment"})
        assert all(f"{value:,}" in turn.answer for value in values.values())
    if kind == "cam" or passing["size"].min() <= 2:
        sizes = [len(plan["changes"]) for plan in turn.plans]
        assert min(sizes, default=None) == min(passing["size"], default=None)
        recorded = table().iloc[row]
        if len(offers := passing.query(f"income == {recorded.income} and savings == {recorded.savings}")):
            assert {change["feature"] for change in turn.plans[0]["changes"]} <= {"amount", "term"}
            assert sizes[0] == offers["size"].min() and "1. Counter-offer" in turn.answer


@KINDS
def test_a_what_if_and_an_edge_follow_the_formulas(kind):
    row, risks = declined(kind)[0], made(kind)[1]
    turn = chat_on(kind, row).ask("/what_if amount=2500")
    after = changed(row, amount=2500)
    assert (
        turn.risk == pytest.approx(risks(after)[0], abs=1e-6) and f"{after.payment[0]:.2f}".rstrip("0") in turn.answer
    )
    assert "assumes that the amount and the income" in chat_on(kind, row).ask("/what_if burden=0.05").answer
    edges = {(edge["from"], edge["to"]): edge for edge in chat_on(kind, row).ask("/edges").edges}
    assert (edges["amount", "burden"]["relation"], edges["income", "burden"]["relation"]) == ("support", "attack")
    [witness] = edges["amount", "decision"]["witnesses"]
    assert risks(changed(row, amount=witness))[0] <= 0.5 < risks(changed(row, amount=witness + 1))[0]
    halved = table().assign(amount=table().amount / 2, burden=(table().amount / 2 / table().income).round(2))
    assert (
        f", {(risks(halved) > 0.5).sum():,} ("
        in chat_on(kind, row).ask("/what_if all amount*=0.5").answer.split("Hypo")[1]
    )


def test_a_formula_that_the_table_lacks_is_shown_and_counted_and_a_typed_case_has_it_computed():
    chat, payments = chat_on("cam", 0), [changed(row, amount=table().amount[row]).payment[0] for row in range(3000)]
    assert f"{payments[0]:,.2f}".rstrip("0") in chat.ask("/show payment").answer
    assert (
        f"There are {sum(payment > 500 for payment in payments):,} cases" in chat.ask("/count where payment>500").answer
    )
    typed = chat.ask("/open amount=5000 income=20000 term=24 savings=0 rate=9")
    row = pd.DataFrame([{"amount": 5000, "income": 20000, "term": 24, "savings": 0, "rate": 9, "burden": 0.25}])
    assert typed.risk == pytest.approx(made("cam")[1](row)[0]) and "Not given" not in typed.answer


def test_bounds_are_shown_replaced_lifted_and_named_when_in_the_way():
    chat = chat_on("cam", declined("cam")[0])
    chat.ask("/recourse amount>=2000 term<=36")
    assert "at most 36 months and the amount is at least 19,000" in chat.ask("/recourse amount>=19000").answer
    blocked = chat.ask("/recourse payment<=100")
    assert not blocked.plans and "in the way" in blocked.answer and "The nearest that would do" in blocked.answer
    assert "payment is at most 100" in chat.ask("/status").answer
    chat.ask("/recourse free amount")
    assert [bound["feature"] for bound in chat.state["bounds"]] == ["term", "payment"]
    assert chat.ask("/recourse free").plans == chat_on("cam", declined("cam")[0]).ask("/recourse").plans


@KINDS
def test_the_most_for_each_term_is_the_largest_step_that_clears_the_margin(kind):
    row = declined(kind)[1]
    listed = re.findall(r"- (\d+) months: ([\d,]+|none)", chat_on(kind, row).ask("/recourse amount").answer)
    assert len(listed) == 5
    for term, amount in listed:
        rows = changed(row, amount=GRIDS["amount"]).assign(term=int(term))
        most = rows.amount[clears_the_margin(made(kind)[1], rows, row)].max()
        assert amount == ("none" if pd.isna(most) else f"{most:,.0f}")


@KINDS
def test_an_approved_case_can_be_made_safer_or_flipped(kind):
    risks = made(kind)[1](table())
    row = int(np.argmax((risks > 0.3) & (risks < 0.45)))
    lower, flips = (chat_on(kind, row).ask(text).plans for text in ("/recourse lower", "/recourse"))
    assert lower and all(plan["risk"] <= 0.75 * risks[row] + 1e-9 for plan in lower)
    assert flips and all(plan["risk"] > 0.51 for plan in flips)


@KINDS
def test_advice_for_an_approved_case_never_leads_to_a_decline(kind):
    risks = made(kind)[1](table())
    row = int(np.argmax((risks > 0.3) & (risks < 0.45)))
    for texts in (["any suggestions for him?"], ["what could she do?", "not the term"]):
        plans = list(map(chat_on(kind, row).ask, texts))[-1].plans
        assert plans and all(plan["risk"] < risks[row] for plan in plans), texts
    for text in ("what would flip it?", "what can she do to get a different result?"):
        plans = chat_on(kind, row).ask(text).plans
        assert plans and all(plan["risk"] > 0.5 for plan in plans), text


@pytest.mark.parametrize("margin", [0, 0.01, 0.1])
def test_plans_are_round_and_land_past_the_margin(margin):
    chat, plans = Conversation("loans", margin=margin), []
    for _ in range(12):
        chat.ask("/open next high")
        plans += chat.ask("/recourse only amount duration").plans
    assert plans and all(plan["risk"] <= 0.5 - margin for plan in plans)
    steps = {"amount": 50, "duration": 3}
    ends = {"amount": 250, "duration": 4}  # Where no round value will do, the very end of a range may.
    changes = [(change["feature"], change["value"]) for plan in plans for change in plan["changes"]]
    assert sum(value % steps[name] == 0 or value == ends[name] for name, value in changes) >= len(changes) - (
        margin == 0.1
    )


def test_a_causal_model_takes_bounds_and_a_margin():
    chat = Conversation("mortgage", margin=0.05)
    plans = chat.ask("/recourse loan>=260000").plans
    assert plans and all(plan["risk"] <= 0.25 for plan in plans)
    assert [change["feature"] for change in plans[0]["changes"]] == ["income"]
    # The loan is 280,000, so only an upper bound makes it move.
    capped = chat.resumed().ask("/recourse loan<=200000").plans
    loans = [change["value"] for plan in capped for change in plan["changes"] if change["feature"] == "loan"]
    assert len(loans) == len(capped) > 0 and max(loans) <= 200000


def test_fit_finds_formulas_and_the_dictionary_overrules_them(cli):
    chance = np.random.default_rng(0)
    loans = table().assign(**{"other income": chance.integers(1, 900, 3000)})
    loans["total income"], loans["interest"] = (
        loans.income + loans["other income"],
        (loans.amount * loans.rate / 100).round(),
    )
    loans.loc[:40, "burden"] = chance.random(41).round(2)
    loans.to_csv("table.csv", index=False)
    command = "fit table.csv --target bad --risky 1 --encoder none -o model.json --write-dictionary words.csv".split()
    said = cli(*command).out
    found = {column.name: column.computed_as for column in read_dictionary("words.csv") if column.computed_as}
    assert found == {
        "burden": "round(amount / income, 2)",
        "total income": "income + other_income",
        "interest": "round(0.01 * amount * rate, 0)",
    }
    assert "burden = round(amount / income, 2)" in said and "guessed from the names" in said
    assert [column.name for column in read_dictionary("words.csv") if column.negotiable] == ["amount", "term"]
    recorded = cli("ask", "model.json", "/show burden", "--cases", "table.csv", "--case", "1").out
    assert f"is {loans.burden[0]:g}." in recorded
    pd.read_csv("words.csv").assign(computed_as="", negotiable="").to_csv("words.csv", index=False)
    said = cli(*command, "--dictionary", "words.csv").out
    assert "Formulas" not in said and "Negotiable" not in said


@pytest.mark.parametrize(
    ("formulas", "cause"),
    [
        ({"burden": "amount / incom"}, "no column 'incom'. The nearest is 'income'"),
        ({"burden": "amount / income", "amount": "burden * income"}, "cycle"),
        ({"burden": "100 * amount / income"}, "differs from the table in 100%"),
        ({"burden": "burden"}, "cycle"),
        ({"extra": "amount +"}, "does not parse"),
        ({"extra": "__import__('os')"}, "may not use"),
        ({"extra": "amount / 0"}, "no number for any row"),
        ({"extra": "bad * 2"}, "no column 'bad'"),
    ],
)
def test_a_bad_formula_is_a_clear_error(formulas, cause):
    dictionary = pd.DataFrame({"name": list(formulas), "computed_as": list(formulas.values())})
    with pytest.raises(InputError, match=cause):
        CAMClassifier(dictionary=dictionary, encoder="none").fit(table().drop(columns="bad"), table().bad)


def test_a_what_if_that_breaks_a_bound_is_named_as_the_obstacle(loans):
    loans.ask("/open 96\n/what_if other_debtors=guarantor\n/what_if amount=8000")
    assert "Under the what-if, the loan amount is 8,000 DM" in loans.ask("/recourse amount>=10000").answer


def test_help_that_falls_short_gets_no_bare_yes(loans):
    loans.ask("/open 96")
    turn = loans.ask("would a guarantor help?")
    assert turn.hypothetical and turn.risky and "Yes, but not enough." in turn.answer
    loans.ask("/reset")
    assert "Yes, but not enough." in loans.ask("will it help that she has a guarantor?").answer
