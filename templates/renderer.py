"""Rendering a pack's templates in Jinja's sandbox.

A template is laid out like Markdown: a line break is a space, and a new line of the answer starts after an
empty line, at a list item or at a row of a table.
"""

import copy
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from types import CodeType
from typing import Any, ClassVar

import jinja2
from jinja2.bccache import Bucket
from jinja2.ext import Extension
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ..models.base.errors import InputError, quoted, unknown
from ..models.protocol import Model
from . import describing, grids, speech, spoken_reasons
from .needs import MACRO_FILES, NeedsCheck, NeedsTag

_PACKS = Path(__file__).parent / "packs"
_BREAK = "\x1e"
_STARTS_A_LINE = re.compile(r"- |\d+\. |[├└│|\u00a0]")


def pack_names() -> list[str]:
    return sorted(folder.name for folder in _PACKS.iterdir() if folder.is_dir())


def _folders(pack: str | Path) -> list[Path]:
    if pack in pack_names():
        return [_PACKS / pack, _PACKS / "default"]
    if not Path(pack).is_dir():
        raise unknown("template pack or folder", str(pack), pack_names())
    known = [path.name for path in (_PACKS / "default").glob("*.j2")]
    overrides = sorted(path for path in Path(pack).iterdir() if ".j2" in path.suffixes or f"{path.stem}.j2" in known)
    for path in overrides:
        if path.name not in known and not path.name.startswith("_"):
            raise unknown("template", path.name, known, str(pack))
    if not overrides:
        raise InputError(f"the folder {pack} holds no templates. Their names are those in {_PACKS / 'default'}.")
    return [Path(pack), _PACKS / "default"]


class _MarkEmptyLines(Extension):
    """Only a line that is empty in the template is a break, not one that a condition left empty."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        if name and name.endswith(".html.j2"):
            return source
        return re.sub(r"(?m)^[ \t]*(?=\n)", _BREAK, source)


class _Compiled(jinja2.BytecodeCache):
    """Each template is compiled once in a process, though each version of a policy has its own renderer."""

    _code: ClassVar[dict[tuple[str, str], CodeType | None]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key, bucket.checksum] = bucket.code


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
    """What a file such as `parts.j2` defines. It is compiled at first use, and the default pack fills any gaps."""

    def __init__(self, name: str, module_of: Callable[[str], Any]) -> None:
        self._name, self._module_of = name, module_of

    def __getattr__(self, macro: str) -> Any:
        module = self._module_of(self._name)
        return getattr(module if hasattr(module, macro) else self._module_of(f"default/{self._name}"), macro)


@contextmanager
def _failures_named(template: str) -> Iterator[None]:
    """Turn a template's failure into an input error that names its file."""
    try:
        yield
    except InputError:
        raise
    except jinja2.TemplateSyntaxError as error:
        raise InputError(f"the template {error.filename}, line {error.lineno}: {error.message}") from error
    except Exception as error:  # A template from the user's folder can fail in any way that Python can.
        raise InputError(f"the template {quoted(template + '.j2')} failed: {type(error).__name__}: {error}") from error


def _on_one_line(function: Callable[..., object]) -> Callable[..., str]:
    return lambda *arguments: describing.plain(function(*arguments))


def _functions(describer: describing.Describer, model: Model) -> dict[str, Callable[..., Any]]:
    """What templates may call, by name."""
    with_users_text = "label the whether fact wording reason_code together value exact amount clause risk share score"
    general = "listing capital percent signed plain figure count ordinal day month moment voice"
    return {
        **{name: _on_one_line(getattr(describer, name)) for name in with_users_text.split()},
        **{name: getattr(describing, name) for name in general.split()},
        "aloud": _on_one_line(partial(speech.aloud, describer, model)),
        "reasons_aloud": _on_one_line(partial(spoken_reasons.reasons_aloud, describer, model)),
        "is_flag": describer.is_flag,
        "is_joint": describer.is_joint,
        "is_causal": lambda: bool(model.causal),
        "categories_within": describer.categories_within,
        "cell": grids.cell,
    }


class Renderer:
    def __init__(self, model: Model, cutoff: float | None, pack: str | Path = "default", **facts: Any) -> None:
        """`facts` are given to every template."""
        folders = _folders(pack)
        self.model, self.describer = model, describing.Describer(model, cutoff)
        self._overriding: dict[str, Any] = {}
        self._environment = ImmutableSandboxedEnvironment(
            loader=jinja2.FileSystemLoader([*folders, _PACKS], encoding="utf-8-sig"),
            undefined=jinja2.StrictUndefined,
            autoescape=jinja2.select_autoescape(["html.j2"], default_for_string=False),
            extensions=[_MarkEmptyLines, NeedsTag],
            auto_reload=False,
            bytecode_cache=_Compiled(),
            optimized=False,  # It costs more than it saves.
        )
        functions = _functions(self.describer, model)
        functions |= {name: lambda node, name=name: self.render(name, node=node) for name in ("r_safe", "r_risky")}
        self._macros = {name: _Macros(name, cache(self._module)) for name in MACRO_FILES}
        facts = {"policy": None, "version": None, "has_real_decisions": False, "user": None} | facts
        facts |= {"columns": model.column, "conditions": model.conditions, "cutoff": cutoff}
        self._environment.filters |= functions
        self._environment.globals |= functions | self._macros | facts | {"wrapped": self.describer.origin}  # pyright: ignore
        if self.term("case") != "case":
            self.describer.person = f"the {self.term('case')}"
        if pack not in pack_names():
            self._check_overrides(folders[0])

    def _check_overrides(self, folder: Path) -> None:
        """Stop at broken syntax, and at any override that leaves out a fact which its answer needs."""
        check, faults = NeedsCheck(self._environment), []
        for path in sorted(folder.glob("*.j2")):
            with _failures_named(path.stem):
                self._environment.get_template(path.name)
                if facts := check.left_out(path.name):
                    faults.append(
                        f"the template {path} leaves out {describing.listing(facts)}, which its answer needs."
                    )
        if faults:
            advice = f"Add what is left out, as the file of that name in {_PACKS / 'default'} does, or remove the file."
            raise InputError("\n".join([*faults, advice]))

    def with_facts(self, **facts: Any) -> "Renderer":
        """The same compiled templates, with other values for these facts."""
        other = copy.copy(self)
        other._overriding = self._overriding | facts
        return other

    def _module(self, name: str) -> Any:
        with _failures_named(name):
            return self._environment.get_template(f"{name}.j2").module

    def render(self, template: str, /, **facts: Any) -> str:
        """The template's output as the lines of an answer."""
        return _laid_out(self.page(template, **facts))

    def page(self, template: str, /, **facts: Any) -> str:
        """The template's output as it is, for HTML."""
        with _failures_named(template):
            return self._environment.get_template(f"{template}.j2").render(self._overriding | facts)

    def phrase(self, name: str, *facts: Any) -> str:
        """The output of a macro in `tables.j2`."""
        return _laid_out(getattr(self._macros["tables"], name)(*facts))

    def panel(self, name: str, *facts: Any) -> str:
        """The output of a macro in `panels.j2`."""
        return _laid_out(getattr(self._macros["panels"], name)(*facts))

    def term(self, name: str) -> Any:
        """A word from `terms.j2`."""
        return getattr(self._macros["terms"], name)
