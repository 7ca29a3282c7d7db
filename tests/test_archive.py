"""Files that releases wrote still open, and give what they gave. A folder in archive/ is never edited."""

import html
import json
import re
import shutil
import sqlite3
from contextlib import chdir, closing, nullcontext
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest
from archive.write import write_lender
from msgspec.structs import replace
from serving import fetch, served

from whyrisk.chat import Conversation
from whyrisk.chat.commands.kinds import SLASH_COMMANDS
from whyrisk.chat.conversation import context_of, store_of
from whyrisk.chat.shells.scripts import failures_of, read_script
from whyrisk.chat.store import schema
from whyrisk.models import InputError, load
from whyrisk.models.columns.dictionary import read_dictionary
from whyrisk.templates.renderer import Renderer

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("archive/*/expected.json"))
LENDERS = [folder / "lender" for folder in RELEASES[2:]]  # Policies and stores came with the third release.
METHODS = pytest.mark.parametrize("method", ["shaped", "paper"])
OLD_PACK = RELEASES[0] / "templates"
REFUSED = {
    "breakdown.j2": "table",
    "causal_recourse.j2": "aim",
    "clarify.j2": "far",
    "fault.j2": "none_risky",
    "glossary.j2": "gini",
    "parts.j2": "@risk",
    "picture_title.j2": "weights",
    "recourse.j2": "aim",
    "say.j2": "id",
}
"""The files of the old pack that leave out a fact in any setting, each with one such fact."""


@pytest.fixture(scope="module")
def accepted_pack(tmp_path_factory):
    return shutil.copytree(OLD_PACK, tmp_path_factory.mktemp("old") / "pack", ignore=shutil.ignore_patterns(*REFUSED))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def expected(request, cli):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    return json.loads(Path("expected.json").read_text())


@pytest.fixture(scope="module")
def todays_lender(tmp_path_factory):
    """What the next release will archive."""
    with chdir(folder := tmp_path_factory.mktemp("lender")):
        write_lender()
    return folder


@pytest.fixture(params=[*LENDERS, None], ids=lambda folder: folder.parent.name if folder else "today")
def lender(request, cli):
    folder = request.param or request.getfixturevalue("todays_lender")
    shutil.copytree(folder, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.sqlite-*"))
    return json.loads(Path("expected.json").read_text())


def test_there_is_an_archive():
    assert RELEASES


@pytest.mark.parametrize(
    "scores", sorted(RELEASES[0].parent.glob("*/*.scores.csv")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_model_gives_its_risks_and_reasons(cli, scores):
    name = scores.name.removesuffix(".scores.csv")
    cases = next(path for path in map(scores.with_name, (f"{name}.cases.csv", "cases.csv")) if path.exists())
    flags = ["--reference", "typical"] * (scores.parent == RELEASES[0])  # That was the default of version 1.
    assert cli("score", scores.with_name(f"{name}.json"), cases, "-o", "now.csv", *flags).status == 0
    rounding = 1e-6 if name in ("xgboost", "onnx") else 1e-10  # These compute in single precision.
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(scores), rtol=0, atol=rounding)


@pytest.mark.parametrize("folder", RELEASES[1:], ids=lambda folder: folder.name)
def test_a_letterhead_and_its_reason_codes_make_a_letter(folder):
    chat = Conversation(folder / "shaped.json", cases=folder / "cases.csv", letterhead=folder / "letterhead.yml")
    chat.ask("/open next high")
    assert all(part in chat.ask("/notice").html for part in ("1 Sample Street", "Mill Lane", "We do not discriminate"))


@METHODS
def test_a_script_holds_but_for_its_wording(expected, method):
    [scenario] = read_script(f"{method}.script.yml").test_cases
    is_version_1 = json.loads(Path(f"{method}.json").read_text())["version"] == 1
    conversation = Conversation(f"{method}.json", cases="cases.csv", reference="typical" if is_version_1 else None)
    assert any(assertion.reasons for step in scenario.steps for assertion in step.assertions)
    for step in scenario.steps:
        figures = replace(step, assertions=[assertion for assertion in step.assertions if not assertion.bot_uttered])
        assert failures_of(scenario, 1, figures, conversation.ask(step.user)) == []


def test_a_model_of_version_1_gives_the_principal_reasons_against_the_average():
    options = {"model": RELEASES[0] / "shaped.json", "cases": RELEASES[0] / "cases.csv"}
    default, average = (Conversation(**options, reference=name) for name in (None, "average"))
    default, average = (chat.ask("/open next high\n/notice") for chat in (default, average))
    assert default.html and (default.answer, default.factors) == (average.answer, average.factors)


def test_a_causal_model_gives_its_risks_and_edges(expected):
    conversation = Conversation("causal.yml")
    for then in expected["causal"]:
        now = conversation.ask(then["text"])
        assert now.risk == pytest.approx(then["risk"])
        assert [[edge["from"], edge["to"], edge["relation"]] for edge in now.edges] == then["edges"]


def test_a_dictionary_holds_all_that_its_model_does(expected):
    model = load("shaped.json")
    *columns, target = read_dictionary("dictionary.csv")
    assert columns == [replace(column, note="", holds="text") for column in model.columns]
    # An outcome is neither computed nor negotiable, whether or not its cells say so.
    assert replace(target, computed_as=None, negotiable=None) == replace(model.target, note="")


def test_a_log_opens_verifies_and_takes_more_turns(cli, expected):
    assert len(cli("log", "export", "log.sqlite").turns) == expected["turns"]
    assert cli("ask", "causal.yml", "/why", "--log", "log.sqlite").status == 0
    for model, others in (("shaped.json", 4), ("causal.yml", expected["turns"] - 3)):
        result = cli("log", "verify", "log.sqlite", "--model", model)
        assert result.status == 0 and result.err.startswith(f"{others} turns were answered by another model")


def test_a_policy_gives_its_outcomes_and_reasons(cli, lender):
    assert cli("score", "policy.yml", "cases.csv", "-o", "now.csv", "--details").status == 0
    now, then = pd.read_csv("now.csv"), pd.read_csv("outcomes.csv")
    assert then.outcome.nunique() == then.version.nunique() == 3 and then.rules.notna().any()
    pd.testing.assert_frame_equal(now[then.columns], then, rtol=0, atol=1e-10)


def test_a_log_with_an_erasure_verifies_and_takes_more_turns(cli, lender):
    assert cli("log", "export", "log.sqlite").turns == lender["turns"]
    assert {turn["case"] for turn in lender["turns"]} == {lender["kept"]}
    result = cli("log", "verify", "log.sqlite", "--model", "policy.yml")
    assert result.status == 0 and lender["last_hash"] in result.out and "erased one customer" in result.out
    assert int(re.search(r"(\d+) decisions were computed again", result.out)[1]) >= 3
    assert cli("ask", "pizzeria", "/why", "--log", "log.sqlite").status == 0
    assert cli("log", "verify", "log.sqlite").status == 0


def test_a_store_keeps_its_users_conversation_chart_and_dispute(cli, lender):
    listed = cli("users", "list", "--store", "store.sqlite").out
    assert dict(line.split("\t") for line in listed.splitlines()) == lender["roles"]
    opening = Conversation("policy.yml", cases="cases.csv", store="store.sqlite", log="log.sqlite")
    with store_of(opening).writing() as database:  # Else it has been idle for too long.
        database.execute(schema.conversations.update().values(used=datetime.now(UTC)))
    agent, supervisor = lender["tokens"]["ann"], lender["tokens"]["di"]
    with served(opening) as url:
        address = f"{url}/?c={lender['conversation']}"
        page = html.unescape(fetch(address, token=agent).text)
        assert all(turn["text"] in page and turn["answer"].splitlines()[-1] in page for turn in lender["turns"])
        chart = fetch(f"{url}/{re.findall(r'picture[?][^ ]+width=[0-9]+', page)[-1]}", token=agent)
        assert chart.status == 200 and "<svg" in chart.text
        disputes = fetch(f"{url}/disputes", token=supervisor).text
        assert lender["kept"] in disputes and lender["erased"] not in disputes
        fetch(address, {"text": "/decision"}, agent)
    *_, what_if, going_on = cli("log", "export", "log.sqlite").turns
    assert (going_on["text"], going_on["case"], going_on["hypothetical"]) == ("/decision", lender["kept"], True)
    assert going_on["risk"] == pytest.approx(what_if["risk"])


def test_a_state_resumes(expected):
    conversation = Conversation("shaped.json", cases="cases.csv").resumed(expected["state"])
    assert conversation.ask("/decision").risk == pytest.approx(expected["risk"])


@pytest.mark.parametrize(
    ("file", "old", "new", "command"),
    [
        ("shaped.json", '"version": 1', '"version": 999', "ask shaped.json /why"),
        ("causal.yml", "version: 1", "version: 999", "ask causal.yml /why"),
        ("shaped.script.yml", "version: 1", "version: 999", "replay loans shaped.script.yml"),
        ("dictionary.csv", ",1\n", ",999\n", "fit cases.csv --target a --risky b -o m --dictionary dictionary.csv"),
    ],
)
def test_a_newer_version_says_to_upgrade(cli, file, old, new, command):
    shutil.copytree(RELEASES[0], ".", dirs_exist_ok=True)
    Path(file).write_text(Path(file).read_text("utf-8").replace(old, new), "utf-8")
    result = cli(*command.split())
    assert result.status == 2 and "version 999" in result.err and "Upgrade whyrisk" in result.err


@pytest.mark.parametrize("command", ["log show log.sqlite", "ask pizzeria /why --log log.sqlite"])
def test_a_newer_log_says_to_upgrade(cli, expected, command):
    with closing(sqlite3.connect("log.sqlite")) as database:
        database.execute("PRAGMA user_version = 999")
    result = cli(*command.split())
    assert result.status == 2 and "Upgrade whyrisk" in result.err


@pytest.mark.parametrize("then", json.loads((RELEASES[0] / "states.json").read_text()), ids=lambda then: then["text"])
def test_a_state_of_version_1_keeps_its_thread_and_that_releases_pack_its_words(then, accepted_pack):
    turn = Conversation("loans", reference="typical", templates=accepted_pack).resumed(then["state"]).ask(then["text"])
    assert (turn.case, turn.risk) == (then["case"], pytest.approx(then["risk"]))
    kept = then["answer"].splitlines()[: 1 if turn.plans else None]  # Plans have since got a margin.
    assert all(line.rstrip(".") in turn.answer for line in kept)  # The default parts.j2 adds a value in brackets.


def test_a_newer_state_says_to_upgrade(loans):
    with pytest.raises(InputError, match="Upgrade whyrisk"):
        loans.resumed({"version": 999})


@pytest.mark.parametrize("path", sorted(OLD_PACK.iterdir()), ids=lambda path: path.name)
def test_an_archived_template_is_accepted_or_refused_by_name(loans, tmp_path, path):
    shutil.copy(path, tmp_path)
    resources = context_of(loans).resources
    refusal = pytest.raises(InputError, match=f"{path.name} leaves out .*{REFUSED.get(path.name)}")
    with refusal if path.name in REFUSED else nullcontext():
        Renderer(resources.model, resources.cutoff, tmp_path, **resources.template_facts())


@pytest.mark.parametrize("model", ["loans", "pizzeria", "mortgage"])
def test_the_accepted_templates_word_every_answer(model, accepted_pack):
    plain, overridden = Conversation(model), Conversation(model, templates=accepted_pack)
    [first, *_] = context_of(plain).model.inputs
    for text in [*SLASH_COMMANDS, f"/effect {first}", f"/what_if {first}*=0", "/why safe", "/status", "/undo"]:
        turn = overridden.ask(text)
        assert turn.commands == plain.ask(text).commands and turn.answer and "the template" not in turn.answer.lower()
