"""The web pages: a conversation's, a supervisor's, and signing in."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from . import describing, grids
from .pictures import sizes

_FOLDER = Path(__file__).parent / "page_files"
ASSETS = {"page.css": ("text/css", _FOLDER / "page.css"), "page.js": ("text/javascript", _FOLDER / "page.js")}
_PRINT_SCRIPT = "const button = document.getElementById('print'); button.hidden = false; button.onclick = () => print()"
PRINT_SCRIPT_HASH = f"sha256-{base64.b64encode(hashlib.sha256(_PRINT_SCRIPT.encode()).digest()).decode()}"
"""It lets a notice run that script, and no other."""
_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters |= {name: getattr(describing, name) for name in ("plain", "capital", "figure", "moment")}
_ENVIRONMENT.filters["blocks"] = grids.blocks
_ENVIRONMENT.globals |= {"sizes": sizes, "print_script": _PRINT_SCRIPT}  # pyright: ignore[reportArgumentType]


def render_page(page: str, /, **facts: Any) -> str:
    return _ENVIRONMENT.get_template(f"{page}.html.j2").render(**facts)


def drawn() -> Any:
    """The macros that draw a picture and a table."""
    return _ENVIRONMENT.get_template("drawn.html.j2").module
