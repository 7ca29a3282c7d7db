"""A user's template that leaves out a fact which its answer needs stops the start."""

import re
from pathlib import Path

import pytest

import whyrisk.templates
from whyrisk.chat import Conversation
from whyrisk.chat.conversation import context_of
from whyrisk.models import InputError
from whyrisk.templates.renderer import Renderer

PACKS = Path(whyrisk.templates.__file__).parent / "packs"
FAULT = (PACKS / "default" / "fault.j2").read_text("utf-8")
SETTINGS = ("letterhead", "is_live", "has_reason_codes", "has_reason_texts", "formulas")


@pytest.fixture
def start(loans, tmp_path):
    """Makes a renderer from override files, given by their names without `.j2`."""
    resources = context_of(loans).resources

    def with_files(settings=(), **files):
        for name, text in files.items():
            (tmp_path / f"{name}.j2").write_text(text, "utf-8")
        facts = resources.template_facts() | dict.fromkeys(settings, True)
        return Renderer(resources.model, resources.cutoff, tmp_path, **facts)

    return with_files


@pytest.mark.parametrize("pack", ["default", "health"])
def test_a_copy_of_a_pack_is_accepted(start, pack):
    files = {path.stem: path.read_text("utf-8") for path in (PACKS / pack).iterdir()}
    assert start(SETTINGS * (pack == "default"), **files).render("social", variant="bye") == "Goodbye."


@pytest.mark.parametrize(
    "text",
    [
        "{# reason_code #}",
        "reason_code",
        "{{ 'reason_code' }}",
        "{% raw %}{{ reason_code }}{% endraw %}",
        "{{ my_reason_code }}",
        "{{ item.reason_code }}",
        "{% set reason_code = 1 %}",
        "{% needs reason_code %}",
        "{% include 'factors.j2' %}",
        "{{ phrases.entry(a, b) }}",
    ],
)
def test_a_mention_of_a_fact_is_no_use_of_it(start, text):
    with pytest.raises(InputError, match=r"factors\.j2 leaves out reason_code, which"):
        start(["has_reason_codes"], factors="{{ factors }}" + text)


@pytest.mark.parametrize(
    "files",
    [
        {"factors": "{{ reason_code(factors[0]) }}"},
        {"factors": "{{ factors[0] | reason_code }}"},
        {"factors": "{{ factors | map('reason_code') | first }}"},
        {"factors": "{% include '_a.j2' %}", "_a": "{% include '_b.j2' %}", "_b": "{{ reason_code(factors[0]) }}"},
        {"factors": "{% extends '_a.j2' %}", "_a": "{{ reason_code(factors[0]) }}"},
        {
            "factors": "{% from '_a.j2' import code %}{{ code(factors[0]) }}",
            "_a": "{% macro code(node) %}{{ reason_code(node) }}{% endmacro %}",
        },
        {
            "factors": "{{ phrases.code(factors[0]) }}",
            "phrases": "{% macro code(x) %}{{ inner(x) }}{% endmacro %}"
            "{% macro inner(x) %}{{ x | reason_code }}{% endmacro %}",
        },
    ],
)
def test_a_fact_may_be_read_in_any_way_that_jinja_has(start, files):
    assert start(["has_reason_codes"], **files).render("factors", factors=["age"]) == ""


@pytest.mark.parametrize("cause", re.findall(r'cause == "(\w+)"', FAULT)[:3])
def test_an_override_must_word_every_cause(start, cause):
    with pytest.raises(InputError, match=f'fault.j2 leaves out "{cause}", which'):
        start(fault=FAULT.replace(f'cause == "{cause}"', "false"))


def test_an_override_may_word_one_cause_and_leave_the_rest_to_the_default(start):
    renderer = start(fault='{% if cause == "no_cutoff" %}Ours.{% else %}{% include "default/fault.j2" %}{% endif %}')
    assert renderer.render("fault", cause="no_cutoff") == "Ours."
    assert renderer.render("fault", cause="which_case") == "Which case should I compare it with?"


def test_a_cause_that_cannot_arise_is_not_needed(start):
    assert start(fault=FAULT.replace('cause == "needs_weights"', "false")).render("fault", cause="no_cases")


def test_a_term_that_an_override_lacks_comes_from_the_default(start):
    renderer = start(terms='{% set case = "loan" %}')
    assert (renderer.term("case"), renderer.term("factor")) == ("loan", "factor")


def test_the_papers_templates_always_work(tmp_path):
    for path in [*PACKS.glob("default/r_*"), *PACKS.glob("default/why_*")]:
        assert "{% needs" not in path.read_text("utf-8")
        (tmp_path / path.name).write_text("Because.")
    assert Conversation("loans", templates=tmp_path).ask("/why").answer.startswith("Because.")
