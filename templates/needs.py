"""The check, at the start, that a user's template reads every fact that its answer needs.

A default template declares those facts in tags that render as nothing:

    {% needs factors, plan.follows, "lower" %}     a variable or function, an attribute, a string
    {% needs each(cause) %}                        `cause`, and each string that this template tests it for
    {% needs letterhead if letterhead %}           only where the condition holds of the global facts

A string that is declared with a condition is left out of `each`.
"""

from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, TemplateNotFound, meta, nodes
from jinja2.ext import Extension
from jinja2.parser import Parser

MACRO_FILES = ("terms", "parts", "phrases", "tables", "verdicts", "panels")
"""Every template reaches what these files define, as in `parts.NAME`."""


class NeedsTag(Extension):
    """Parses `{% needs %}` into a node that renders nothing, and that counts as no use of the facts."""

    tags = {"needs"}

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        facts = [parser.parse_expression(with_condexpr=False)]
        while parser.stream.skip_if("comma"):
            facts.append(parser.parse_expression(with_condexpr=False))
        condition = parser.parse_expression() if parser.stream.skip_if("name:if") else None
        marker = nodes.ExprStmt(nodes.Const(None), lineno=line)
        vars(marker)["needs"] = facts, condition
        return marker


def _strings(node: nodes.Node) -> list[str]:
    constants = [node] if isinstance(node, nodes.Const) else node.find_all(nodes.Const)
    return [constant.value for constant in constants if isinstance(constant.value, str)]


def _tested_values(template: nodes.Template, variable: str) -> Iterator[str]:
    """The strings that a template compares a variable with, or that it looks the variable up among."""
    subject = nodes.Name(variable, "load")
    for node in template.find_all((nodes.Compare, nodes.Getitem)):
        if isinstance(node, nodes.Compare) and node.expr == subject:
            yield from _strings(node.ops[0])
        elif isinstance(node, nodes.Getitem) and node.arg == subject and isinstance(node.node, nodes.Dict):
            yield from (key for pair in node.node.items for key in _strings(pair.key))


def _spelling(fact: nodes.Node) -> str:
    """`name`, `.attribute` or `"string"`."""
    match fact:
        case nodes.Name() | nodes.Filter():
            return fact.name
        case nodes.Getattr():
            return f".{fact.attr}"
        case _:
            return f'"{_strings(fact)[0]}"'


class NeedsCheck:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._parsed = cache(self._parse)

    def _parse(self, name: str) -> nodes.Template:
        assert self._environment.loader
        try:
            source, path, _ = self._environment.loader.get_source(self._environment, name)
        except TemplateNotFound:  # An include may say `ignore missing`.
            return nodes.Template([])
        return self._environment.parse(source, name, path)

    def left_out(self, name: str) -> list[str]:
        """The facts that the default template of this file name needs, and that its override never reads."""
        read = set(self._read_by(self._parsed(name), name, set()))
        return [fact for fact in dict.fromkeys(self._needed(name)) if fact not in read]

    def _needed(self, name: str) -> Iterator[str]:
        default = self._parsed(f"default/{name}")
        declared = [vars(node)["needs"] for node in default.find_all(nodes.ExprStmt)]
        conditional = {_spelling(fact) for facts, condition in declared if condition for fact in facts}
        for facts, condition in declared:
            for fact in facts if condition is None or self._holds(condition) else ():
                if isinstance(fact, nodes.Call):
                    yield (variable := _spelling(fact.args[0]))
                    strings = (f'"{value}"' for value in _tested_values(default, variable))
                    yield from (string for string in strings if string not in conditional)
                else:
                    yield _spelling(fact)

    def _holds(self, condition: nodes.Expr) -> bool:
        test = nodes.Template([nodes.If(condition, [nodes.Output([nodes.TemplateData("yes")])], [], [])])
        test.set_lineno(1).set_environment(self._environment)
        return bool(self._environment.from_string(test).render())

    def _macros(self, name: str) -> dict[str, nodes.Macro]:
        return {macro.name: macro for macro in self._parsed(name).find_all(nodes.Macro)}

    def _read_by(self, tree: nodes.Node, name: str, seen: set[int]) -> Iterator[str]:
        """What a template or a macro in the file `name` reads, also through the files and macros that it uses."""
        if id(tree) in seen:
            return
        seen.add(id(tree))
        for other in filter(None, meta.find_referenced_templates(nodes.Template([tree]))):
            yield from self._read_by(self._parsed(other), other, seen)
        for node in tree.find_all((nodes.Name, nodes.Getattr, nodes.Getitem, nodes.Filter, nodes.Const)):
            match node:
                case nodes.Getattr(node=nodes.Name(name=file)) if file in MACRO_FILES:
                    if macro := self._macros(f"{file}.j2").get(node.attr):
                        yield from self._read_by(macro, f"{file}.j2", seen)
                case nodes.Name(ctx="load") if macro := self._macros(name).get(node.name):
                    yield from self._read_by(macro, name, seen)
                case nodes.Name(ctx="load") | nodes.Getattr() | nodes.Const(value=str()):
                    yield _spelling(node)
                case nodes.Getitem(arg=nodes.Const(value=key)):
                    yield f".{key}"
                case nodes.Filter():
                    yield node.name
                    if node.name in ("map", "selectattr", "rejectattr"):  # These name a filter or an attribute.
                        arguments = [text for argument in (*node.args, *node.kwargs) for text in _strings(argument)]
                        yield from (prefix + text for text in arguments for prefix in ("", "."))
