"""For an agent on a call: words to read aloud, a written notice, and a note of what is contested."""

from collections.abc import Sequence
from datetime import date

from ...explainers.oddities import oddities
from ...explainers.population import PRINCIPAL_REASONS
from ...explainers.scoring import Reason
from ...explainers.shares import principal
from ...models.traits import trait_of
from ...templates.speech import Voice, speaking
from ..answer import Answer, Fault
from ..commands import Decision, Dispute, Notice, Options, Recourse, Say, WhatIf, Why
from ..scene import Scene
from .advice import advice


def _principal(scene: Scene) -> tuple[Reason, ...]:
    if scene.setting.options.ssc == "paper":
        raise Fault("needs_centred")
    return principal(scene.scorer, scene.recorded)[:PRINCIPAL_REASONS]


def _withheld(scene: Scene, what: str) -> Answer:
    """The model's reasons may not be those of the decision that was made."""
    return Answer("disagreement", {"found": scene.disagreement, "withheld": what}, is_about_case=False)


def on_traits(scene: Scene, reasons: Sequence[Reason]) -> list[Answer]:
    """A warning, if who someone is counted against them."""
    traits = {r.node: trait for r in reasons if r.side == "risky" and (trait := trait_of(scene.model, r.node))}
    return [Answer("traits", {"traits": traits}, is_about_case=False)] if traits else []


def _warnings(scene: Scene, reasons: Sequence[Reason]) -> list[Answer]:
    """What the agent must know before the customer hears or reads anything."""
    odd = oddities(scene.scoring, scene.recorded)
    on_values = [Answer("oddities", {"oddities": odd, "is_of_many": False}, is_about_case=False)] if odd else []
    return on_values + on_traits(scene, reasons)


def say(scene: Scene, _: Say) -> Answer | list[Answer]:
    """The last what-if or advice in plain words; otherwise the reasons for the case as recorded."""
    if scene.disagreement:
        return _withheld(scene, "say")
    state, scorer = scene.state, scene.scorer
    found = _principal(scene)
    if isinstance(state.last, WhatIf | Decision) and state.what_ifs:
        facts = {"what_if": scene.net_changes, "plan": None, "factors": (), "verdict": scorer.verdict(scene.case)}
        return Answer("say", facts, is_for_the_customer=True)
    is_after_advice = isinstance(state.last, Recourse | Options) and scene.is_risky and not state.what_ifs
    asked = state.last if isinstance(state.last, Recourse) and state.last.form != "free" else Recourse()
    plans = advice(scene, asked).plans if is_after_advice else ()
    facts = {"what_if": (), "plan": plans[0] if plans else None, "factors": found, "case": scene.recorded}
    facts["verdict"] = scorer.verdict(scene.recorded)
    words = Answer(
        "say",
        facts,
        None if plans else scene.listing(found),
        is_about_case=False,
        is_for_the_customer=True,
        needs=_needs_of(scene, found),
        factors=() if plans else found,
        scene=scene.after(what_ifs=()),
    )
    was_just_told = scene.setting.options.agent and isinstance(state.last, Why) and not state.last.nodes
    return [*_warnings(scene, () if was_just_told else words.factors), words]


def _gaps_of_a_typed_case(scene: Scene) -> list[str]:
    """A gap that was typed as one counts as a value, if the model has learned what it means."""
    if scene.state.typed is None:
        return []
    given, profiles = {value.feature for value in scene.state.typed}, scene.model.profiles
    gaps = (name for name in scene.model.inputs if scene.recorded[name] is None)
    return [name for name in gaps if name not in given or not profiles[name].missing]


def notices_of_many(*_: object) -> Answer:
    return Answer("notice_of_many", is_about_case=False)


def _needs_of(scene: Scene, reasons: Sequence[Reason]) -> str:
    """A template that was written before there were reason codes cannot word them."""
    columns = (scene.model.column[reason.node] for reason in reasons if reason.side == "risky")
    return "wording" * any(column.reason_text or column.reason_code for column in columns)


def notice(scene: Scene, _: Notice) -> Answer | list[Answer]:
    if scene.disagreement:
        return _withheld(scene, "notice")
    found, gaps = _principal(scene), _gaps_of_a_typed_case(scene)
    if not gaps and not scene.scorer.verdict(scene.recorded).risky:
        return Answer("no_notice", is_about_case=False)
    if gaps or not found:
        return Answer("notice_withheld", {"gaps": gaps}, is_about_case=False)
    facts = {
        "id": scene.state.case,
        "factors": found,
        "case": scene.recorded,
        "date": f"{(now := date.today()).day} {now:%B %Y}",
    }
    facts |= {"name": scene.record.name, "address": list(scene.record.address)}
    renderer, needs = scene.setting.renderer, "letterhead" if scene.setting.letterhead else _needs_of(scene, found)
    with speaking(Voice("you", scene.recorded)):
        page = renderer.page(renderer.able("notice.html", needs), **facts)
    letter = Answer(
        "notice",
        facts,
        scene.listing(found),
        is_about_case=False,
        is_for_the_customer=True,
        needs=needs,
        factors=found,
        html=page,
        scene=scene.after(what_ifs=()),
    )
    on_the_reference = [Answer("typical_reference", is_about_case=False)] * (scene.setting.reference == "typical")
    return [*_warnings(scene, found), *on_the_reference, letter]


def dispute(scene: Scene, command: Dispute) -> Answer:
    names = scene.columns_under(command.nodes)
    recorded = scene.after(what_ifs=()).case
    claimed = {given.feature: given.value for given in command.values if given.value != recorded.get(given.feature)}
    facts = {
        "names": names[:6],
        "case": recorded,
        "claimed": claimed,
        "is_logged": scene.setting.options.log is not None,
    }
    return Answer("dispute", facts, scene.focused(names[0]) if names else None, is_about_case=False)
