"""Which of a model's two classes is the risky one."""

from collections.abc import Sequence

import numpy as np

from ..base.errors import InputError, quoted
from ..base.spelling import TRUTHS, value_key
from ..learning.auc import auc, auc_error
from .predictor import Predictor, stored_text
from .proof import HOW_TO_PROVE

_NEAR_CHANCE, _CLEAR_OF_CHANCE = 0.55, 0.65


def predicts_safe(predictor: Predictor, risky: Sequence[str], predicts: str | None, has_target: bool) -> bool:
    """Whether the model's probability, which is that of its second class, is that of the safe outcome.

    With a target, `risky` names outcomes, which need not be the model's labels; `check_ranking` then tests the answer.
    """
    labels = list(predictor.classes) or ([] if has_target else [0, 1])
    keys, named = [value_key(stored_text(label)) for label in labels], " and ".join(map(quoted, labels))
    wanted = set(map(value_key, risky))
    truths = [TRUTHS.get(key) for key in keys]
    is_risky = [key in wanted for key in keys]
    if not has_target and truths == [False, True]:
        is_risky = [truth in map(TRUTHS.get, wanted) for truth in truths]
    if risky and not has_target and is_risky.count(True) != 1:
        known = f"the model's classes are {named}" if predictor.classes else "the model does not name its classes"
        raise InputError(
            f"{known}, so {quoted(','.join(risky))} does not pick the risky one. Give --target too, or in place of "
            "--risky say whose chance the model gives: --predicts risky, or --predicts safe."
        )
    if predicts == "safe" and is_risky == [False, True] and not has_target:
        raise InputError(f"the model gives the chance of {quoted(labels[1])}, which cannot be both risky and safe.")
    if predicts == "safe" or any(is_risky):
        return predicts == "safe" or is_risky == [True, False]
    if not has_target and truths != [False, True] and keys != ["-1", "1"]:
        raise InputError(f"the model's classes are {named}. Say which is risky: `wrap(…, risky=…)`, or --risky.")
    return False


def ranks_well(is_risky: np.ndarray, risks: np.ndarray) -> bool:
    """Whether the AUC is clearly above that of chance."""
    found = auc(is_risky, risks)
    return found >= _CLEAR_OF_CHANCE or found >= max(_NEAR_CHANCE, 0.5 + 2 * auc_error(is_risky, risks))


def check_ranking(is_risky: np.ndarray, logits: np.ndarray, is_reversed: bool, is_proved: bool) -> None:
    """Refuse a model that ranks the outcomes backwards or, unless it is proved, no better than chance.

    The logits are those of the risky outcome, after any reversal. A proved model gave production's recorded risks.
    """
    found = auc(is_risky, logits)
    if ranks_well(is_risky, -logits):
        given, other = ("safe", "risky") if is_reversed else ("risky", "safe")
        raise InputError(
            f"the model ranks the wrong way round: its AUC is {found:.3f}, with its probability taken as that of the "
            f"{given} outcome. Pass --predicts {other}, or check --risky."
        )
    if not is_proved and not ranks_well(is_risky, logits):
        raise InputError(
            f"the model's AUC on the sample is {found:.3f}, which is near that of chance. Its inputs may be misread, "
            f"or in another order, or the target may be another. If the model is that weak, give {HOW_TO_PROVE}."
        )
