"""Answers start with what was asked, and each yes, no and figure in them is the model's."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.explainers import Scorer, recourse
from whyrisk.models import CAMClassifier, load
from whyrisk.models.columns.column import Column
from whyrisk.models.columns.words import labels_for, readable_values
from whyrisk.models.learning.naming import names_for
from whyrisk.models.traits import trait_named
from whyrisk.templates.predicates import predicate_of

ROWS = st.integers(0, 299)


@cache
def table():
    chance, rows = np.random.default_rng(1), 2500
    frame = pd.DataFrame(
        {
            "person_income": chance.integers(100, 900, rows) * 100,
            "loan_amnt": chance.integers(4, 120, rows) * 250,
            "loan_intent": chance.choice(["DEBTCONSOLIDATION", "MEDICAL", "HOME_IMPROVEMENT"], rows, p=[0.5, 0.3, 0.2]),
            "cb_person_default_on_file": chance.choice(["Y", "N"], rows, p=[0.2, 0.8]),
            "cb_person_cred_hist_length": chance.integers(2, 30, rows),
            "race": chance.choice(["north", "south"], rows),
        }
    )
    logit = -1 - frame.person_income / 30_000 + frame.loan_amnt / 10_000 + 2 * (frame.cb_person_default_on_file == "Y")
    logit += 1.5 * (frame.race == "south") - 0.6 * (frame.loan_intent == "MEDICAL")
    return frame.assign(status=(chance.random(rows) < 1 / (1 + np.exp(-logit))).astype(int))


@cache
def classifier():
    return CAMClassifier(encoder="none").fit(table().drop(columns="status"), table().status)


@cache
def opening():
    return Conversation(classifier(), cases=table())


def chat_on(row):
    chat = opening().resumed()
    chat.ask(f"/open {row + 1}")
    return chat


def risk(row, **changes):
    return classifier().predict_proba(table().iloc[[row]].assign(**changes))[0, 1]


def declined(**values):
    is_like = np.all([table()[name] == value for name, value in values.items()], axis=0)
    return int(np.argmax((classifier().predict_proba(table())[:, 1] > 0.6) & is_like))


def lead(turn):
    return re.sub(r"^Hypothetical.*\n", "", turn.answer).split(".")[0]


def percent(text):
    return pytest.approx(float(text) / 100, abs=0.00051)


@settings(max_examples=12)
@given(ROWS)
def test_each_yes_and_no_is_the_models(row):
    passes, has_a_default = risk(row) <= 0.5, table().cb_person_default_on_file[row] == "Y"
    expected = {
        "was he approved?": passes,
        "isn't she declined?": not passes,
        "so he was not approved?": not passes,
        "would she be approved if the loan amount was 2000?": risk(row, loan_amnt=2000) <= 0.5,
        "would he be declined if his income was 15000": risk(row, person_income=15000) > 0.5,
        "if the income was 85000, would that change the decision?": (risk(row, person_income=85000) <= 0.5) != passes,
        "is an income of 60000 enough?": risk(row, person_income=60000) <= 0.5,
        "did the default on file count against her?": has_a_default,
        "does he have a default on file?": has_a_default,
    }
    assert {text: lead(chat_on(row).ask(text)) for text in expected} == {
        text: "Yes" if truth else "No" for text, truth in expected.items()
    }


@pytest.mark.parametrize(
    "text",
    ["what is the decision?", "can you show the decision", "was he approved or declined?", "how does income count?"],
)
def test_an_open_question_gets_no_yes_or_no(text):
    assert lead(chat_on(0).ask(text)) not in ("Yes", "No", "Hardly")


def test_what_barely_counts_is_called_so_and_the_real_reason_follows():
    turn = chat_on(declined(cb_person_default_on_file="Y")).ask("does his credit history length matter?")
    assert lead(turn) in ("Hardly", "No") and "ranks" not in turn.answer and "What weighed most" in turn.answer


@settings(max_examples=25)
@given(ROWS, st.sampled_from(["person_income", "loan_amnt"]))
def test_an_effect_is_a_risk_that_the_model_gives(row, name):
    answer = chat_on(row).ask(f"/effect {name}").answer
    assert f"{table()[name][row]:,}" in answer and "logit" not in answer
    for value, other, current in re.findall(
        r"At (?:the usual )?([\d,]+), the risk would be ([\d.]+)% rather than ([\d.]+)%", answer
    ):
        assert risk(row, **{name: float(value.replace(",", ""))}) == percent(other) and risk(row) == percent(current)
        assert ("raised the risk" in answer) == (float(other) < float(current)) or "barely" in answer
    assert "usual" in answer and re.search(r"[\d.]+%", answer)


def test_why_goes_deeper_down_to_past_outcomes_and_then_says_that_this_is_all():
    chat = chat_on(declined(cb_person_default_on_file="Y", race="north"))
    turns = [chat.ask(text) for text in ("why was she declined?", "why?", "but why?", "why?")]
    assert "because she has a default on file" in turns[0].answer
    assert [turn.commands for turn in turns[1:]] == [
        ["/why cb_person_default_on_file"],
        ["/effect why cb_person_default_on_file"],
        [],
    ]
    for _, outcomes in table().groupby("cb_person_default_on_file").status:
        assert f"({outcomes.sum():,} of {len(outcomes):,})" in turns[2].answer
    assert turns[3].answer.startswith("That is all")
    assert chat.ask("/why").answer == chat.ask("/why").answer


def test_past_outcomes_need_no_outcomes_among_the_cases():
    chat = Conversation(classifier(), cases=table().drop(columns="status").head(1))
    counts = re.findall(r"\(([\d,]+) of ([\d,]+)\)", chat.ask("/effect why loan_amnt").answer)
    assert [sum(int(count[at].replace(",", "")) for count in counts) for at in (0, 1)] == [table().status.sum(), 2500]


@pytest.mark.parametrize(
    "first", ["/why", "/effect loan_amnt", "/recourse", "/count where loan_amnt>9000", "/performance"]
)
def test_more_always_ends_by_saying_so(first):
    chat = chat_on(declined(race="south"))
    answers = [chat.ask(first).answer, *(chat.ask("/more").answer for _ in range(4))]
    going_on = [answer for answer in answers if "That is all" not in answer]
    assert len(set(going_on)) == len(going_on)


def test_no_answer_holds_logits_stored_names_or_shouting():
    chat = chat_on(declined(loan_intent="DEBTCONSOLIDATION"))
    commands = (
        "why|why top 6|why safe|show|effect loan_intent|compare 2|importance|interactions|edges|recourse|"
        "options|say|about"
    )
    said = "\n".join(
        chat.ask(f"/{command}").answer for command in [*commands.split("|"), "notice", "what_if loan_amnt=1000"]
    )
    assert (
        not re.search(r"logit|weight [-+]|_|DEBT|cb person|/what_if|\d\.\d{3}%", said) and "debt consolidation" in said
    )
    assert said.count("no promise") == 1


def test_a_risk_at_the_cutoff_is_just_over_or_under_it():
    describer = context_of(opening()).describer
    assert [describer.risk(chance) for chance in (0.499996, 0.5, 0.50004, 0.485)] == [
        "just under 50%",
        "50%",
        "just over 50%",
        "48.5%",
    ]


def test_a_false_premise_about_a_factor_is_corrected():
    answer = chat_on(declined(cb_person_default_on_file="N")).ask("why was the default on file bad?").answer
    assert re.match(r"In fact|.*which in fact lowered", answer)


@pytest.mark.parametrize(
    ("label", "yes", "no"),
    [
        ("whether the applicant has a credit history", "he has a credit history", "he has no credit history"),
        ("whether the patient smokes", "he smokes", "he does not smoke"),
        ("whether the borrower has ever defaulted", "he has defaulted", "he has never defaulted"),
        ("whether a landline is registered", "a landline is registered", "no landline is registered"),
        ("whether the applicant has no bank account", "he has no bank account", "he has a bank account"),
        ("self employed", "he is self-employed", "he is not self-employed"),
        ("ever married", "he has been married", "he has never been married"),
        ("is active member", "he is an active member", "he is not an active member"),
        ("owns car", "he owns a car", "he does not own a car"),
        ("hypertension", "he has hypertension", "he has no hypertension"),
        ("income verified", "the income is verified", "the income is not verified"),
        ("loan grade D", "he has loan grade D", "he does not have loan grade D"),
    ],
)
def test_a_yes_or_no_column_is_a_statement(label, yes, no):
    found = predicate_of(Column("x", label=label))
    assert (found.statement(True, "he"), found.statement(False, "he")) == (yes, no)


@pytest.mark.parametrize(
    ("name", "risky", "words"),
    [
        ("good", 0, "the outcome is a risky one (good 0)"),
        ("is_bad", 1, "the outcome is a risky one (is bad 1)"),
        ("target", 1, "the outcome is a risky one (target 1)"),
        ("churn", "yes", "the outcome is a risky one (churn: yes)"),
        ("eligible", 0, "the applicant is not eligible"),
        ("defaulted", 1, "the applicant has defaulted"),
    ],
)
def test_an_outcome_is_only_a_statement_where_its_name_makes_one(cli, name, risky, words):
    no, yes = ("no", "yes") if risky == "yes" else (0, 1)
    rows = (f"{row % 37},{yes if row % 37 + row % 11 > 22 else no}\n" for row in range(200))
    Path("table.csv").write_text(f"debt,{name}\n" + "".join(rows))
    assert cli("fit", "table.csv", "--target", name, "--risky", risky, "-o", "model.json").status == 0
    assert f"the chance that {words}," in Conversation("model.json").ask("/about model").answer


@pytest.mark.parametrize(
    ("label", "description", "no"),
    [
        ("whether he has a history", "Whether he has a history that is clean", "you have no history that is clean"),
        ("whether he has a history", "Whether he has a history (of 2 years)", "you have no history of 2 years"),
        ("whether he has a history", "Whether he has a history (1 = yes, 0 = no)", "you have no history"),
        ("history", "Whether the history meets the rules", "the history does not meet the rules"),
        ("history meets rules", "History meets rules", "the history does not meet rules"),
        ("history", "History is 1 where it is clean", None),
        ("history", "Whether the history looks clean", None),
    ],
)
def test_a_denial_denies_no_more_than_the_description_says(label, description, no):
    found = predicate_of(Column("x", label=label, description=description))
    assert (found and found.statement(False, "you")) == no


def test_a_state_is_not_said_of_someone_who_is_not_in_it(tmp_path):
    table = pd.DataFrame({"married": ["yes", "no"] * 100, "debt": np.arange(200) % 17})
    model = CAMClassifier(encoder="none").fit(table, (table.married == "no") & (table.debt > 2))
    chat = Conversation(model, cases=table, case=10, agent="desk", log=tmp_path / "log.sqlite")
    assert "Warning: whether the applicant is married is among the principal reasons" in chat.ask("/why").answer
    assert "takes whether you are married into account" in chat.ask("/effect married").answer


def test_two_kinds_of_something_are_no_yes_and_no():
    assert predicate_of(Column("sex", label="sex")) is None


def test_names_and_values_read_as_english():
    labels = labels_for([Column(name) for name in (*table(), "loan_int_rate", "DEBTINC")])
    assert list(labels.values()) == [
        *("income", "loan amount", "loan intent", "default on file", "credit history length", "race", "status"),
        *("loan interest rate", "debt to income ratio"),
    ]
    assert list(readable_values(["DEBTCONSOLIDATION", "OWN", "FHA", "credit_card"]).values()) == [
        *("debt consolidation", "own", "FHA", "credit card")
    ]
    assert list(readable_values(["CA", "NY", "A1"]).values()) == ["CA", "NY", "A1"]
    assert next(names_for(["default on file", "credit history length"])) == "credit history"


def test_new_models_use_the_average_and_the_demos_keep_their_hashes():
    assert Scorer.of(classifier().model_).reference_name == Scorer.of(load("loans")).reference_name == "average"
    assert [load(demo).hash[:12] for demo in ("loans", "cards")] == ["ad94442cd646", "510e08f87a3b"]


def test_a_notice_names_the_largest_harms_and_nothing_trivial():
    rows, donors = (
        np.flatnonzero(classifier().predict_proba(table())[:, 1] > 0.5)[:25],
        table().sample(300, random_state=0),
    )
    for row in rows:
        named = [factor["node"] for factor in chat_on(row).ask("/notice").factors]
        copies = table().iloc[[row] * len(donors)]
        harms = pd.Series(
            {
                name: risk(row) - classifier().predict_proba(copies.assign(**{name: donors[name].array}))[:, 1].mean()
                for name in classifier().feature_names_in_
            }
        )
        assert harms.idxmax() in named and (harms[named] > 0).all()


def test_a_notice_is_withheld_with_its_cause(loans):
    loans.ask("/open amount=9000 duration=48")
    turn = loans.ask("/notice")
    assert turn.html is None and not turn.factors and "16 values are missing" in turn.answer
    assert loans.ask("/say").answer.startswith("Warning: 16 values are missing")
    best = {"person_income": 89_900, "loan_amnt": 1000, "loan_intent": "MEDICAL", "race": "north"}
    cases = table().head(1).assign(**best, cb_person_default_on_file="N").drop(columns="cb_person_cred_hist_length")
    model = CAMClassifier(encoder="none").fit(table()[list(cases)[:-1]], table().status)
    turn = Conversation(model, cases=cases, cutoff=0.0001).ask("/notice")
    assert turn.risky and turn.html is None and "nothing counts against" in turn.answer


def test_the_agent_is_warned_before_a_notice_and_the_letter_holds_no_warning():
    row = declined(race="south")
    cases = table().iloc[[row]].assign(cb_person_cred_hist_length=400)
    turn = Conversation(classifier(), cases=cases, reference="typical", accept="cb_person_cred_hist_length").ask(
        "/notice"
    )
    before = turn.answer.partition("Statement of principal reasons")[0]
    assert "outside the training" in before and "--reference average" in before
    turn = chat_on(row).ask("/notice")
    assert turn.answer.startswith("Warning: the race is among") and "Warning" not in turn.html


def test_advice_leaves_who_someone_is_alone_unless_the_dictionary_allows_it(cli):
    features, row = table().drop(columns="status"), declined(race="south")
    allowing = CAMClassifier(encoder="none", dictionary=pd.DataFrame({"name": ["race"], "change": ["any"]}))
    scorers = [
        Scorer.of(fitted.model_, risk(row) - 0.05) for fitted in (classifier(), allowing.fit(features, table().status))
    ]
    assert [bool(recourse(scorer, scorer.case(features.iloc[row]), only=("race",)).plans) for scorer in scorers] == [
        False,
        True,
    ]
    table().to_csv("table.csv", index=False)
    said = cli("fit", "table.csv", "--target", "status", "--risky", "1", "--encoder", "none", "-o", "model.json").out
    assert "protected characteristics, and are scored: race (race)" in said and "--ignore" in said


def test_an_age_is_protected_only_if_it_is_a_persons():
    named = ["person_age", "AgeYears", "date_of_birth", "marital_status", "foreign_worker", "CODE_GENDER"]
    others = ["vehicle_age", "age of oldest credit line", "mortgage", "average balance", "trace_id", "foreign payments"]
    assert all(map(trait_named, named)) and not any(map(trait_named, others))


@pytest.mark.parametrize(("step", "lead"), [(-15_000, "No."), (15_000, "Yes")])
def test_a_stated_figure_helps_only_if_the_risk_falls(step, lead):
    row = int(np.argmax(table().person_income.between(68_000, 72_000) & (table().cb_person_default_on_file == "Y")))
    income = int(table().person_income[row]) + step
    assert (risk(row, person_income=income) < risk(row)) == (lead == "Yes")
    answer = chat_on(row).ask(f"her income is {income}, does that help?").answer
    assert any(line.startswith(lead) for line in answer.splitlines()), answer
