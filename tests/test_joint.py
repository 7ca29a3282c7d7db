"""Joint conditions and bends: on random trees against plain definitions, and on tables whose truth is known."""

import json
import re
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.metrics import roc_auc_score
from tables import borrowers
from trees import holds, log_odds, risk_of, scorers

from whyrisk.chat import Conversation
from whyrisk.explainers import compare, factors, why
from whyrisk.explainers.bulk import top_factors
from whyrisk.models import CAMClassifier, InputError, load
from whyrisk.models.cam.file import cam_text
from whyrisk.models.loading import parse_model

JOINT = scorers(is_joint=True)
# Too few rows lie at exactly 30% to tell the two apart.
OVER_30 = "the loan amount is (over 30%|30% or more) of the income"


@given(JOINT)
def test_risks_and_shares(drawn):
    scorer, case = drawn
    model, risk = scorer.model, risk_of(scorer.model, case)
    assert scorer.verdict(case).risk == pytest.approx(risk)
    found = factors(scorer, case)
    assert {factor.node for factor in found} <= set(model.leaves)
    assert sum(f.contribution for f in found) == pytest.approx(
        log_odds(risk) - scorer.reference_verdict.logit, abs=1e-6
    )
    other = {name: "b" if isinstance(value, str) else 1.0 for name, value in case.items()}
    differences = compare(scorer, case, other).differences
    assert sum(d.contribution for d in differences) == pytest.approx(
        log_odds(risk) - log_odds(risk_of(model, other)), abs=1e-6
    )
    assert all(case[d.node] != other[d.node] for d in differences)
    cells = {n: pd.Categorical([v]) if isinstance(v, str) else np.array([v], dtype=float) for n, v in case.items()}
    raising = [factor.node for factor in found if factor.side == "risky"][:3]
    assert [model.inputs[at] for at in top_factors(scorer, cells, 3)[1][:, 0] if at >= 0] == raising
    assert parse_model(cam_text(model), "it") == model


@given(JOINT)
def test_an_answer_names_at_most_two_conditions_that_hold_and_still_adds_up(drawn):
    scorer, case = drawn
    found, conditions = why(scorer, case), scorer.model.conditions
    named = [reason for reason in (*found.reasons, *found.left_out) if reason.node in conditions]
    assert len(named) <= 2
    for reason in named:
        assert all(holds(clause, case[clause.column]) for clause in conditions[reason.node])
        assert (reason.side == "risky") == (scorer.model.decision.weights[reason.node] > 0)
    total = sum(reason.contribution for reason in (*found.reasons, *found.left_out))
    assert total == pytest.approx(scorer.verdict(case).logit - scorer.reference_verdict.logit, abs=1e-6)


@pytest.fixture(scope="module")
def classifier():
    return CAMClassifier(encoder="none").fit(*borrowers(6000)[:2])


def test_a_true_condition_and_a_true_bend_are_found_and_nothing_else(classifier):
    model, (test, is_bad, truth) = classifier.model_, borrowers(20_000, seed=1)
    [found] = (sorted(map(str, clauses)) for clauses in model.conditions.values())
    assert found in (["home=RENT", "loan_to_income>0.3"], ["home=RENT", "loan_to_income>=0.3"])
    assert model.training.bends == ("age",)
    for name, leaf in model.leaves.items():
        ways = [np.sign(after - before) for before, after in pairwise(leaf.heights) if abs(after - before) > 1e-9]
        assert sum(a != b for a, b in pairwise(ways)) == (name == "age")
    risks = classifier.predict_proba(test)[:, 1]
    assert roc_auc_score(is_bad, risks) > roc_auc_score(is_bad, truth) - 0.008
    assert risks.mean() == pytest.approx(is_bad.mean(), abs=0.015)


@pytest.mark.parametrize(("joint", "options"), [(0, {}), (3.5, {"joint": 0}), (3.5, {"method": "paper"})])
def test_there_is_none_where_none_is_true_or_wanted(joint, options):
    assert not CAMClassifier(encoder="none", **options).fit(*borrowers(3000, joint=joint)[:2]).model_.conditions


def test_a_direction_holds_for_the_model_as_a_whole():
    table, is_bad, _ = borrowers(5000)
    table = table.drop(columns="loan_to_income")
    dictionary = pd.DataFrame({"name": ["income", "loan_amount", "age"], "direction": ["safer", "safer", "riskier"]})
    classifier = CAMClassifier(dictionary=dictionary, encoder="none")
    with pytest.warns(UserWarning, match="runs against"):
        classifier.fit(table, is_bad)
    assert classifier.model_.conditions
    for name, sign in (("income", -1), ("loan_amount", -1), ("age", 1)):
        values = np.unique(table[name])
        swept = table.loc[np.repeat(range(60), len(values))].assign(**{name: np.tile(values, 60)})
        assert (sign * np.diff(classifier.decision_function(swept).reshape(60, -1)) >= -1e-9).all()


def test_a_condition_is_spoken_asked_about_and_logged(classifier, cli):
    table = borrowers(300, seed=2)[0]
    case = int(np.flatnonzero((table.home == "RENT") & (table.loan_to_income > 0.35) & (table.income < 70_000))[0]) + 1
    classifier.save("model.json")
    table.to_csv("cases.csv", index=False)
    chat = Conversation("model.json", cases="cases.csv", case=case, log="log.sqlite")
    turn = chat.ask("why was she declined?")
    assert re.search(f"because she rents, and {OVER_30}", turn.answer)
    assert sorted(turn.reasons[0]["columns"]) == ["home", "loan_to_income"]
    assert {factor["node"] for factor in turn.factors[:2]} == {"home", "loan_to_income"}
    deeper = chat.ask("why was that bad?")
    assert "Together, that raises the risk" in deeper.answer
    assert chat.resumed(chat.state).ask(deeper.commands[0]).answer.count("Together") == 1
    assert "rents, and" in chat.ask("/path").answer and "rents, and" in chat.ask("/path tree").answer
    [row] = chat.ask("/interactions").table
    assert row["cases"] == ((table.home == "RENT") & (table.loan_to_income > 0.3)).sum()
    for command in ("/edges 1", "/recourse", "/say", "/notice", "/define 1", "/status"):
        assert chat.ask("/why").commands and chat.ask(command).answer
    assert cli("log", "verify", "log.sqlite", "--model", "model.json").status == 0
    assert cli("report", "model.json", "-o", "report.html").status == 0


def test_a_damaged_condition_is_refused(classifier):
    document = json.loads(cam_text(classifier.model_))
    [clauses] = document["conditions"].values()
    clauses[0]["column"] = "nothing"
    with pytest.raises(InputError, match="damaged"):
        parse_model(json.dumps(document), "it")


def fitted_by(cli, table, *flags):
    table.to_csv("table.csv", index=False)
    return cli("fit", "table.csv", "--target", "y", "--risky", "True", "-o", "model.json", "--encoder", "none", *flags)


def test_fit_says_what_is_joint_and_what_bends(cli):
    table, is_bad, _ = borrowers(6000)
    result = fitted_by(cli, table.assign(y=is_bad))
    assert re.search(f"- The applicant rents, and {OVER_30}: riskier", result.out)
    assert "- age: safest at" in result.out and "chance" not in result.err and "cut-off" not in result.err
    assert "Joint" not in fitted_by(cli, table.assign(y=is_bad), "--joint", "0").out


@pytest.mark.parametrize(("rate", "words"), [(0.1, "No case is above"), (0.9, "Every case is above")])
def test_fit_warns_of_a_model_that_is_of_no_use(cli, rate, words):
    table = borrowers(1500)[0]
    result = fitted_by(cli, table.assign(y=np.random.default_rng(5).random(1500) < rate))
    assert "hardly better than chance" in result.err and words in result.err
    assert len(load("model.json").training.warnings) == 2


def test_a_wide_table_is_fitted_in_blocks_as_well_as_at_once(monkeypatch):
    chance = np.random.default_rng(0)
    shared = chance.normal(size=(4000, 1))
    X = (chance.normal(size=(4000, 80)) + shared).round(2)
    y = chance.random(4000) < 1 / (1 + np.exp(-0.5 * (X[:, 3] - X[:, 41] + X[:, 77])))
    in_blocks = CAMClassifier().fit(X[:2500], y[:2500])
    monkeypatch.setattr("whyrisk.models.cam.learning.solving._AT_ONCE", 10**6)
    first, second = (
        roc_auc_score(y[2500:], fitted.decision_function(X[2500:]))
        for fitted in (in_blocks, CAMClassifier().fit(X[:2500], y[:2500]))
    )
    assert first == pytest.approx(second, abs=0.01)


def test_two_conditions_in_one_sentence_say_a_shared_clause_once():
    table, _, logit = borrowers(12_000)
    logit += 3 * ((table.home == "RENT") & (table.noise > 0.8))
    is_bad = np.random.default_rng(1).random(len(table)) < 1 / (1 + np.exp(-logit))
    case = table[(table.home == "RENT") & (table.loan_to_income > 0.4) & (table.noise > 1.2)].head(1)
    classifier = CAMClassifier(encoder="none").fit(table, is_bad)
    needing_both = classifier.predict_proba(case)[0, 1] - 0.02
    turn = Conversation(classifier, cases=case, case=1, cutoff=needing_both).ask("/why")
    assert [len(reason["columns"]) for reason in turn.reasons[:2]] == [2, 2]
    assert turn.answer.count("rents") == 1 and "noise" in turn.answer and "of the income" in turn.answer
