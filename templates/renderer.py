"""Rendering a pack's templates in Jinja's sandbox.

A template is laid out like Markdown: a line break is a space, and a new line of the answer starts after an
empty line, at a list item or at a row of a table.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import jinja2
from jinja2.ext import Extension
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..models.base.errors import InputError, Notify, ignore, quoted, unknown
from ..models.protocol import Model
from . import describing, grids

_PACKS = Path(__file__).parent / "packs"
_BREAK = "\x1e"
_STARTS_A_LINE = re.compile(r"- |\d+\. |[├└│|\u00a0]")


def pack_names() -> list[str]:
    return sorted(folder.name for folder in _PACKS.iterdir() if folder.is_dir())


@cache
def _worded_apart_when_wrapped() -> set[str]:
    """What these say of a CAM would be untrue of a wrapped model."""
    return {path.stem for path in (_PACKS / "default").glob("*.j2") if "if wrapped" in path.read_text("utf-8")}


def _folders(pack: str | Path) -> list[Path]:
    if pack in pack_names():
        return [_PACKS / pack, _PACKS / "default"]
    if not Path(pack).is_dir():
        raise unknown("template pack or folder", str(pack), pack_names())
    known = [path.name for path in (_PACKS / "default").glob("*.j2")]
    own = sorted(path for path in Path(pack).iterdir() if ".j2" in path.suffixes or f"{path.stem}.j2" in known)
    for path in own:
        if path.name not in known and not path.name.startswith("_"):
            raise unknown("template", path.name, known, str(pack))
    if not own:
        raise InputError(f"the folder {pack} holds no templates. Their names are those in {_PACKS / 'default'}.")
    return [Path(pack), _PACKS / "default"]


class _MarkEmptyLines(Extension):
    """Only a line that is empty in the template is a break, not one that a condition left empty."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        if name and name.endswith(".html.j2"):
            return source
        return re.sub(r"(?m)^[ \t]*(?=\n)", _BREAK, source)


def _laid_out(text: str) -> str:
    lines: list[str] = []
    is_open = False
    for line in filter(None, (line.strip(" \t") for line in text.replace(_BREAK, f"\n{_BREAK}\n").split("\n"))):
        if is_open and line != _BREAK and not _STARTS_A_LINE.match(line):
            lines[-1] += line if line[0] in ",.;:)”" or lines[-1][-1] in "“(" else " " + line
        elif line != _BREAK:
            lines.append(line)
        is_open = line != _BREAK
    text = "\n".join(re.sub(" +", " ", describing.plain(line)).replace("\u00a0", " ") for line in lines)
    return grids.aligned(text) if "|" in text else text


class _Macros:
    """A file of them, which is compiled when one is first used."""

    def __init__(self, module: Callable[[], Any]) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module(), name)


class Renderer:
    def __init__(
        self,
        model: Model,
        cutoff: float | None,
        pack: str | Path = "default",
        notify: Notify = ignore,
        **facts: Any,
    ) -> None:
        """`facts` are given to every template."""
        self.model, self._default = model, cache(lambda: Renderer(model, cutoff, **facts))
        self._folders = folders = _folders(pack)
        self._notify, self._stood_in = notify, set[str]()
        self._environment = ImmutableSandboxedEnvironment(
            loader=jinja2.FileSystemLoader([*folders, _PACKS], encoding="utf-8-sig"),
            undefined=jinja2.StrictUndefined,
            autoescape=jinja2.select_autoescape(["html.j2"], default_for_string=False),
            extensions=[_MarkEmptyLines],
            auto_reload=False,
            optimized=False,  # It costs more than it saves.
        )
        self.describer = spoken = describing.Describer(model, cutoff)
        words = {
            name: getattr(spoken, name)
            for name in (
                "label",
                "the",
                "fact",
                "wording",
                "reason_code",
                "together",
                "value",
                "exact",
                "amount",
                "clause",
                "risk",
                "share",
                "score",
            )
        }
        words = {name: _on_one_line(function) for name, function in words.items()}
        words |= {
            f.__name__: f
            for f in (describing.listing, describing.capital, describing.percent, describing.signed, describing.plain)
        }
        words |= {
            f.__name__: f
            for f in (
                describing.figure,
                describing.count,
                describing.ordinal,
                describing.voice,
                spoken.is_flag,
                spoken.is_joint,
                grids.cell,
            )
        }
        words |= {name: lambda node, name=name: self.render(name, node=node) for name in ("r_safe", "r_risky")}
        self._environment.filters |= words
        self._environment.globals |= (
            words
            | facts
            | {"columns": model.column, "conditions": model.conditions, "cutoff": cutoff, "wrapped": spoken.origin}
        )  # pyright: ignore
        for name in ("terms", "parts", "phrases", "tables"):
            self._environment.globals[name] = _Macros(cache(partial(self._guarded, name, lambda own: own.module)))
        spoken.person = spoken.person if self.term("case") == "case" else f"the {self.term('case')}"
        for path in folders[0].glob("*.j2") if folders[0].parent != _PACKS else ():
            self._guarded(path.stem, lambda template: template)

    def _guarded(self, name: str, use: Any) -> Any:
        try:
            return use(self._environment.get_template(f"{name}.j2"))
        except InputError:
            raise
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"the template {error.filename}, line {error.lineno}: {error.message}") from error
        except Exception as error:  # A template from the user's folder can fail in any way that Python can.
            raise InputError(f"the template {quoted(name + '.j2')} failed: {type(error).__name__}: {error}") from error

    def render(self, template: str, /, **facts: Any) -> str:
        return _laid_out(self.page(template, **facts))

    def able(self, template: str, needed: str, is_told: bool = True) -> str:
        """This template or, if it is an override that never reads the `needed` fact, the default pack's."""
        own = self._folders[0] / f"{template}.j2"
        if not needed or not own.exists() or needed in own.read_text("utf-8-sig"):
            return template
        if is_told and template not in self._stood_in:
            self._stood_in.add(template)
            self._notify(self.render("stand_in", name=own.name, needed=needed))
        return f"default/{template}"

    def with_parts_that_read(self, needed: str) -> "Renderer":
        """This one or, if it overrides `parts.j2` and never reads what is `needed`, one for the default pack."""
        return self if self.able("parts", needed) == "parts" else self._default()

    def phrase(self, name: str, *facts: Any) -> str:
        """From a macro of `tables.j2`."""
        return _laid_out(getattr(self._environment.globals["tables"], name)(*facts))

    def page(self, template: str, /, **facts: Any) -> str:
        """The output as the template laid it out."""
        if self.describer.origin and template in _worded_apart_when_wrapped():
            template = self.able(template, "wrapped")
        return self._guarded(template, lambda loaded: loaded.render(**facts))

    def level(self, is_risky: bool) -> str:
        """The pack's words for high or low risk."""
        parts: Any = self._environment.globals["parts"]
        return str(parts.level(is_risky))

    def term(self, name: str) -> Any:
        return getattr(self._environment.globals["terms"], name)


def _on_one_line(function: Any) -> Any:
    return lambda *arguments: describing.plain(function(*arguments))
