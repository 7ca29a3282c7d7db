import base64
import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from tables import applicants

from whyrisk.models.base.errors import InputError
from whyrisk.models.cam.file import cam_text
from whyrisk.models.loading import DEMO_FOLDER, parse_model

FIT = ("fit", "table.csv", "-o", "model.json")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("ask", "lons", "why?"), "The nearest demo is 'loans'"),
        (("ask", "gone.json", "why?"), "there is no file gone.json"),
        (("ask", "table.csv", "why?"), "table.csv is a table, not a model"),
        (("ask", "loans", "why?", "--case", "1001"), "no case '1001'. The nearest is '1000'"),
        (("ask", "loans", "why?", "--cases", "tabel.csv"), "The nearest is 'table.csv'"),
        (("ask", "loans", "why?", "--cutoff", "50"), "between 0 and 1"),
        (("ask", "loans", "why?", "--ssc", "centered"), "The nearest is 'centred'"),
        (("ask", "loans", "why?", "--templates", "helth"), "The nearest is 'health'"),
        (("ask", "loans", "why?", "--ssc", "paper", "--agent", "a"), "refused for agents"),
        (("ask", "loans", "why?", "--reference", "borderline", "--cutoff", "0.0001"), "no case passes"),
        (("ask", "loans", "why?", "--encoding", "klingon"), "no text encoding"),
        ((*FIT, "--target", "outcom", "--risky", "bad"), "The nearest is 'outcome'"),
        ((*FIT, "--target", "outcome", "--risky", "baad"), "The nearest is 'bad'"),
        ((*FIT, "--target", "outcome", "--risky", "bad,good"), "one class"),
        ((*FIT, "--target", "same", "--risky", "1"), "only one class"),
        (("fit", "table.csv", "--target", "outcome", "--risky", "bad", "-o", "table.csv"), "also reads"),
        (("score", "loans", "table.csv", "-o", "no/scores.csv"), "there is no folder no"),
        (("score", "pizzeria", "table.csv", "-o", "scores.csv"), "is a causal model"),
    ],
)
def test_bad_input_gives_status_2_and_the_cause(cli, arguments, cause):
    applicants(50).assign(same=1).to_csv("table.csv", index=False)
    result = cli(*arguments)
    assert (result.status, result.out) == (2, "") and cause in result.err


def test_a_missing_extra_is_named(cli, monkeypatch):
    applicants(50).to_csv("table.csv", index=False)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert "extra 'train'" in cli(*FIT, "--target", "outcome", "--risky", "bad", "--method", "paper").err
    assert "extra 'rasa'" in cli("serve", "loans").err


def test_a_fault_in_a_question_is_its_answer(cli):
    result = cli("ask", "loans", "/why amont", "/open 5000", "/whi", "/decision", "--json")
    answers = [turn["answer"] for turn in result.turns]
    assert result.status == 0 and "'amount'" in answers[0] and "no case 5000" in answers[1] and "'/why'" in answers[2]
    assert len({turn["case"] for turn in result.turns}) == 1


def test_score_writes_what_the_interface_says(cli):
    assert (
        cli("score", "loans", DEMO_FOLDER / "loans.csv", "-o", "scores.csv", "--cutoff", 0.3, "--reasons", 20).status
        == 0
    )
    lines, scores = Path("scores.csv").read_text().splitlines(), pd.read_csv("scores.csv")
    assert lines[0].startswith("id,risk,decision,reason_1,") and re.match(r"1,0\.\d{8,},(high|low),", lines[1])
    assert scores.id.tolist() == list(range(1, 1001)) and ((scores.risk > 0.3) == (scores.decision == "high")).all()
    assert scores.reason_20.isna().all()
    turn = cli("ask", "loans", "/why top 3", "--case", 2, "--json").turns[0]
    assert [factor["node"] for factor in turn["factors"]] == scores.iloc[1, 3:6].tolist()
    cli("score", "loans", DEMO_FOLDER / "loans.csv", "-o", "scores.parquet")
    assert pd.read_parquet("scores.parquet").risk.tolist() == pytest.approx(scores.risk.tolist())


def test_score_keeps_formulas_as_text(cli, fitted):
    applicants(3).assign(ref=["=1+1", '@a,"b"', "plain"]).to_csv("table.csv", index=False)
    cli("score", fitted / "model.json", "table.csv", "-o", "scores.csv")
    assert pd.read_csv("scores.csv").id.tolist() == ["'=1+1", '\'@a,"b"', "plain"]


def test_the_report_is_self_contained_and_keeps_text_as_text(cli):
    applicants(200).rename(columns={"home": "<script>$x^$"}).to_csv("table.csv", index=False)
    cli(*FIT, "--target", "outcome", "--risky", "bad")
    assert cli("report", "model.json", "--cases", "table.csv", "-o", "report.html").status == 0
    page = Path("report.html").read_text()
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    assert "<script" not in page and "&lt;script&gt;" in page and "fitted on" in page
    assert len(images) == page.count("src=") == page.count(" alt=") > 2 + 13
    assert all(b"<svg" in (svg := base64.b64decode(image)) and b"<script" not in svg for image in images)


def damaged(change):
    document = json.loads((DEMO_FOLDER / "loans.json").read_text())
    change(document)
    return json.dumps(document)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (damaged(lambda d: d.update(version=99)), "Upgrade whyrisk"),
        (damaged(lambda d: d.update(cutoff=float("nan"))), "NaN"),
        (damaged(lambda d: d.update(cutoff=2)), "cut-off"),
        (damaged(lambda d: d.pop("leaves")), "leaves"),
        (damaged(lambda d: d["concepts"]["home life"]["weights"].update({"personal situation": 1})), "cycle"),
        (damaged(lambda d: d["decision"]["weights"].pop("loan request")), "does not lead"),
        (damaged(lambda d: d["leaves"]["age"]["knots"].reverse()), "knots"),
        (damaged(lambda d: d["references"]["typical"].pop("age")), "reference"),
        (damaged(lambda d: None).replace('"cutoff"', '"cutoff": 0.1, "cutoff"'), "appears twice"),
        (damaged(lambda d: None)[:900], "damaged"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(11),
)
def test_each_kind_of_damage_to_a_model_file_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_model(text, "model.json")


def test_a_model_file_survives_a_round_trip():
    text = (DEMO_FOLDER / "loans.json").read_text()
    assert cam_text(parse_model(text, "loans")) == text


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], "pandas numpy textual"),
        (
            ["ask", "loans", "why high risk?", "/rates by housing"],
            "torch sentence_transformers sklearn scipy textual matplotlib plotext",
        ),
        (
            ["score", "loans", str(DEMO_FOLDER / "loans.csv"), "-o", "scores.csv"],
            "torch sklearn scipy onnxruntime jinja2",
        ),
    ],
)
def test_commands_load_only_what_they_need(tmp_path, arguments, absent):
    program = "import atexit, sys; atexit.register(lambda: print(*filter(sys.modules.get, sys.modules)))"
    program += "; import whyrisk.chat.__main__"
    loaded = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True, cwd=tmp_path, check=True
    )
    assert not set(absent.split()) & set(loaded.stdout.splitlines()[-1].split())


def test_writing_a_dictionary_keeps_one_that_was_edited(cli, fitted, tmp_path):
    (tmp_path / "words.csv").write_text("edited")
    flags = ["--target", "outcome", "--risky", "bad", "--encoder", "none", "--write-dictionary", "words.csv"]
    for _ in range(2):
        assert cli("fit", fitted / "table.csv", *flags, "-o", "model.json").status == 0
    assert [path.read_text() for path in tmp_path.glob("words.old*")] == ["edited"]
