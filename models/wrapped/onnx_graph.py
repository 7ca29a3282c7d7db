"""An ONNX graph, run by onnxruntime. It takes one input for each column, or one matrix of them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..base.errors import InputError, quoted
from ..columns.cells import Cells
from ..embedding.encoder import onnx_session
from ..tables.reader import Table
from .predictor import (
    MANY_CLASSES,
    MARGINS,
    Feed,
    Predictor,
    as_matrix,
    as_numbers,
    as_originals,
    blaming,
    columns_in_order,
    columns_named,
    of_the_second_class,
)

_TYPES = {"float": np.float32, "double": np.float64, "int64": np.int64, "int32": np.int32, "bool": np.bool_}
_REGRESSORS = {"TreeEnsembleRegressor", "LinearRegressor", "SVMRegressor"}


def _type_of(given: Any) -> str:
    return given.type.removeprefix("tensor(").removesuffix(")")


class OnnxGraph(Predictor):
    library, name = "onnx", "ONNX"

    def __init__(self, data: bytes) -> None:
        import onnx

        self._data = data
        with blaming("the file is no model that whyrisk reads (LightGBM's text, XGBoost's JSON or UBJSON, or ONNX)"):
            graph = onnx.load_model_from_string(data).graph
            if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in graph.initializer):
                raise InputError("the ONNX model keeps its weights in other files. Save it as one.")
            self._session = onnx_session(data)
        self._inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        chances = [output for output in outputs if "float" in output.type or "double" in output.type]
        is_regressor = len(outputs) == 1 and any(node.op_type in _REGRESSORS for node in graph.node[-2:])
        if not chances or (is_regressor and graph.node[-1].op_type not in ("Sigmoid", "Softmax")):
            raise InputError(f"the ONNX model is refused. {MARGINS}")
        self._output = max(chances, key=lambda output: "prob" in output.name.lower()).name
        lists = [
            own.strings or own.ints
            for node in graph.node
            for own in node.attribute
            if own.name.startswith("classlabels")
        ]
        self.classes = [
            label.decode() if isinstance(label, bytes) else label for label in next(filter(None, lists[::-1]), ())
        ]
        if len(self.classes) > 2:
            raise InputError(f"the ONNX model is refused. {MANY_CLASSES}")
        for given in self._inputs:
            if _type_of(given) not in (*_TYPES, "string"):
                raise InputError(
                    f"the ONNX model's input {quoted(given.name)} is a {given.type}, which no table holds."
                )

    @property
    def _width(self) -> int:
        width = self._inputs[0].shape[-1] if len(self._inputs) == 1 and len(self._inputs[0].shape) == 2 else 1
        return width if isinstance(width, int) else 0

    def feeds_from(self, table: Table, spare: Sequence[str], target: str | None) -> list[Feed]:
        if self._width != 1:
            return [Feed(name, "number") for name in columns_in_order(self._width or len(spare), spare, table)]
        feeds = []
        for given, name in zip(self._inputs, columns_named([own.name for own in self._inputs], table), strict=True):
            cells, kind = Cells(table, name), _type_of(given)
            spelt = [text for text in cells.texts.tolist() if text] if kind == "string" else []
            feeds.append(Feed(name, "text" if kind in ("string", "bool") else "number", tuple(sorted(set(spelt)))))
        return feeds

    def _fed(self, given: Any, cells: Any, feed: Feed) -> np.ndarray:
        if _type_of(given) == "string":
            values = as_originals(cells, feed.categories, "")
        else:
            numbers, kind = as_numbers(cells), _TYPES[_type_of(given)]
            if not issubclass(kind, np.floating) and (numbers % 1 != 0).any():
                raise InputError(f"the ONNX model takes only whole numbers, and no gap, for {quoted(feed.column)}.")
            values = numbers.astype(kind)
        return values.reshape(-1, 1) if len(given.shape) == 2 else values

    def probabilities(self, cells: Sequence[Any]) -> np.ndarray:
        if self._width != 1:
            fed = {self._inputs[0].name: as_matrix(cells, self.feeds).astype(_TYPES.get(_type_of(self._inputs[0])))}
        else:
            fed = {own[0].name: self._fed(*own) for own in zip(self._inputs, cells, self.feeds, strict=True)}
        [output] = self._session.run([self._output], fed)
        if isinstance(output, list):
            output = [[row[label] for label in self.classes] for row in output]
        return of_the_second_class(output, len(cells[0]))

    def stored(self) -> bytes:
        return self._data
