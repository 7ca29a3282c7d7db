"""Figures about many cases count the real decisions, by period and two ways, against pandas."""

import json
import sqlite3
from dataclasses import replace

import numpy as np
import pandas as pd
import policies
import pytest
import theirs
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.chat.dialogue.requests import Request, Slot
from whyrisk.chat.readers.exact.slash_forms import slash_form
from whyrisk.chat.resolving.resolve import resolve
from whyrisk.explainers import Scorer, score
from whyrisk.explainers.cohorts import order_of
from whyrisk.explainers.cutoffs import CutoffCurve
from whyrisk.models import load
from whyrisk.models.columns.column import Column

SPELT = {"approved": "approved", "referred": "Referred", "declined": "D"}


@pytest.fixture(scope="module")
def book(policy_file):
    """The policy's cases, of which people decided some, some were withdrawn, and some have no record."""
    table, given = policies.cases().copy(), policies.expected().reset_index(drop=True)
    draws = np.random.default_rng(2).random(len(table))
    turned = given.outcome.map({"approved": "declined", "referred": "declined", "declined": "approved"})
    real = given.outcome.mask(draws < 0.12, turned).mask(draws > 0.96)
    table["result"] = real.map(SPELT).fillna("withdrawn").mask((draws > 0.5) & (draws < 0.55))
    table["why"] = np.where((draws < 0.08) & (real == "declined"), "U1", None)
    risks, factors = pd.Series(np.nan, table.index), pd.Series(None, table.index, dtype=object)
    for name, rows in table.groupby(given.version):
        scores = score(Scorer.of(load(policy_file.with_name(f"{name}.json"))), rows)
        risks[rows.index], factors[rows.index] = scores.risk.to_numpy(), scores.reason_1.to_numpy()
    reason = given.deciding.str[0].fillna(factors).where(real == given.outcome, table.why)
    dates = pd.to_datetime(table.decided)
    return table.assign(
        real=real,
        given=given.outcome,
        version=given.version,
        rules=given.rules,
        risk=risks,
        reason=reason.where(real.isin(["referred", "declined"])),
        override=(real != given.outcome).map({True: "yes", False: "no"}).where(real.notna() & table.result.notna()),
        month=dates.dt.strftime("%Y-%m"),
        quarter=dates.dt.year.astype(str) + "-Q" + dates.dt.quarter.astype(str),
        year=dates.dt.year.astype(str),
        band=pd.cut(table.age, [0, 25, 50, 99], right=False, labels=["under 25", "25 to under 50", "50 and over"]),
        bad=table.outcome == "bad",
    )


@pytest.fixture(scope="module")
def opening(policy_file, book):
    return Conversation(policy_file, cases=book[list(policies.cases())])


@pytest.fixture
def chat(opening):
    return opening.resumed()


def table_of(chat, text):
    turn = chat.ask(text)
    assert turn.table and json.dumps(turn.to_json(), allow_nan=False), turn.answer
    return pd.DataFrame(turn.table)


def ids_of(chat, text):
    return {row["id"] for row in chat.ask(text).table or ()}


FILTERS = {
    "@month=2024-06": lambda book: book.month == "2024-06",
    "@month>2024-09": lambda book: book.month > "2024-09",
    "@quarter<=2024-q2": lambda book: book.quarter <= "2024-Q2",
    "@quarter!=2024-Q4": lambda book: book.quarter != "2024-Q4",
    "@year<2025": lambda book: book.year < "2025",
    "@outcome!=approved": lambda book: book.real.isin(["referred", "declined"]),
    "@override=yes": lambda book: book.override == "yes",
    "@version!=card": lambda book: book.version != "card",
    "@rule=thin": lambda book: book.rules.map(lambda rules: "thin" in rules),
    "@rule=flagged": lambda book: book.rules.map(lambda rules: "flagged" in rules),
    "@rule!=young": lambda book: book.rules.map(lambda rules: "young" not in rules),
    '@reason="loan amount"': lambda book: book.reason.isin(["loan amount", "thin"]),
    "@risk>0.4": lambda book: book.risk > 0.4,
    "grade>=2": lambda book: book.grade >= 2,
}
SPLITS = {"@month": "month", "@quarter": "quarter", "@year": "year", "decided": "month", "@outcome": "real"}
SPLITS |= {"@version": "version", "@override": "override", "@reason": "reason", "@rule": "rules"}
SPLITS |= {"branch": "branch", "age at 50,25": "band"}


@st.composite
def questions(draw):
    """The end of a slash command, a function that picks its cases, and the columns of its breakdown."""
    filters = draw(st.lists(st.sampled_from(list(FILTERS)), max_size=2, unique=True))
    splits = draw(st.lists(st.sampled_from(list(SPLITS)), min_size=1, max_size=2, unique_by=SPLITS.get))
    join = draw(st.sampled_from(["and", "or"])) if filters else "and"
    text = " where " * bool(filters) + f" {join} ".join(filters) + "".join(f" by {split}" for split in splits)
    combine = np.all if join == "and" else np.any

    def chosen(book):
        rows = book[combine([FILTERS[one](book) for one in filters], axis=0)] if filters else book
        return rows.explode("rules") if "@rule" in splits else rows

    return text, chosen, [SPLITS[split] for split in splits]


def by_group(rows, keys):
    return dict(list(rows.groupby([rows[key].astype(object).fillna("") for key in keys])))


def key_of(row):
    return tuple(row[key] or "" for key in ("group", "group_2") if key in row)


@settings(max_examples=40)
@given(questions())
def test_rates_and_totals_of_any_group_and_breakdown(opening, book, question):
    (text, chosen, keys), chat = question, opening.resumed()
    groups = by_group(chosen(book), keys)
    rates, totals = (chat.ask(command + text).table or [] for command in ("/rates", "/total deposit"))
    assert sorted(map(key_of, rates)) == sorted(map(key_of, totals)) == sorted(groups)
    for row, total in zip(rates, totals, strict=True):
        rows = groups[key_of(row)]
        shares = rows.real.value_counts(normalize=True)
        assert (row["cases"], total["total"]) == (len(rows), rows.deposit.sum())
        assert (row["mean_risk"], row["bad_rate"]) == pytest.approx((rows.risk.mean(), rows.bad.mean()))
        for key, outcome in (
            ("approval_rate", "approved"),
            ("referral_rate", "referred"),
            ("decline_rate", "declined"),
        ):
            assert row[key] == (pytest.approx(shares.get(outcome, 0)) if len(shares) else None)


@settings(max_examples=20)
@given(questions(), st.integers(0, 39))
def test_a_row_leads_to_its_cases_by_its_command_and_after_the_state_is_stored(opening, book, question, place):
    (text, chosen, keys), chat = question, opening.resumed()
    if (turn := chat.ask("/count" + text)).table:
        place %= len(turn.table)
        rows = by_group(chosen(book), keys).get(key_of(turn.table[place]), book[:0])  # A group's rate may be 0.
        assert turn.table[place]["cases"] == len(rows)
        assert ids_of(chat.resumed(chat.state), f"/show row {place + 1}") == set(rows.ref)
        assert ids_of(opening.resumed(), turn.replies[0].leads[place]) == set(rows.ref)


@pytest.mark.parametrize(
    "question",
    [
        "/rates by @risk",
        '/statistic age by "monthly income" by home',
        "/performance by deposit",
        "/fairness age where age>50",
        "/fairness age at 25,40 by @year",
        "/cutoff 0.3 by job",
        "/importance by @version",
        "/interactions by branch",
        "/drift by @quarter",
        "/what_if deposit=0 where branch=north or branch=south by branch",
    ],
)
def test_every_kind_of_table_leads_to_as_many_cases_as_its_rows_count(chat, question):
    turn = chat.ask(question)
    shown = [row for row in turn.table if row.get("rank", 1) <= 2 or "psi" not in row]
    leads = turn.replies[0].leads
    assert len(leads) == len(shown) == sum(line.startswith("| ") for line in turn.answer.splitlines()) - 1
    assert [len(chat.ask(lead).table) for lead in leads[-3:]] == [row["cases"] for row in shown[-3:]]


def test_reasons_are_those_of_the_real_declines_with_rules_and_codes(chat, book):
    found, declined = table_of(chat, "/reasons").set_index("node"), book[book.real == "declined"]
    assert found.main[found.main > 0].to_dict() == declined.reason.value_counts().to_dict()
    assert found.code[["young", "stretched", "U1", "card usage"]].tolist() == ["P1", "2", "U1", "R3"]
    for place, node in enumerate(found.index[:6], 1):
        assert ids_of(chat, f"/show row {place}") == set(declined.ref[declined.reason == node])
    assert f"For {declined.reason.isna().sum()} of them I have no reason" in chat.ask("/reasons").answer
    referred = table_of(chat, "/reasons where @outcome=referred").set_index("node").main
    assert referred[referred > 0].to_dict() == book.reason[book.real == "referred"].value_counts().to_dict()


def test_one_of_them_has_the_reason_that_was_spoken_of(chat, book):
    by_id, top = book.set_index("ref"), chat.ask("/reasons where @year=2025").table[0]["node"]
    first, second = (by_id.loc[chat.ask("/open them").case] for _ in range(2))
    assert first.name != second.name
    assert {(case.reason, case.real, case.year) for case in (first, second)} == {(top, "declined", "2025")}
    chat.ask("/reasons young")
    assert by_id.reason[chat.ask("/open them").case] == "young"
    chat.ask("/count where @override=yes")
    assert by_id.override[chat.ask("/open them").case] == "yes"


def test_a_list_shows_what_it_was_chosen_by_and_leads_to_a_case(chat, book):
    turn = chat.ask("/show where @override=yes and deposit>0 and @month>=2024-06")
    rows = book[(book.override == "yes") & (book.deposit > 0) & (book.month >= "2024-06")]
    listed, expected = pd.DataFrame(turn.table), rows[["ref", "real", "given", "deposit", "decided"]]
    assert listed[["id", "outcome", "given", "deposit", "decided"]].values.tolist() == expected.values.tolist()
    assert "June 2024 or later" in turn.answer and turn.replies[0].other_cases == rows.ref.tolist()
    assert chat.ask("/open row 3").case == rows.ref.iloc[2] == chat.resumed().ask(turn.replies[0].leads[2]).case
    assert [(part.case, part.heading) for part in chat.ask("/rates by @month").replies] == [(None, "")]


def test_gini_goes_by_the_version_that_decided_and_errors_by_the_real_decision(chat, book):
    for row in table_of(chat, "/performance by @quarter").itertuples():
        rows = book[book.quarter == row.group]
        is_approved = (rows.real == "approved")[rows.real.notna()]
        assert row.gini == pytest.approx(2 * roc_auc_score(rows.bad, rows.risk) - 1)
        assert row.false_negative_rate == pytest.approx(is_approved[rows.bad].mean())
    decided = book[book.real.notna()]
    assert f"wrong for {((decided.real == 'approved') == decided.bad).sum()} of" in chat.ask("/mistakes").answer
    found = table_of(chat, "/fairness branch").set_index("group").approval_rate
    assert found.to_dict() == pytest.approx((decided.real == "approved").groupby(decided.branch).mean().to_dict())


@pytest.mark.parametrize(("question", "key"), [("/drift", "psi"), ("/importance by branch", "share")])
def test_a_month_is_described_by_the_model_that_decided_it(chat, book, policy_file, question, key):
    alone = Conversation(
        policy_file.with_name("booster.json"), cases=book[book.month == "2024-07"][list(policies.cases())]
    )
    question = question.replace("branch", "@month")
    found = table_of(chat, f"{question} where @month=2024-07")
    assert set(found.version) == {"booster"} and found[key].tolist() == pytest.approx(table_of(alone, question)[key])


def test_a_what_if_on_a_group_is_by_all_of_todays_version(chat, book):
    [row] = chat.ask('/what_if "loan amount"=13000 where @version=card').table
    rows = book[book.version == "card"]
    shares = policies.decide(rows.assign(**{"loan amount": 13000})).outcome.value_counts(normalize=True)
    assert (row["approval_rate"], row["referral_rate"]) == pytest.approx((shares["approved"], shares["referred"]))
    assert row["approval_rate_as_recorded"] == pytest.approx((policies.decide(rows).outcome == "approved").mean())


def test_without_records_the_policys_outcomes_count(policy_file, book):
    document = {key: entry for key, entry in policies.document().items() if key != "recorded"}
    cases = book[list(policies.cases())].drop(columns=["result", "why"])
    cases.loc[:9, "decided"] = "2023-05-05"  # Before the first version.
    chat = Conversation(policies.write(policy_file.parent, document, "bare.yml"), cases=cases)
    found = {row["group"]: row["cases"] for row in chat.ask("/count by @outcome").table}
    assert found == book.given[10:].value_counts().to_dict() | {None: 10}
    assert "10 cases have no decision" in chat.ask("/rates").answer
    assert "No real decisions are recorded" in chat.ask("/count where @override=yes").answer


@pytest.mark.parametrize("is_live", [False, True])
def test_recorded_decisions_count_by_a_date_that_the_model_does_not_take(policy_file, book, tmp_path, is_live):
    model, cases = policy_file.with_name("booster.json"), book[["ref", "outcome", "decided", *policies.BOOSTER_COLUMNS]]
    cases = cases.assign(said=book.real.map({"approved": "yes", "declined": "no"}), born="1980-02-03")
    cases["decided"] = pd.to_datetime(cases.decided).dt.strftime("%d/%m/%Y")
    with sqlite3.connect(tmp_path / "book.db") as connection:
        cases.to_sql("book", connection, index=False)
    source = {"cases": f"sqlite:///{tmp_path}/book.db", "query": "SELECT * FROM book"} if is_live else {"cases": cases}
    chat, is_high = Conversation(model, recorded="said=no", **source), policies.bands(book, "booster") > 0
    rates = (cases.said == "yes")[cases.said.notna()].groupby(book.month).mean()
    assert table_of(chat, "/rates by @month").set_index("group").approval_rate.to_dict() == pytest.approx(
        rates.to_dict()
    )
    overridden = cases.ref[cases.said.notna() & ((cases.said == "no") != is_high) & (book.year == "2025")]
    assert ids_of(chat, "/show where @override=yes and @year=2025") == set(overridden)
    assert chat.ask("/rates by decided").table == chat.ask("/rates by @month").table
    assert table_of(chat, "/reasons").main.sum() == ((cases.said == "no") & is_high).sum()
    assert "recorded decisions" in chat.ask("/fairness grade").answer and "model's" in chat.ask("/cutoff").answer


@pytest.mark.parametrize(
    ("first", "follow_up", "filters"),
    [
        ("@month=2024-06", "@quarter=2024-Q4", "@quarter=2024-Q4"),
        ("branch=north and @year=2024", "@month=2025-01", "branch=north and @month=2025-01"),
        ("@month>=2024-03 and @month<=2024-05", "@year=2025", "@year=2025"),
        ("@month>=2024-03", "@quarter<2024-Q4", "@month>=2024-03 and @quarter<2024-Q4"),
        ("@month>=2024-10", "@quarter<2024-Q4", "@quarter<2024-Q4"),
    ],
)
def test_a_new_period_replaces_an_earlier_one_and_only_them_carries_a_filter(chat, first, follow_up, filters):
    chat.ask(f"/rates where {first}")
    assert chat.ask(f"/count them where {follow_up}").commands == [f"/count where {filters}"]
    assert chat.ask("/drift").commands == ["/drift"]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("/rates by @month", "no column of dates"),
        ("/count where @override=yes", "No real decisions are recorded"),
        ("/count where @outcome=referred", "nothing is referred without a policy"),
        ("/count by @rule", "Only a policy has rules"),
        ("/count where @version=spring", "needs a policy"),
        ("/count where @month=2026-13", "is no month"),
        ("/count by job by age by housing", "at most two columns"),
        ("/fairness age by job by housing", "only one more breakdown"),
        ("/rates by job at 1,2", "no numbers or dates"),
        ("/rates by amount at 1,000", "plain numbers"),
        ("/statistic age at 30", "go with a breakdown"),
        ("/show riskiest 3 by job", "one group at a time"),
        ("/notice by job", "cannot be broken down"),
        ("/total housing", "has no total"),
        ("/total amount if duration=12", "recorded values"),
        ("/count where housing>rent", "have no order"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_its_cause(loans, question, cause):
    turn = loans.ask(question)
    assert cause in turn.answer and not turn.table


def test_dates_that_are_several_or_unclear_give_no_periods_and_no_drift(fitted, fitted_chat):
    table = pd.read_csv(fitted / "table.csv")
    assert (
        "several dates"
        in Conversation(fitted / "model.json", cases=table.assign(paid=table.opened)).ask("/count by @year").answer
    )
    assert "is a date" in fitted_chat.ask("/drift opened").answer
    unclear = Conversation(theirs.wrapped("lightgbm"), cases=theirs.lending().assign(day="01/02/2024"))
    assert "--dates" in unclear.ask("/rates by @month").answer and unclear.ask("/rates").table


@pytest.mark.parametrize(
    "ordered",
    [
        list("ABCDEFG"),
        ["A1", "A2", "A10", "B1", "C3"],
        ["A+", "A", "A-", "B+", "B"],
        ["Grade A", "Grade B"],
        ["2", "9", "10"],
    ],
)
def test_grades_have_their_natural_order(ordered):
    assert order_of(Column("grade"), sorted(ordered, reverse=True)) == ordered


@pytest.mark.parametrize(
    "categories", [["F", "M"], ["A", "R"], ["AAA", "AA", "A", "BBB"], ["A11", "A12"], ["A", "B", "other"]]
)
def test_other_letters_have_none(categories):
    assert order_of(Column("grade"), categories) == []


@given(st.lists(st.tuples(st.integers(1, 19), st.booleans()), min_size=1, max_size=30), st.integers(1, 100))
def test_the_cutoff_for_a_recall_approves_most_of_those_that_reach_it(cases, percent):
    risks, is_bad = np.array([risk / 20 for risk, _ in cases]), np.array([is_bad for _, is_bad in cases])
    found = CutoffCurve(risks, is_bad.astype(float)).catching(percent / 100)
    reaching = [cut for cut in [0, *risks] if 100 * (risks[is_bad] > cut).sum() >= percent * is_bad.sum()]
    assert (risks > found).tolist() == (risks > max(reaching)).tolist() if is_bad.any() else found is None


MAY, SECOND = Slot("=", "@month", "2024-05"), Slot("nth", value=2)


@pytest.mark.parametrize(
    ("first", "request_", "command", "unused"),
    [
        ("/rates by branch", Request("pick", (SECOND,)), "/show where branch=south", ""),
        ("/rates by branch", Request("reasons", (SECOND, MAY)), "/reasons where branch=south and @month=2024-05", ""),
        ("/reasons young", Request("show", (Slot("top", value=1),), "them"), "@reason=young", ""),
        ("/rates by job by age at 30", Request("again", (Slot("at", "age", 40.0),)), "/rates by job by age at 40", ""),
        ("/rates by job by age at 30", Request("again", (Slot("by", "home"),)), "/rates by home", ""),
        ("/rates where @year=2025", Request("again", (MAY,)), "/rates where @month=2024-05", ""),
        ("/rates", Request("rates", tuple(Slot("by", name) for name in ("job", "age", "home"))), "by age", "by"),
        ("/rates", Request("rules", (MAY,)), "/count by @rule where @month=2024-05", ""),
        ("/rates", Request("rules", (Slot("=", "@rule", "thin"),)), "/rules thin", ""),
        ("/rates", Request("dispute", (MAY,)), "/dispute", "="),
    ],
)
def test_what_a_reader_of_words_finds_is_used_or_reported(chat, first, request_, command, unused):
    chat.ask(first)
    resolved = resolve(replace(request_, is_in_words=True), context := context_of(chat))
    assert slash_form(resolved.commands[-1], context.resources.values).endswith(command)
    assert "".join(slot.role for slot in resolved.unused) == unused


def test_a_total_over_several_outcomes_gives_that_of_the_approved_beside_it(chat, book):
    lent = book[book.real == "approved"].groupby("month")["loan amount"].sum()
    found = table_of(chat, '/total "loan amount" by @month').set_index("group")
    assert found.approved_total.to_dict() == pytest.approx(lent.to_dict())
    answer = chat.ask('/total "loan amount" where @month=2024-06').answer
    assert "over all applications" in answer and f"{lent['2024-06']:,.0f}" in answer
    assert "all applications" not in chat.ask('/total "loan amount" where @outcome=approved').answer


@pytest.mark.parametrize(("scene", "by"), [("", "@month"), ("@month=2024-06", "branch"), ("@month>2024-09", "@month")])
def test_a_filtered_count_gives_each_groups_rate(chat, book, scene, by):
    rows = book[FILTERS[scene](book)] if scene else book
    expected = (rows.override == "yes").groupby(rows[SPLITS[by]].fillna("")).agg(["sum", "size", "mean"])
    found = table_of(chat, f"/count where @override=yes{' and ' * bool(scene)}{scene} by {by}")
    found = found.set_index(found.group.fillna("")).sort_index()
    assert list(found.index) == list(expected.index)
    assert found[["cases", "out_of", "rate"]].to_numpy() == pytest.approx(expected.to_numpy())


def test_overrides_say_which_way_they_went(chat, book):
    overridden, picked = book[book.override == "yes"], "where @override=yes and @outcome="
    answer = chat.ask(f"/count {picked}declined").answer
    assert (
        f"{(overridden.real == 'declined').sum()} cases where the policy's outcome was overridden to declined" in answer
    )
    for (first, real), count in overridden.groupby(["given", "real"]).size().items():
        assert f"{first} {count} that were really {real}" in answer
    bad = overridden[overridden.real == "approved"].bad.mean()
    assert (
        f"overridden to approved, {round(100 * bad, 1):g}% turned out badly"
        in chat.ask(f"/rates {picked}approved").answer
    )
    settled = (overridden.given == "referred").sum()
    assert f"leaves out {settled} that had been referred" in chat.ask("/reasons where @outcome=referred").answer


@pytest.mark.parametrize("question", ["/decision", "/version"])
def test_a_case_says_whether_it_was_overridden(chat, book, question):
    kinds = {
        "counts as an override": book.why.notna() & (book.override == "yes"),
        "No person overrode": book.override == "no",
    }
    for words, is_so in (kinds | {"No result is on record": book.result.isna()}).items():
        chat.ask(f"/open {book.ref[is_so].iloc[0]}")
        assert words in chat.ask(question).answer


@pytest.mark.parametrize("text", ["/rates top 3", "/rates 3", "/count by branch top 3", "/rates after 3"])
def test_a_number_of_items_is_refused_where_nothing_is_ranked(chat, text):
    turn = chat.ask(text)
    assert not turn.commands and "has no use for" in turn.answer


def test_the_script_follows_a_dispute_and_goes_back_to_the_recorded_reasons(chat, book):
    chat.ask(f"/open {book.ref[(book.real == 'declined') & (book.override == 'no')].iloc[0]}")
    recorded = chat.ask("/say").answer.splitlines()[-1]
    chat.ask('/what_if "loan amount"=1000')
    chat.ask('/dispute "loan amount"=2000')
    turn = chat.ask("/say")
    assert "you dispute" in turn.answer and "2,000" in turn.answer and "declined" not in turn.answer
    assert not turn.factors and not turn.reasons
    chat.ask("/why recorded")
    assert recorded in chat.ask("/say").answer
