"""ONNX nodes, written as expressions."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

DOUBLE = TensorProto.DOUBLE
FLOAT = TensorProto.FLOAT
INT64 = TensorProto.INT64
STRING = TensorProto.STRING


class Graph:
    """A value is the name of a tensor. Any other operand becomes a constant."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self._names: dict[Any, str] = {}

    def input(self, name: str, kind: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["N"]))
        return name

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        key = (
            (array.dtype.kind, array.shape, array.tobytes())
            if array.size < 4
            else len(self.constants)
        )
        if key not in self._names:
            name = self._names[key] = f"_gkmodl_constant_{len(self.constants)}"
            kind = {"f": np.float64, "b": np.bool_}.get(array.dtype.kind, np.int64)
            self.constants.append(numpy_helper.from_array(array.astype(kind), name))
        return self._names[key]

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self.constant(x) for x in operands]
        output = f"_gkmodl_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def clip(self, value: Any, low: Any, high: Any) -> str:
        return self("Min", self("Max", value, low), high)

    def total(self, value: str, axis: int) -> str:
        return self("ReduceSum", value, [axis], keepdims=0)

    def beside(self, value: str, axis: int = -1) -> str:
        """With one more axis, of size 1."""
        return self("Unsqueeze", value, [axis])

    def normalised(self, values: str) -> str:
        return self("Div", values, self("ReduceSum", values, [1]))

    def model(self, results: dict[str, tuple[str, list[Any]]], lists: dict[str, Any]) -> Any:
        """`results` has a value and a shape for each output. `lists` become JSON metadata."""
        outputs = []
        for name, (value, shape) in results.items():
            self.nodes.append(helper.make_node("Identity", [value], [name]))
            outputs.append(helper.make_tensor_value_info(name, DOUBLE, shape))
        graph = helper.make_graph(self.nodes, "river_gkmodl", self.inputs, outputs, self.constants)
        # Only boosted trees need a recent runtime.
        ml, ir = (5, 10) if any(node.op_type == "TreeEnsemble" for node in self.nodes) else (3, 8)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", ml)]
        model = helper.make_model(
            graph, opset_imports=versions, ir_version=ir, producer_name="river_gkmodl"
        )
        helper.set_model_props(
            model, {key: json.dumps(items, default=_plain) for key, items in lists.items()}
        )
        onnx.checker.check_model(model)
        return model


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, (np.number, np.bool_)) else str(label)
