"""One version against another, checked against each model's own library, pandas and scikit-learn."""

import numpy as np
import pandas as pd
import policies
import pytest
import theirs
from policies import cases, expected, first
from sklearn.metrics import roc_auc_score

from whyrisk.chat import Conversation

OUTCOMES = np.array(["approved", "referred", "declined"])


def given_by(version, table=None):
    table = cases() if table is None else table
    if version != "next":
        return policies.decide(table, version).outcome
    risks = policies.models()[0].predict_proba(table[policies.BOOSTER_COLUMNS])[:, 1]
    return pd.Series(OUTCOMES[2 * (risks > 0.3)], table.index)


def with_versions(policy_file, *names, **options):
    document = policies.document()
    document["versions"] = [version for version in document["versions"] if version["name"] in names]
    path = policies.write(policy_file.parent, document, f"{'-'.join(names)}.yml")
    return Conversation(path, **{"cases": cases()[cases().decided >= policies.STARTS[names[0]]]} | options)


@pytest.mark.parametrize("version", ["card", "booster", "tree", "next"])
def test_one_case_gets_the_named_versions_outcome_and_keeps_its_own(under_policy, version):
    truth = given_by(version).set_axis(cases().ref)
    for case in expected().assign(other=truth).drop_duplicates(["version", "other"]).index:
        turn = under_policy(case).ask(f"/versus {version} own")
        assert (turn.table[0]["version"], turn.table[0]["outcome"]) == (version, truth[case])
        assert (turn.version, turn.outcome) == tuple(expected().loc[case, ["version", "outcome"]])
        assert turn.reasons == turn.factors == [] and f"was {turn.outcome}" in turn.answer
        assert version == turn.version or f"would {truth[case].replace('referred', 'refer ')[:-1]} this" in turn.answer


def test_one_case_is_told_why_and_the_customer_is_not(policy_file, cli):
    case = first(lambda row: row.version == "card" and row.outcome == "approved" and is_stretched(row.Index))
    options = "--cases", policy_file.with_name("cases.csv"), "--agent", "desk", "--log", "log.sqlite", "--json"
    versus, script = cli("ask", policy_file, f"/versus tree case {case}", "/say", *options).turns
    assert "Rule “stretched” (code 2) declines it" in versus["answer"] and "not reasons to give" in versus["answer"]
    assert "Read aloud" not in versus["answer"] and "Debts" not in script["answer"] and "approved" in script["answer"]
    assert cli("log", "verify", "log.sqlite", "--model", policy_file).status == 0


def is_stretched(case):
    return policies.levels(cases()[cases().ref == case]).stretched.item()


def test_a_what_if_reaches_a_version_that_types_its_column_otherwise(under_policy):
    row = cases()[cases().grade == 1][:1]
    turn = under_policy(row.ref.item()).ask("/versus next own if grade=3")
    risk = policies.models()[0].predict_proba(row.assign(grade=3)[policies.BOOSTER_COLUMNS])[0, 1]
    assert turn.hypothetical and turn.table[0]["risk"] == pytest.approx(risk)


def test_which_version_is_meant_is_known_or_asked(under_policy, policy_file):
    chat, other = under_policy("R0003"), "R0005"
    for word, name in {"previous": "booster", "challenger": '"next"', "CARD": "card", "tree vs card": "card"}.items():
        assert chat.ask(f"/versus {word}").commands == [f"/versus {name}"]
    assert "no version 'crad'. The nearest is 'card'" in chat.ask("/versus crad").answer
    assert "two versions at a time" in chat.ask("/versus card vs booster vs next").answer
    asked = chat.ask(f"/versus case {other}")
    assert asked.case == "R0003" and not asked.commands and "3. What version next would decide" in asked.answer
    assert chat.ask("2").commands == [f"/open {other}", "/versus booster own"]
    two = with_versions(policy_file, "booster", "tree")
    assert (
        two.ask("/versus").commands == ["/versus booster"] and "no challenger" in two.ask("/versus challenger").answer
    )


def test_without_another_version_or_its_columns_it_says_what_is_needed(policy_file, loans):
    assert "a policy file that lists both models" in loans.ask("/versus").answer
    assert "one version of the policy, “tree”" in with_versions(policy_file, "tree").ask("/versus").answer
    recent = cases()[cases().decided >= policies.STARTS["tree"]].drop(columns="late payments")
    chat = Conversation(policy_file, cases=recent, case=recent.ref.iloc[0])
    assert "“next” needs late payments, which this case does not hold" in chat.ask("/versus next own").answer
    assert "“next” needs late payments, which the cases at hand do not hold" in chat.ask("/versus next").answer


def both(table, other, base="tree"):
    """The table with each version's outcome and score."""
    booster = policies.models()[0].predict_proba(table[policies.BOOSTER_COLUMNS])[:, 1]
    scores = {"card": -theirs.points(table), "booster": booster, "next": booster, "tree": policies.risks(table)}
    return table.assign(
        **{"from": given_by(base, table), "to": given_by(other, table)},
        score_from=scores[base],
        score_to=scores[other],
        bad=table.outcome.map({"bad": 1.0, "good": 0.0}),
    )


def assert_agrees(rows, table):
    moves = table.groupby(["from", "to"]).bad.agg(["size", "mean", "count"])
    assert len(rows) == len(moves)
    for row in rows:
        size, bad_rate, known = moves.loc[row["from"], row["to"]]
        assert (row["cases"], row["outcomes"]) == (size, known)
        assert row["bad_rate"] == (pytest.approx(bad_rate) if known else None)
    labelled = table.dropna(subset="bad")
    for side in ("from", "to"):
        assert rows[0][f"approval_rate_{side}"] == pytest.approx((table[side] == "approved").mean())
        assert rows[0][f"gini_{side}"] == pytest.approx(2 * roc_auc_score(labelled.bad, labelled[f"score_{side}"]) - 1)


@pytest.mark.parametrize("named", [["card"], ["booster"], ["next"], ["card", "next"]], ids=" vs ".join)
def test_who_changes_sides_and_how_they_turned_out(under_policy, named):
    turn, table = under_policy("R0003").ask(f"/versus {' vs '.join(named)}"), both(cases(), *named[::-1])
    assert_agrees(turn.table, table)
    gained = table[(table.to == "approved") & (table["from"] != "approved")]
    assert turn.answer.startswith(f"Of all 800 cases, {(table['from'] != table.to).sum()} (")
    assert (
        f"Only “{named[-1]}” approves {len(gained)} cases, of which {gained.bad.mean():.1%}".replace(".0%", "%")
        in turn.answer
    )
    assert turn.parts[0]["case"] is None


def test_by_group_and_from_each_row_to_its_cases(under_policy):
    chat, table = under_policy("R0003"), both(cases(), "card").query("age >= 30")
    turn = chat.ask("/versus card by branch where age>=30")
    for branch, members in table.groupby("branch"):
        assert_agrees([row for row in turn.table if row["group"] == branch], members)
    for number, row in list(enumerate((row for row in turn.table if row["from"] != row["to"]), 1))[::3]:
        listed = pd.DataFrame(chat.ask(f"/show row {number}").table)
        members = table[(table.branch == row["group"]) & (table["from"] == row["from"]) & (table.to == row["to"])]
        assert listed.id.tolist() == members.ref.tolist() and set(listed["under card"]) == {row["to"]}
    assert chat.resumed(chat.state).ask("/show row 1").table


def test_outcomes_that_are_not_known_are_left_out_and_said(policy_file):
    table = cases().assign(outcome=cases().outcome.where(given_by("tree") == "approved"))
    chat = Conversation(
        policy_file, cases=table.assign(**{"late payments": table["late payments"].where(table.decided < "2024-06-01")})
    )
    assert "version “booster” meets far more gaps here" in chat.ask("/versus booster").answer
    assert "Version 'card' cannot score all of these cases: the scorecard" in chat.ask("/versus card").answer
    turn = (chat := Conversation(policy_file, cases=table)).ask("/versus card")
    assert_agrees(turn.table, both(table, "card"))
    assert "how they would have turned out is not known" in turn.answer and "gaps" not in turn.answer
    assert f"The outcome of {table.outcome.isna().sum()} cases is not known" in turn.answer
    unknown = chat.ask("/versus card where outcome=missing")
    assert {(row["bad_rate"], row["gini_to"]) for row in unknown.table} == {(None, None)}
    assert "No true outcomes are recorded" in unknown.answer and "Gini" not in unknown.answer
