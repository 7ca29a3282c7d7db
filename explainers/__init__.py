"""Functions from a model and a case to frozen records. They know nothing of words."""

from .advice import recourse
from .causal_arguments import Situation, argue
from .effect import compare
from .frames import score
from .reinforcement import REINFORCEMENT, influences, rx, to_dot, to_json
from .scoring import Scorer
from .shares import factors
from .ssc import why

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
