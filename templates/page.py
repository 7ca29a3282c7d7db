"""The web page around a conversation."""

from pathlib import Path
from typing import Any

import jinja2

from . import describing, grids

_FOLDER = Path(__file__).parent / "page_files"
ASSETS = {"page.css": ("text/css", _FOLDER / "page.css"), "page.js": ("text/javascript", _FOLDER / "page.js")}
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters |= {"plain": describing.plain, "figure": describing.figure, "blocks": grids.blocks}


def render_page(**facts: Any) -> str:
    return _ENVIRONMENT.get_template("page.html.j2").render(**facts)


def drawn() -> Any:
    """The macros that draw a picture and a table."""
    return _ENVIRONMENT.get_template("drawn.html.j2").module
