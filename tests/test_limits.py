from pathlib import Path

import pytest
from oversized import MAKERS

from whyrisk.models import InputError
from whyrisk.models.base import limits

ANSWERED_IN_THE_CONVERSATION = {"QUESTION_CHARACTERS", "WHAT_IFS", "JOINT_EVALUATIONS"}


@pytest.mark.parametrize("name", MAKERS)
def test_input_past_a_limit_is_refused_with_the_limit(cli, name):
    arguments = MAKERS[name]()
    before = set(Path().iterdir())
    result = cli(*arguments)
    assert result.status == (0 if name in ANSWERED_IN_THE_CONVERSATION else 2)
    assert f"limit of {getattr(limits, name):,}" in (result.err if result.status else result.out)
    assert set(Path().iterdir()) == before


def test_json_nested_without_end_is_refused(cli):
    Path("model.json").write_text("[" * 1_000_000)
    assert "nested too deeply" in cli("ask", "model.json", "/why").err


def test_a_state_past_its_limit_is_refused(loans):
    with pytest.raises(InputError, match=f"limit of {limits.STATE_ITEMS:,}"):
        loans.resumed({"version": 1, "only": ["amount"] * limits.STATE_ITEMS})
