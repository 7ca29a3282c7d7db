"""What the bot says, checked against the model and against pandas."""

import json

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score
from tables import applicants
from trees import random_scorer

from whyrisk.chat import Conversation
from whyrisk.chat.commands.kinds import SLASH_COMMANDS
from whyrisk.explainers import ssc
from whyrisk.models import InputError
from whyrisk.models.loading import DEMO_FOLDER, DEMOS

LOANS = pd.read_csv(DEMO_FOLDER / "loans.csv")


def test_the_papers_dialogue_goes_from_the_decision_to_a_value():
    loans = Conversation("loans", reference="typical")
    decision = loans.ask("Why was this case assessed as high risk?")
    assert "assessed as high risk because the loan request was bad" in decision.answer
    assert ", although the financial cushion was good." in decision.answer
    assert [reason["side"] for reason in decision.reasons] == ["risky", "risky", "safe"]
    assert "was considered to be bad because the loan duration was bad" in loans.ask("why was that bad?").answer
    assert loans.ask("why was that bad?").answer.startswith("Because in this case, the loan duration was 48 months.")
    assert (
        "was considered to be good because"
        in loans.ask('Why was the "financial cushion" considered to be good?').answer
    )


def test_a_false_premise_is_corrected_first(loans):
    assert not loans.ask("open 3").risky
    turn = loans.ask("why high risk?")
    assert turn.answer.startswith("This case is not high risk. This case was assessed as low risk because")
    assert turn.reasons[0]["side"] == "safe" and " was good" in turn.answer.split("although")[0]


def test_codes_and_gaps_are_never_quantities(fitted_chat):
    table = applicants()
    fitted_chat.ask(f"/open {table.ref[table.NumInqLast6M == -9].iloc[0]}")
    assert "was “no bureau record”" in fitted_chat.ask("/why NumInqLast6M").answer
    assert "-9" not in fitted_chat.ask("/show").answer
    assert "can only be set" in fitted_chat.ask("/what_if NumInqLast6M+=1").answer
    assert fitted_chat.ask("/count where NumInqLast6M<1").answer.startswith(
        f"There are {(table.NumInqLast6M == 0).sum()} cases"
    )
    fitted_chat.ask(f"/open {table.ref[table.MonthsSinceLate.isna()].iloc[0]}")
    assert "was missing" in fitted_chat.ask("/why MonthsSinceLate").answer


def test_what_ifs_stack_come_back_and_end_with_their_case(loans):
    recorded = loans.ask("/decision").risk
    first = loans.ask("/what_if amount-=2000")
    second = loans.ask("/what_if duration*=0.5")
    assert second.risk < first.risk < recorded and "3,951 DM" in second.answer and "24 months" in second.answer
    assert all("ypothetical" in loans.ask(command).answer for command in ("/why", "/show", "/importance", "/recourse"))
    assert loans.ask("/undo").risk == first.risk
    assert "outside the training data's range" in loans.ask("/what_if amount=20000").answer
    assert not loans.ask("/open 5").hypothetical and loans.ask("/open 2").risk == recorded


def test_the_state_is_json_and_resumes(loans):
    for question in ("/why", "/what_if amount=1000", "/recourse not savings"):
        loans.ask(question)
    resumed = loans.resumed(json.loads(json.dumps(loans.state)))
    assert [resumed.ask(q).answer for q in ("/recourse", "/undo")] == [
        loans.ask(q).answer for q in ("/recourse", "/undo")
    ]
    with pytest.raises(InputError):
        loans.resumed({"version": 1, "case": "no such"})


def test_cohort_answers_agree_with_pandas(loans, cli):
    cli("score", "loans", DEMO_FOLDER / "loans.csv", "-o", "scores.csv")
    table = LOANS.assign(risk=pd.read_csv("scores.csv").risk, bad=LOANS.credit_risk == "bad")
    old = table[table.age > 50]
    assert f"There are {len(old)} cases where the age is over 50 years" in loans.ask("/count where age>50").answer
    either = ((table.age > 50) | (table.housing == "own")).sum()
    assert f"There are {either} cases" in loans.ask("/count where age>50 or housing=own").answer
    assert f"mean of {old.amount.mean():,.0f} DM" in loans.ask("/statistic amount where age>50").answer
    assert f"“not repaid” in {old.bad.sum()} " in loans.ask("/labels where age>50").answer
    assert f", {(old.risk > 0.5).sum()} (" in loans.ask("/decision where age>50").answer
    assert f"wrong for {((old.risk > 0.5) != old.bad).sum()} of" in loans.ask("/mistakes where age>50").answer
    performance = loans.ask("/performance").answer
    assert f"AUC is {roc_auc_score(table.bad, table.risk):.3f}" in performance and "was fitted on these" in performance
    assert f"accuracy is {accuracy_score(table.bad, table.risk > 0.5):.1%}".replace(".0%", "%") in performance
    assert "None of the 1,000 cases" in loans.ask("/statistic amount where age>200").answer
    LOANS.assign(duration=12).to_csv("changed.csv", index=False)
    cli("score", "loans", "changed.csv", "-o", "scores.csv")
    assert f", {(pd.read_csv('scores.csv').risk > 0.5).sum()} (" in loans.ask("/what_if duration=12 all").answer


@pytest.mark.parametrize("reference", ["typical", "average", "borderline"])
def test_each_reference_is_named_and_reconciles(reference):
    chat = Conversation("loans", reference=reference, cutoff=0.4)
    answer = chat.ask("/path sum").answer
    *parts, total = (float(line.split(": ")[1].split()[0].rstrip(",")) for line in answer.splitlines()[1:])
    assert sum(parts) == pytest.approx(total, abs=0.01) and reference.replace("borderline", "just-passing") in answer
    if reference == "borderline":
        assert 30 < float(answer.split("a risk of ")[1].split("%")[0]) < 40


@pytest.mark.parametrize("demo", DEMOS)
@pytest.mark.parametrize("pack", ["default", "health"])
def test_every_command_and_suggestion_is_answered(demo, pack):
    chat = Conversation(demo, templates=pack)
    for command in SLASH_COMMANDS:
        turn = chat.ask(command)
        has_a_choice = (demo, command) == ("lender", "/versus")  # It has two other versions.
        assert turn.understood["intents"] == ["clarify" if has_a_choice else command[1:]]
        assert turn.answer and "template" not in turn.answer
        for question in chat.suggestions():
            assert not {"unknown", "clarify"} & set(chat.resumed(chat.state).ask(question).understood["intents"]), (
                question
            )


def test_the_health_pack_speaks_of_patients_and_findings():
    answer = Conversation("loans", templates="health").ask("/why").answer
    assert answer.startswith("This patient was assessed") and "a worrying finding" in answer


def test_a_folder_overrides_templates_inside_the_sandbox(tmp_path):
    (tmp_path / "r_risky.j2").write_text("{{ the(node) }} looked poor")
    assert "the loan request looked poor" in Conversation("loans", templates=tmp_path).ask("/why").answer
    (tmp_path / "r_risky.j2").write_text("{{ node.__class__.__mro__ }}")
    with pytest.raises(InputError, match="SecurityError"):
        Conversation("loans", templates=tmp_path).ask("/why")
    (tmp_path / "r_riski.j2").write_text("")
    with pytest.raises(InputError, match=r"The nearest is 'r_risky\.j2'"):
        Conversation("loans", templates=tmp_path)


def test_users_text_stays_text(fitted):
    table = applicants(3).assign(home="{{ 7 * 7 }}\x1b[31m\n- x")
    answer = Conversation(fitted / "model.json", cases=table, case="A0001").ask("/show home").answer
    assert answer.splitlines()[0] == "The housing is {{ 7 * 7 }}[31m - x."


def test_an_agents_words_notice_and_dispute_come_from_the_record(tmp_path):
    chat = Conversation("loans", agent="agent-1")
    ranked = chat.ask("/why")
    assert ranked.answer.startswith("For you:") and 1 <= len(ranked.factors) <= 4
    spoken = chat.ask("/say").answer
    assert spoken.startswith("Read aloud:") and spoken.count(".") <= 4 and "+" not in spoken and "_" not in spoken
    assert "record is unchanged" in chat.ask("/dispute savings=1000+").answer
    assert not chat.ask("/what_if amount=500 duration=6").risky
    notice = chat.ask("/notice")
    assert notice.factors == ranked.factors and "48 months" in notice.html and "average application" in notice.answer
    chat.ask("/open 3")
    assert chat.ask("/notice").html is None


def test_the_argument_of_a_wide_model_is_cut_to_a_screen():
    scorer, case = max((random_scorer(seed, 400) for seed in range(20)), key=lambda pair: _lines_in_path(*pair))
    answer = Conversation(scorer.model, cases=pd.DataFrame([case]), case=1, cutoff=scorer.cutoff).ask("/path").answer
    drawn = answer.count("─ (")
    assert drawn <= 30
    assert f"Not shown: {_lines_in_path(scorer, case) - drawn} more arguments." in answer


def _lines_in_path(scorer, case):
    return repr(ssc.path(scorer, case)).count("Branch(")
