"""The commands and their flags."""

import argparse
import math
import re
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from ....models.base import limits
from ....models.base.errors import unknown

_WEB_ADDRESS = re.compile(r"https?://[^/?#@\s]+(/[^?#\s]*)?")
_LOG = "a file, a folder with a file for each month, or a PostgreSQL URL"
_ORIGIN = re.compile(r"https?://[a-z0-9.-]+(:[0-9]+)?")
_MODEL = "a demo (loans, cards, lender, pizzeria, mortgage), a model (.json), or a policy or causal model (.yml)"


def _one_of(*choices: str) -> dict[str, Any]:
    def choice(text: str) -> str:
        if text.lower() not in choices:
            raise argparse.ArgumentTypeError(str(unknown("choice", text, choices)))
        return text.lower()

    return {"type": choice, "metavar": "|".join(choices)}


def _checked(convert: Callable[[str], Any], holds: Callable[[Any], object], wanted: str) -> Callable[[str], Any]:
    def value(text: str) -> Any:
        try:
            if holds(converted := convert(text)):
                return converted
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} is not {wanted}")

    return value


def _whole(low: int, high: int) -> Callable[[str], int]:
    return _checked(int, lambda number: low <= number <= high, f"a whole number from {low} to {high}")


def _names(text: str) -> list[str]:
    return [name for name in map(str.strip, text.split(",")) if name]


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _add_cutoff(parser: argparse.ArgumentParser, may_be_points: bool = True) -> None:
    wanted, purpose = "a cut-off between 0 and 1, such as 0.3", "a risk above this is high"
    cutoff = _checked(float, lambda number: 0 < number < (math.inf if may_be_points else 1), wanted)
    points = "; for a scorecard, also a score below which the risk is high"
    parser.add_argument("--cutoff", type=cutoff, metavar="P", help=purpose + points * may_be_points)


def _add_recorded(parser: argparse.ArgumentParser) -> None:
    purpose = "production's own result: a column of risks, or of decisions with the value that means high risk"
    parser.add_argument("--recorded", metavar="COLUMN[=VALUE]", help=purpose)


def _add_accept(parser: argparse.ArgumentParser) -> None:
    purpose = "take these columns as they are, though they look to be on another scale"
    parser.add_argument("--accept", type=_names, action="extend", default=[], metavar="COLUMN[,COLUMN]", help=purpose)


def _add_reference(parser: argparse.ArgumentParser) -> None:
    choices = _one_of("typical", "average", "borderline")
    parser.add_argument("--reference", **choices, help="what a case is compared with; by default, the model's own")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading tables")
    group.add_argument("--encoding", metavar="NAME", help="the text encoding, such as cp1251")
    group.add_argument("--decimal", **_one_of("point", "comma"), help="the decimal mark, if the file leaves it open")
    group.add_argument(
        "--dates", **_one_of("dmy", "mdy"), help="the order of day and month, if the file leaves it open"
    )
    group.add_argument(
        "--query", metavar="SQL", help="the SELECT that gives the rows, where the table is a database's URL"
    )
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")


def _add_reader(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a language model as the reader; its key, if any, is WHYRISK_READER_KEY")
    group.add_argument("--reader", metavar="URL", help="an OpenAI-compatible base URL, which is sent what users type")
    group.add_argument("--reader-model", metavar="NAME", help="the model's name on that server")
    group.add_argument("--reader-timeout", type=float, metavar="SECONDS", help="how long a turn waits; by default, 10")


def _add_judge(judge: argparse.ArgumentParser) -> None:
    judge.add_argument("calls", nargs="*", metavar="CALLS", help="files of calls; by default, those that are shipped")
    judge.add_argument("--model", metavar="MODEL", help="by default, the demo that each file is named after")
    judge.add_argument("--cases", metavar="TABLE")
    judge.add_argument("--misses", action="store_true", help="list each turn that is not right")
    judge.add_argument("--json", action="store_true", help="print the figures as JSON")
    judge.add_argument("--jobs", type=_whole(1, 64), default=1, metavar="N", help="play so many calls at once")
    _add_reader(judge)


def _add_conversation(parser: argparse.ArgumentParser, is_of_a_table: bool = False) -> None:
    if not is_of_a_table:
        parser.add_argument("--cases", metavar="TABLE|URL", help="the cases to ask about: a file, or a database")
        parser.add_argument("--case", metavar="ID", help="the case that is open at the start")
        purpose = "keeps users, conversations, calls and disputes: an SQLite file, or a PostgreSQL URL"
        parser.add_argument("--store", metavar="FILE|URL", help=purpose)
    _add_cutoff(parser)
    parser.add_argument("--ssc", **_one_of("centred", "paper"), default="centred", help="the form of the reasons")
    _add_reference(parser)
    parser.add_argument("--templates", metavar="NAME|FOLDER", default="default", help="a pack (health), or overrides")
    parser.add_argument("--agent", metavar="NAME", help="answer for this customer-service agent, and keep a log")
    parser.add_argument("--log", metavar="FILE|URL", help=_LOG)
    _add_recorded(parser)
    _add_accept(parser)
    margin = _checked(float, lambda number: 0 <= number < 1, "a margin from 0 up to the cut-off, such as 0.01")
    parser.add_argument("--margin", type=margin, metavar="P", help="how far past the cut-off advice must land")
    parser.add_argument("--letterhead", metavar="FILE", help="the lender's name, address and legal text, as YAML")
    _add_reading(parser)


def _add_making(parser: argparse.ArgumentParser, table: str, needs_outcomes: bool) -> None:
    parser.add_argument("table", metavar="TABLE", help=table)
    parser.add_argument("--target", required=needs_outcomes, metavar="COLUMN", help="the column that holds the outcome")
    parser.add_argument(
        "--risky", required=needs_outcomes, metavar="VALUE[,VALUE]", help="the outcomes that count as risky"
    )
    parser.add_argument("-o", "--output", required=True, metavar="MODEL.json")
    parser.add_argument("--dictionary", metavar="FILE", help="a table that describes the columns")
    parser.add_argument("--write-dictionary", metavar="FILE", help="write all that was inferred and mined, to edit")


def _add_wrap(wrap: argparse.ArgumentParser) -> None:
    kinds = "a LightGBM text file, an XGBoost JSON or UBJSON file, an ONNX file, or a scorecard as a table"
    wrap.add_argument("their_model", metavar="THEIR_MODEL", help=kinds)
    _add_making(wrap, "a sample of the population: CSV, TSV, XLSX or Parquet", needs_outcomes=False)
    wrap.add_argument("--predicts", **_one_of("risky", "safe"), help="the outcome whose chance it gives")
    proof = "production's own risks, or a scorecard's points, to prove that the model is read rightly"
    wrap.add_argument("--recorded", metavar="COLUMN", help=proof)
    wrap.add_argument("--categorical", metavar="COLUMN[,COLUMN]", help="the columns that were pandas categories")
    wrap.add_argument("--missing", metavar="VALUE|none", help="the number that XGBoost takes as a missing value")
    wrap.add_argument("--iterations", metavar="best|all|N", help="the boosting rounds that production uses")
    wrap.add_argument("--scale", metavar="POINTS,ODDS,PDO", help="a scorecard's scale, such as 600,19,50")
    _add_cutoff(wrap)
    _add_reading(wrap)


def _add_fit(fit: argparse.ArgumentParser) -> None:
    _add_making(fit, "CSV, TSV, XLSX or Parquet", needs_outcomes=True)
    fit.add_argument("--ignore", metavar="COLUMN[,COLUMN]", default="", help="columns to set aside")
    fit.add_argument("--method", **_one_of("shaped", "paper"), default="shaped")
    fit.add_argument("--encoder", metavar="NAME", help="a sentence-transformers model, or none to mine no concepts")
    _add_cutoff(fit, may_be_points=False)
    fit.add_argument("--seed", type=_whole(0, 2**32 - 1), default=0, metavar="N")
    fit.add_argument(
        "--joint",
        type=_whole(0, limits.CONDITIONS),
        default=24,
        metavar="N",
        help="the most joint conditions; 0 for none",
    )
    _add_reading(fit)


def _add_log(log: argparse.ArgumentParser) -> None:
    date = _checked(_moment, bool, "a date such as 2026-01-31")
    actions = log.add_subparsers(dest="action", required=True, metavar="show|export|verify|erase")
    for name, purpose in (("show", "print the turns"), ("export", "print the turns as JSON Lines")):
        action = actions.add_parser(name, help=purpose, allow_abbrev=False)
        action.add_argument("file", metavar="LOG", help=_LOG)
        action.add_argument("--case", metavar="ID")
        action.add_argument("--agent", metavar="NAME")
        action.add_argument("--since", type=date, metavar="DATE")
    purpose = "print only the turns that took an alternative, as a replay script"
    actions.choices["export"].add_argument("--alternatives", action="store_true", help=purpose)
    verify = actions.add_parser("verify", help="check the chain of hashes", allow_abbrev=False)
    verify.add_argument("file", metavar="LOG", help=_LOG)
    verify.add_argument("--model", metavar="MODEL", help="also compute each decision and its reasons again")
    erase = actions.add_parser("erase", help="remove one customer's data, or all before a date", allow_abbrev=False)
    erase.add_argument("file", metavar="LOG", help=_LOG)
    what = erase.add_mutually_exclusive_group(required=True)
    what.add_argument("--case", action="append", metavar="ID")
    what.add_argument("--before", type=date, metavar="DATE", help="in UTC, unless it has a zone")
    erase.add_argument("--name", action="append", default=[], help="more that the customer goes by: a name, a phone")
    erase.add_argument("--store", metavar="FILE|URL", help="erase from this store too")
    erase.add_argument("--yes", action="store_true", help="erase; without it, only say what would go")


def _add_users(users: argparse.ArgumentParser) -> None:
    actions = users.add_subparsers(dest="action", required=True, metavar="add|list|remove")
    add = actions.add_parser("add", help="add a user, and print their token, once", allow_abbrev=False)
    add.add_argument("--role", **_one_of("agent", "analyst", "supervisor"), required=True)
    remove = actions.add_parser("remove", help="end a user's token and conversations", allow_abbrev=False)
    for named in (add, remove):
        named.add_argument("name", metavar="NAME")
    for action in (add, remove, actions.add_parser("list", help="print each name and role", allow_abbrev=False)):
        action.add_argument("--store", required=True, metavar="FILE|URL", help="an SQLite file, or a PostgreSQL URL")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "whyrisk",
        description="Ask why a model decided as it did. With no command, chat about the loans demo.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"whyrisk {version('whyrisk')}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, purpose: str, takes_model: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if takes_model:
            added.add_argument("model", metavar="MODEL", help=_MODEL)
        return added

    chat = command("chat", "chat in the terminal")
    chat.add_argument(
        "--web", action="store_true", help="serve a page to a browser; its token is WHYRISK_TOKEN, or is made"
    )
    chat.add_argument("--port", type=_whole(1, 65535), default=8000, metavar="N", help="for --web")
    chat.add_argument("--host", default="127.0.0.1", help="for --web")
    address = _checked(str, lambda url: bool(_WEB_ADDRESS.fullmatch(url)), "a URL such as https://desk.example.org")
    chat.add_argument("--public-url", type=address, metavar="URL", help="where browsers reach the page, behind a proxy")
    chat.add_argument("--no-token", action="store_true", help="let anyone on this machine open the page")
    header = _checked(str, lambda name: bool(re.fullmatch(r"[\w-]+", name, re.ASCII)), "a header such as X-Remote-User")
    chat.add_argument("--user-header", type=header, metavar="NAME", help="where a sign-on proxy names the user")
    origin = _checked(
        lambda url: url.lower().rstrip("/"), _ORIGIN.fullmatch, "an origin such as https://crm.example.org"
    )
    purpose = "a site that may show the page in a frame; give it once for each"
    chat.add_argument("--frame-origin", type=origin, action="append", default=[], metavar="URL", help=purpose)
    ask = command("ask", "ask questions in order, as one conversation")
    ask.add_argument("questions", nargs="+", metavar="QUESTION")
    replay = command("replay", "run a script of questions, and check its assertions")
    replay.add_argument("script", metavar="SCRIPT", help="a text file with a question a line, or YAML")
    replay.add_argument("--record", metavar="FILE", help="write today's answers as a YAML script")
    for printing in (ask, replay):
        printing.add_argument("--json", action="store_true", help="print a JSON object for each question")
        printing.add_argument("--notices", metavar="FOLDER", help="save each notice there as printable HTML")
        printing.add_argument("--tables", metavar="FOLDER", help="save each table there as CSV")
    _add_fit(command("fit", "learn a model from a table", takes_model=False))
    _add_wrap(command("wrap", "take in a model that was made elsewhere, to explain it", takes_model=False))
    score = command("score", "write each row's risk and reasons")
    score.add_argument("table", metavar="TABLE", help="a file, a database's URL, or - for standard input")
    score.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="CSV, TSV or Parquet, or - for standard output"
    )
    score.add_argument("--reasons", type=_whole(0, 2000), default=4, metavar="N")
    _add_cutoff(score)
    _add_reference(score)
    _add_recorded(score)
    _add_accept(score)
    score.add_argument("--details", action="store_true", help="add each reason's value, wording and code")
    notices = command("notices", "write a notice for each high-risk case")
    notices.add_argument("cases", metavar="TABLE")
    notices.add_argument("-o", "--output", required=True, metavar="FOLDER")
    _add_conversation(notices, is_of_a_table=True)

    report = command("report", "describe a model on one HTML page")
    report.add_argument("--cases", metavar="TABLE", help="measure on these cases rather than the stored validation")
    report.add_argument("-o", "--output", required=True, metavar="FILE.html")
    serve = command("serve", "run a Rasa action server; its token is WHYRISK_TOKEN, or else one is made and printed")
    serve.add_argument("--host", default="127.0.0.1")
    serve.add_argument("--port", type=_whole(1, 65535), default=5055, metavar="N")
    mcp = command("mcp", "offer the commands to an assistant as tools, over standard input and output")
    mcp.add_argument("--role", **_one_of("agent", "analyst", "supervisor"), default="agent", help="by default, agent")
    _add_log(command("log", "read, verify or erase from a log", takes_model=False))
    _add_users(command("users", "add, list or remove the users of a desk", takes_model=False))
    _add_judge(command("judge", "score a reader of free text on whole calls", takes_model=False))
    for reading in (score, report):
        _add_reading(reading)
    for talking in (chat, ask, replay, serve, mcp):
        _add_conversation(talking)
        _add_reader(talking)
    return parser
