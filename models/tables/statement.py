"""A user's SQL query as a subquery, to which conditions and limits can be added in any dialect."""

import re
from typing import Any

import sqlalchemy as sql
from sqlalchemy.ext.compiler import compiles

_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|/\*.*?\*/)
    |\bE'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]'"]*\]|(?P<tag>\$\w*\$).*?(?P=tag)|\w+|\S""",
    re.DOTALL | re.IGNORECASE | re.VERBOSE,
)
_VERBS = ("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE", "REPLACE")


class _Select(sql.Select):
    """A SELECT that follows the user's WITH clause, which SQL Server does not take inside a subquery."""

    inherit_cache = False
    with_clause: sql.TextClause


@compiles(_Select)
def _compile(select: _Select, compiler: Any, **options: Any) -> str:
    return ("" if compiler.stack else compiler.process(select.with_clause)) + compiler.visit_select(select, **options)


def _text(query: str) -> sql.TextClause:
    """A colon in the user's text marks no parameter."""
    return sql.text(query.replace(":", r"\:"))


def _outer_tokens(query: str) -> list[re.Match[str]]:
    """The tokens outside all brackets, without comments or semicolons. A bracket counts where it closes."""
    tokens, depth = [], 0
    for token in _TOKEN.finditer(query):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth <= 0 and not token["comment"] and token[0] != ";":
            tokens.append(token)
    return tokens


def statements(query: str, dialect: str) -> tuple[sql.TextClause, sql.Select]:
    """The query as it stands, and `SELECT * FROM (query)`."""
    query = query.strip().removeprefix(";")
    tokens = _outer_tokens(query)
    words = [token[0].upper() for token in tokens]
    query = query[: tokens[-1].end()] if tokens else query
    verb = next((at for at, word in enumerate(words) if word in _VERBS), 0)
    has_with_clause = words[:1] == ["WITH"] and words[verb - 1 : verb + 1] == [")", "SELECT"]
    start = tokens[verb].start() if has_with_clause else 0
    # SQL Server takes ORDER BY in a subquery only beside TOP or OFFSET.
    needs_offset = dialect == "mssql" and "ORDER" in words and not {"TOP", "OFFSET"} & set(words)
    rows = _text(query[start:] + " OFFSET 0 ROWS" * needs_offset).columns().subquery("cases")
    select = _Select(sql.text("*")).select_from(rows)
    select.with_clause = _text(query[:start])
    return _text(query), select
