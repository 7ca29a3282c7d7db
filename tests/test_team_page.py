"""A team's pages in Chromium, and the manual's steps behind a real nginx."""

import base64
import json
import os
import re
import shlex
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect
from serving import MANUAL, fetch, free_port, nginx, served, turn
from test_page import in_the_browser

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import store_of
from whyrisk.chat.dialogue.roles import User
from whyrisk.chat.shells.web import server
from whyrisk.chat.store import users

CRM_PORT = free_port()
CRM = f"http://localhost:{CRM_PORT}"
"""To a browser, this is another site than 127.0.0.1."""


@pytest.fixture(scope="module")
def team(desk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    opening = Conversation(desk / "model.json", cases=desk / "table.csv", store=folder / "store", log=folder / "log")
    with store_of(opening).writing() as database:
        tokens = {role: users.add(database, User(f"the {role}", role)) for role in ("agent", "supervisor")}
    with served(opening, frame_origins=(CRM,)) as url:
        yield url, tokens


def sign_in(page, token):
    page.get_by_label("Your token").fill(token)
    page.get_by_role("button", name="Sign in").click()


@in_the_browser
def test_a_supervisor_signs_in_and_resolves_a_dispute(browser, team):
    url, tokens = team
    turn(url, tokens["agent"], "/dispute income=1234", case="A0002")
    with browser.new_context(viewport={"width": 375, "height": 720}) as context:
        (page := context.new_page()).goto(f"{url}/?case=A0002")
        sign_in(page, "wrong")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        sign_in(page, tokens["supervisor"])
        expect(page.locator("article")).to_contain_text(re.compile("Okafor.*the agent.*Open dispute 1", re.S))
        page.get_by_role("link", name="Disputes").click()
        page.get_by_role("link", name="Read its log").click()
        expect(page.locator(".question")).to_have_text(["/open A0002", "/dispute income=1234"])
        page.go_back()
        page.get_by_label("Note on dispute 1").fill("The payslips agree with the record.")
        assert page.locator("html").evaluate("html => html.scrollWidth") <= 375
        page.get_by_role("button", name="Resolve").click()
        page.get_by_role("link", name="Show the resolved ones").click()
        expect(page.locator("blockquote")).to_contain_text(re.compile("the supervisor.*payslips", re.S))
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading")).to_have_text("Sign in to whyrisk")


@in_the_browser
def test_only_the_named_site_can_frame_the_desk(browser, team, tmp_path):
    (url, tokens), other_port = team, free_port()
    frame = f"""default_type text/html; return 200 '<iframe src="{url}/?case=A0002" width=900 height=600></iframe>';"""
    site = f"server {{ listen 127.0.0.1:{CRM_PORT}; listen 127.0.0.1:{other_port}; {frame} }}"
    with nginx(tmp_path, site, CRM_PORT), browser.new_context() as context:
        (page := context.new_page()).goto(CRM)
        sign_in(desk := page.frame_locator("iframe"), tokens["agent"])
        expect(desk.get_by_role("heading", level=1)).to_have_text("Case A0002, Will Okafor")
        desk.get_by_role("button", name="Next caller").click()
        expect(desk.get_by_role("heading", level=1)).to_have_text("No case open")
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.goto(f"http://localhost:{other_port}")


@in_the_browser
def test_the_turns_that_a_script_is_sent_add_up_to_the_whole_page(browser, team):
    url, tokens = team
    texts = ["/about model", "/open A0005", "/why", "/say", "/decision", "bye", "/decision", "/say\n/open A0006"]
    texts += ["/close", "/status", "/status\n/open A0007\n/close", "/reopen", "/why", "/status", "/close"]
    both = """async () => [document, new DOMParser().parseFromString(await (await fetch("")).text(), "text/html")]
        .map((page) => page.getElementById("turns").innerHTML)"""
    with browser.new_context() as context:
        (page := context.new_page()).goto(f"{url}/?token={tokens['agent']}")
        for number, text in enumerate(texts, 1):
            page.get_by_label("Your question").fill(text)
            with page.expect_response(lambda response: response.request.method == "POST") as sent:
                page.keyboard.press("Enter")
            expect(page.locator("#ask [name=count]")).to_have_value(str(number))
            shown, whole = (re.sub(r">\s+<", "><", turns).strip() for turns in page.evaluate(both))
            assert shown == whole, text
        assert "A0005" in whole and "A0005" not in sent.value.text()


class Lender:
    """Follows the manual's `sh` blocks, with its addresses and paths moved to this machine."""

    def __init__(self, cli, postgres, monkeypatch, stack):
        address = re.fullmatch(r"postgresql://desk:(.+)@(.+)", postgres)
        self.ports = {port: free_port() for port in (8000, 8001, 8002, 443)}
        moved = {"the-password": address[1], "127.0.0.1:5432/whyrisk": address[2], "/etc/whyrisk": Path.cwd()}
        moved |= {str(port): here for port, here in self.ports.items()} | {"443": f"127.0.0.1:{self.ports[443]}"}
        self.text = re.sub("|".join(moved), lambda found: str(moved[found[0]]), MANUAL.read_text())
        self._cli, self._monkeypatch, self.urls = cli, monkeypatch, []

        def in_this_process(opening, access, _):
            port = access.port if access.port != 8000 else self.ports[8000] if self.urls else None
            self.urls.append(stack.enter_context(served(opening, **vars(access) | {"port": port})))

        monkeypatch.setattr(server, "serve_page", in_this_process)

    def block(self, step, language):
        return re.search(rf"^## {step}\..*?^```{language}\n(.*?)^```", self.text, re.S | re.M)[1]

    def follow(self, step):
        """What the step prints."""
        printed = ""
        for line in self.block(step, "sh").replace("\\\n", "").splitlines():
            name, line = re.fullmatch(r"(?:(\w+)=\$\()?(.+?)(?:\)| &)?", os.path.expandvars(line)).groups()
            match shlex.split(line):
                case ["whyrisk", *arguments]:
                    result = self._cli(*arguments)
                    assert result.status == 0, result.err
                    printed += result.out
                    self._monkeypatch.setenv(name or "UNUSED", result.out.strip())
                case ["curl", *arguments]:
                    printed += subprocess.check_output(["curl", "--noproxy", "*", *arguments], text=True)
                case ["export", *settings] | [*settings]:
                    for setting in settings:
                        self._monkeypatch.setenv(*setting.split("=", 1))
        return printed


def test_the_manual_from_a_laptop_to_two_servers_behind_nginx(cli, postgres, monkeypatch, tmp_path):
    with ExitStack() as stack:
        lender = Lender(cli, postgres, monkeypatch, stack)
        lender.follow(1)
        assert "ann\tagent\ncy\tanalyst\ndi\tsupervisor" in lender.follow(2)
        assert json.loads(lender.follow(3))["outcome"] == "declined"
        lender.follow(4)
        certificate = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out certificate.pem"
        )
        names = "-subj /CN=desk -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(["openssl", *certificate.split(), *names.split()], check=True, capture_output=True)
        Path("passwords").write_text("".join(f"{name}:{{PLAIN}}word\n" for name in ("Ann", "di", "eve")))
        stack.enter_context(nginx(tmp_path, lender.block(5, "nginx"), lender.ports[443]))
        proxy, trusting = f"https://127.0.0.1:{lender.ports[443]}", ssl.create_default_context(cafile="certificate.pem")

        def visit(name, path, form=None, **headers):
            headers |= {"Authorization": "Basic " + base64.b64encode(f"{name}:word".encode()).decode()}
            return fetch(proxy + path, form, None, context=trusting, Host="desk.example.org", **headers)

        key = visit("Ann", "/?case=1003").key
        for text in ("/dispute income", "/count"):
            page = visit("Ann", f"/?c={key}", {"text": text}, X_Remote_User="di", Origin="https://desk.example.org")
        assert "ann, agent" in page.text and "An agent works on one" in page.text and "Set-Cookie" not in page.headers
        assert "by ann" in visit("di", "/disputes").text and "1003" not in visit("di", f"/?c={key}").text
        assert [visit(name, "/log", X_Remote_User="di").status for name in ("Ann", "eve", "nobody")] == [403, 403, 401]
        naming, token = {"X-Remote-User": "di"}, os.environ["ANN"]
        assert turn(proxy, None, "/count", naming | {"context": trusting}).status == 401
        assert "An agent" in turn(proxy, token, "/count", naming | {"context": trusting}).json["answer"]
        for given in (None, "wrong"):
            assert fetch(lender.urls[-1], token=given, **naming).status == 401
        assert fetch(f"{proxy}/health", token=None, context=trusting).text == "ok"
        assert "The chain of 4 turns is intact" in lender.follow(6) and visit("Ann", "/").status == 403
