"""An ONNX graph, run by onnxruntime. It takes one input for each column, or one matrix of them all."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..base.errors import InputError, quoted
from ..columns.cells import Cells
from ..embedding.encoder import onnx_session
from .predictor import (
    MANY_CLASSES,
    MARGINS,
    Evidence,
    ModelInput,
    Predictor,
    Reading,
    Settings,
    as_categories,
    as_input_error,
    as_numbers,
    columns_in_order,
    columns_named,
    second_class_probabilities,
)

_TYPES = {"float": np.float32, "double": np.float64, "int64": np.int64, "int32": np.int32, "bool": np.bool_}
_REGRESSORS = {"TreeEnsembleRegressor", "LinearRegressor", "SVMRegressor"}
_ROWS_COMPARED = 16


def _type_of(tensor: Any) -> str:
    return tensor.type.removeprefix("tensor(").removesuffix(")")


def _quiet() -> Any:
    """Run options under which onnxruntime raises an error without also printing it."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.log_severity_level = 4
    return options


def _class_labels(graph: Any) -> list[Any]:
    """The graph's last list of labels: an attribute of a classifier, or a constant that an `ArgMax` picks from."""
    from onnx.numpy_helper import to_array

    constants = {tensor.name: tensor for tensor in graph.initializer}
    winners, labels = {node.output[0] for node in graph.node if node.op_type == "ArgMax"}, []
    for node in graph.node:
        is_lookup = node.op_type in ("ArrayFeatureExtractor", "Gather") and node.input[1] in winners
        if is_lookup and node.input[0] in constants:
            labels = to_array(constants[node.input[0]]).ravel().tolist()
        for attribute in node.attribute:
            if attribute.name.startswith("classlabels"):
                labels = attribute.strings or attribute.ints or labels
    return [label.decode() if isinstance(label, bytes) else label for label in labels]


class OnnxGraph(Predictor):
    library, name = "onnx", "ONNX"
    _any_batch: Any = None

    def __init__(self, data: bytes) -> None:
        import onnx

        self._data = data
        with as_input_error(
            "the file is no model that whyrisk reads (LightGBM's text, XGBoost's JSON or UBJSON, or ONNX)"
        ):
            graph = onnx.load_model_from_string(data).graph
            if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in graph.initializer):
                raise InputError("the ONNX model keeps its weights in other files. Save it as one.")
            self._session = onnx_session(data)
        self._tensors, outputs = self._session.get_inputs(), self._session.get_outputs()
        is_regressor = len(outputs) == 1 and any(node.op_type in _REGRESSORS for node in graph.node[-2:])
        self._float_outputs = [output.name for output in outputs if "float" in output.type or "double" in output.type]
        if not self._float_outputs or (is_regressor and graph.node[-1].op_type not in ("Sigmoid", "Softmax")):
            raise InputError(f"the ONNX model is refused. {MARGINS}")
        # With `zipmap="columns"`, skl2onnx gives the label, then an output for each class, such as `i1` or `sbad`.
        self._has_class_columns = len(outputs) > 2 and all(
            len(output.shape) == 1 and output.name[0] in "is" and "tensor" in output.type for output in outputs[1:]
        )
        self.classes = [output.name[1:] for output in outputs[1:]] if self._has_class_columns else _class_labels(graph)
        if len(self.classes) > 2:
            raise InputError(f"the ONNX model is refused. {MANY_CLASSES}")
        for tensor in self._tensors:
            if _type_of(tensor) not in (*_TYPES, "string"):
                raise InputError(
                    f"the ONNX model's input {quoted(tensor.name)} is a {tensor.type}, which no table holds."
                )
        shape = self._tensors[0].shape
        self._batch = shape[0] if shape and isinstance(shape[0], int) and shape[0] > 0 else None
        self.names_its_inputs = len(self._tensors) > 1 or len(shape) != 2 or shape[1] == 1
        self.takes_integer_matrix = not self.names_its_inputs and "int" in _type_of(self._tensors[0])
        if self._batch:
            self._try_any_batch(onnx.load_model_from_string(data))

    def _try_any_batch(self, model: Any) -> None:
        """Load a copy of a graph with a fixed batch size that declares none. Most such graphs take any."""
        for tensor in (*model.graph.input, *model.graph.output):
            if tensor.type.tensor_type.shape.dim and tensor.name not in {t.name for t in model.graph.initializer}:
                tensor.type.tensor_type.shape.dim[0].dim_param = "rows"
        del model.graph.value_info[:]
        with suppress(Exception):
            self._any_batch = onnx_session(model.SerializeToString())

    def readings(self, evidence: Evidence) -> list[Reading]:
        inputs = []
        if self.names_its_inputs:
            names = columns_named([tensor.name for tensor in self._tensors], evidence.table)
            for kind, name in zip(map(_type_of, self._tensors), names, strict=True):
                spelt = sorted({*filter(None, Cells(evidence.table, name).texts)}) if kind == "string" else []
                inputs.append(ModelInput(name, "text" if kind in ("string", "bool") else "number", tuple(spelt)))
        else:
            width = self._tensors[0].shape[1]
            names = columns_in_order(width if isinstance(width, int) else len(evidence.candidates), evidence)
            inputs = [ModelInput(name, "number") for name in names]
        if self._has_class_columns:
            return [Reading(self.configured(inputs, Settings(outputs=tuple(self._float_outputs[-2:]))))]
        named = [name for name in self._float_outputs if "prob" in name.lower()] or self._float_outputs
        return [
            Reading(self.configured(inputs, Settings(outputs=(name,))), {"the output": name}, name in named)
            for name in self._float_outputs
        ]

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.settings.outputs or (max(self._float_outputs, key=lambda name: "prob" in name.lower()),)

    def _array(self, tensor: Any, cells: Any, taken: ModelInput) -> np.ndarray:
        if _type_of(tensor) == "string":
            return as_categories(cells, taken.categories, "")
        numbers, kind = as_numbers(cells), _TYPES[_type_of(tensor)]
        with np.errstate(invalid="ignore", over="ignore"):
            cast = numbers.astype(kind)
        if not issubclass(kind, np.floating) and not self.settings.truncates and (cast != numbers).any():
            raise InputError(f"the ONNX model takes only whole numbers, and no gap, for {quoted(taken.column)}.")
        return cast

    def _run(self, session: Any, arrays: dict[str, np.ndarray]) -> np.ndarray:
        outputs, rows = session.run(list(self.outputs), arrays, _quiet()), len(next(iter(arrays.values())))
        if isinstance(outputs[0], list):
            outputs = [[[row[label] for label in self.classes] for row in outputs[0]]]
        output = np.column_stack(outputs) if len(outputs) > 1 else np.asarray(outputs[0])
        return second_class_probabilities(output.reshape(1, -1) if rows == 1 else output, rows)

    def _run_in_batches(self, arrays: dict[str, np.ndarray], rows: int, size: int) -> np.ndarray:
        batches = (np.arange(start, start + size).clip(max=rows - 1) for start in range(0, rows, size))
        parts = [self._run(self._session, {name: array[batch] for name, array in arrays.items()}) for batch in batches]
        return np.concatenate(parts)[:rows]

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        if self.names_its_inputs:
            arrays = {
                tensor.name: self._array(tensor, column, taken).reshape(-1, *[1] * (len(tensor.shape) == 2))
                for tensor, column, taken in zip(self._tensors, cells, self.inputs, strict=True)
            }
        else:
            columns = [self._array(self._tensors[0], *pair) for pair in zip(cells, self.inputs, strict=True)]
            arrays = {self._tensors[0].name: np.column_stack(columns)}
        if not self._batch:
            return self._run(self._session, arrays)
        rows = len(cells[0])
        if self._any_batch and rows > _ROWS_COMPARED:
            # One call is far quicker, and is trusted only where it agrees with the graph as it was saved.
            with suppress(Exception):
                found, some = self._run(self._any_batch, arrays), np.linspace(0, rows - 1, _ROWS_COMPARED).astype(int)
                saved = self._run_in_batches({name: a[some] for name, a in arrays.items()}, len(some), self._batch)
                if np.allclose(found[some], saved, rtol=0, atol=1e-6):
                    return found
        return self._run_in_batches(arrays, rows, self._batch)

    def stored(self) -> bytes:
        return self._data
