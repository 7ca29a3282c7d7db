"""Each part of a turn carries its own case, and whether it is hypothetical."""

import random
from pathlib import Path

import pytest

from whyrisk.chat import Conversation
from whyrisk.chat.shells.recording import recorded_script
from whyrisk.chat.shells.saving import as_text

HYPOTHETICAL = (
    "/why,/why duration,/decision,/status,/close\n/reopen,/say,/show,/path,/path sum,/edges,/effect age,/compare 9,"
    "/recourse,/what_if amount=900,/decision\n/say"
).split(",")
RECORDED = (
    "/why recorded,/why\n/say,/notice,/options,/dispute amount,/show recorded,/statistic amount own,/labels own"
).split(",")
OF_NO_CASE = "/count,/statistic amount,/importance,/path tree,/define amount,/about,/show riskiest,/close".split(",")


@pytest.mark.parametrize("text", [*HYPOTHETICAL, *RECORDED, *OF_NO_CASE])
def test_under_a_what_if_a_part_says_what_it_is_computed_from(loans, text):
    recorded, supposed = loans.ask("/open 30").risk, loans.ask("/what_if duration=36").risk
    part = (turn := loans.ask(text)).replies[-1]
    if text in OF_NO_CASE:
        assert (part.case, part.hypothetical, as_text([part])) == (None, False, part.answer)
    elif text in RECORDED:
        assert (part.case, part.hypothetical, part.evaluations[0].risk) == ("30", False, recorded)
        assert as_text([part]).startswith("Case 30, as recorded\nAs recorded") and turn.risk == supposed
    else:
        assert (part.case, part.hypothetical, part.evaluations[0].risk) == ("30", True, turn.risk)
        assert as_text([part]).startswith("Case 30, hypothetical\n")


@pytest.mark.parametrize("agent", [None, "desk-1"])
def test_the_log_of_a_random_shift_verifies_and_each_script_has_its_own_case(cli, agent):
    rng, conversation = random.Random(3), Conversation("loans", agent=agent, log="log.db")
    commands = [*HYPOTHETICAL, *RECORDED, *OF_NO_CASE, "/undo", "/reopen", "/open 99999", "/open amount=900 age=30"]
    commands = [command for command in commands if command not in ("/recourse", "/options", "/edges")]
    commands += [f"/open {case}\n/say" for case in range(1, 9)]
    parts = [part for _ in range(25) for part in conversation.ask("\n".join(rng.sample(commands, 3))).replies]
    scripts = [part for part in parts if "“Application" in part.answer]
    assert len(scripts) > 5 and all(f"“Application {part.case} " in part.answer for part in scripts)
    assert cli("log", "verify", "log.db", "--model", "loans").status == 0


def test_a_replay_script_holds_each_parts_case(cli, loans):
    script = recorded_script([("", [loans.ask("/say\n/open 12")])])
    Path("call.yml").write_text(script)
    assert cli("replay", "loans", "call.yml").status == 0
    Path("call.yml").write_text(script.replace('case: "2"', "case: 12"))
    assert "check:    parts" in cli("replay", "loans", "call.yml").err
