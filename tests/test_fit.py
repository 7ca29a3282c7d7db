from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from tables import applicants

from whyrisk.models import CAMClassifier, load
from whyrisk.models.columns.column import Column
from whyrisk.models.columns.dictionary import read_dictionary
from whyrisk.models.columns.words import labels_for, spoken_name
from whyrisk.models.learning.auc import auc, auc_error
from whyrisk.models.learning.naming import shared_phrases, shared_words, unique_name

FLAGS = ("--target", "outcome", "--risky", "bad", "-o", "model.json")


@pytest.mark.parametrize(("method", "shortfall"), [("shaped", 0.015), ("paper", 0.05)])
def test_it_comes_near_the_true_model_and_a_seed_repeats_it(fitted, method, shortfall):
    train, (test, true_logit) = applicants(2500), applicants(3000, seed=5, with_logit=True)
    first, second = (
        CAMClassifier(dictionary=fitted / "dictionary.csv", method=method, risky="bad").fit(
            train.drop(columns="outcome"), train.outcome
        )
        for _ in range(2)
    )
    is_bad = test.outcome == "bad"
    assert roc_auc_score(is_bad, first.predict_proba(test)[:, 0]) > roc_auc_score(is_bad, true_logit) - shortfall
    assert first.model_ == second.model_
    for concept in first.model_.concepts.values():
        evidence = concept.evidence
        assert evidence.auc_with >= evidence.auc_without - evidence.tolerance
        assert method == "shaped" or (
            evidence.tolerance == 0 and len(concept.weights) == 2 and evidence.similarity > 0.55
        )


def test_directions_hold_and_a_code_has_its_own_strength(fitted):
    model = load(fitted / "model.json")
    assert all(sign >= 0 for sign in model.risk_sign.values())
    assert (np.diff(model.leaves["income"].heights) <= 0).all() and (np.diff(model.leaves["usage"].heights) >= 0).all()
    assert model.leaves["grade"].levels["C"] > model.leaves["grade"].levels["B"] > model.leaves["grade"].levels["A"]
    inquiries = model.leaves["NumInqLast6M"]
    assert min(inquiries.knots) == 0 and inquiries.strength(-9.0) > inquiries.strength(1.0)
    age = model.leaves["age"]
    assert age.strength(48.0) < min(age.strength(20.0), age.strength(78.0))
    assert "sex" not in model.leaves and model.column["opened"].kind == "date"


def test_the_model_file_holds_no_row(fitted):
    assert "A0001" not in (fitted / "model.json").read_text()


def test_columns_are_decided_and_said(cli):
    table = applicants(400)
    words = np.random.default_rng(0).choice(list("abcdefgh"), (400, 6))
    table = table.assign(
        counter=range(400),
        link="https://example.org/" + table.ref,
        note=[" ".join(row) for row in words],
        same=1,
        nothing=None,
        postcode=[f"{n % 20:03}xx" for n in range(400)],
        years=np.resize(["< 1 year", "2 years", "10+ years"], 400),
        recovered=np.where(table.outcome == "bad", table.income, 0),
    )
    table.to_csv("table.csv", index=False)
    result = cli("fit", "table.csv", *FLAGS, "--encoder", "none")
    kinds = {column.name: column.kind for column in load("model.json").columns}
    assert [kinds[name] for name in ("ref", "counter", "link", "note", "same", "nothing")] == ["id", "id"] + [
        "ignore"
    ] * 4
    assert [kinds[name] for name in ("postcode", "years", "recovered")] == ["category", "category", "number"]
    assert "note: set aside (it holds free text)" in result.out and "Validation AUC" in result.out
    assert "whyrisk chat model.json --cases table.csv" in result.out
    assert "'recovered' may leak" in result.err and result.err.count("may leak") == 1
    assert "may leak" not in cli("fit", "table.csv", *FLAGS, "--encoder", "none", "--ignore", "recovered").err


@pytest.mark.parametrize("written", ["written.csv", "written.xlsx"])
def test_a_written_dictionary_fits_the_same_tree(cli, fitted, written):
    table = applicants().replace({"home": {"rented": "=a; b/c <= 1"}})
    table.to_csv("table.csv", index=False)
    Path("given.csv").write_text(
        (fitted / "dictionary.csv")
        .read_text()
        .replace("housing,,,,", r"housing,category,,\=a\; b/c <= 1=rented; owned,")
    )
    cli("fit", "table.csv", *FLAGS, "--dictionary", "given.csv", "--write-dictionary", written)
    first = load("model.json")
    assert first.concepts and first.column["home"].values == {"=a; b/c <= 1": "rented", "owned": "owned"}
    assert {column.name: column.values for column in read_dictionary(written)}["home"] == first.column["home"].values
    cli("fit", "table.csv", *FLAGS, "--dictionary", written)
    second = load("model.json")
    assert {name: set(second.concepts[name].weights) for name in first.concepts} == {
        n: set(c.weights) for n, c in first.concepts.items()
    }


@pytest.mark.parametrize("method", ["shaped", "paper"])
def test_given_concepts_are_kept_and_a_contrary_direction_is_reported(cli, method):
    applicants(600).to_csv("table.csv", index=False)
    Path("d.csv").write_text(
        "Name;Description;Direction;Concept\nincome;Income;Riskier;Money / In\n"
        "usage;Usage;;Money\nage;Age;;Money / In\n"
    )
    result = cli("fit", "table.csv", *FLAGS, "--dictionary", "d.csv", "--method", method, "--encoder", "none")
    model = load("model.json")
    assert {name: set(concept.weights) for name, concept in model.concepts.items()} == {
        "Money": {"In", "usage"},
        "In": {"income", "age"},
    }
    assert "a higher 'income' is riskier, and the data runs against" in result.err


def test_auc_and_its_error_agree_with_scikit_learn_and_the_bootstrap():
    chance = np.random.default_rng(0)
    truth = chance.random(400) < 0.3
    scores = (truth + chance.normal(size=400)).round(1)
    assert auc(truth, scores) == pytest.approx(roc_auc_score(truth, scores))
    resampled = [auc(truth[rows], scores[rows]) for rows in chance.integers(0, 400, (500, 400))]
    assert auc_error(truth, scores) == pytest.approx(np.std(resampled), rel=0.15)


def test_names():
    assert spoken_name("NumInqLast6M") == "number of inquiries last 6 months"
    assert spoken_name("debt_to_income") == "debt to income"
    cut_short = Column("lent_amnt", "The sum given to that person on the day.", "", "number")
    assert labels_for([cut_short]) == {"lent_amnt": "lent amount"}
    assert next(shared_phrases(["bill amount in May, 2005", "bill amount in June, 2005"])) == "bill amount"
    assert not list(shared_words(["limit in 2005", "age in 2005"]))
    assert unique_name(["Savings"], ["savings", "savings overall"]) == "Savings (2)"


def test_reasons_of_score_are_true_by_swapping_values(cli, fitted):
    table = pd.read_csv(fitted / "table.csv")
    cli("score", fitted / "model.json", fitted / "table.csv", "-o", "scores.csv")
    scores, checks = pd.read_csv("scores.csv"), []
    for row in scores[scores.decision == "high"].head(25).itertuples():
        reasons = [reason for reason in row[4:] if isinstance(reason, str)]
        copies = table.loc[[row.Index] * 300].reset_index(drop=True)
        pd.concat(copies.assign(**{reason: table[reason].head(300)}) for reason in reasons).to_csv(
            "swapped.csv", index=False
        )
        cli("score", fitted / "model.json", "swapped.csv", "-o", "swapped_scores.csv", "--reasons", 0)
        checks += list(row.risk > np.median(pd.read_csv("swapped_scores.csv").risk.to_numpy().reshape(-1, 300), axis=1))
    assert np.mean(checks) >= 0.97
