"""One version against another, checked against each model's own library, pandas and scikit-learn."""

import numpy as np
import pandas as pd
import policies
import pytest
from policies import cases, expected, first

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
