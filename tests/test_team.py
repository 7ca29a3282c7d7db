"""A desk for a team: users, the store, the API and the supervisor's pages, on two servers that share a store."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
import schemathesis
import sqlalchemy as sql
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance
from serving import TOKEN, fetch, served, turn

from whyrisk.chat import Conversation
from whyrisk.chat.conversation import log_of, store_of
from whyrisk.chat.dialogue.roles import User
from whyrisk.chat.logs.finding import turns_in
from whyrisk.chat.logs.writing import Log
from whyrisk.chat.shells.web.desk import Desk
from whyrisk.chat.store import schema, users
from whyrisk.chat.store.database import open_store
from whyrisk.models import InputError
from whyrisk.models.base import limits

ROLES = {"ann": "agent", "bo": "agent", "cy": "analyst", "di": "supervisor"}


@dataclass
class Team:
    opening: Conversation
    url: str
    other_url: str
    tokens: dict[str, str]

    def add(self, name, role="agent"):
        with store_of(self.opening).writing() as database:
            self.tokens[name] = users.add(database, User(name, role))

    def ask(self, name, text, url=None, **fields):
        return turn(url or self.url, self.tokens[name], text, **fields)

    def page(self, name, path="/", form=None, url=None):
        return fetch((url or self.url) + path, form, self.tokens[name])

    def logged(self, **wanted):
        return [found.entry for found in turns_in(log_of(self.opening).place, **wanted)]

    def rows(self, table):
        with store_of(self.opening).reading() as database:
            return database.execute(sql.select(table)).all()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def team(request, desk, tmp_path_factory):
    """With SQLite, the cases are in a database too."""
    folder, options = tmp_path_factory.mktemp("team"), {"cases": pd.read_csv(desk / "table.csv").head(200)}
    if request.param == "sqlite":
        with closing(sqlite3.connect(folder / "cases.db")) as database:
            options["cases"].to_sql("cases", database, index=False)
        options = {"cases": f"sqlite:///{folder}/cases.db", "query": "SELECT * FROM cases"}
        options |= {"store": folder / "store.db", "log": folder / "log.db"}
    else:
        options |= dict.fromkeys(("store", "log"), request.getfixturevalue("server").new_database())
    opening = Conversation(desk / "model.json", **options)
    with served(opening) as url, served(opening) as other_url:
        team = Team(opening, url, other_url, {})
        for name, role in ROLES.items():
            team.add(name, role)
        yield team


on_sqlite = pytest.mark.parametrize("team", ["sqlite"], indirect=True)


def test_users_are_added_listed_and_removed(cli):
    added = cli("users", "add", "ann", "--role", "agent", "--store", "desk.db")
    [token] = added.out.splitlines()
    assert len(token) > 40 and token.encode() not in Path("desk.db").read_bytes()
    assert Path("desk.db").stat().st_mode & 0o077 == 0
    assert "a user already" in cli("users", "add", "Ann", "--role", "analyst", "--store", "desk.db").err
    assert "printable" in cli("users", "add", "a\nb", "--role", "agent", "--store", "desk.db").err
    assert cli("users", "list", "--store", "desk.db").out == "ann\tagent\n"
    assert "'ann'" in cli("users", "remove", "anne", "--store", "desk.db").err
    assert cli("users", "remove", "ann", "--store", "desk.db").status == 0
    assert cli("users", "list", "--store", "desk.db").out == ""
    assert cli("users", "add", "ann", "--role", "analyst", "--store", "desk.db").out != added.out
    assert cli("users", "list", "--store", "other.db").status == 2 and not Path("other.db").exists()


def test_what_is_no_store_of_this_version_is_refused_and_left_alone(tmp_path):
    Log(tmp_path / "log.db")
    (tmp_path / "table.csv").write_text("a,b\n" * 100)
    with open_store(tmp_path / "newer.db").writing() as database:
        database.execute(schema.versions.update().values(version=2))
    for name, cause in (("log.db", "not a whyrisk store"), ("table.csv", "not a database"), ("newer.db", "Upgrade")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=cause):
            open_store(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_the_log_names_whoever_asked(team):
    for name in ROLES:
        assert team.ask(name, "/why", case="A0010").json["case"] == "A0010"
    assert [entry.agent for entry in team.logged(case="A0010")] == list(ROLES)


def test_a_removed_user_is_refused_at_once_and_the_servers_token_opens_nothing(team):
    team.add("ed", "supervisor")
    first, token = team.page("ed", "/?case=A0002"), team.tokens["ed"]
    cookie = first.headers["Set-Cookie"].partition(";")[0]
    assert token not in cookie and fetch(team.url, token=None, Cookie=cookie).status == 200
    with store_of(team.opening).writing() as database:
        users.remove(database, "ed")
    team.add("ed", "analyst")
    for url in (team.url, team.other_url):
        assert fetch(url, token=None, Cookie=cookie).status == turn(url, token, "/why").status == 401
        assert fetch(url).status == turn(url, TOKEN, "/why").status == 401
    assert "Okafor" in first.text and "Okafor" not in team.page("ed", f"/?c={first.key}").text
    for row in team.rows(schema.users):
        assert fetch(team.url, token=None, Cookie=f"{cookie.partition('=')[0]}={row.token_hash}").status == 401


def test_a_conversation_goes_on_at_any_server_and_is_nobody_elses(team):
    key = team.page("di", "/?case=A0011").key
    for text, url in (("/what_if income=77123", team.other_url), ("/count by home\n/notice", team.url)):
        team.page("di", f"/?c={key}", {"text": text}, url)
    assert all(words in team.page("di", f"/?c={key}", url=team.other_url).text for words in ("77,123", "Hypothetical"))
    paths = [f"/transcript?c={key}", f"/table?c={key}&part=2-0"]
    assert [team.page("di", path).status for path in paths] == [200, 200]
    team.add("fay", "supervisor")
    for name in ("ann", "cy", "fay"):
        assert [team.page(name, path).status for path in (*paths, f"/notice?c={key}")] == [404] * 3
        for page in (team.page(name, f"/?c={key}"), team.page(name, f"/?c={key}", {"text": "/status"})):
            assert "A0011" not in page.text and "no longer held" in page.text and page.key != key


def test_opening_a_case_tells_of_earlier_calls_and_open_disputes_until_they_are_resolved(team):
    assert "earlier call" not in team.ask("ann", "/dispute income=1234", case="A0012").json["answer"]
    told = team.ask("bo", "/open a0012", team.other_url).json["answer"]
    assert "1 earlier call about case A0012: ann" in told and "Open dispute" in told and "1,234" in told
    assert "ann" not in team.ask("cy", "/open A0012").json["answer"].split()
    assert "dispute" not in team.ask("bo", "/open A0013").json["answer"]
    [dispute] = [row for row in team.rows(schema.disputes) if row.case_id == "A0012"]
    form = {"number": dispute.number, "note": "Payslips <b>seen</b>"}
    for name in ("ann", "cy"):
        assert [team.page(name, *route).status for route in (["/log"], ["/disputes"], ["/disputes", form])] == [403] * 3
    assert "1,234" in team.page("di", "/disputes").text
    assert team.page("di", "/disputes", form | {"note": " "}).status == 400
    assert "1,234" not in team.page("di", "/disputes", form).text
    assert team.page("di", "/disputes", form | {"note": "again"}).status == 409
    assert "Payslips &lt;b&gt;seen" in team.page("di", "/disputes?resolved&case=a0012").text
    told = team.ask("di", "", case="A0012").json["answer"]
    assert "2 earlier calls" in told and "dispute" not in told


def test_an_id_without_its_prefix_is_found_everywhere(team):
    assert team.ask("ann", "/dispute income=4567", case="0060").json["case"] == "A0060"
    assert "Opened case A0060" in team.page("ann", "/?case=0060").text
    assert "4,567" in team.page("di", "/disputes?case=0060").text and "4567" in team.page("di", "/log?case=0060").text


def test_a_token_of_no_user_is_not_sent_to_a_printed_link(team):
    assert "a current user's token" in turn(team.url, "removed", "/why").json["error"]


def test_a_supervisor_reads_the_log_by_case_or_agent(team):
    team.ask("ann", "/what_if income=11111", case="A0014")
    team.ask("bo", "/what_if income=22222", case="A0014")
    team.ask("bo", "/what_if income=33333", case="A0015")
    for query, wanted in (("case=a0014", "12"), ("agent=BO", "23"), ("agent=bo&case=A0014", "2"), ("before=x", "")):
        page = team.page("di", f"/log?{query}").text
        assert "".join(digit for digit in "123" if f"income={digit * 5}" in page) == wanted


def test_all_that_the_store_holds_of_a_case_is_found_by_its_id(team):
    earlier = {row.key for row in team.rows(schema.conversations)}
    key = team.page("di", "/?case=A0016").key
    team.page("di", f"/?c={key}", {"text": "/compare A0017\n/dispute age\n/open A0018\n/show riskiest 3"})
    team.ask("ann", "/say", case="A0017", request_id="about-17")
    mentioned = {(row.conversation, row.case_id) for row in team.rows(schema.mentions)}
    held = [(row.conversation, row.content) for row in team.rows(schema.turns)]
    held += [(row.key, row.state) for row in team.rows(schema.conversations)]
    ids = [f"A{number:04}" for number in range(1, 201)]
    found = {(key, case) for key, text in held for case in ids if case in text and key not in earlier}
    assert len(found) >= 7 and found <= mentioned
    assert not any(case in row.message for row in team.rows(schema.disputes) for case in ids if case != row.case_id)


def test_a_repeated_request_is_carried_out_once_even_at_two_servers_at_once(team):
    def ask(url):
        return team.ask("ann", "/dispute age", url, case="A0020", request_id="1").text

    with ThreadPoolExecutor(4) as threads:
        replies = [*threads.map(ask, [team.url, team.other_url] * 2), ask(team.url)]
    assert len(set(replies)) == len(team.logged(case="A0020")) == 1
    assert [row.case_id for row in team.rows(schema.disputes)].count("A0020") == 1
    assert team.ask("ann", "/dispute age", case="A0021", request_id="1").status == 409
    assert team.ask("bo", "/why", case="A0021", request_id="1").json["case"] == "A0021"


def test_a_form_that_is_sent_twice_is_carried_out_once(team):
    path, form = f"/?c={team.page('ann', '/?case=A0022').key}", {"text": "/what_if income+=1000", "count": 1}
    with ThreadPoolExecutor(4) as threads:
        pages = list(threads.map(lambda url: team.page("ann", path, form, url), [team.url, team.other_url] * 2))
    assert {(page.status, page.text.count("<article")) for page in pages} == {(200, 2)}
    assert team.page("ann", path, form | {"text": "/why"}).status == 409 and len(team.logged(case="A0022")) == 2


@pytest.mark.parametrize(("is_logged", "case"), [(True, "A0023"), (False, "A0024")])
def test_a_turn_that_is_cut_short_around_the_log_is_retried_without_loss_or_repeat(team, monkeypatch, is_logged, case):
    def dying(*arguments):
        if is_logged:
            append(*arguments)
        raise InputError("the server died.")

    append, question = Log.append, {"text": "/dispute age", "case": case, "request_id": case}
    with monkeypatch.context() as patch:
        patch.setattr(Log, "append", dying)
        assert team.ask("ann", **question).status == 503
    assert case not in [row.case_id for row in (*team.rows(schema.disputes), *team.rows(schema.calls))]
    answer = team.ask("ann", url=team.other_url, **question).json["answer"]
    assert [entry.answer for entry in team.logged(case=case)] == [answer]
    assert [row.case_id for row in team.rows(schema.disputes)].count(case) == 1


def test_idle_conversations_expire_and_so_do_a_users_oldest(team, monkeypatch):
    idle, *used = (team.page("bo", f"/?case=A003{number}").key for number in range(4))
    with store_of(team.opening).writing() as database:
        long_ago = datetime.now(UTC) - timedelta(hours=limits.IDLE_HOURS, minutes=1)
        database.execute(schema.conversations.update().where(schema.conversations.c.key == idle).values(used=long_ago))
    for most, kept in ((limits.CONVERSATIONS, used), (2, used[1:])):
        monkeypatch.setattr(limits, "CONVERSATIONS", most)
        Desk(team.opening, print).expire()
        for table in (schema.turns, schema.mentions):
            assert {row.conversation for row in team.rows(table)} & {idle, *used} == set(kept)


def test_the_api_follows_a_call_as_python_does(team, desk):
    chat, state = Conversation(desk / "model.json", cases=desk / "table.csv", agent="ann"), None
    for text in ("/open A0040", "/what_if income=5000", "what if she earned 90k", "/undo", "/say", "/close"):
        reply, wanted = team.ask("ann", text, state=state).json, json.loads(json.dumps(chat.ask(text).to_json()))
        state = reply.pop("state")
        assert reply | {"seconds": 0} == wanted | {"seconds": 0} and "as_opened" not in json.dumps(state)


def test_a_case_beside_the_text_is_the_one_that_is_answered_about(team):
    state = team.ask("ann", "/what_if income=5000", case="A0041").json["state"]
    same, other, unknown = (team.ask("ann", "/say", case=case, state=state).json for case in ("a0041", "A0042", 7))
    assert same["hypothetical"] and not other["hypothetical"] and {part["case"] for part in other["parts"]} == {"A0042"}
    assert unknown["case"] is None and "There is no case 7" in unknown["answer"] and "aloud" not in unknown["answer"]
    assert "Opened" not in team.page("ann", "/?case=A0041%0A/dispute").text


def test_a_clients_state_cannot_supply_a_recorded_cases_values(team):
    honest = team.ask("ann", "/show income", case="A0043").json
    forged = {"values": {"income": 1.0}, "name": "Mallory"}
    offer = {"text": "", "changed": ["as_opened"], "before": {"version": 3, "as_opened": forged}}
    for fields, text in (({"as_opened": forged, "case": "a0043"}, ""), ({"offer": offer}, "/other none\n")):
        reply = team.ask("ann", f"{text}/show income", state=honest["state"] | fields).json
        assert (reply["case"], reply["risk"]) == ("A0043", honest["risk"]) and "Mallory" not in json.dumps(reply)
    typed = [{"feature": "income", "op": "set", "value": 1}]
    for fields in ({"typed": typed}, {"case": "A9999"}, {"version": 9}, {"focus": "x"}, {"role": "supervisor"}):
        assert team.ask("ann", "/notice", state=honest["state"] | fields).status == 400


@on_sqlite
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"\xff",
        b"[]",
        b'{"text": 1}',
        b'{"text": ""}',
        b'{"text": "\\ud800"}',
        b'{"text": "a", "role": 1}',
        b"[" * 9999,
    ],
    ids=lambda body: repr(body[:24]),
)
def test_a_bad_request_is_told_why(team, body):
    reply = fetch(f"{team.url}/api/turns", token=team.tokens["ann"], body=body)
    assert reply.status == 400 and "the request" in reply.json["error"]


def test_odd_text_is_stored_and_shown(team):
    key = team.page("di", "/?case=%00").key
    assert team.page("di", f"/?c={key}", {"text": "/open A0045\n/dispute\n/open \0é😀"}).status == 200
    assert team.ask("di", "/open \0", request_id="\0").status == 200
    assert {team.page("di", f"/{page}?c=%00&agent=%00").status for page in ("", "log", "disputes")} == {200}


@on_sqlite
def test_size_and_rate_are_limited_for_each_user(team, monkeypatch):
    too_long = {"Content-Length": str(limits.PAGE_REQUEST_BYTES + 1)}  # It is refused before its body is sent.
    assert team.ask("ann", "/why", headers=too_long).status == 413
    assert team.ask("ann", "a" * (limits.QUESTION_CHARACTERS + 1)).status == 400
    assert team.ask("ann", "/why", headers={"Content-Encoding": "gzip"}).status == 400
    monkeypatch.setattr(limits, "REQUESTS_A_MINUTE", 3)
    team.add("gus")
    replies = [team.ask("gus", "/status") for _ in range(4)]
    assert [reply.status for reply in replies] == [200, 200, 200, 429] and len(team.logged(agent="gus")) == 3
    assert 0 < int(replies[-1].headers["Retry-After"]) <= 20 and team.ask("bo", "/status").status == 200


@on_sqlite
def test_health_needs_no_token_and_the_description_does(team):
    assert fetch(f"{team.url}/health", token=None, Host="10.0.0.7").text == "ok"
    assert fetch(f"{team.url}/api/openapi.json", token=None).status == 401


def test_without_users_the_one_token_works_and_a_proxy_names_agents(loans):
    with served(loans) as url, served(loans, user_header="X-User") as behind_a_proxy:
        assert "1,000" in turn(url, TOKEN, "/count", {"X-User": "ann"}).json["answer"]
        assert "An agent" in turn(behind_a_proxy, TOKEN, "/count", {"X-User": "ann"}).json["answer"]
        assert "Set-Cookie" not in fetch(behind_a_proxy, X_User="ann").headers
        assert fetch(behind_a_proxy).status == fetch(behind_a_proxy, token=None, X_User="ann").status == 401


@pytest.mark.parametrize("team", ["postgresql"], indirect=True)
def test_schemathesis_finds_no_server_error_and_the_description_is_true(team, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_A_MINUTE", 10**6)
    team.add("hal", "supervisor")
    api = schemathesis.openapi.from_dict(team.page("hal", "/api/openapi.json").json)
    api.validate()
    asking, checks = (
        api["/api/turns"]["POST"],
        [not_a_server_error, status_code_conformance, response_schema_conformance],
    )
    sending = {"base_url": team.url, "headers": {"Authorization": f"Bearer {team.tokens['hal']}"}, "checks": checks}

    @settings(max_examples=settings().max_examples // 4)
    @given(asking.as_strategy() | asking.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE))
    def fuzz(case):
        case.call_and_validate(**sending)

    fuzz()
    for text in ("/why\n/recourse\n/edges\n/notice", "/rates by home", "what if she earned 90k"):
        body = {"text": text, "case": "A0001"}
        assert asking.Case(body=body, media_type="application/json").call_and_validate(**sending).status_code == 200
