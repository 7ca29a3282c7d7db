"""An analyst's questions, against pandas, scikit-learn, SciPy and Fairlearn."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, demographic_parity_ratio, false_negative_rate, false_positive_rate
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import brier_score_loss, roc_auc_score
from tables import applicants

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, score
from whyrisk.models import load

ARCHIVE = Path(__file__).parent / "archive" / "0.1"


@pytest.fixture(scope="module")
def book(fitted):
    table = applicants()
    scores = score(Scorer.of(load(fitted / "model.json")), table).drop(columns="id")
    return table.join(scores).assign(bad=table.outcome == "bad", approved=scores.decision == "low")


def table_of(chat, text):
    turn = chat.ask(text)
    assert turn.table and turn.to_json()["table"] == turn.table, turn.answer
    return pd.DataFrame(turn.table)


@pytest.mark.parametrize("by", ["home", "income", "opened", "term", "MonthsSinceLate", "@risk"])
def test_rates(fitted_chat, book, by):
    cells = book.risk if by == "@risk" else book[by]
    keys = cells.str[:7] if by == "opened" else pd.qcut(cells, 5) if cells.nunique() > 5 else cells
    groups, found = book.groupby(keys, dropna=False), table_of(fitted_chat, f"/rates by {by}")
    assert found.cases.tolist() == groups.size().tolist() and found.too_small.tolist() == (groups.size() < 30).tolist()
    for key, column in (("approval_rate", "approved"), ("mean_risk", "risk"), ("bad_rate", "bad")):
        assert found[key].tolist() == pytest.approx(groups[column].mean().tolist())
    assert by not in ("home", "opened", "term") or found.group.tolist() == list(groups.groups)


ATOMS = {
    "home=rented": "home == 'rented'",
    "age<30": "age < 30",
    "income>=60000": "income >= 60000",
    "@risk>40%": "risk > 0.4",
    "@reason=usage": "(reason_1 == 'usage' and not approved)",
    "decision=high": "not approved",
}
FORMULAS = st.recursive(
    st.sampled_from(list(ATOMS.items())),
    lambda parts: st.tuples(parts, st.sampled_from([" and ", " or "]), parts, st.sampled_from(["{}", "({})"])).map(
        lambda drawn: tuple(drawn[3].format(drawn[1].join(pair)) for pair in zip(drawn[0], drawn[2], strict=True))
    ),
    max_leaves=5,
)


@given(FORMULAS)
def test_filters_bind_as_in_sql(_openings, book, formula):
    turn, expected = _openings["fitted"].resumed().ask(f"/count where {formula[0]}"), len(book.query(formula[1]))
    assert turn.answer.split()[2] == (f"{expected:,}" if expected else "no")


def test_reasons_are_those_of_score(fitted_chat, book):
    for home, found in table_of(fitted_chat, "/reasons by home").groupby("group"):
        high = book[~book.approved & (book.home == home)]
        assert found.set_index("node").main[lambda n: n > 0].to_dict() == high.reason_1.value_counts().to_dict()
        assert (
            found.set_index("node").among_top.to_dict() == high.filter(like="reason_").stack().value_counts().to_dict()
        )


def test_performance(fitted_chat, book):
    for row in table_of(fitted_chat, "/performance by grade").itertuples():
        part = book[book.grade == row.group]
        area = roc_auc_score(part.bad, part.risk)
        assert (row.auc, row.gini, row.ks, row.brier) == pytest.approx(
            (
                area,
                2 * area - 1,
                stats.ks_2samp(part.risk[part.bad], part.risk[~part.bad]).statistic,
                brier_score_loss(part.bad, part.risk),
            )
        )
        assert row.false_positive_rate == pytest.approx(false_positive_rate(part.bad, ~part.approved))
        assert row.false_negative_rate == pytest.approx(false_negative_rate(part.bad, ~part.approved))
    assert "was fitted on these cases" in fitted_chat.ask("/performance").answer


def test_cutoffs(fitted_chat, book):
    found = table_of(fitted_chat, "/cutoff 0.3")
    assert found.cutoff[0] == 0.3 and 0.5 in found.cutoff.tolist()
    for row in found.itertuples():
        approved = book[book.risk <= row.cutoff]
        assert (row.approval_rate, row.bad_rate) == pytest.approx((len(approved) / len(book), approved.bad.mean()))
    assert (
        f"{book.risk.between(0.3, 0.5).sum()} cases would go from approved to declined"
        in fitted_chat.ask("/cutoff 30%").answer
    )
    assert (book.risk <= table_of(fitted_chat, "/cutoff approve=70%").cutoff[0]).mean() == 0.7

    def cost(cutoff):
        return 5 * (book.bad & (book.risk <= cutoff)).sum() + (~book.bad & (book.risk > cutoff)).sum()

    assert cost(table_of(fitted_chat, "/cutoff cost=5").cutoff[0]) == min(map(cost, book.risk))
    most = max(risk for risk in book.risk if book.bad[book.risk <= risk].mean() <= 0.1)
    assert table_of(fitted_chat, "/cutoff bad=10%").approved[0] == (book.risk <= most).sum()
    assert "cut-off of 50%" in fitted_chat.ask("/decision").answer
    assert all(not fitted_chat.ask(f"/cutoff {aim}").commands for aim in ("7", "approve=170%", "cost=0", "cost=x"))


@pytest.mark.parametrize("name", ["sex", "home"])
def test_fairness_agrees_with_fairlearn(fitted_chat, book, name):
    found = table_of(fitted_chat, f"/fairness {name}").set_index("group")
    metrics = {"false_positive_rate": false_positive_rate, "false_negative_rate": false_negative_rate}
    theirs = MetricFrame(
        metrics=metrics, y_true=book.bad, y_pred=~book.approved, sensitive_features=book[name]
    ).by_group
    pd.testing.assert_frame_equal(found[list(metrics)], theirs, check_names=False)
    assert found.impact_ratio.min() == pytest.approx(
        demographic_parity_ratio(book.bad, book.approved, sensitive_features=book[name])
    )
    assert (found.approval_low < found.approval_rate).all() and (found.approval_rate < found.approval_high).all()


def test_fairness_names_the_gap_and_the_stand_in_and_gives_no_verdict(fitted):
    cases = applicants(3000, seed=3)
    cases["sex"] = np.where(cases.usage + np.random.default_rng(0).normal(0, 20, 3000) > 60, "female", "male")
    chat = Conversation(fitted / "model.json", cases=cases)
    answer = chat.ask("/fairness sex").answer
    assert "which is below the four-fifths" in answer and "beside “male”: card usage (" in answer
    assert "could stand in for it: card usage (Cramér's V" in answer and "figures only" in answer
    assert [row["cases"] for row in chat.ask("/fairness age where age>=62").table] == [
        (cases.age < 62).sum(),
        (cases.age >= 62).sum(),
    ]
    assert "Which do you mean?" in chat.ask("/fairness").answer and chat.ask("2").commands == ["/fairness sex"]


def test_ratios_against_a_group_that_is_too_small_say_so(fitted, book):
    cases = applicants()
    assert "most approved group" not in Conversation(fitted / "model.json", cases=cases).ask("/fairness sex").answer
    cases.loc[book.index[book.approved][:5], "sex"] = None
    assert "most approved group" in Conversation(fitted / "model.json", cases=cases).ask("/fairness sex").answer


@pytest.mark.parametrize("rows", [60, 200, 1000])
def test_a_random_sample_has_not_drifted(fitted, rows):
    for seed in range(3):
        chat = Conversation(fitted / "model.json", cases=applicants().sample(rows, random_state=seed))
        assert table_of(chat, "/drift").psi.max() < 0.1


def test_drift_finds_a_shift_gaps_and_new_categories(fitted):
    before, now = applicants(), applicants(4000, seed=7)
    now["age"] += 9
    now.loc[:800, "home"], now.loc[:400, "income"] = "houseboat", np.nan
    found = table_of(Conversation(fitted / "model.json", cases=now), "/drift").set_index("column").psi
    assert set(found.index[:3]) == {"age", "home", "income"} and found.iloc[2] > 0.1 > found["term"]
    assert found.is_monotonic_decreasing and "@risk" in found
    edges = [-np.inf, *before.age.quantile(np.arange(1, 10) / 10, interpolation="nearest"), np.inf]
    expected, actual = (pd.cut(frame.age, edges).value_counts(normalize=True, sort=False) for frame in (before, now))
    assert found["age"] == pytest.approx(
        ((actual - expected) * np.log(actual.clip(0.5 / 4000) / expected)).sum(), rel=0.12
    )


def test_a_released_model_has_drift_in_its_columns():
    turn = Conversation(ARCHIVE / "shaped.json", cases=ARCHIVE / "cases.csv").ask("/drift")
    assert set(load(ARCHIVE / "shaped.json").inputs) - {row["column"] for row in turn.table} == {"opened"}  # A date.
    assert "the risk itself is not compared" in turn.answer


@pytest.mark.parametrize(
    "command",
    [
        "show",
        "decision",
        "why",
        "effect age",
        "what_if usage=0",
        "importance",
        "count",
        "statistic age",
        "labels",
        "mistakes",
        "interactions",
        "drift",
        "cutoff 0.2",
    ],
)
def test_every_question_about_many_cases_breaks_down(fitted_chat, book, command):
    found = table_of(fitted_chat, f"/{command} by grade where age>40")
    assert found.groupby("group").cases.first().to_dict() == book[book.age > 40].grade.value_counts().to_dict()


@pytest.mark.parametrize(
    ("texts", "command"),
    [
        ("what are the most common decline reasons?", "/reasons"),
        ("approval rate by grade", "/rates by grade"),
        ("/rates by grade|only the renters", "/rates by grade where home=rented"),
        ("/rates by home where age>40|by grade instead", "/rates by grade where age>40"),
        ("how many are there among the over 50s?", "/count where age>50"),
        ("what's the gini?", "/performance"),
        ("what does the gini mean?", "/define gini"),
        ("what cut-off would approve 70%?", "/cutoff approve=0.7"),
        ("/cutoff approve=70%|what about 80%?", "/cutoff approve=0.8"),
        ("what if we lowered the cut-off to 0.3?", "/cutoff 0.3"),
        ("which threshold is best if a default costs 5 times what a good loan earns?", "/cutoff cost=5"),
        ("is the model biased by sex?", "/fairness sex"),
        ("has the population drifted since training?", "/drift"),
        ("how many have a risk over 60%?", "/count where @risk>0.6"),
        ("count the cases whose main reason is income", "/count where @reason=income"),
        ("how many renters are under 25 or over 70?", "/count where home=rented and (age<25 or age>70)"),
    ],
)
def test_in_words(fitted_chat, texts, command):
    assert [fitted_chat.ask(text) for text in texts.split("|")][-1].commands == [command]


def test_a_table_is_drawn_and_saved_with_its_text_as_text(cli, fitted):
    applicants(200).replace({"home": {"rented": "=cmd|x"}}).to_csv("cases.csv", index=False)
    result = cli(
        "ask", fitted / "model.json", "/rates by home", "/rates by home", "--cases", "cases.csv", "--tables", "out"
    )
    rows = [line for line in result.out.splitlines() if line.startswith("|")]
    assert len(set(map(len, rows))) == 1 and "=cmd\\|x" in rows[2]
    saved = pd.read_csv(io.StringIO(Path("out/rates-by-home-2.csv").read_text()))
    assert saved.group.tolist() == ["'=cmd|x", "owned", "with family"] and saved.cases.sum() == 200


def test_the_report_holds_them_all_and_fits_a_phone(cli, fitted, browser):
    assert cli("report", fitted / "model.json", "--cases", fitted / "table.csv", "-o", "report.html").status == 0
    address = Path("report.html").resolve().as_uri()

    def steps(chromium):
        page = chromium.new_page(viewport={"width": 375, "height": 700})
        page.goto(address)
        return (
            page.locator("h2").all_inner_texts(),
            page.evaluate("document.documentElement.scrollWidth"),
            page.inner_text("body"),
        )

    headings, width, text = browser(steps)
    assert {"Approval rates", "Reasons for high risk", "Performance", "Cut-offs", "Fairness", "Drift"} <= set(headings)
    assert {"Summary", "Contents", "Year by year", "Terms"} <= set(headings)
    assert width <= 375 and "By sex" in text and "the Gini" in text


def test_a_column_that_was_set_aside_is_not_said_to_be_absent(cli, fitted):
    table = fitted / "table.csv"
    assert cli("fit", table, "--target", "outcome", "--risky", "bad", "--ignore", "home", "-o", "m.json").status == 0
    answer = cli("ask", "m.json", "--cases", table, "/rates by home").out
    assert "set aside" in answer and "`protected`" in answer and "do not hold" not in answer


def test_a_breakdown_gives_the_figure_that_was_asked_for(fitted_chat, book):
    medians, rates = book.groupby("home").income.median(), book.groupby("home").bad.mean()
    answer = fitted_chat.ask("median income by housing").answer
    assert "Median" in answer and all(f"{median:,.0f}" in answer for median in medians)
    headline = fitted_chat.ask("default rate by housing").answer.splitlines()[0]
    assert f"bad outcomes runs from {rates.min():.1%} ({rates.idxmin()})".replace(".0%", "%") in headline


def test_approved_against_declined_is_a_breakdown_by_the_decision(fitted_chat, book):
    found = table_of(fitted_chat, "average income for approved vs declined").set_index("group").mean_income
    assert found.to_dict() == pytest.approx(book.groupby("decision").income.mean().to_dict())
    assert fitted_chat.resumed(fitted_chat.state).ask("/count by decision").table[0]["cases"] == (~book.approved).sum()


def test_a_total_and_a_month_are_not_passed_over(fitted_chat, book):
    assert f"{book.income.sum():,}" in fitted_chat.ask("what is the total income of all applicants").answer
    assert "July" in fitted_chat.ask("what is the average income since july").answer


def test_drift_says_that_a_filter_can_make_a_shift(fitted_chat):
    assert "the filter alone" in fitted_chat.ask("/drift where age>60").answer
    assert "the filter alone" not in fitted_chat.ask("/drift").answer
