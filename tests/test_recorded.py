"""The result that production recorded, beside the model's."""

import numpy as np
import pandas as pd
import pytest

from whyrisk.chat import Conversation
from whyrisk.explainers import Scorer, score
from whyrisk.models import InputError, load
from whyrisk.models.loading import DEMO_FOLDER

LOANS = pd.read_csv(DEMO_FOLDER / "loans.csv", nrows=40)
RISKS = score(Scorer.of(load("loans")), LOANS).risk
TABLE = LOANS.assign(result=np.where(RISKS > 0.5, "Declined", "approved"), chance=RISKS.round(3))
TABLE.loc[[0, 1, 2], "result"] = "Declined", "approved", None
TABLE.loc[[0, 1, 2], "chance"] = RISKS[0] + 0.009, RISKS[1] + 0.011, np.nan


@pytest.mark.parametrize("recorded", ["result=declined", "chance"])
def test_each_answer_about_a_case_that_disagrees_says_so_and_no_notice_is_written(recorded):
    opening = Conversation("loans", cases=TABLE, recorded=recorded, agent="desk")
    for (
        question
    ) in "/open 2|/why|/decision|/show|/status|/what_if duration=6|/recourse|/say|/notice|/dispute age".split("|"):
        assert opening.resumed().ask(question).answer.count("recorded result for case 2 is") == 1, question
    withheld = opening.resumed().ask("/notice")
    assert withheld.html is None and not withheld.factors
    assert "recorded result" not in opening.resumed().ask("/count").answer
    assert "recorded result" not in opening.resumed().ask("/why case 3").answer
    assert opening.resumed().ask("/notice case 30").html
    assert "recorded result for case 2 is" in opening.resumed().ask("/open 30\n/compare 2").answer


@pytest.mark.parametrize(("recorded", "disagreeing"), [("Result=DECLINED", [1, 2]), ("chance", [2])])
def test_score_counts_the_disagreements(cli, recorded, disagreeing):
    TABLE.to_csv("cases.csv", index=False)
    result = cli("score", "loans", "cases.csv", "-o", "scores.csv", "--recorded", recorded)
    agrees = pd.read_csv("scores.csv", dtype=str, keep_default_na=False).set_index("id").agrees
    assert agrees.index[agrees == "false"].tolist() == list(map(str, disagreeing)) and agrees["3"] == ""
    assert f"{len(disagreeing)} of 39 recorded results disagree" in result.err


@pytest.mark.parametrize(
    ("recorded", "cause"),
    [
        ("reslt", "nearest is 'result'"),
        ("result", "result=VALUE"),
        ("result=refused", "no decision 'refused'"),
        ("age", "no risk"),
    ],
)
def test_a_wrong_column_or_value_is_named(recorded, cause):
    with pytest.raises(InputError, match=cause):
        Conversation("loans", cases=TABLE, recorded=recorded)


def test_the_value_is_sought_in_the_whole_of_a_long_file(cli, monkeypatch):
    monkeypatch.setattr("whyrisk.models.tables.delimited._BLOCK_BYTES", 2**15)
    table = pd.read_csv(DEMO_FOLDER / "loans.csv").assign(result=["approved", "referred"] * 499 + ["declined"] * 2)
    table.to_csv("cases.csv", index=False)
    assert cli("score", "loans", "cases.csv", "-o", "scores.csv", "--recorded", "result=declined").status == 0
    assert "no decision 'D'" in cli("score", "loans", "cases.csv", "-o", "scores.csv", "--recorded", "result=D").err
