"""The lender demo in the terminal app, on the page and behind the action server."""

import json
import os
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

from test_app import app_on, ask, settled, shown

from whyrisk.chat.shells.tui.bars import CaseBar

TOKEN = "a-test-token"


async def test_the_app_heads_a_case_with_its_outcome_and_asks_why_of_a_rule():
    async with (app := app_on("lender", case=1490)).run_test(size=(140, 40)) as pilot:
        await settled(pilot)
        assert "declined · risk 5.7% · version autumn" in str(app.query_one(CaseBar).content)
        await pilot.press("f3", "down", "enter")
        await settled(pilot)
        assert "Rule “stretched” (code P4) declines it" in shown(app)[-1]
        await pilot.press("escape")
        await ask(pilot, "/open 1010")
        assert "declined by a person · score 466 · version spring" in str(app.query_one(CaseBar).content)


@contextmanager
def served(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "whyrisk.chat", *map(str, arguments), "--port", str(port)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | {"WHYRISK_TOKEN": TOKEN}, **streams) as server:
        try:
            assert any(str(port) in line for line in server.stdout)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def test_the_page_shows_a_referral_and_its_rule():
    with served("chat", "lender", "--web", "--case", 1842) as url:
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        page = browser.open(f"{url}/?token={TOKEN}", timeout=60).read().decode()
    assert 'verdict level">Referred' in page and "Rule unverified" in page


def test_the_action_server_keeps_a_rule_in_its_state(tmp_path):
    with served("serve", "lender", "--log", tmp_path / "log.db") as url:
        state = None
        for text in ("/open 1168", "/why", "/why 1"):
            tracker = {"sender_id": "a", "slots": {"whyrisk_state": state}, "latest_message": {"text": text}}
            body = {"next_action": "action_whyrisk", "tracker": tracker, "domain": {}, "version": "3.6.0"}
            request = urllib.request.Request(f"{url}/webhook?token={TOKEN}", json.dumps(body).encode())
            reply = json.load(urllib.request.urlopen(request, timeout=60))
            [state] = (event["value"] for event in reply["events"] if event.get("name") == "whyrisk_state")
    assert "Rule “too_young” (code P1) declines it" in reply["responses"][0]["text"]
