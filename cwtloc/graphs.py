"""Writing ONNX graphs as NumPy-like expressions, so that a model file can be made without torch.

A *formula* is a function from named `Value`s to named `Value`s. `evaluate` runs one on arrays, and
the export calls the same one with a site's tables as constants: there is no second copy to drift.
"""

import itertools
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from cwtloc.runtime import Arrays, Session, open_session

OPSET, IR_VERSION = 18, 10
_END = 2**62

Values = dict[str, "Value"]


class Graph:
    def __init__(self) -> None:
        self._graph = onnx.GraphProto(name="cwtloc")
        self._functions: list[onnx.FunctionProto] = []
        self._names = (f"v{number}" for number in itertools.count())

    def input(self, name: str, dtype: np.dtype, shape: Sequence[int | str | None]) -> "Value":
        self._graph.input.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape))
        return Value(self, name)

    def constant(self, content: Any) -> "Value":
        """Python's floats become float32 and its whole numbers int64. Arrays keep their type."""
        if isinstance(content, Value):
            return content
        array = np.asarray(content)
        if not isinstance(content, np.ndarray) and array.dtype.kind in "fi":
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        name = next(self._names)
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def constants(self, arrays: Mapping[str, np.ndarray]) -> Values:
        return {name: self.constant(array) for name, array in arrays.items()}

    def ops(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list["Value"]:
        names = [next(self._names) for _ in range(outputs)]
        arguments = [self.constant(each).name for each in inputs]
        self._graph.node.append(helper.make_node(kind, arguments, names, **attributes))
        return [Value(self, name) for name in names]

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> "Value":
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def call(self, model: onnx.ModelProto, inputs: Mapping[str, "Value"]) -> Values:
        """Copy another model in, such as one that torch exported."""
        prefix = f"{next(self._names)}_"
        inner = onnx.compose.add_prefix_graph(model.graph, prefix)
        for entry in inner.input:
            source = inputs[entry.name.removeprefix(prefix)]
            self._graph.node.append(helper.make_node("Identity", [source.name], [entry.name]))
        self._graph.node.extend(inner.node)
        self._graph.initializer.extend(inner.initializer)
        self._functions += model.functions
        return {entry.name.removeprefix(prefix): Value(self, entry.name) for entry in inner.output}

    def model(self, outputs: Mapping[str, "Value"]) -> onnx.ModelProto:
        for name, value in outputs.items():
            self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
            self._graph.output.append(helper.make_empty_tensor_value_info(name))
        self._drop_unused()
        for number, node in enumerate(self._graph.node):
            node.name = f"n{number}"  # older onnxruntimes name a fused node after its parts, and refuse repeats
        domains = [helper.make_opsetid(domain, 1) for domain in sorted({each.domain for each in self._functions})]
        opsets = [helper.make_opsetid("", OPSET), *domains]
        return helper.make_model(self._graph, opset_imports=opsets, ir_version=IR_VERSION, functions=self._functions)

    def _drop_unused(self) -> None:
        """onnxruntime warns about every constant that nothing reads."""
        needed, nodes = {output.name for output in self._graph.output}, self._graph.node
        for index in reversed(range(len(nodes))):
            if needed.isdisjoint(nodes[index].output):
                del nodes[index]
            elif any(attribute.HasField("g") for attribute in nodes[index].attribute):
                return  # a branch or a loop may read anything
            else:
                needed.update(nodes[index].input)
        for index in reversed(range(len(self._graph.initializer))):
            if self._graph.initializer[index].name not in needed:
                del self._graph.initializer[index]


def _operator(kind: str, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    return lambda own, other: own.graph.op(kind, *((other, own) if reflected else (own, other)))


class Value:
    """A tensor in a graph. ONNX never converts types by itself, so write 1.0 beside floats and 1 beside integers."""

    __array_ufunc__ = None  # `array * value` is then ours to answer
    __add__ = __radd__ = _operator("Add")
    __mul__ = __rmul__ = _operator("Mul")
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __gt__, __lt__, __pow__ = _operator("Greater"), _operator("Less"), _operator("Pow")
    __matmul__, equals = _operator("MatMul"), _operator("Equal")
    minimum, maximum = _operator("Min"), _operator("Max")

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        return self.graph.op(kind, self, *others, **attributes)

    def __getitem__(self, rows: Any) -> "Value":
        return self.take(rows, axis=0)

    def take(self, indices: Any, axis: int) -> "Value":
        return self.op("Gather", indices, axis=axis)

    def take_each(self, indices: "Value") -> "Value":
        """For each row, the entries that the same row of `indices` names."""
        return self.op("GatherElements", indices, axis=1)

    def take_columns(self, columns: "Value") -> "Value":
        """The same (n,) columns of each row. Gather would copy single numbers several times more slowly."""
        return self.take_each(columns.expand(self.size(), 1))

    def transposed(self, *axes: int) -> "Value":
        return self.op("Transpose", perm=axes)

    def part(self, start: int, stop: int = _END, axis: int = 1) -> "Value":
        return self.op("Slice", [start], [stop], [axis])

    def size(self, axis: int = 0) -> "Value":
        """(1,) the length of an axis."""
        return self.op("Shape", start=axis, end=axis + 1)

    def reshape(self, *shape: "int | Value") -> "Value":
        return self.op("Reshape", _shape(self.graph, shape))

    def expand(self, *shape: "int | Value") -> "Value":
        return self.op("Expand", _shape(self.graph, shape))

    def new_axis(self, axis: int) -> "Value":
        return self.op("Unsqueeze", [axis])

    def floats(self) -> "Value":
        return self.op("Cast", to=onnx.TensorProto.FLOAT)

    def integers(self) -> "Value":
        return self.op("Cast", to=onnx.TensorProto.INT64)

    def sum(self, axis: int, keep: bool = True) -> "Value":
        return self.op("ReduceSum", [axis], keepdims=keep)

    def max(self, axis: int, keep: bool = True) -> "Value":
        return self.op("ReduceMax", [axis], keepdims=keep)

    def min(self, axis: int, keep: bool = True) -> "Value":
        return self.op("ReduceMin", [axis], keepdims=keep)

    def argmax(self) -> "Value":
        """(rows, 1) the column of each row's largest entry."""
        return self.op("ArgMax", axis=1)

    def top(self, count: int) -> tuple["Value", "Value"]:
        """Each row's largest entries, and their columns."""
        values, columns = self.graph.ops("TopK", 2, self, [count])
        return values, columns

    def softmax(self) -> "Value":
        return self.op("Softmax", axis=-1)

    def log(self) -> "Value":
        return self.op("Log")

    def sqrt(self) -> "Value":
        return self.op("Sqrt")

    def where(self, chosen: Any, otherwise: Any) -> "Value":
        return self.op("Where", chosen, otherwise)

    def zeros(self, *shape: "int | Value") -> "Value":
        return _shape(self.graph, shape).op("ConstantOfShape")

    def added_at(self, indices: "Value", amounts: "Value", axis: int = 0) -> "Value":
        return self.op("ScatterElements", indices, amounts, axis=axis, reduction="add")

    def sum_by(self, groups: "Value", count: "int | Value") -> "Value":
        """(rows, count) each row's sums by group. `groups` is (columns,) or (rows, columns)."""
        return self.zeros(self.size(), count).added_at(groups.op("Expand", self.op("Shape")), self, axis=1)

    def positions(self) -> "Value":
        """0, 1, 2 … for each row."""
        return self.graph.op("Range", 0, self.size().op("Squeeze"), 1)


def _shape(graph: Graph, shape: Sequence[int | Value]) -> Value:
    if not any(isinstance(length, Value) for length in shape):
        return graph.constant(list(shape))
    return graph.op("Concat", *(length if isinstance(length, Value) else [length] for length in shape), axis=0)


def concatenate(values: Sequence[Value], axis: int) -> Value:
    return values[0].op("Concat", *values[1:], axis=axis)


def stack(values: Sequence[Value]) -> Value:
    """Along a new last axis."""
    return concatenate([value.new_axis(-1) for value in values], axis=-1)


def evaluate(formula: Callable[..., Values], arrays: Mapping[str, np.ndarray], **settings: Hashable) -> Arrays:
    """What `formula(values, **settings)` gives for these arrays."""
    signature = tuple((name, array.dtype, array.ndim) for name, array in arrays.items())
    session, names = _compiled(formula, signature, tuple(settings.items()))
    return dict(zip(names, session.run(None, {f"in_{name}": array for name, array in arrays.items()}), strict=True))


@lru_cache(maxsize=16)
def _compiled(
    formula: Callable[..., Values], signature: tuple[tuple[str, np.dtype, int], ...], settings: tuple[Any, ...]
) -> tuple[Session, list[str]]:
    graph = Graph()
    inputs = {name: graph.input(f"in_{name}", dtype, [None] * axes) for name, dtype, axes in signature}
    outputs = formula(inputs, **dict(settings))
    return open_session(graph.model(outputs).SerializeToString()), list(outputs)
