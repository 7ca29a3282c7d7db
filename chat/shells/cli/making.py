"""whyrisk fit and wrap: the commands that make a model file."""

import shlex
from argparse import Namespace
from itertools import count
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ....explainers.effect import turn_of
from ....models.base.errors import InputError, unknown
from ....models.base.files import check_writable, existing
from ....models.base.spelling import name_key
from ....models.cam.file import save_cam
from ....models.cam.learning.fit import FitOptions, fit_cam
from ....models.columns.column import Column
from ....models.columns.dictionary import dictionary_table, read_dictionary, write_dictionary
from ....models.columns.ids import as_written, id_column
from ....models.columns.words import is_cryptic
from ....models.origin import scale_of
from ....models.protocol import RiskModel
from ....models.tables.reader import Table, is_a_database, read_table
from ....models.traits import trait_of
from ....models.wrapped.sources import is_a_scorecard
from ....models.wrapped.wrap import Wrapping, wrapped
from ....templates.renderer import Renderer
from .output import notify, progress, read_options


def _ignoring(dictionary: list[Column], names: str, table: Table) -> list[Column]:
    present = {name_key(str(name)): str(name) for name in table.frame}
    described = {column.name: column for column in dictionary}
    for name in filter(None, map(str.strip, names.split(","))):
        if name_key(name) not in present:
            raise unknown("column", name, present.values(), table.name)
        name = present[name_key(name)]
        described[name] = replace(described.get(name, Column(name)), kind="ignore")
    return list(described.values())


def _write_keeping_edits(path: Path, columns: list[Column], options: Namespace) -> None:
    """Write the dictionary. An earlier file that may hold edits or other sheets is kept under another name."""
    source = options.dictionary
    is_all_carried_over = source and path.exists() and path.samefile(source) and path.suffix.lower() != ".xlsx"
    earlier = path.read_bytes() if path.is_file() and not is_all_carried_over else None
    write_dictionary(path, columns, source and dictionary_table(source, read_options(options)))
    if earlier not in (None, path.read_bytes()):
        names = (path.with_stem(f"{path.stem}.old{number}") for number in count(1))
        (kept := next(name for name in names if not name.exists())).write_bytes(earlier or b"")
        notify(f"The earlier {path} is kept as {kept}.")


def _dictionary_after_checks(options: Namespace, *inputs: str) -> list[Column]:
    if options.output.lower().endswith((".yml", ".yaml")):
        raise InputError(f"cannot write {options.output}: a fitted model is JSON, so name it MODEL.json.")
    check_writable(options.output, options.table, options.dictionary, options.write_dictionary, *inputs)
    if options.write_dictionary:
        check_writable(options.write_dictionary, options.table, *inputs)
    return read_dictionary(options.dictionary, read_options(options), notify) if options.dictionary else []


def fit(options: Namespace) -> None:
    dictionary, reading = _dictionary_after_checks(options), read_options(options)
    table = read_table(options.table, [*(column.name for column in dictionary), options.target], reading, notify)
    settings = FitOptions(options.method, options.encoder, options.cutoff or 0.5, options.seed, options.joint)
    dictionary = _ignoring(dictionary, options.ignore, table)
    model, risks = fit_cam(table, options.target, options.risky.split(","), dictionary, settings, progress)
    save_cam(model, options.output)
    _finish(options, model, table, risks, dictionary)


def wrap(options: Namespace) -> None:
    dictionary = _dictionary_after_checks(options, options.their_model)
    risky, scale = tuple(options.risky.split(",") if options.risky else ()), options.scale and scale_of(options.scale)
    calling = options.recorded, options.categorical, options.missing, options.iterations
    wrapping = Wrapping(options.target, risky, options.predicts, scale, options.cutoff, *calling)
    if not (options.target or options.predicts or scale) and not is_a_scorecard(existing(options.their_model)):
        raise InputError(
            "say which of the model's classes is the risky one. Give --target COLUMN --risky VALUE, the true outcomes, "
            "or say whose chance the model gives: --predicts risky, or --predicts safe."
        )
    model, table, risks = wrapped(
        options.their_model, options.table, wrapping, dictionary, read_options(options), notify, progress
    )
    model.save(options.output)
    _finish(options, model, table, risks, dictionary)


def _finish(options: Namespace, model: RiskModel, table: Table, risks: np.ndarray, dictionary: list[Column]) -> None:
    target = [model.target] if options.target else []
    if options.write_dictionary:
        _write_keeping_edits(Path(options.write_dictionary), [*model.columns, *target], options)

    command = [
        "whyrisk",
        "chat",
        options.output,
        "--cases",
        table.name if is_a_database(options.table) else options.table,
    ]
    if len(risks) == len(table.frame):
        row, ids = int(np.argmax(risks > model.cutoff)), id_column(model.columns, table)
        named = as_written(table, ids).tolist() if ids else range(1, len(risks) + 1)
        command += ["--case", str(named[row])] * (named.count(named[row]) == 1 and named[row] != "")
    command += [f"--{name}={value}" for name, value in vars(read_options(options)).items() if value]
    facts = {"model": model, "high_risk": float(np.mean(risks > model.cutoff)), "command": shlex.join(command)}
    facts["traits"] = {name: trait for name in model.inputs if (trait := trait_of(model, name))}
    labelled = {name_key(column.name) for column in dictionary if column.label}
    labels = {name: model.column[name].label for name in model.inputs if name_key(name) not in labelled}
    facts["cryptic"] = [name for name, label in labels.items() if is_cryptic(label)]
    facts["bends"] = (
        {name: turn_of(tree, name) for name in model.training.bends} if (tree := model.argument_tree) else {}
    )
    progress("")
    print(Renderer(model, model.cutoff).render("fit_summary", **facts))
