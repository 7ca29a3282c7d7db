"""YAML with bounded nesting and aliases, no duplicate keys, and `yes` and `no` left as words."""

import re
from typing import Any, ClassVar

import yaml

from . import limits
from .errors import InputError, quoted

_BOOLEAN = "tag:yaml.org,2002:bool"
_INTEGER = "tag:yaml.org,2002:int"
_FLOAT = "tag:yaml.org,2002:float"
_KEPT = {"tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"}


class _Loader(yaml.CSafeLoader):
    # YAML 1.1 reads `no` as false, `010` as 8 and `1e3` as text; these are YAML 1.2's rules.
    yaml_implicit_resolvers: ClassVar = {
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT]
        for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise ValueError(f"the key {quoted(key.value)} appears twice (line {key.start_mark.line + 1})")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.add_implicit_resolver(_BOOLEAN, re.compile(r"^(?:true|false)$", re.IGNORECASE), list("tTfF"))
_Loader.add_implicit_resolver(_INTEGER, re.compile(r"^[-+]?(?:0|[1-9][0-9_]{0,24})$"), list("-+0123456789"))
_Loader.add_implicit_resolver(
    _FLOAT, re.compile(r"^[-+]?(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d\d?)?|\d+[eE][-+]?\d\d?)$"), list("-+0123456789.")
)


def _check_size(text: str, name: str) -> None:
    """Count the nodes as they would be with every alias expanded, without building any."""
    total = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InputError(f"{name}: the alias {quoted(event.anchor)} contains itself.")
            total += sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += 1
            limits.check(f"the nesting of {name}", len(opened), limits.NESTING)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = 1 + len(event.value) // 100
            total += sizes[event.anchor]
        limits.check(f"the number of items in {name}, with aliases expanded,", total, limits.YAML_NODES)


def load_yaml(text: str, name: str) -> Any:
    try:
        _check_size(text, name)
        return yaml.load(text, _Loader)
    except InputError:
        raise
    # A wrong explicit tag, such as `!!bool maybe`, makes PyYAML raise one of the built-in errors.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise InputError(f"{name} is not valid YAML: {cause}.") from error
