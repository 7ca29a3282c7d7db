"""From what a user names (a demo or a file) to a model."""

from pathlib import Path

from .cam import CAM
from .cam_file import load_cam
from .causal.model import CausalModel, load_causal
from .errors import InputError, nearest, quoted

DEMO_FOLDER = Path(__file__).parent / "demos"
DEMOS = {"loans": "loans.json", "cards": "cards.json", "pizzeria": "pizzeria.yml", "mortgage": "mortgage.yml"}


def load(model: str | Path) -> CAM | CausalModel:
    """A demo by its name, a CAM from its `.json` file, or a causal model from its `.yml` file."""
    path = DEMO_FOLDER / DEMOS[model] if isinstance(model, str) and model in DEMOS else Path(model)
    if not path.suffix and not path.exists():
        raise InputError(
            f"there is no demo or model file {quoted(model)}. The nearest demo is {quoted(nearest(path.name, DEMOS))}; "
            f"the demos are {', '.join(DEMOS)}."
        )
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(f"{model} is a table, not a model. Run `whyrisk fit` on it, then give the table as --cases.")
    return load_causal(path) if path.suffix.lower() in (".yml", ".yaml") else load_cam(path)


def load_fitted(model: str | Path) -> CAM:
    if not isinstance(loaded := load(model), CAM):
        raise InputError(
            f"{model} is a causal model, and this needs a model from `whyrisk fit`. Use `ask` or `replay`."
        )
    return loaded


def demo_cases(model: object) -> Path | None:
    """The table that ships with a demo, if `model` names one that has a table."""
    path = DEMO_FOLDER / f"{model}.csv" if isinstance(model, str) and model in DEMOS else None
    return path if path and path.exists() else None
