"""From what a user names (a demo or a file) to a model."""

from pathlib import Path

from .base import limits
from .base.documents import parse_json
from .base.errors import InputError, nearest, quoted
from .base.files import existing, read_text, refuse_pickle
from .base.yaml_loader import load_yaml
from .cam import file as cam_file
from .causal.model import parse_causal
from .policy.file import PolicyFile, is_a_policy, policy_in
from .protocol import Model, RiskModel

DEMO_FOLDER = Path(__file__).parent / "demos"
DEMOS = {
    "loans": "loans.json",
    "cards": "cards.json",
    "lender": "lender.yml",
    "pizzeria": "pizzeria.yml",
    "mortgage": "mortgage.yml",
}
_YAML = (".yml", ".yaml")
_NOT_OURS = (
    "is not a whyrisk model file. `whyrisk fit` writes one from a table, and `whyrisk wrap` from your own model."
)


def load(model: str | Path) -> Model | PolicyFile:
    """A demo by its name, a fitted or wrapped model from its `.json` file, or a causal model or a policy from YAML."""
    path = DEMO_FOLDER / DEMOS[model] if isinstance(model, str) and model in DEMOS else Path(model)
    if not path.suffix and not path.exists():
        raise InputError(
            f"there is no demo or model file {quoted(model)}. The nearest demo is {quoted(nearest(path.name, DEMOS))}; "
            f"the demos are {', '.join(DEMOS)}."
        )
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".parquet"):
        raise InputError(f"{model} is a table, not a model. Run `whyrisk fit` on it, then give the table as --cases.")
    refuse_pickle(existing(path))
    if path.suffix.lower() in (".onnx", ".ubj", ".txt"):
        raise InputError(f"{model} {_NOT_OURS}")
    if path.suffix.lower() not in _YAML:
        return parse_model(read_text(path), str(path))
    document = load_yaml(text := read_text(path, limits.YAML_BYTES), str(path))
    return policy_in(document, path, _model_of_a_version) if is_a_policy(document) else parse_causal(text, str(path))


def _model_of_a_version(path: Path) -> RiskModel:
    model = None if existing(path).suffix.lower() in _YAML else load(path)
    if model is None or isinstance(model, PolicyFile) or model.scoring is None:
        raise InputError(f"its model {path} must be a file from `whyrisk fit` or `whyrisk wrap`.")
    return model.scoring


def parse_model(text: str, name: str) -> RiskModel:
    from .wrapped import file
    from .wrapped.model import Wrapped

    document = parse_json(text, name)
    kind = document.pop("format", None) if isinstance(document, dict) else None
    if kind not in (cam_file.FORMAT, file.FORMAT):
        raise InputError(f"{name} {_NOT_OURS}")
    return cam_file.cam_in(document, name) if kind == cam_file.FORMAT else Wrapped.from_document(document, name)


def load_scoring(model: str | Path) -> RiskModel | PolicyFile:
    if isinstance(loaded := load(model), PolicyFile):
        return loaded
    if (scoring := loaded.scoring) is None:
        raise InputError(
            f"{model} is a causal model, and this needs a model from `whyrisk fit` or `wrap`. Use `ask` or `replay`."
        )
    return scoring


def demo_cases(model: object) -> Path | None:
    """The table that ships with a demo, if `model` names one that has a table."""
    path = DEMO_FOLDER / f"{model}.csv" if isinstance(model, str) and model in DEMOS else None
    return path if path and path.exists() else None
