"""Functions from a model and a case to frozen records. They know nothing of words."""

from .causal_arguments import Situation, argue
from .frames import score
from .one_case import compare, factors, recourse, why
from .reinforcement import REINFORCEMENT, influences, rx, to_dot, to_json
from .scoring import Scorer

__all__ = [
    "REINFORCEMENT",
    "Scorer",
    "Situation",
    "argue",
    "compare",
    "factors",
    "influences",
    "recourse",
    "rx",
    "score",
    "to_dot",
    "to_json",
    "why",
]
