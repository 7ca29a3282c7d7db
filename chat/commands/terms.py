"""The terms that answers use, each of which can be asked about."""

from typing import Literal, get_args

_Basic = Literal[
    "cutoff", "risk", "reference", "logit", "share", "auc", "accuracy", "precision", "recall", "edge", "concept",
    "gini", "ks", "brier", "calibration", "psi", "impact",
]  # fmt: skip
_OfFigures = Literal[
    "true_outcome", "bad_rate", "held_out", "approval_rate", "specificity", "f1", "false_positive", "false_negative",
    "roc", "cost", "lift", "vintage", "importance", "interaction", "interval", "too_small", "protected", "proxy",
    "cramers_v", "mean", "median", "percentile", "deviation", "percentage_point",
]  # fmt: skip
_OfMethods = Literal[
    "cam", "scorecard", "wrapped", "margin", "ssc", "rx", "argument", "factor", "joint", "shape", "shapley", "causal",
    "witness", "what_if", "recourse", "counter_offer", "code", "gap", "computed", "dictionary",
    "parent", "sign", "mixed",
]  # fmt: skip
_OfDecisions = Literal[
    "policy", "version", "challenger", "rule", "band", "referral", "reason_code", "override", "disagreement",
    "swap_set", "principal_reason", "adverse_action", "regulation_b", "dispute",
]  # fmt: skip
Term = Literal[_Basic, _OfFigures, _OfMethods, _OfDecisions, ""]
GLOSSARY: dict[str, str] = {
    term: template
    for template, terms in {
        "glossary": _Basic,
        "glossary_figures": _OfFigures,
        "glossary_methods": _OfMethods,
        "glossary_decisions": _OfDecisions,
    }.items()
    for term in get_args(terms)
}
"""The template that defines each term. The words for each are under `terms` in language/cues.yml."""
