"""Under a policy, every answer, script and letter is true of the lender's decision, in every shell."""

import re
import sqlite3
from datetime import date, timedelta

import pandas as pd
import policies
import pytest
from policies import cases, expected, first
from test_conformance import QUESTIONS

from whyrisk.chat import Conversation
from whyrisk.chat.shells.search import matching_cases
from whyrisk.chat.shells.view import view_of
from whyrisk.explainers import Scorer, compare, factors, recourse, score, why
from whyrisk.models import InputError, load

TEXTS = {rule["name"]: rule["text"] for rule in policies.RULES}


def knocked_out(rule, version="tree"):
    """A case that only this rule declines."""
    return first(
        lambda row: (row.version, row.rules, row.outcome, row.is_by_the_band) == (version, [rule], "declined", False)
    )


def plainly(outcome, version="tree"):
    """A case that only its risk decides."""
    return first(lambda row: (row.version, row.outcome, row.rules) == (version, outcome, []))


def band_of(case):
    return policies.bands(cases()[cases().ref == case], "tree").item()


def with_record(policy_file, case, agent=None, **values):
    return Conversation(policy_file, cases=cases()[cases().ref == case].assign(**values), agent=agent)


def test_score_gives_each_cases_outcome_by_its_own_version(policy_file, cli):
    result = cli("score", policy_file, policy_file.with_name("cases.csv"), "-o", "scores.csv", "--details")
    assert result.status == 0 and "0 of 800 recorded results disagree with the policy" in result.err
    scores = pd.read_csv("scores.csv", dtype=str, keep_default_na=False).set_index("id")
    assert scores[["outcome", "version"]].equals(expected()[["outcome", "version"]].rename_axis("id"))
    assert scores.rules.tolist() == [";".join(rules) for rules in expected().rules]
    for row, truth in zip(scores.itertuples(), expected().itertuples(), strict=True):
        reasons = [reason for reason in (row.reason_1, row.reason_2, row.reason_3, row.reason_4) if reason]
        rules, factors = reasons[: len(truth.deciding)], reasons[len(truth.deciding) :]
        assert rules == truth.deciding and set(factors) <= set(cases()) and (truth.is_by_the_band or not factors)
        assert factors or not truth.is_by_the_band or truth.outcome == "approved"
    assert scores.loc[knocked_out("stretched"), ["text_1", "code_1"]].tolist() == ["Debts are too high", "2"]
    in_python = score(Scorer.of(load(policy_file)), cases())
    assert in_python.reason_1.fillna("").tolist() == scores.reason_1.tolist()


def test_every_decline_gets_its_letter_with_the_rules_that_declined_it(policy_file, cli, tmp_path):
    cases()[:250].to_csv("some.csv", index=False)
    assert cli("notices", policy_file, "some.csv", "-o", "letters", "--log", "log.sqlite").status == 0
    index, declined = pd.read_csv("letters/index.csv").set_index("id"), expected()[:250].query("outcome == 'declined'")
    assert index.index.tolist() == declined.index.tolist() and set(index.status) == {"written"}
    for case, truth in declined.iterrows():
        letter = (tmp_path / "letters" / index.file[case]).read_text()
        assert [name for name, text in TEXTS.items() if text in letter] == truth.deciding
        assert ("comparing" in letter or "compared" in letter) == truth.is_by_the_band and "high risk" not in letter
        assert ("P1" in letter) == ("young" in truth.deciding) == ("which is protected" in str(index.note[case]))
    assert "decisions were computed again, and agree" in cli("log", "verify", "log.sqlite", "--model", policy_file).out


def test_a_referred_case_is_neither_approved_nor_declined(under_policy):
    by_a_rule = first(lambda row: (row.outcome, row.deciding, row.is_by_the_band) == ("referred", ["thin"], False))
    for case in (by_a_rule, plainly("referred")):
        chat = under_policy(case)
        for question in ("is she approved?", "was she declined?"):
            assert re.match(r"No\. This case was referred", chat.ask(question).answer)
        assert re.search("has been referred .* It has not been declined.* reason", chat.ask("/say").answer)
        assert (turn := chat.ask("/notice")).html is None and "No notice is written" in turn.answer
        assert view_of(chat).verdict.text.startswith("referred") and view_of(chat).verdict.tone == "level"


def test_an_unchecked_rule_never_lends_its_text(under_policy):
    chat = under_policy(
        first(lambda row: (row.outcome, row.rules, row.is_by_the_band) == ("referred", ["flagged"], False))
    )
    for question in ("/why", "/say"):
        assert TEXTS["flagged"].lower() not in (answer := chat.ask(question).answer).lower() and "fraud" in answer


def test_a_what_if_does_not_approve_a_knocked_out_case(under_policy):
    chat = under_policy(knocked_out("young"))
    turn = chat.ask('/what_if "loan amount"=1000')
    assert (turn.risky, turn.outcome, turn.rules) == (False, "declined", ["young"])
    assert "No. It would still be declined by the rule “young”" in chat.ask("so he'd be approved?").answer
    assert "would be declined" in chat.ask("/say").answer
    assert chat.ask("/what_if age=30").outcome == "approved"
    assert "Yes. It would be approved" in chat.ask("so he'd be approved?").answer
    assert TEXTS["young"] in chat.ask("/notice").answer
    assert "This case was declined by the rule “young”" in chat.ask("/why recorded").answer
    chat.ask("/close")
    assert "With the what-if, today's version, “tree”, would approve it" in chat.ask("/reopen").answer


def test_an_old_case_gets_the_reasons_of_the_model_that_decided_it(policy_file, under_policy):
    for version, cutoff in (("card", 437), ("booster", 0.5)):
        case, model = plainly("declined", version), policy_file.with_name(f"{version}.json")
        alone = Conversation(model, cases=cases(), case=case, cutoff=cutoff).ask("/why")
        turn = (chat := under_policy(case)).ask("why was he declined")
        assert (turn.factors, turn.risk, turn.version) == (alone.factors, alone.risk, version)
        assert f"under version “{version}”, which is not today's" in turn.answer
        assert "today's version, “tree”" in chat.ask("/recourse").answer
        supposed, row = (
            chat.ask('/what_if "loan amount"=3000'),
            cases().query("ref == @case").assign(**{"loan amount": 3000}),
        )
        assert (supposed.version, supposed.outcome) == ("tree", policies.decide(row).outcome.item())
        assert supposed.risk == pytest.approx(policies.risks(row)[0]) and "today's version" in supposed.answer


def test_which_rule_failed_how_nearly_and_which_version_decided(under_policy):
    case = knocked_out("stretched", "booster")
    chat, row = under_policy(case), cases().set_index("ref").loc[case]
    burden, day = round(row["loan amount"] / row["monthly income"], 2), date.fromisoformat(row.decided)
    for question in ("/rules failed", "/why", "/path", "/rules stretched", '/effect "monthly income"'):
        assert re.search(
            rf"Rule “stretched” \(code 2\) declines it: .* is {burden:g}, .*above the limit of 7",
            chat.ask(question).answer,
        )
    assert re.findall(r"Rule “(\w+)”", chat.ask("/rules passed").answer) == ["young", "flagged"]
    assert f"{burden - 7:.2f}".rstrip("0").rstrip(".") + " above the limit" in chat.ask("/rules near").answer
    assert f"decided on {day.day} {day:%B %Y}, under version “booster”" in chat.ask("/version").answer
    assert chat.ask("which rule did she fail").commands == ["/rules failed"]
    assert chat.ask("which model decided this").commands == ["/version"]
    assert "belongs to another version" in chat.ask("/rules thin").answer
    turn = chat.ask("/why")
    assert [reason["node"] for reason in turn.reasons] == ["stretched"] and not turn.factors
    assert "Rule “stretched”" in chat.ask("/why 1").answer
    assert [branch.node for branch in view_of(chat).panels.tree.root.branches if branch.is_on_path] == ["stretched"]


def test_a_yes_or_no_about_a_factor_follows_what_gave_the_outcome(under_policy):
    assert under_policy(knocked_out("young")).ask("is it because of her age?").answer.startswith("Yes. Rule “young”")
    chat = under_policy(knocked_out("flagged"))
    for column in ("card usage", "job", "age"):
        assert chat.ask(f"is it because of her {column}?").answer.startswith("No.")


@pytest.mark.parametrize(
    ("given", "record", "said", "written"),
    [
        ("referred", {"result": "DECL", "why": "u1"}, "declined by a person", "The documents could not be verified"),
        ("approved", {"result": "D", "why": "U1"}, "declined by a person", "The documents could not be verified"),
        ("referred", {"result": "D", "why": "U7"}, "declined by a person", None),
        ("referred", {"result": "D"}, "declined by a person", None),
        ("approved", {"result": "D"}, "disagrees with the policy", None),
        ("declined", {"result": "approved"}, "disagrees with the policy", None),
        ("declined", {"result": "withdrawn"}, "No decision was made", None),
        ("declined", {"decided": None}, "can't tell which version", None),
        ("declined", {"decided": None, "result": None}, "is a new application", "The principal reason"),
    ],
)
def test_a_record_that_is_not_simply_the_policys(policy_file, given, record, said, written):
    chat = with_record(policy_file, plainly(given), **record)
    answer, notice = chat.ask("/why").answer, chat.ask("/notice")
    assert said in answer and ("by a person" in answer) == ("person" in said)
    assert (written in notice.html) if written else notice.html is None
    assert ("Read aloud" in chat.ask("/say").answer) == bool(written) and "U7" not in (notice.html or "")
    assert "person" not in said or "code R" not in notice.answer


@pytest.mark.parametrize(("then", "now"), [("declined", "approved"), ("approved", "declined")])
def test_an_old_decision_that_todays_version_would_change_gets_both_and_no_yes_or_no(under_policy, then, now):
    today = policies.decide(cases().set_index("ref", drop=False)).outcome
    chat = under_policy(first(lambda row: (row.outcome, today[row.Index]) == (then, now)))
    for question in ("would he be approved today?", "is he declined?", "is he not approved?"):
        turn = chat.ask(question)
        assert turn.answer.startswith(f"This case was {then}") and turn.outcome == then
        assert f"today's version, “tree”, would {now[:-1]} it" in turn.answer
    assert "already approved" not in chat.ask("/recourse lower").answer
    same = first(lambda row: row.version != "tree" and row.outcome == today[row.Index] == "approved")
    assert under_policy(same).ask("would he be approved today?").answer.startswith("Yes.")


def test_a_withdrawal_is_no_decision_and_no_disagreement(policy_file, cli):
    chat = with_record(policy_file, plainly("approved"), result="withdrawn")
    assert chat.ask("is she approved?").answer.startswith("No decision was made on this case")
    for question in ("/say", "/notice", "/version", "/options", "/rules", "/what_if age=30", "/decision"):
        answer = chat.ask(question).answer
        assert "No decision was made" in answer and not re.search("disagree|was decided|Read aloud", answer)
    cases()[:30].assign(result=lambda t: t.result.mask(t.index < 4, "withdrawn")).to_csv("some.csv", index=False)
    said = cli("score", policy_file, "some.csv", "-o", "scores.csv").err
    assert "0 of 26 recorded results disagree with the policy. 4 more have no recorded decision." in said


def test_advice_under_a_what_if_does_not_call_a_declined_case_approved(under_policy):
    chat = under_policy(knocked_out("young"))
    assert chat.ask('/what_if age=30 "loan amount"=1000').outcome == "approved"
    for question in ("what can she do to get approved?", "/recourse", "/recourse lower"):
        answer = chat.ask(question).answer
        assert "With the what-if, this case would be approved" in answer and " is already" not in answer


def test_a_rule_is_plainly_passed_or_failed_even_at_its_limit(policy_file, under_policy):
    said = under_policy(plainly("declined", "card")).ask("/why").answer
    assert "No rule counts against it: it passes the rule “young”." in said
    policy = policies.document()
    policy["versions"][2]["rules"] = [
        {"name": name, "when": when, "outcome": "declined"}
        for name, when in {"old": "age >= 30", "young": "age < 30", "ratio": "age / 7 > 4"}.items()
    ]
    path = policies.write(policy_file.parent, policy, "limits.yml")
    said = with_record(path, plainly("approved"), age=30, result=None).ask("/rules near").answer
    assert re.search("“old” declines it: .* is 30, and the rule applies at or above 30", said)
    assert re.search("“young” is passed: .* is 30, and the rule applies only below 30", said)
    assert "is 4.29, which is 0.286 above the limit of 4." in said


def test_a_gap_is_not_called_good_or_bad(policy_file):
    gaps = dict.fromkeys(["monthly income", "card usage", "job", "grade"], float("nan"))
    chat = with_record(policy_file, plainly("declined"), result=None, **gaps)
    said = chat.ask("/why risky").answer + chat.ask("/why safe").answer
    assert "missing" in said and not re.search(r"(good|bad) \(missing", said)


def test_risk_and_outcome_each_get_their_own_yes_or_no(under_policy):
    low = first(lambda row: row.version == "tree" and row.outcome == "declined" and band_of(row.Index) == 0)
    for case, replies in {
        low: {
            "is he high risk?": "No.",
            "is he low risk?": "Yes.",
            "was she referred?": "No.",
            "was she not referred?": "Yes.",
            "he is low risk, so is he approved?": "This case was declined",
        },
        plainly("referred"): {"was she referred?": "Yes.", "is she not approved?": "Yes.", "is she declined?": "No."},
    }.items():
        for question, reply in replies.items():
            assert under_policy(case).ask(question).answer.startswith(reply), question


def test_a_person_may_approve_a_referred_case(policy_file):
    chat = with_record(policy_file, plainly("referred"), result="approved")
    turn = chat.ask("is she approved?")
    assert turn.answer.startswith("Yes. This case was approved by a person")
    assert (turn.outcome, turn.recorded_outcome) == ("referred", "approved")
    assert "was approved" in chat.ask("/say").answer and "Nothing needs to be done" in chat.ask("/options").answer


def test_a_case_from_before_the_first_version_is_refused_by_name(policy_file, cli):
    table = cases()[:30].assign(decided=lambda t: t.decided.mask(t.ref == "R0002", "2023-12-31"), result=None)
    table.to_csv("early.csv", index=False)
    refusal = "ase 'R0002' is dated 2023-12-31, before the policy's first version"
    result = cli("ask", policy_file, "/open R0002", "/open R0003", "--cases", "early.csv", "--json")
    assert refusal in result.turns[0]["answer"] and [turn["case"] for turn in result.turns] == [None, "R0003"]
    assert refusal in (result := cli("score", policy_file, "early.csv", "-o", "-")).err and result.status == 2
    assert cli("notices", policy_file, "early.csv", "-o", "letters", "--log", "log.sqlite").status == 0
    assert refusal in pd.read_csv("letters/index.csv").set_index("id").status["R0002"]


def test_only_the_versions_that_decide_need_their_columns(policy_file, recwarn):
    latest = cases()[(expected().version == "tree").to_numpy()].drop(columns=["home", "late payments"])
    assert score(load(policy_file), latest).outcome.tolist() == expected().outcome[latest.ref].tolist()
    emptied = cases().assign(job=cases().job.where((expected().version == "tree").to_numpy()))
    assert score(load(policy_file), emptied).outcome.tolist() == expected().outcome.tolist() and not recwarn.list
    with pytest.raises(InputError, match="version 'card': there is no column 'home'"):
        score(load(policy_file), cases().drop(columns="home"))


def test_every_column_is_shown_and_filtered_on_from_a_file_a_frame_or_a_database(policy_file, tmp_path):
    with sqlite3.connect(tmp_path / "cases.sqlite") as database:
        cases().to_sql("cases", database, index=False)
    live = {"cases": f"sqlite:///{tmp_path}/cases.sqlite", "query": "SELECT * FROM cases"}
    case, count = knocked_out("flagged", "booster"), ((cases().branch == "north") & (cases().deposit > 1000)).sum()
    answers = []
    for source in ({"cases": policy_file.with_name("cases.csv")}, {"cases": cases()}, live):
        chat = Conversation(policy_file, case=case, **source)
        answers.append(
            [chat.ask(question).answer for question in ("/why", "/show", "/notice", "/recourse", "/version")]
        )
        assert f"There are {count} cases" in chat.ask("/count where branch=north and deposit>1000").answer
        assert chat.resumed(chat.state).ask("/decision").rules == ["flagged"]
    assert answers[0] == answers[1] == answers[2] and "Branch: " in answers[0][1]


def test_a_column_that_the_policy_ignores_is_not_read(policy_file):
    policy_file.with_name("less.csv").write_text(policies.DICTIONARY + "branch,The branch,ignore,,,\n")
    path = policies.write(policy_file.parent, policies.document() | {"dictionary": "less.csv"}, "less.yml")
    assert "Fraud: " in (answer := with_record(path, "R0001").ask("/show").answer) and "Branch" not in answer


def test_a_typed_case_needs_the_rules_columns_for_a_letter(policy_file):
    chat = Conversation(policy_file, cases=cases())
    typed = '/open "monthly income"=1000 "loan amount"=9000 "card usage"=50 job=clerk grade=2'
    assert (turn := chat.ask(typed)).outcome == "declined" and re.search("Not given.*age", turn.answer)
    assert chat.ask("/notice").html is None
    chat.ask(typed + " age=40 fraud=no deposit=0")
    assert TEXTS["stretched"] in chat.ask("/notice").html


def test_figures_about_many_cases_say_what_they_count(under_policy):
    chat = under_policy(plainly("declined", "card"))
    for question in ("/rates", "/decision all", "/reasons", "/fairness age", "/show riskiest", "/performance"):
        assert "This counts the recorded outcomes" in chat.ask(question).answer
    assert "today's model alone (version “tree”)" in chat.ask("/cutoff").answer
    high = sum((policies.bands(rows, name) > 0).sum() for name, rows in cases().groupby(expected().version.to_numpy()))
    assert f"There are {high} cases" in chat.ask("/count where decision=high").answer
    assert "branch" not in {row["column"] for row in chat.ask("/drift").table}
    referred = expected().query("outcome == 'referred'").index[:100].tolist()
    assert [case for case, _ in matching_cases(chat, "referred")] == referred


@pytest.mark.parametrize("version", ["card", "booster", "tree"])
def test_every_question_is_answered_and_none_gives_another_outcome(under_policy, version):
    for case in (knocked_out("young", version), plainly("declined", version), plainly("approved", version)):
        truth = expected().outcome[case]
        for question in QUESTIONS:
            turn = under_policy(case).ask(question)
            assert turn.commands or "late payments" in question or question in ("/reopen", "/versus"), (
                question,
                turn.answer,
            )
            assert not re.search(r"\b(None|nan|inf)\b|\{\{", turn.answer), (question, turn.answer)
            said = set(re.findall(r"(?:This case|application[^.]*?) was (approved|referred|declined)", turn.answer))
            assert said <= {truth} or turn.case != case, (question, turn.answer)


def test_a_log_of_several_versions_verifies_after_another_is_added(policy_file, cli):
    olds = [plainly("declined", "card"), knocked_out("stretched", "booster"), plainly("referred")]
    questions = [
        text for case in olds for text in (f"/open {case}", "/why", "/notice", "/what_if age=20", "/why top 2")
    ]
    questions.append(f"/why case {olds[0]} /why case {olds[2]}")
    options = "--cases", policy_file.with_name("cases.csv"), "--log", "log.sqlite", "--reference", "borderline"
    assert cli("ask", policy_file, *questions, *options).status == 0
    document = policies.document()
    document["versions"].append({"name": "new", "from": "2025-06-01", "model": "card.json", "approve_from": 450})
    result = cli("log", "verify", "log.sqlite", "--model", policies.write(policy_file.parent, document, "grown.yml"))
    assert result.status == 0 and "16 decisions were computed again" in result.out
    document["versions"][1]["rules"][1]["when"] = "burden > 70"
    result = cli("log", "verify", "log.sqlite", "--model", policies.write(policy_file.parent, document, "grown.yml"))
    assert result.status == 1 and "version 'booster'" in result.out


def test_a_version_takes_over_on_its_day_and_not_before(policy_file):
    for days, version in ((0, "new"), (1, "tree")):
        document, starts = policies.document(), str(date.today() + timedelta(days))
        document["versions"].append({"name": "new", "from": starts, "model": "card.json", "approve_from": 450})
        path = policies.write(policy_file.parent, document, "grown.yml")
        assert with_record(path, "R0001", decided=None, result=None).ask("/why").version == version


def test_replay_and_report_take_a_policy(policy_file, cli, tmp_path):
    (tmp_path / "script.txt").write_text(f"/open {knocked_out('young')}\n/why\n")
    options = "--cases", policy_file.with_name("cases.csv")
    assert cli("replay", policy_file, "script.txt", "--record", "kept.yml", *options).status == 0
    assert cli("replay", policy_file, "kept.yml", *options).status == 0
    (tmp_path / "kept.yml").write_text(
        (tmp_path / "kept.yml").read_text().replace("outcome: declined", "outcome: referred")
    )
    assert cli("replay", policy_file, "kept.yml", *options).status == 1
    assert cli("report", policy_file, "-o", "report.html", *options).status == 0
    assert re.search(
        "The policy.*“booster”, from 1 June 2024.*Rule “thin”", (tmp_path / "report.html").read_text(), re.S
    )
    assert cli("score", policy_file, options[1], "-o", policy_file.with_name("more.csv")).status == 2


def test_an_override_that_knows_no_policy_stops_the_start_only_under_one(policy_file, tmp_path):
    (tmp_path / "say.j2").write_text("{{ what_if }} {{ wording }} {{ id }} It is {{ parts.level(verdict.risky) }}.")
    Conversation("loans", templates=tmp_path)
    with pytest.raises(InputError, match=r"say\.j2 leaves out .*decided"):
        Conversation(policy_file, cases=cases(), templates=tmp_path)


def test_an_override_is_no_answer_to_what_would_happen_today(policy_file):
    chat = with_record(policy_file, knocked_out("young"), result="approved", why="U1")
    today, then = (chat.ask(text).answer for text in ("would he be approved today?", "was he approved?"))
    assert today.startswith("As it stands, today's version, “tree”, would decline it") and "by a person" in today
    assert then.startswith("Yes. This case was approved by a person")


def test_pythons_explainers_follow_the_policy(policy_file):
    scorer, rows = Scorer.of(load(policy_file)), cases().set_index("ref", drop=False)
    examples = expected().assign(kind=expected().deciding.str.len())
    for truth in examples.drop_duplicates(["version", "outcome", "is_by_the_band"]).itertuples():
        found, ranked = why(scorer, case := scorer.case(rows.loc[truth.Index])), factors(scorer, case)
        assert (found.outcome, found.version, list(found.rules)) == (truth.outcome, truth.version, truth.rules)
        assert [r.node for r in found.because[: truth.kind]] == [r.node for r in ranked[: truth.kind]] == truth.deciding
        assert bool(ranked[truth.kind :]) == truth.is_by_the_band
    stretched, old = rows.loc[knocked_out("stretched")], rows.loc[plainly("approved", "card")]
    plans = recourse(scorer, stretched).plans
    assert plans and not recourse(scorer, rows.loc[plainly("approved")]).plans
    for plan in plans:
        changed = rows.loc[[stretched.ref]].assign(**{change.feature: change.value for change in plan.changes})
        assert policies.decide(changed).outcome.item() == "approved"
    both = compare(scorer, stretched, old)
    assert both.outcomes == ("declined", "approved") and scorer.verdict(stretched) == both.first
    assert [both.first.risk, both.second.risk] == pytest.approx(policies.risks(rows.loc[[stretched.ref, old.ref]]))
    with pytest.raises(InputError, match="'tree' needs the column 'job'"):
        recourse(scorer, old.drop("job"))


def test_the_demo_agrees_with_its_records_but_for_a_few():
    chat = Conversation("lender")
    assert chat.ask("/notice").html and len(re.findall(r"(?m)^- “", chat.ask("/version").answer)) == 3
    scores = score(load("lender"), pd.read_csv(load("lender").paths[0].with_suffix(".csv")))
    assert 0 < (~scores.agrees).sum() < 10 and set(scores.groupby("version").outcome.nunique()) == {3}
