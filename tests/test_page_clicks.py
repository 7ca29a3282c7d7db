"""The page's header, panels and links in Chromium, on slow and broken connections, and as axe judges them."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from serving import fetch, served
from test_page import WIDTHS, ask, in_the_browser, opened

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import store_of
from whyrisk.chat.dialogue.roles import User
from whyrisk.chat.store import users


@pytest.fixture(scope="module")
def url():
    with served(Conversation("loans", agent="desk-1", case=2)) as address:
        yield address


def assert_accessible(page):
    found = Axe().run(page).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")] == []


def clicked(page, target, **how):
    """The answer to a click."""
    count = page.locator("article").count()
    target.click(**how)
    expect(page.locator("article")).to_have_count(count + 1, timeout=60_000)
    return page.locator("article").last


def show(page, tab):
    if page.viewport_size["width"] < 800:
        page.get_by_role("radio", name=tab).check()


@pytest.mark.parametrize(("width", "theme", "has_scripts"), [(1280, "light", 1), (375, "dark", 1), (1280, "light", 0)])
@in_the_browser
def test_a_call_by_clicks(browser, url, width, theme, has_scripts):
    with opened(browser, url, width, color_scheme=theme, java_script_enabled=bool(has_scripts)) as page:
        banner = page.get_by_role("banner")
        for name in ("Save the conversation", "New"):
            expect(banner.get_by_role("link", name=name)).to_be_in_viewport(ratio=1)
        show(page, "Argument")
        node = page.get_by_role("button", name=re.compile("Loan duration.*48 months.*raises the risk, and is a reason"))
        expect(node).to_be_in_viewport()
        assert "duration" in clicked(page, node).locator(".answer").inner_text()
        assert page.locator(".suggestions button").count() == 4
        for suggestion in page.locator(".suggestions button").all()[: 4 if width > 800 else 1]:
            expect(suggestion).to_be_in_viewport(ratio=1)
        page.get_by_label("Your question").fill("/recourse")
        clicked(page, page.locator("#send"))
        clicked(page, page.get_by_role("button", name="Try 1"))
        expect(clicked(page, page.get_by_role("button", name="Try 2")).locator(".question")).to_be_in_viewport()
        expect(page.locator(".question").last).to_contain_text("Take back a what-if, then the result with the")
        assert page.locator("#scroller").bounding_box()["height"] > 0.6 * page.viewport_size["height"]
        expect(banner).to_contain_text(re.compile("Would be low risk 45.8%.*As recorded: high risk 61%", re.S))
        show(page, "Values")
        page.get_by_role("link", name="try another value for loan amount").click()
        page.get_by_role("textbox", name="Another value for loan amount").fill("2,000")
        if has_scripts:
            assert_accessible(page)
        assert "2,000 DM" in clicked(page, page.get_by_role("button", name="Try", exact=True)).inner_text()
        clicked(page, banner.get_by_role("button", name="Back to the record"))
        expect(banner).not_to_contain_text("Hypothetical")
        page.get_by_label("Find a case").fill("41")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Case 41")
        assert not page.locator(".option button").count()


@WIDTHS
@in_the_browser
def test_many_cases_get_their_panels_and_a_clipped_table_says_so(browser, url, width):
    with opened(browser, url, width, color_scheme="dark" if width > 800 else "light") as page:
        grid = ask(page, "/rates by job where age>30").locator(".grid")
        is_clipped, cue = grid.evaluate("e => [e.scrollWidth > e.clientWidth, getComputedStyle(e, '::before').content]")
        assert is_clipped == ("Scroll sideways" in cue) == (width == 375)
        expect(page.locator("#values")).to_contain_text("589 cases")
        page.get_by_label("Find a case").fill("high")
        page.keyboard.press("Enter")
        expect(page.get_by_role("group", name="Matching cases").get_by_role("button").first).to_be_focused()
        assert_accessible(page)
        page.keyboard.press("Escape")
        expect(page.get_by_role("group", name="Matching cases")).to_have_count(0)
        show(page, "Ask about them")
        assert "where age>30" in clicked(page, page.get_by_role("button", name="Loan purpose")).inner_text()


@WIDTHS
@in_the_browser
def test_a_chart_and_the_reading_are_in_view_and_a_list_goes_on_by_a_click(browser, url, width):
    with opened(browser, url, width) as page:
        for question in ("what is the Gini?", "what cut-off approves 70%?", "show the ROC curve", "any drift?"):
            answer = ask(page, question)
            expect(answer.locator(".reading")).to_be_in_viewport(ratio=1)
            expect(answer.get_by_role("img")).to_be_in_viewport(ratio=0.6 if width < 800 else 0.8)
        more = ask(page, "/show where age>60") and page.get_by_role("button", name="Show more")
        assert "from number 9" in clicked(page, more).inner_text() and more.count() == 1


@in_the_browser
def test_a_slow_question_stays_in_view_a_double_click_asks_once_and_up_recalls(browser, url):
    with opened(browser, url) as page:
        held = []
        page.route("**/?c=*", lambda route: held.append(route), times=1)
        (node := page.locator(".on-path .node").first).dblclick()
        node.click()
        expect(page.get_by_text('/why "financial')).to_be_in_viewport()
        assert not page.locator("article").count()
        held[0].continue_()
        expect(page.locator("article")).to_have_count(1)
        node.dispatch_event("click", {"detail": 2})  # The second click may also come after the answer.
        ask(page, "/decision")
        assert page.locator("article").count() == 2
        for key, text in [("Up", "/decision"), ("Up", "/why .fin"), ("Down", "/decision"), ("Down", "^$")]:
            page.keyboard.press(f"Arrow{key}")
            expect(page.get_by_label("Your question")).to_have_value(re.compile(text))


@in_the_browser
def test_a_lost_answer_is_fetched_again_and_its_question_counts_once(browser, url):
    with opened(browser, url) as page:

        def lose(route):
            route.fetch()
            route.abort()

        page.route("**/?c=*", lose, times=1)
        assert "4,951 DM" in ask(page, "/what_if amount-=1000").inner_text()
        page.route("**/?c=*", lose, times=2)
        page.keyboard.type("/what_if amount-=1000\n")
        expect(page.get_by_role("alert")).to_contain_text("did not arrive")
        assert "3,951 DM" in ask(page, "").inner_text() and page.locator("article").count() == 2
        expect(page.get_by_role("alert")).to_be_empty()


@in_the_browser
def test_a_notice_has_a_print_button_and_a_stale_link_a_way_back(browser, url):
    with opened(browser, url) as page:
        clicked(page, page.get_by_role("button", name="Write the notice"))
        page.get_by_label("Your question").focus()
        with page.expect_download() as saved:
            page.get_by_role("link", name="Save the conversation").click()
        assert saved.value.suggested_filename.startswith("whyrisk-case-2-")
        (notice := page.context.new_page()).goto(
            f"{url}/{page.get_by_role('link', name='notice').get_attribute('href')}"
        )
        notice.evaluate("window.print = () => document.title = 'printed'; 0")
        notice.get_by_role("button", name="Print").click()
        assert notice.title() == "printed"
        notice.emulate_media(media="print")
        expect(notice.get_by_role("button")).to_have_count(0)
        ask(page, "/open 5")
        assert notice.reload().status == 404
        assert_accessible(notice)
        notice.get_by_role("link", name="Back to the conversation").click()
        expect(notice.get_by_role("heading", level=1)).to_have_text("Case 5")


def test_the_search_lists_nothing_for_an_agent_and_no_name_for_an_analyst(desk, tmp_path):
    opening = Conversation(desk / "model.json", cases=desk / "table.csv", store=tmp_path / "store")
    with store_of(opening).writing() as database:
        tokens = {role: users.add(database, User(role, role)) for role in ("agent", "analyst", "supervisor")}
    with served(opening) as url:

        def found(role, search):
            key = fetch(url, token=tokens[role]).key
            page = fetch(f"{url}/?c={key}", {"search": search}, token=tokens[role]).text
            return sorted(set(re.findall(r"\bA\d{4}\b", page))), bool(re.search("Okafor|Mill Lane|Vex", page))

        assert found("supervisor", "Ann Lee")[0] == ["A0003", "A0004"] and found("supervisor", "high")[1]
        assert [found("agent", search) for search in ("Ann Lee", "A00", "high", "Will")] == [([], False)] * 4
        assert found("agent", "A0002") == found("agent", "0002") == found("agent", "will okafor") == (["A0002"], True)
        listed, has_names = found("analyst", "A000")
        assert len(listed) >= 9 and not has_names and "A0002" not in found("analyst", "okafor")[0]
