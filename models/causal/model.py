"""A causal model, checked as a whole when it is built."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from msgspec.structs import asdict

from ..base import limits
from ..base.documents import check_version, convert
from ..base.errors import InputError, quoted, unknown
from ..base.yaml_loader import load_yaml
from ..columns.column import Column, Profile, Record
from ..columns.domains import CausalValue, Domain, Listed, as_causal_value, causal_text, domain_of
from ..columns.formulas import Formulas
from ..columns.words import spoken_name
from ..protocol import cached_property
from .mechanisms import Mechanism, assignments, mechanism_of

if TYPE_CHECKING:
    import networkx

VERSION = 1


class _Variable(Record, frozen=True):
    domain: Any
    description: str = ""
    equation: str | int | float | bool | None = None
    parents: tuple[str, ...] = ()
    table: list[list[Any]] | None = None
    mechanism: Any = None
    default: Any = None
    label: str = ""
    unit: str = ""
    aliases: tuple[str, ...] = ()
    says: dict[Any, str] = {}
    change: Literal["fixed", "up", "down", "any"] | None = None


class _File(Record, frozen=True):
    outcome: str
    variables: dict[str, Any]
    cutoff: float | None = None
    description: str = ""
    better: Literal["higher", "lower"] | None = None
    version: int = VERSION


@contextmanager
def _errors_naming(variable: str) -> Iterator[None]:
    """Put the variable's name before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"variable {quoted(variable)}: {str(error).rstrip('.')}.") from error


def _hash(entries: Mapping[str, _Variable], outcome: str, cutoff: float | None) -> str:
    """A hash of only the fields that were given, so that a log still knows its model when a release adds a field.

    The model's `description` and `better` change no value, and are left out.
    """
    unset = asdict(_Variable(None))
    given = {
        name: {k: v for k, v in asdict(entry).items() if repr(v) != repr(unset[k])} for name, entry in entries.items()
    }
    return hashlib.sha256(ascii((given, outcome, cutoff)).encode()).hexdigest()


class CausalModel:
    """Variables as in a model's YAML file. From Python, a variable may instead have a `mechanism`: a callable
    that takes its parents' values in order, or a fitted estimator.

    >>> model = CausalModel({"a": {"domain": [0, 1]}, "b": {"domain": [0, 1], "mechanism": lambda a: 1 - a}}, "b")
    >>> model.evaluate({"a": 1})
    {'a': 1.0, 'b': 0.0}
    """

    scoring = argument_tree = None
    concepts: Mapping[str, Any] = MappingProxyType({})
    conditions: Mapping[str, Any] = MappingProxyType({})

    def __init__(
        self,
        variables: Mapping[str, Mapping[str, Any]],
        outcome: str,
        cutoff: float | None = None,
        description: str = "",
        better: Literal["higher", "lower"] | None = None,
    ) -> None:
        limits.check("the number of variables", len(variables), limits.VARIABLES)
        self.outcome, self.cutoff, self.description = outcome, cutoff, description
        entries = {name: convert(entry, _Variable, f"variable {quoted(name)}") for name, entry in variables.items()}
        if not all(isinstance(name, str) and name.strip() for name in entries):
            raise InputError("each variable needs a name.")
        if outcome not in entries:
            raise unknown("variable", outcome, entries, "the outcome")
        self.hash = _hash(entries, outcome, cutoff)
        self.equations = {name: str(entry.equation) for name, entry in entries.items() if entry.equation is not None}
        self._domains: dict[str, Domain] = {}
        for name, entry in entries.items():
            with _errors_naming(name):
                self._domains[name] = domain_of(entry.domain)
        self._mechanisms: dict[str, Mechanism] = {}
        for name, entry in entries.items():
            with _errors_naming(name):
                if mechanism := mechanism_of(entry, self._domains, self._domains[name]):
                    self._mechanisms[name] = mechanism
                    if entry.default is not None:
                        raise InputError("it is computed from its parents, so it takes no default")
        self.parents = {name: self._mechanisms[name].parents if name in self._mechanisms else () for name in entries}
        try:
            self.variables = tuple(TopologicalSorter(self.parents).static_order())
        except CycleError as error:
            raise InputError(f"the variables form a cycle: {' -> '.join(error.args[1])}.") from None
        self.exogenous = tuple(name for name in entries if name not in self._mechanisms)
        self.defaults = {name: self.admit(name, e.default) for name, e in entries.items() if e.default is not None}
        self.column = {name: self._column(name, entry) for name, entry in entries.items()}
        self.check_cutoff(cutoff)
        self.better: Literal["higher", "lower"] | None = self._checked(better)

    @property
    def causal(self) -> "CausalModel":
        return self

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.exogenous

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """A distribution for each numeric variable, as if it were spread evenly over its domain."""

        def profile(domain: Domain) -> Profile:
            ends = [float(point) for point in domain.points(2)]
            step = 1.0 if domain.points(3) == (0, 1) else 0.0
            return Profile(percentiles=tuple(np.linspace(min(ends), max(ends), 101).tolist()), step=step)

        return {name: profile(self._domains[name]) for name, column in self.column.items() if column.is_numeric}

    @property
    def formulas(self) -> Formulas:
        """Empty, since the equations of a causal model already compute its dependent variables."""
        return Formulas({})

    def check_cutoff(self, cutoff: float | None) -> None:
        if cutoff is None:
            return
        values = self._domains[self.outcome].points(2)
        if not 0 < cutoff < 1:
            raise InputError(f"the cut-off must lie between 0 and 1, not {cutoff:g}.")
        if any(isinstance(value, str) or not 0 <= value <= 1 for value in values):
            raise InputError(f"with a cut-off, {quoted(self.outcome)} is a risk, so its domain must lie within 0 to 1.")

    def _checked(self, better: Literal["higher", "lower"] | None) -> Literal["higher", "lower"] | None:
        if better not in (None, "higher", "lower"):
            raise InputError(f"`better` must be higher or lower, not {quoted(better)}.")
        if better and not self._domains[self.outcome].is_ordered:
            raise InputError(f"`better` needs an order of the values of {quoted(self.outcome)}. List them low to high.")
        if better == "higher" and self.cutoff is not None:
            raise InputError(f"with a cut-off, {quoted(self.outcome)} is a risk, so higher cannot be better.")
        return better

    def _column(self, name: str, entry: _Variable) -> Column:
        domain = self._domains[name]
        listed = domain.values if isinstance(domain, Listed) else ()
        is_text = any(isinstance(value, str) for value in listed)
        shown = {causal_text(value): causal_text(value) for value in listed if is_text}
        return Column(
            name,
            entry.description or name,
            entry.label or spoken_name(name),
            "number" if not is_text else "ordered" if domain.is_ordered else "category",
            entry.unit,
            shown | {causal_text(self.admit(name, value)): clause for value, clause in entry.says.items()},
            change=entry.change,
            aliases=entry.aliases,
            holds="text" if is_text else "number",
        )

    def domain(self, variable: str) -> Domain:
        if variable not in self._domains:
            raise unknown("variable", variable, self._domains)
        return self._domains[variable]

    def admit(self, variable: str, value: Any) -> CausalValue:
        """`value` as the variable's domain spells it."""
        domain = self.domain(variable)
        with _errors_naming(variable):
            admitted = domain.admit(setting := as_causal_value(value))
            if admitted is None:
                raise InputError(f"{quoted(causal_text(setting))} is outside its domain, {domain}")
        return admitted

    @cached_property
    def ancestors(self) -> dict[str, frozenset[str]]:
        found: dict[str, frozenset[str]] = {}
        for name in self.variables:
            found[name] = frozenset(self.parents[name]).union(*(found[parent] for parent in self.parents[name]))
        return found

    def evaluate(
        self, inputs: Mapping[str, Any] | None = None, do: Mapping[str, Any] | None = None
    ) -> dict[str, CausalValue]:
        """Every variable's value. `inputs` gives exogenous values over the defaults; `do` sets any variable."""
        return self.evaluate_many([inputs or {}], [do or {}])[0]

    def evaluate_many(
        self, inputs: Sequence[Mapping[str, Any]], do: Sequence[Mapping[str, Any]]
    ) -> list[dict[str, CausalValue]]:
        """`evaluate` for each of many cases, with one call to each mechanism."""
        cases = []
        for given, settings in zip(inputs, do, strict=True):
            cases.append(self.defaults | {n: self.admit(n, value) for n, value in {**given, **settings}.items()})
            for name in self._mechanisms.keys() & given:
                raise InputError(f"variable {quoted(name)} is computed, so it is no input. Use `do` to set it.")
        for name in self.variables:
            if not (unset := [case for case in cases if name not in case]):
                continue
            if name in self.exogenous:
                raise InputError(f"variable {quoted(name)} has no value and no default.")
            rows = [tuple(case[parent] for parent in self.parents[name]) for case in unset]
            for case, result in zip(unset, self._results(name, rows), strict=True):
                case[name] = result
        return [{name: case[name] for name in self.variables} for case in cases]

    def outcomes_of(
        self,
        target: str,
        values: Mapping[str, CausalValue],
        held: frozenset[str],
        trials: Sequence[Mapping[str, CausalValue]],
    ) -> list[CausalValue]:
        """The target's value under each trial's settings. Descendants are evaluated again, but for those `held`."""
        touched = {name for trial in trials for name in trial}
        columns: dict[str, list[CausalValue]] = {}
        for name in self.variables:
            if name != target and name not in self.ancestors[target]:
                continue
            column = [values[name]] * len(trials)
            if name not in held and any(parent in columns for parent in self.parents[name]):
                parents = [columns.get(parent) or [values[parent]] * len(trials) for parent in self.parents[name]]
                column = self._results(name, list(zip(*parents, strict=True)))
            elif name not in touched:
                continue
            columns[name] = [trial.get(name, value) for trial, value in zip(trials, column, strict=True)]
        return columns.get(target) or [values[target]] * len(trials)

    def _results(self, name: str, rows: list[tuple[CausalValue, ...]]) -> list[CausalValue]:
        distinct, domain, results = list(dict.fromkeys(rows)), self._domains[name], {}
        with _errors_naming(name):
            for row, result in zip(distinct, self._mechanisms[name].results(distinct), strict=True):
                results[row] = domain.admit(setting := as_causal_value(result))
                if results[row] is None:
                    at = assignments(self.parents[name], row)
                    found = f"{causal_text(setting)} at {at}" if at else causal_text(setting)
                    raise InputError(f"it would be {found}, outside its domain, {domain}")
        return [results[row] for row in rows]

    def graph(self) -> "networkx.DiGraph":
        """The influence graph (Definition 1)."""
        import networkx

        graph = networkx.DiGraph()
        graph.add_nodes_from(self.variables)
        graph.add_edges_from((parent, name) for name in self.variables for parent in self.parents[name])
        return graph


def parse_causal(text: str, name: str) -> CausalModel:
    document = load_yaml(text, name)
    if isinstance(document, dict):
        check_version(document.get("version", VERSION), VERSION, name)
    file = convert(document, _File, name)
    try:
        return CausalModel(file.variables, file.outcome, file.cutoff, file.description, file.better)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
