"""What a wrapped model's file holds besides the other library's model."""

from msgspec import field

from ..columns.column import Column, Profile, Record, Value
from ..origin import Origin
from ..protocol import Reference, ReferenceName
from ..training import Training
from .predictor import ModelInput, Settings


class Description(Record, frozen=True):
    origin: Origin
    target: Column
    risky: tuple[str, ...]
    cutoff: float
    columns: tuple[Column, ...]
    profiles: dict[str, Profile]
    model_inputs: tuple[ModelInput, ...] = field(name="feeds")
    unused_inputs: dict[str, Value] = field(name="idle")
    """Inputs that change no risk and are not scored, such as an id, each with the placeholder that the model gets."""
    is_reversed: bool
    """Whether the model's probability is that of the safe outcome."""
    floor: float
    """The probability whose logit stands for that of 0, which is infinite."""
    children: dict[str, tuple[str, ...]]
    mined: dict[str, float]
    """For each concept that the dictionary did not give, how alike its columns' descriptions are."""
    background: dict[str, tuple[Value, ...]]
    """Rows that stand for the sample, column by column."""
    background_risks: tuple[float, ...]
    """Their risks when the model was wrapped, to notice a library that has changed since."""
    references: dict[ReferenceName, Reference]
    """Each input's contribution in that reference, and under `DECISION` the reference's logit."""
    training: Training
    settings: Settings = Settings()
    columns_as_hashed: tuple[Column, ...] = ()
    """The columns before a migration changed them, since logs know the model by their hash."""
