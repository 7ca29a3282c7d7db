"""Charts: what they hold, against independent figures, and how the terminal and the page draw them."""

import html
import re
from xml.etree import ElementTree

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from serving import fetch, served, turn
from sklearn.calibration import calibration_curve
from sklearn.metrics import roc_auc_score, roc_curve
from test_app import app_on, ask, settled
from test_conformance import QUESTIONS, subject_of
from theirs import lending

from whyrisk.chat import Conversation
from whyrisk.chat.answers import charts
from whyrisk.chat.conversation import context_of, show_pictures
from whyrisk.chat.shells.tui import pictures as terminal
from whyrisk.chat.shells.tui.prompt import Prompt
from whyrisk.chat.shells.web import pictures as page_pictures
from whyrisk.models import CausalModel
from whyrisk.templates.pictures import axes, sizes, svg
from whyrisk.templates.pictures.kinds import Bar, BarChart, LineChart, Mark, Picture, Series

ODD = '<b x="1">$\\frac{$ [red]借款[/] &amp; </style>'


def pictured(conversation, question):
    show_pictures(conversation)
    answered = conversation.ask(question)
    [picture] = answered.pictures
    assert msgspec.json.decode(msgspec.json.encode(picture), type=Picture) == picture
    return picture, answered


def truths_and_risks(conversation):
    portfolio = context_of(conversation).resources.portfolio
    return portfolio.truths == 1, portfolio.risks


@pytest.fixture(scope="module")
def lender():
    return Conversation("lender")


def test_calibration_sets_predicted_against_observed_with_a_diagonal(loans):
    chart, _ = pictured(loans, "/performance")
    observed, predicted = calibration_curve(*truths_and_risks(loans), n_bins=10, strategy="quantile")
    diagonal, bands = chart.series
    assert np.allclose(bands.points, np.column_stack([predicted, observed]))
    assert chart.x.label.startswith("Predicted") and chart.y.label.startswith("Observed")
    assert chart.x.ticks == chart.y.ticks and diagonal.points == ((0, 0), (chart.x.high, chart.y.high))


def test_the_roc_curve_is_scikit_learns_and_the_cut_off_lies_on_it(loans):
    chart, answered = pictured(loans, "/performance roc")
    truths, risks = truths_and_risks(loans)
    theirs = set(zip(*np.round(roc_curve(truths, risks)[:2], 4), strict=True))
    assert len(chart.series[1].points) > 50 and set(chart.series[1].points) <= theirs
    assert [(row["false_positive_rate"], row["true_positive_rate"]) for row in answered.table] == [
        *chart.series[1].points
    ]
    assert (chart.marks[0].x, chart.marks[0].y) == ((risks[~truths] > 0.5).mean(), (risks[truths] > 0.5).mean())
    assert f"is {roc_auc_score(truths, risks):.3f}" in answered.answer
    rows = re.findall(r"\| +([\d.]+)% +\| +([\d.]+)% +\| +([\d.]+)% +\|", answered.answer)
    assert len(rows) == 5
    for cutoff, flagged, caught in np.array(rows, float) / 100:
        above = [np.mean(np.array(risks)[np.array(truths) == is_bad] > cutoff) for is_bad in (0, 1)]
        assert [flagged, caught] == pytest.approx(above, abs=0.0006)
    chart, answered = pictured(loans, "/performance roc by housing")
    assert [line.label[-6:-1] for line in chart.series[1:]] == [f"{row['auc']:.3f}" for row in answered.table]


def test_without_cases_the_roc_curve_is_the_stored_one(fitted):
    chart, _ = pictured(conversation := Conversation(fitted / "model.json"), "/performance roc")
    assert chart.series[1].points == context_of(conversation).scoring.training.validation.roc


def test_the_trade_off_marks_both_cut_offs(loans):
    chart, answered = pictured(loans, "/cutoff approve=70%")
    truths, risks = truths_and_risks(loans)
    for mark, cutoff in zip(chart.marks, (0.5, answered.table[0]["cutoff"]), strict=True):
        assert (mark.x, mark.y) == pytest.approx(((risks <= cutoff).mean(), truths[risks <= cutoff].mean()))
        assert (mark.x, mark.y) in chart.series[0].points and f"cut-off {100 * cutoff:g}%" in mark.label


def test_a_small_shift_is_drawn_small_on_a_scale_with_both_thresholds(loans):
    chart, answered = pictured(loans, "/drift")
    assert [mark.x for mark in chart.marks] == [0.1, 0.25] and chart.x.high > 0.25
    assert [bar.size for bar in chart.bars] == [row["psi"] for row in answered.table[: len(chart.bars)]]
    assert "■■" not in terminal.drawn(chart, 76).plain
    assert "■" * 20 in terminal.drawn(pictured(loans, "/drift where age>45")[0], 76).plain


@pytest.mark.parametrize(
    ("question", "key"),
    [("/rates by @month", "approval_rate"), ("/count by @quarter", "cases"), ("/total amount by @month", "total")],
)
def test_periods_are_lines(lender, question, key):
    chart, answered = pictured(lender.resumed(), question)
    names = dict(chart.x.ticks)
    assert [(names[x], y) for x, y in chart.series[0].points] == [(row["group"], row[key]) for row in answered.table]


def test_a_two_way_breakdown_by_month_has_a_line_for_each_group_whichever_comes_first(lender):
    chart, answered = pictured(lender.resumed(), "/rates by @month by housing")
    turned, _ = pictured(lender.resumed(), "/rates by housing by @month")
    drawn = sorted(y for line in chart.series for _, y in line.points)
    assert len(chart.series) == 3 and drawn == sorted(row["approval_rate"] for row in answered.table)
    assert {line.label: line.points for line in turned.series} == {line.label: line.points for line in chart.series}


def test_bars_give_the_figures_of_their_tables(lender):
    chart, answered = pictured(lender.resumed(), "/versus spring")
    moves = {f"{row['from']} → {row['to']}": str(row["cases"]) for row in answered.table if row["from"] != row["to"]}
    assert {bar.label: bar.figure for bar in chart.bars} == moves
    chart, answered = pictured(lender.resumed(), "/reasons")
    assert [bar.figure for bar in chart.bars] == [str(row["main"]) for row in answered.table[: len(chart.bars)]]


@pytest.mark.parametrize("kind", ["cam", "lightgbm", "scorecard", "causal"])
def test_an_effect_is_the_models_own_curve_with_the_applicant_and_the_cut_off(kind):
    subject = subject_of(kind)
    chart, answered = pictured(subject.opening.resumed(), '/effect "loan amount"')
    amounts, risks = np.transpose(chart.series[0].points)
    row = lending().query("ref == @subject.case")
    rows = pd.concat([row] * len(amounts), ignore_index=True).assign(**{"loan amount": amounts})
    assert len(amounts) > 30 and np.allclose(risks, subject.risks(rows), atol=subject.close)
    applicant, cutoff = chart.marks
    assert (applicant.x, applicant.y) == (row["loan amount"].item(), answered.risk)
    assert (cutoff.x, cutoff.y) == (None, context_of(subject.opening).resources.cutoff)


@pytest.mark.parametrize("kind", ["cam", "scorecard", "causal"])
def test_every_answer_of_every_kind_of_model_can_be_pictured(kind):
    pictures = []
    for question in QUESTIONS:
        show_pictures(conversation := subject_of(kind).opening.resumed())
        pictures += conversation.ask(question).pictures
    assert len(pictures) > 8
    for picture in set(pictures):
        assert not re.search(r"\b(nan|inf|None)\b", terminal.drawn(picture, 38).plain + picture.in_words)
        assert b"null" not in msgspec.json.encode(msgspec.structs.asdict(picture) | {"marks": ()})


def test_categories_are_bars_that_agree_with_what_ifs(loans):
    chart, answered = pictured(loans, "/effect housing")
    categories = context_of(loans).scoring.profiles["housing"].counts
    risks = [loans.resumed().ask(f'/what_if housing="{value}"').risk for value in categories]
    assert [bar.size for bar in chart.bars] == pytest.approx(sorted(risks, reverse=True))
    assert [bar.size for bar in chart.bars if bar.is_marked] == pytest.approx([answered.risk])
    assert chart.marks[0].x == 0.5


def test_a_missing_value_has_no_place_on_the_scale(fitted_chat):
    risk = fitted_chat.ask("/what_if income=missing").risk
    mark = pictured(fitted_chat, "/effect income")[0].marks[-1]
    assert (mark.x, mark.y) == (None, risk) and "missing" in mark.label


def test_only_a_shell_that_shows_pictures_works_them_out(loans, monkeypatch):
    monkeypatch.setattr(charts, "Sweep", None)
    assert not loans.ask("/effect amount").pictures
    with served(loans) as url:
        assert turn(url, "a-test-token", "/effect amount").status == 200
    with pytest.raises(TypeError):
        pictured(loans, "/effect amount")


def lettered(text, numbers=(-1.0, 2.0)):
    scale, marks = axes.from_zero(text, numbers), (Mark(text, x=numbers[0]),)
    bars = tuple(Bar(text, number, f"{number:.3g}") for number in numbers)
    line = Series(text, tuple((number, number) for number in numbers), "joined")
    return BarChart(text, scale, bars, marks), LineChart(text, scale, scale, (line,), text, marks)


@pytest.mark.parametrize("chart", lettered(ODD) + lettered("_under"))
def test_users_text_stays_text(chart):
    image = ElementTree.fromstring(svg.drawn(chart, sizes.WIDE))
    assert [node.text for node in image.iterfind(".//{*}text")].count(chart.title) == 4
    assert not image.findall(".//{*}b") and len(image.findall(".//{*}style")) == 1
    assert terminal.drawn(chart, 76).plain.count(chart.title) == 5


@settings(max_examples=30)
@given(
    st.text("ab 借[", min_size=1, max_size=90),
    st.lists(st.floats(-1e9, 1e9).map(lambda number: round(number, 4)), min_size=2, max_size=8),
    st.integers(34, 76),
)
def test_a_chart_holds_its_figures_and_fits_the_terminal(text, numbers, width):
    bars, lines = lettered(text, numbers)
    assert bars.x.low - 1e-6 <= min(*numbers, 0) <= max(*numbers, 0) <= bars.x.high + 1e-6
    assert all(bar.figure in terminal.drawn(bars, width).plain for bar in bars.bars)
    for chart in (bars, lines):
        assert max(map(cell_len, terminal.drawn(chart, width).plain.splitlines())) <= width


def test_a_bar_in_the_terminal_is_as_long_as_its_size_and_its_side_needs_no_colour():
    bars = (Bar("a", 4, "4", "risky"), Bar("b", 1, "1", "risky"), Bar("c", -2, "-2", "safe"))
    lines = terminal.drawn(BarChart("", axes.from_zero("", [4, -2]), bars), 66).plain.splitlines()
    assert [(line.count("■"), line.count("□")) for line in lines[:3]] == [(40, 0), (10, 0), (0, 20)]


def test_a_point_on_a_curve_is_drawn_on_it_in_the_terminal():
    scale = axes.from_zero("", [1])
    for height in np.linspace(0, 1, 41).tolist():
        line, mark = Series("", ((0, height), (1, height))), Mark("", 0.5, height)
        drawing = terminal.drawn(LineChart("", scale, scale, (line,), "", (mark,)), 40).plain
        assert re.search("[⠁-⣿]◆[⠁-⣿]", drawing)


def test_a_causal_outcome_that_is_no_risk_is_drawn_in_its_own_terms():
    variables = {"size": {"domain": {"min": 0, "max": 20, "step": 1}}, "town": {"domain": ["a", "b"]}}
    variables["price"] = {"domain": {"min": 0, "max": 99}, "parents": ["size", "town"]}
    variables["price"]["mechanism"] = lambda size, town: 2 * size + 10 * (town == "b")
    cases = pd.DataFrame({"id": ["x"], "size": [4], "town": ["a"]})
    conversation = Conversation(CausalModel(variables, "price"), cases=cases, case="x")
    curve, bars = (pictured(conversation, f"/effect {name}")[0] for name in ("size", "town"))
    assert curve.series[0].points == tuple((size, 2 * size) for size in range(21))
    assert (curve.marks[0].x, curve.marks[0].y) == (4, 8)
    assert [(bar.label, bar.figure) for bar in bars.bars] == [("a (now)", "8"), ("b", "18")]


async def test_the_app_draws_at_40_columns_without_colour(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with app_on().run_test(size=(40, 40)) as pilot:
        await settled(pilot)
        pilot.app.query_one(Prompt).text = "/effect duration"
        await ask(pilot, "")
        drawing = pilot.app.query_one(terminal.Drawing)
        lines = [strip.text for strip in drawing.render_lines(drawing.region.reset_offset)]
    assert sum("◆" in line for line in lines) == 2 and "Cut-off: 50%" in lines[-1]


def images_in(page):
    return [html.unescape(address) for address in re.findall(r'<img [^>]*src="(picture[^"]+)"', page)]


def test_the_page_draws_after_the_answer_for_its_owner_alone_and_after_a_restart(tmp_path, monkeypatch):
    opening = Conversation("loans", store=tmp_path / "store.db")
    with served(opening) as url, monkeypatch.context() as patch:
        patch.setattr(page_pictures, "_drawn", None)  # An answer needs no drawing.
        key = fetch(url).key
        page = fetch(f"{url}/?c={key}", {"text": "/effect duration"}).text
    curve, *side = images_in(page)
    assert "This case: 61%, at 48 months. Cut-off: 50%." in page
    with served(Conversation("loans", store=tmp_path / "store.db")) as url:
        image = fetch(f"{url}/{curve}")
        assert image.headers.get_content_type() == "image/svg+xml" and "Cut-off: 50%" in image.text
        assert "default-src 'none'" in image.headers["Content-Security-Policy"]
        assert "unsafe-inline" not in fetch(url).headers["Content-Security-Policy"]
        assert fetch(f"{url}/{curve}", token="").status == 401
        assert fetch(f"{url}/{curve.replace(key, fetch(url).key)}").status == 404
        assert all(fetch(f"{url}/{address}").status == 200 for address in side)
        fetch(f"{url}/?c={key}", {"text": "/open 5"})
        assert all(fetch(f"{url}/{address}").status == 404 for address in side)


def test_the_drawing_process_is_started_again_if_it_dies():
    painter, chart = page_pictures._Painter(), lettered("a")[0]
    painter.drawn(chart, sizes.NARROW)
    with painter._process as first:
        first.kill()
    assert painter.drawn(chart, sizes.NARROW) == svg.drawn(chart, sizes.NARROW)
    with painter._process as second:  # To close its input ends it.
        assert second is not first


@pytest.mark.parametrize("rate", ["bad", "decline", "approval"])
def test_the_bars_show_the_rate_that_was_asked_for(loans, rate):
    chart, answered = pictured(loans, f"{rate} rate by housing")
    assert [bar.size for bar in chart.bars] == [row[f"{rate}_rate"] for row in answered.table]
    assert chart.title.startswith(f"{rate.capitalize()} rate")
