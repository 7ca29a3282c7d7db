"""Questions about one named factor: whether it counts, why it does, and whether its value is enough."""

from dataclasses import replace

import numpy as np

from ...explainers import shares
from ...explainers.contrast import contrast
from ...explainers.effect import Effect, effect, general
from ...explainers.oddities import oddities
from ...explainers.sweep import Sweep, reach
from ...models.columns import Value
from ...models.observed import Band, band_of, observed
from .. import commands
from ..answer import Answer, Fault
from ..scene import Scene
from . import pictures, truths
from .cohort import unscored

_FEWEST_OUTCOMES = 30
_BANDS_SHOWN = 7


def effects(scene: Scene, command: commands.Effect) -> list[Answer]:
    if not command.nodes:
        raise Fault("no_column")
    nodes = command.nodes[:4]
    answers = [_about(scene, command, node) for node in nodes]
    return answers if command.form == "why" else with_the_main_reason(scene, nodes, answers, command.form == "enough")


def with_the_main_reason(scene: Scene, nodes: tuple[str, ...], answers: list[Answer], is_wanted: bool) -> list[Answer]:
    """Whoever suspects something that did not decide the case wants to know what did. If that is not sure to be
    wanted, it is said after a yes or a no."""
    scored = [node for node in nodes if node in scene.scoring.parent]
    if not scored or not scene.has_case or scene.setting.options.ssc == "paper":
        return answers
    found = shares.principal(scene.scorer, scene.case)
    if not found or not {factor.node for factor in found}.isdisjoint(scene.columns_under(scored)):
        return answers
    facts = {"factor": found[0], "case": scene.case, "is_wanted": is_wanted}
    return [*answers, Answer("main_reason", facts)]


def _about(scene: Scene, command: commands.Effect, node: str) -> Answer:
    model = scene.scoring
    if node not in model.parent:
        return unscored(scene, node)
    stated = [given.value for given in command.values if given.feature == node]
    if node in model.inputs and command.form == "enough":
        return _enough(scene, node, stated[0] if stated else scene.case[node])
    answer = _effect(scene, node, stated)
    return _past_outcomes(scene, node, answer) if node in model.inputs and command.form == "why" else answer


def _effect(scene: Scene, node: str, stated: list[Value]) -> Answer:
    model, scorer, is_leaf = scene.scoring, scene.scorer, node in scene.scoring.inputs
    facts = {"children": [] if is_leaf else list(model.children[node]), "asked": None, "contrast": None}
    if not scene.has_case:
        found = Effect(node, None, None, None, general(model, node) if is_leaf else None)
        facts |= {"effect": found, "case": None, "verdict": None}
        picture = pictures.leaf_shape(scene, node) if is_leaf else None
        held = {"matters": truths.truth(not found.general or found.general.trend != "flat")}
        return Answer("effect", facts, scene.focused(node), is_about_case=False, picture=picture, truths=held)
    case, verdict = scene.case, scorer.verdict(scene.case)
    found = effect(scorer, case, node)
    facts |= {"effect": found, "case": case, "verdict": verdict}
    if not is_leaf:
        size = "none" if not found.share else "real" if abs(found.share.contribution) >= shares.TRIVIAL else "trivial"
        held = truths.of_a_share(found.share and found.share.side, size, verdict.side)
        return Answer("effect", facts | {"size": size}, scene.focused(node), truths=held)
    facts["contrast"] = own = contrast(scorer, case, node)
    held = {"enough": truths.truth(not verdict.risky)} | truths.of_a_feature(own, verdict.side)
    if stated and (value := stated[0]) != case[node]:
        other = contrast(scorer, scene.with_value(node, value), node)
        facts["asked"] = (value, other.risk, oddities(model, {node: value}, frozenset([node])))
        # "Is renting bad?" is about that value, and "is it because he rents?" about the record.
        of_the_value = truths.of_a_feature(other, verdict.side)
        held = {"enough": truths.truth(other.risk <= scorer.cutoff), "because": "no"}
        held |= {claim: of_the_value[claim] for claim in ("good", "bad", "for", "against")}
    picture, shared = pictures.leaf_shape(scene, node), [found.share] if found.share else []
    return Answer("effect", facts, scene.focused(node), factors=shared, picture=picture, truths=held)


def _bands(scene: Scene, name: str) -> tuple[Band, ...]:
    """From the model's own table or, if its file does not hold them, from the cases at hand."""
    if stored := scene.scoring.training.observed.get(name):
        return stored
    population = scene.setting.population
    if population is None or population.outcomes is None:
        return ()
    known = ~np.isnan(population.outcomes)
    cells, is_risky = population.cases.cells[name][known], population.outcomes[known] == 1
    return observed(scene.model.column[name], cells, is_risky) if known.sum() >= _FEWEST_OUTCOMES else ()


def _past_outcomes(scene: Scene, name: str, plain: Answer) -> Answer:
    bands, found, column = _bands(scene, name), plain.facts["contrast"], scene.model.column[name]
    own = found and band_of(column, bands, found.value)
    other = found and found.instead and band_of(column, bands, found.instead.value)
    kept = sorted(bands, key=lambda band: (band not in (own, other), -band.rows))[:_BANDS_SHOWN]
    is_contrary = (
        own and other and found.size == "real" and (own.rate - other.rate) * (found.risk - found.instead.risk) < 0
    )
    facts = {
        "name": name,
        "bands": [band for band in bands if band in kept],
        "others": len(bands) - len(kept),
        "own": own,
        "contrast": found,
        "is_stored": name in scene.scoring.training.observed,
        "is_contrary": bool(is_contrary),
    }
    return replace(plain, template="past_outcomes", facts=facts)


def _enough(scene: Scene, name: str, value: Value) -> Answer:
    scorer, case = scene.scorer, scene.with_value(name, value)
    verdict, own, found = scorer.verdict(case), contrast(scorer, case, name), reach(Sweep(scorer, case), name)
    facts = {"reach": found, "contrast": own, "verdict": verdict, "recorded": scene.case[name]}
    too = {claim: held for claim, held in truths.of_a_feature(own, verdict.side).items() if claim.startswith("too_")}
    held = too | truths.of_a_decision(verdict.risky)
    return Answer("enough", facts, scene.focused(name), picture=pictures.leaf_shape(scene, name), truths=held)
