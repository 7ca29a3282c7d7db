"""`chat --web` in Chromium, and over plain HTTP."""

import os
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import wraps

import pytest
from playwright.sync_api import expect
from serving import TOKEN, fetch

from whyrisk.chat import Conversation

PUBLIC = "https://desk.example.org"
WIDTHS = pytest.mark.parametrize("width", [1280, 375])


@pytest.fixture(scope="module")
def url(desk, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "whyrisk.chat", "chat", desk / "model.json", "--web", "--port", str(port)]
    flags = ["--cases", desk / "table.csv", "--agent", "desk-1", "--public-url", PUBLIC]
    flags += ["--letterhead", desk / "letterhead.yml", "--log", tmp_path_factory.mktemp("page") / "log.db"]
    with subprocess.Popen(
        [*command, *flags], env=os.environ | {"WHYRISK_TOKEN": TOKEN}, stdout=subprocess.PIPE
    ) as server:
        try:
            assert server.stdout.readline().decode() == f"Open {PUBLIC}/?token={TOKEN}\n"
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def high(desk):
    call = Conversation(desk / "model.json", cases=desk / "table.csv")
    return [turn.case for n in range(1, 40) if (turn := call.ask(f"/open A{n:04}")).risky]


def in_the_browser(test):
    return wraps(test)(lambda browser, **rest: browser(lambda chromium: test(chromium, **rest)))


@contextmanager
def opened(chromium, url, width=1280, **options):
    """Nothing may fail in the page, go to another host, or be wider than the window."""
    faults, permissions = [], ["clipboard-read", "clipboard-write"]
    with chromium.new_context(viewport={"width": width, "height": 720}, permissions=permissions, **options) as context:
        page = context.new_page()
        context.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.goto(f"{url}/?token={TOKEN}")
        yield page
        assert not faults and page.locator("html").bounding_box()["width"] <= width
        assert page.locator("html").evaluate("html => html.scrollWidth") <= width


def ask(page, text):
    count = page.locator("article").count()
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(count + 1, timeout=60_000)
    return page.locator("article").last


@WIDTHS
@in_the_browser
def test_a_call_by_keyboard_shows_whose_case_it_is_and_survives_a_reload(browser, url, high, width):
    with opened(browser, url, width) as page:
        heading = page.get_by_role("heading", level=1)
        expect(heading).to_have_text("No case open")
        ask(page, f"open {high[0]}")
        expect(page.get_by_role("banner")).to_contain_text(re.compile(f"{high[0]}.*high risk", re.S | re.I))
        chart = ask(page, "why?").get_by_role("img", name="Raises the risk")
        chart.scroll_into_view_if_needed()
        assert chart.evaluate("image => image.decode().then(() => image.width)") == (560 if width > 560 else 320)
        assert page.locator("img").count() == 1 and "For you" not in page.locator("#turns").inner_text()
        ask(page, "what if her income was 99,000")
        page.reload()
        assert TOKEN not in page.url and page.locator("article").count() == 3
        expect(heading).to_be_in_viewport()
        expect(page.get_by_role("banner")).to_contain_text(re.compile(f"{high[0]}.*Hypothetical", re.S))
        expect(page.locator(".changed")).to_contain_text(re.compile(r"99,000.*recorded"))
        assert "99,000" not in ask(page, "/show recorded").inner_text()
        page.keyboard.press("Shift+Tab")
        suggested = page.locator(":focus").inner_text()
        page.keyboard.press("Enter")
        expect(page.locator(".question").last).to_contain_text(suggested)


@in_the_browser
def test_copied_and_saved_text_names_its_case_and_typing_lands_in_the_input(browser, url, high):
    with opened(browser, url) as page:
        ask(page, f"open {high[0]}")
        words = ask(page, "what do I tell her?").locator("blockquote p").inner_text()
        page.get_by_role("button", name="Copy the words").click()
        expect(page.get_by_role("status")).to_have_text("Copied")
        page.locator(".question").first.click()
        page.keyboard.press("Control+v")
        page.keyboard.type("!")
        pasted = page.get_by_label("Your question").input_value()
        assert high[0] in pasted and high[1] not in pasted and pasted.endswith(f"{words}!")
        page.get_by_label("Your question").fill("")
        ask(page, f"open {high[1]}")
        with page.expect_download() as saved:
            page.get_by_role("link", name="Save the conversation").click()
        assert all(case in saved.value.path().read_text() for case in high[:2])


@in_the_browser
def test_the_notice_is_the_open_cases_or_none(browser, url, high):
    with opened(browser, url) as page:
        ask(page, f"open {high[0]}")
        ask(page, "write the notice")
        link = page.get_by_role("link", name="notice")
        address = f"{url}/{link.get_attribute('href')}"
        assert high[0] in page.request.get(address).text() and "Sample Street" in page.request.get(address).text()
        ask(page, f"open {high[1]}")
        assert not link.count() and page.request.get(address).status == 404
        ask(page, "/notice")
        assert page.request.get(address).status == 404


@pytest.mark.parametrize("has_scripts", [True, False])
@in_the_browser
def test_next_caller_folds_the_call_away_and_nothing_of_it_stays_live(browser, url, high, has_scripts):
    with opened(browser, url, java_script_enabled=has_scripts) as page:

        def send(text):
            page.get_by_label("Your question").fill(text)
            page.get_by_role("button", name="Ask", exact=True).click()
            expect(page.locator(".question").last).to_contain_text(text)

        send(f"/open {high[0]}\n/what_if income=99000\n/say\n/notice")
        labels = [high[0], *[f"{high[0]}, hypothetical"] * 2, f"{high[0]}, as recorded"]
        expect(page.locator(".whose")).to_have_text([f"Case {label}" for label in labels])
        address = f"{url}/{page.get_by_role('link', name='notice').get_attribute('href')}"
        assert page.request.get(address).status == 200
        if has_scripts:
            page.keyboard.press("F4")
        else:  # Alt+N. Playwright's own would lack the character that an access key goes by.
            alt_n = {"type": "keyDown", "modifiers": 1, "key": "n", "text": "n", "unmodifiedText": "n"}
            page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", alt_n)
        expect(page.get_by_role("heading", level=1)).to_have_text("No case open")
        expect(page.locator("summary")).to_have_text(f"Case {high[0]}: call ended")
        expect(page.locator("blockquote")).to_be_hidden()
        around = " ".join(page.locator("#case, aside, #next").all_inner_texts()) + page.title()
        assert not re.search(f"{high[0]}|Vex|Hypothetical|99,000|notice", around)
        page.locator("summary").press("Enter")
        expect(page.locator("blockquote")).to_be_visible()
        assert not page.locator("details button").count() and page.request.get(address).status == 404
        send("/reopen\n/notice")
        expect(page.get_by_role("banner")).to_contain_text("Hypothetical")
        assert page.get_by_role("link", name="notice").count() == 1 and page.request.get(address).status == 404


@in_the_browser
def test_a_script_is_copied_as_its_own_cases_and_not_while_the_caller_is_in_doubt(browser, url, high):
    with opened(browser, url) as page:
        ask(page, f"/open {high[0]}")
        page.get_by_label("Your question").fill(f"/say\n/open {high[1]}")
        page.keyboard.press("Enter")
        words = page.get_by_role("button", name="Copy the words")
        assert words.get_attribute("data-copy").startswith(f"Case {high[0]}\nRead aloud: “Application {high[0]}")
        ask(page, "/say")
        assert words.get_attribute("data-copy").startswith(f"Case {high[1]}\n")
        ask(page, "got okafr on the line why declined")
        assert not words.count()


@in_the_browser
def test_a_window_that_fell_behind_does_not_ask_about_a_case_it_does_not_show(browser, url, high):
    with opened(browser, url) as page:
        ask(page, f"open {high[0]}")
        (other := page.context.new_page()).goto(page.url)
        ask(other, f"open {high[1]}")
        ask(page, "why?")
        expect(page.get_by_role("alert")).to_contain_text("another window")
        expect(page.get_by_role("heading", level=1)).to_contain_text(high[1])
        expect(page.get_by_label("Your question")).to_have_value("why?")


@in_the_browser
def test_markup_stays_text_and_every_control_has_a_name(browser, url):
    with opened(browser, url) as page:
        assert (
            "<img src=x>" in ask(page, "/open <img src=x>").inner_text()
            and not page.locator("img:not(.chart img)").count()
        )
        ask(page, "/open A0001")
        outline = page.locator("body").aria_snapshot()
        assert all(f"- {role}" in outline for role in ("banner", "main", "log", "complementary", "search"))
        assert not re.search(r"- (button|link|textbox|img)(?! \")", outline)


@in_the_browser
def test_it_works_without_scripts(browser, url):
    with opened(browser, url, java_script_enabled=False) as page:
        page.get_by_label("Your question").fill("/open A0002")
        page.get_by_role("button", name="Ask", exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Case A0002, Will Okafor")


@pytest.mark.parametrize("route", ["/", "/notice", "/transcript", "/page.css", "/page.js", "/nowhere"])
def test_every_route_needs_the_token(url, route):
    assert [fetch(url + route, token=token).status for token in (None, "wrong")] == [401, 401]


def test_other_origins_are_refused_and_the_proxys_is_not(url):
    form = {"text": "/help"}
    assert fetch(url, form, Origin="http://example.org").status == fetch(url, Host="example.org").status == 403
    assert (
        fetch(url, form, Origin=PUBLIC).status == fetch(url, form, Origin=PUBLIC, Host="desk.example.org").status == 200
    )


def test_fifty_conversations_at_once_do_not_mix(url):
    def call(number):
        key = fetch(url).key
        for text in (f"/open A{number:04}", f"/what_if income={70_000 + number}", "/status"):
            page = fetch(f"{url}/?c={key}", {"text": text}).text
        return set(re.findall(r"\bA\d{4}\b", page)), f"70,{number:03}" in page

    with ThreadPoolExecutor(50) as threads:
        assert list(threads.map(call, range(1, 51))) == [({f"A{number:04}"}, True) for number in range(1, 51)]


@pytest.mark.parametrize("flags", [["--host", "192.0.2.1"], ["--public-url", PUBLIC]])
def test_no_token_is_for_loopback_alone(cli, flags):
    assert "loopback alone" in cli("chat", "loans", "--web", "--no-token", *flags).err


@in_the_browser
def test_each_table_is_saved_under_a_name_that_says_what_it_holds(browser, url):
    with opened(browser, url) as page:
        links, names = ask(page, "/performance where age>40").get_by_role("link", name="Save"), []
        for link in links.all():
            with page.expect_download() as saving:
                link.click()
            names.append(saving.value.suggested_filename)
        assert names == ["performance-where-age-over-40.csv", "calibration-where-age-over-40.csv"]
        assert saving.value.path().read_text().startswith("group,group_label,cases,mean_risk,bad_rate")


@in_the_browser
def test_a_row_leads_to_its_cases_and_on_to_a_case_and_stays_out_of_the_ended_call(browser, url, high):
    with opened(browser, url) as page:
        ask(page, f"/open {high[0]}")
        ask(page, "/rates by home").get_by_role("button", name="rented").click()
        expect(page.locator(".question").last).to_contain_text("/show where home=rented")
        listed = page.locator("article").last.locator("tbody button").last
        case = listed.inner_text()
        listed.press("Enter")
        expect(page.get_by_role("heading", level=1)).to_contain_text(case)
        assert page.locator("details.ended article").count() == 1 and not page.locator("details.ended .grid").count()
        expect(page.get_by_role("button", name="rented", exact=True)).to_be_visible()
