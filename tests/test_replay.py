from pathlib import Path

import pytest

from whyrisk.models.loading import DEMOS

EXAMPLES = Path(__file__).parent.parent / "docs" / "examples"
FAILING = """\
test_cases:
- test_case: first
  steps:
  - user: /decision
  - user: why high risk?
    assertions:
    - bot_uttered: {text_matches: "no such words"}
    - risk: {value: 0.1, tolerance: 0.01}
- test_case: second
  steps:
  - user: /why
    assertions: [{decision: low}, {intent: open}, {reasons: [age]}]
"""


@pytest.mark.parametrize("demo", DEMOS)
def test_the_example_scripts_pass_and_repeat(cli, demo):
    first, second = (cli("replay", demo, EXAMPLES / f"{demo}.yml") for _ in range(2))
    assert first.status == 0 and ", 0 failed" in first.err, first.err
    assert first.out == second.out


def test_failures_show_the_case_the_step_and_both_sides(cli):
    Path("script.yml").write_text(FAILING)
    result = cli("replay", "loans", "script.yml", "--json")
    assert result.status == 1 and len(result.turns) == 3 and result.err.count("FAILED") == 5
    assert "FAILED test case 'first', step 2: why high risk?" in result.err
    assert "expected: no such words\n  got:      This case was assessed" in result.err
    assert "expected: low\n  got:      high" in result.err


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (FAILING.replace("decision: low", "decission: low"), "no assertion 'decission'. The nearest is 'decision'"),
        (FAILING.replace("text_matches", "text_match"), "The nearest is 'text_matches'"),
        (FAILING.replace("no such words", "("), "not a regular expression"),
        (FAILING.replace("{decision: low}", "{}"), "check nothing"),
        ("version: 2\n" + FAILING, "Upgrade"),
        (
            "a: &a [x,x,x,x,x,x,x,x,x]\n"
            + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)),
            "above the limit",
        ),
        ("[" * 5000, "nesting"),
    ],
    ids=range(7),
)
def test_a_faulty_script_is_an_error_and_not_a_pass(cli, script, cause):
    Path("script.yml").write_text(script)
    result = cli("replay", "loans", "script.yml")
    assert result.status == 2 and cause in result.err


def test_a_recording_passes_until_a_template_changes(cli):
    Path("questions.txt").write_text("why high risk?\n\n# a comment\n/path\n1e3\nyes\n")
    assert cli("replay", "loans", "questions.txt", "--record", "recorded.yml").status == 0
    assert cli("replay", "loans", "recorded.yml").status == 0
    Path("pack").mkdir()
    Path("pack/r_risky.j2").write_text("{{ the(node) }} was poor")
    result = cli("replay", "loans", "recorded.yml", "--templates", "pack")
    assert result.status == 1 and "[bad] became [poor]" in result.err
