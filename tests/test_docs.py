"""The manual's examples: `console` and `pycon` blocks are run, and a block marked `file=NAME` is written first."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

from whyrisk.chat import conversation
from whyrisk.chat.commands.kinds import INTENTS
from whyrisk.models.base import limits
from whyrisk.models.causal import model

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples_in(page):
    return [block for block in BLOCK.findall(page.read_text("utf-8")) if block[0] in ("console", "pycon") or block[1]]


@pytest.mark.parametrize("page", filter(examples_in, PAGES), ids=lambda page: page.name)
def test_examples(page, cli):
    for folder in ("docs", "models"):
        Path(folder).symlink_to(ROOT / folder)
    names = {}
    for language, file, text in examples_in(page):
        if file:
            Path(file).parent.mkdir(exist_ok=True)
            Path(file).write_text(text, "utf-8")
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(text, names, page.name, str(page), 0)
            report = []
            doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(example, out=report.append, clear_globs=False)
            assert not report, "".join(report)
            names = example.globs
        else:
            for example in re.split(r"^\$ whyrisk ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
                command, _, expected = example.partition("\n")
                result = cli(*shlex.split(command))
                assert result.status == 0, result.err
                assert doctest.OutputChecker().check_output(expected, result.out, FLAGS), result.out


@pytest.mark.parametrize("module", [conversation, model])
def test_docstrings(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.+)", BLOCK.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors_in(target)), f"{file}#{anchor}"


def test_the_contents_list_every_page():
    contents = (ROOT / "docs" / "README.md").read_text("utf-8")
    assert [page.name for page in PAGES if page.name != "README.md" and f"({page.name})" not in contents] == []


def test_every_limit_and_intent_is_stated():
    stated, asked = ((ROOT / "docs" / name).read_text("utf-8") for name in ("limits.md", "questions.md"))
    for name, limit in vars(limits).items():
        if name.isupper():
            assert f"| {f'{limit >> 20:,} MiB' if name.endswith('BYTES') else f'{limit:,}'} |" in stated, name
    assert [intent for intent in INTENTS if f"`{intent}`" not in asked] == []
