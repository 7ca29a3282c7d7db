"""`whyrisk mcp`, through the SDK's client."""

import json
import os
import re
import sys
from functools import cache
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from mcp import Client, ClientSession, StdioServerParameters, stdio_client

from whyrisk.chat import Conversation
from whyrisk.chat.commands.kinds import KINDS
from whyrisk.chat.conversation import context_of, without_a_case
from whyrisk.chat.shells.mcp.parameters import schemas
from whyrisk.chat.shells.mcp.server import server_for
from whyrisk.models.loading import demo_cases

IN_THE_MANUAL = json.loads(re.findall(r'{"name".*', (Path(__file__).parents[1] / "docs/mcp.md").read_text())[0])


@cache
def opening(model, role, **options):
    return Conversation(model, role=role, **options)


def client(model, role, **options):
    return Client(server_for(opening(model, role, **options)), raise_exceptions=True)


def clause(column, op, value):
    return {"column": column, "op": op, "value": value}


def text_of(result):
    return result.content[0].text


async def test_over_stdio_it_answers_as_the_command_line_does_and_logs_as_an_agent(cli, tmp_path):
    program = ["-m", "whyrisk.chat", "mcp", "loans"]
    parameters, faults = StdioServerParameters(command=sys.executable, args=program, env=dict(os.environ)), []

    async def note(message):
        faults.extend([message] * isinstance(message, Exception))

    with (tmp_path / "errors").open("w") as errors:
        async with (
            stdio_client(parameters, errors) as streams,
            ClientSession(*streams, message_handler=note) as session,
        ):
            assert "duration" in (await session.initialize()).instructions
            names = {tool.name for tool in (await session.list_tools()).tools}
            supposed = await session.call_tool("what_if", IN_THE_MANUAL["arguments"])
            why = await session.call_tool("why", {"case": "30"})
    assert {"why", "say", "notice", "dispute", "recourse"} <= names and not faults
    assert not names & {"open", "close", "undo", "reset", "other", "more", "status", "count", "compare"}
    [expected] = cli("ask", "loans", "--case", 30, "/why", "--agent", "x", "--log", "other.db", "--json").turns
    assert why.structured_content | {"seconds": 0} == expected | {"seconds": 0} and text_of(why) == expected["answer"]
    assert supposed.structured_content["hypothetical"] and not why.structured_content["hypothetical"]
    logged = cli("log", "export", "data/whyrisk/logs", "--agent", "mcp", "--case", 30).turns
    assert [(turn["role"], turn["answer"]) for turn in logged] == [("agent", text_of(r)) for r in (supposed, why)]
    assert cli("log", "verify", "data/whyrisk/logs", "--model", "loans").status == 0


async def test_an_agent_is_offered_only_the_question_on_true_outcomes_that_it_may_ask():
    async with client("loans", "agent") as session:
        names = {tool.name for tool in (await session.list_tools()).tools}
        outcome = await session.call_tool("labels", {"case": 30})
    assert not names & {"performance", "mistakes"}
    assert text_of(outcome) == opening("loans", "agent").resumed().ask("/labels own", 30).answer
    assert not outcome.is_error


YOUNG, SHORT = clause("age", "<", 25), clause("duration", "set", 12)
CALLS = [
    ("decision", {"case": 1003, "where": [], "by": None}, "/decision"),
    ("decision", {}, "/decision all"),
    ("why", {"case": 1002, "changes": [clause("amount", "add", -500)], "top": 2}, "/what_if amount-=500\n/why top 2"),
    ("what_if", {"case": 1002, "changes": [clause("amount", "scale", 1.125)]}, "/what_if amount*=1.1250"),
    (
        "what_if",
        {"changes": [SHORT], "where": [clause("job", "=", "skilled")]},
        "/what_if duration=12 where job=skilled",
    ),
    ("effect", {"case": 1002, "columns": ["age"], "changes": [SHORT]}, "/what_if duration=12\n/effect age"),
    (
        "recourse",
        {"case": 1002, "exclude": ["duration"], "bounds": [clause("amount", ">=", 900)]},
        "/recourse not duration where amount>=900",
    ),
    ("compare", {"case": 1002, "other_case": 1003}, "/compare 1003"),
    ("dispute", {"case": 1002, "values": [{"column": "income", "value": 3000}]}, "/dispute income=3000"),
    ("labels", {"case": 1002}, "/labels own"),
    ("statistic", {"case": 1002, "columns": ["amount"], "where": [YOUNG]}, "/statistic own amount where age<25"),
    ("show", {"form": "riskiest", "top": 2, "skip": 1}, "/show riskiest top 2 after 1"),
    ("total", {"columns": ["amount"], "by": "@quarter", "by_2": "@outcome"}, "/total amount by @quarter by @outcome"),
    ("rates", {"by": "age", "bands": [{"column": "age", "at": [25, 62]}]}, "/rates by age at 25,62"),
    ("cutoff", {"form": "approve", "figure": 0.7}, "/cutoff approve=0.7"),
    ("versus", {"versions": ["spring"], "where": [YOUNG]}, "/versus spring where age<25"),
    ("versus", {"versions": ["spring"], "case": 1002}, "/versus spring own"),
    (
        "decision",
        {"new_case": [{"column": "age", "value": 30}, {"column": "telephone", "value": "yes"}]},
        "/open age=30 telephone=yes\n/decision",
    ),
]


async def test_arguments_become_the_commands_that_they_stand_for():
    async with client("lender", "supervisor") as assistant:
        for tool, arguments, message in CALLS:
            result = await assistant.call_tool(tool, arguments)
            assert not result.is_error, (tool, text_of(result))
            expected = without_a_case(opening("lender", "supervisor")).ask(message, case=arguments.get("case"))
            assert result.structured_content["commands"] == expected.commands


async def test_filters_count_what_pandas_counts():
    table = pd.read_csv(demo_cases("loans"))
    either = [clause("amount", ">", 5000), clause("duration", "<=", 6)]
    async with client("loans", "analyst") as assistant:
        result = await assistant.call_tool("count", {"where": [YOUNG], "where_any": either})
    assert f"are {((table.age < 25) & ((table.amount > 5000) | (table.duration <= 6))).sum()} cases" in text_of(result)


@pytest.mark.parametrize("model", ["lender", "pizzeria"])
async def test_every_question_is_a_tool_with_all_its_fields(model):
    async with client(model, "supervisor") as assistant:
        tools = {tool.name: tool for tool in (await assistant.list_tools()).tools}
        assert tools.keys() >= {intent for intent, kind in KINDS.items() if kind.is_question}
        for name, tool in tools.items():
            jsonschema.Draft202012Validator.check_schema(tool.input_schema)
            known = schemas(KINDS[name], context_of(opening(model, "supervisor")).resources, [])
            assert set(KINDS[name].__struct_fields__) <= {*known, "unit", "with_case"}
        about_one = {"case": 1002} if model == "lender" else {}
        assert (await assistant.call_tool("decision", about_one)).structured_content["commands"] == ["/decision"]


@pytest.mark.parametrize(
    "text",
    [
        "1003\n/dispute",
        '1003" \n/notice "',
        "1003 case 1004",
        "next",
        'x" where age>1 or job="skilled',
        '"',
        "\0",
        "=",
        "/count",
    ],
)
async def test_text_in_an_argument_stays_one_value(text):
    calls = [
        ("why", {"case": text}),
        ("compare", {"case": 1002, "other_case": text}),
        ("what_if", {"case": 1002, "changes": [clause("job", "set", text)]}),
        ("count", {"where": [clause("job", "=", text)]}),
        ("decision", {"new_case": [{"column": text, "value": text}]}),
    ]
    async with client("lender", "supervisor") as assistant:
        for tool, arguments in calls:
            result = await assistant.call_tool(tool, arguments)
            assert result.is_error and result.structured_content["commands"] in ([], ["/close"]), text_of(result)


@pytest.mark.parametrize(
    ("role", "tool", "arguments", "cause"),
    [
        ("agent", "count", {}, "for the role agent"),
        ("agent", "show", {"where": [YOUNG]}, "'where' was unexpected"),
        ("agent", "show", {"form": "riskiest"}, "'form' was unexpected"),
        ("agent", "why", {}, "case"),
        ("agent", "why", {"case": "A9999"}, "no case A9999"),
        ("agent", "why", {"case": "A0001", "columns": ["incom"]}, "'income'"),
        ("analyst", "notice", {"case": "A0001"}, "for the role analyst"),
        ("analyst", "show", {"case": "A0001", "columns": ["applicant"]}, "is not one of"),
        ("analyst", "why", {"case": "A0001", "where": [YOUNG]}, "only one of them"),
        ("analyst", "show", {"where": [YOUNG], "changes": [clause("term", "set", 12)]}, "no use for 'term'"),
        ("analyst", "rates", {"by": "term", "bands": [{"column": "age", "at": [30]}]}, "not grouped by it"),
    ],
)
async def test_a_call_that_cannot_be_answered_is_an_error_that_says_why(desk, role, tool, arguments, cause):
    async with client(desk / "model.json", role, cases=desk / "table.csv") as assistant:
        await assistant.call_tool("decision", {"case": "A0002"})
        result = await assistant.call_tool(tool, arguments)
    assert result.is_error and cause in text_of(result) and "A0002" not in text_of(result)


async def test_an_analyst_is_told_no_name(desk):
    async with client(desk / "model.json", "analyst", cases=desk / "table.csv") as assistant:
        results = [await assistant.call_tool(tool, {"case": "A0001"}) for tool in ("show", "why", "decision")]
        assert not any(result.is_error for result in results)
        assert "Lopez" not in str([results, await assistant.list_tools()])


async def test_no_answer_is_given_that_cannot_be_logged(tmp_path):
    async with client("pizzeria", "agent", log=(log := tmp_path / "log.db")) as assistant:
        log.chmod(0o400)
        result = await assistant.call_tool("decision", {})
    assert result.is_error and "read-only" in text_of(result) and result.structured_content is None
