"""Write an ONNX graph as arithmetic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION = 17, 8
Shape = Sequence[int | str]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, shape: Shape) -> "Value":
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
        return Value(self, name)

    def constant(self, value: ArrayLike, dtype: type = np.float32) -> "Value":
        self._constants.append(numpy_helper.from_array(np.array(value, dtype), f"constant_{len(self._constants)}"))
        return Value(self, self._constants[-1].name)

    def ints(self, *values: int) -> "Value":
        return self.constant(values, np.int64)

    def op(self, kind: str, *inputs: "Operand", outputs: int = 1, **attributes: Any) -> "Value":
        """The operator's first output."""
        names = [(one if isinstance(one, Value) else self.constant(one)).name for one in inputs]
        results = [f"{kind}_{len(self._nodes)}_{at}" for at in range(outputs)]
        self._nodes.append(helper.make_node(kind, names, results, **attributes))
        return Value(self, results[0])

    def concat(self, parts: Sequence["Operand"], axis: int = 0) -> "Value":
        return self.op("Concat", *parts, axis=axis)

    def model(self, outputs: Mapping[str, tuple["Value", Shape]]) -> onnx.ModelProto:
        named = [helper.make_node("Identity", [value.name], [name]) for name, (value, _) in outputs.items()]
        infos = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, (_, shape) in outputs.items()]
        graph = helper.make_graph(self._nodes + named, "edgesv", self._inputs, infos, self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, producer_name="edgesv", opset_imports=opsets, ir_version=IR_VERSION)


@dataclass(frozen=True)
class Value:
    graph: Graph
    name: str

    def op(self, kind: str, *others: "Operand", **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: "Operand") -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: "Operand") -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: "Operand") -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: "Operand") -> "Value":
        return self.op("Div", other)

    def __matmul__(self, other: "Operand") -> "Value":
        return self.op("MatMul", other)

    def __getitem__(self, slices: slice | tuple[slice, ...]) -> "Value":
        by_axis = slices if isinstance(slices, tuple) else (slices,)
        starts = (one.start or 0 for one in by_axis)
        stops = (2**31 if one.stop is None else one.stop for one in by_axis)
        return self.op(
            "Slice", self.graph.ints(*starts), self.graph.ints(*stops), self.graph.ints(*range(len(by_axis)))
        )

    def transposed(self) -> "Value":
        return self.op("Transpose")

    def reshape(self, *shape: int) -> "Value":
        return self.op("Reshape", self.graph.ints(*shape))

    def sum(self, axis: int) -> "Value":
        return self.op("ReduceSum", self.graph.ints(axis))

    def reduce(self, how: str, axis: int) -> "Value":
        """Like `sum`, it keeps the axis."""
        return self.op(f"Reduce{how}", axes=[axis])

    def above(self, other: "Operand") -> "Value":
        """1 where greater, else 0."""
        return self.op("Greater", other).op("Cast", to=TensorProto.FLOAT)

    def where(self, then: "Operand", otherwise: "Operand") -> "Value":
        return self.op("Greater", 0).op("Where", then, otherwise)


Operand = Value | ArrayLike
