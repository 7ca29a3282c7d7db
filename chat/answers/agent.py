"""For an agent on a call: words to read aloud, a written notice, and a note of what is contested."""

from ...explainers.advice import recourse
from ...explainers.scoring import Case, Reason
from ...explainers.shares import factors
from ..answer import Answer, Fault
from ..commands import Decision, Dispute, Notice, Recourse, Say, WhatIf
from ..scene import Scene

_PRINCIPAL_REASONS = 4


def _principal(scene: Scene, case: Case) -> list[Reason]:
    if scene.setting.options.ssc == "paper":
        raise Fault("needs_centred")
    side = scene.scorer.verdict(case).side
    return [factor for factor in factors(scene.scorer, case) if factor.side == side][:_PRINCIPAL_REASONS]


def _withheld(scene: Scene, what: str) -> Answer:
    """The model's reasons may not be those of the decision that was made."""
    return Answer("disagreement", {"found": scene.disagreement, "withheld": what}, is_about_case=False)


def say(scene: Scene, _: Say) -> Answer:
    """The last what-if or advice in plain words; otherwise the reasons for the case as recorded."""
    if scene.disagreement:
        return _withheld(scene, "say")
    state, scorer = scene.state, scene.scorer
    found = _principal(scene, scene.recorded)
    if isinstance(state.last, WhatIf | Decision) and state.what_ifs:
        facts = {"what_if": scene.net_changes, "plan": None, "factors": (), "verdict": scorer.verdict(scene.case)}
        return Answer("say", facts)
    if isinstance(state.last, Recourse) and scene.is_risky and not state.what_ifs:
        only = scene.columns_under(state.last.nodes)
        plans = recourse(scorer, scene.case, only or state.only, state.exclude, most=1).plans
    else:
        plans = ()
    facts = {"what_if": (), "plan": plans[0] if plans else None, "factors": found, "case": scene.recorded}
    facts["verdict"] = scorer.verdict(scene.recorded)
    return Answer(
        "say",
        facts,
        None if plans else scene.listing(found),
        is_about_case=False,
        factors=() if plans else found,
        scene=scene.after(what_ifs=()),
    )


def notice(scene: Scene, _: Notice) -> Answer:
    if scene.disagreement:
        return _withheld(scene, "notice")
    found = _principal(scene, scene.recorded)
    if not scene.scorer.verdict(scene.recorded).risky:
        return Answer("no_notice", is_about_case=False)
    facts = {"id": scene.state.case, "factors": found, "case": scene.recorded}
    page = scene.setting.renderer.page("notice.html", **facts)
    return Answer(
        "notice",
        facts,
        scene.listing(found),
        is_about_case=False,
        factors=found,
        html=page,
        scene=scene.after(what_ifs=()),
    )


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
