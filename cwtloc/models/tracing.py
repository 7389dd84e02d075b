"""A torch module as an ONNX graph."""

import logging
import warnings
from collections.abc import Mapping
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from cwtloc.errors import UserError
from cwtloc.graphs import OPSET


class _InOrder(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def named(self, *inputs: Tensor) -> dict[str, Tensor]:
        outputs = self.module(*inputs)
        return outputs if isinstance(outputs, dict) else outputs._asdict()

    def forward(self, inputs: list[Tensor]) -> tuple[Tensor, ...]:
        return tuple(self.named(*inputs).values())


def trace(module: nn.Module, examples: Mapping[str, Tensor]) -> onnx.ModelProto:
    """For a module that takes a batch of each input, in order, and gives a dict or a named tuple."""
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    ordered, inputs = _InOrder(module).eval(), list(examples.values())
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        try:
            program = torch.onnx.export(
                ordered,
                (inputs,),
                input_names=list(examples),
                output_names=list(ordered.named(*inputs)),
                dynamic_shapes=([{0: "scans"} for _ in inputs],),
                opset_version=OPSET,
                dynamo=True,
                # Its optimiser takes adding 1e-9 for adding nothing, which turns guarded divisions
                # into NaN. onnxruntime optimises the graph when it loads.
                optimize=False,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).splitlines()[0]
            raise UserError(
                f"This model does not export to ONNX ({cause}): use real-valued torch operations."
            ) from error
    assert program is not None
    model = program.model_proto
    _name_cast_types(model)
    _strip_provenance(model)
    return model


def _name_cast_types(model: onnx.ModelProto) -> None:
    """onnxruntime cannot fold constants through CastLike, and would lay the vote out for every scan."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.input, *graph.value_info)}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    for node in model.graph.node:
        if node.op_type == "CastLike" and types.get(node.input[1]):
            node.op_type = "Cast"
            node.attribute.append(onnx.helper.make_attribute("to", types[node.input.pop()]))


def _strip_provenance(model: onnx.ModelProto) -> None:
    """The exporter annotates everything with stack traces, which hold local paths."""
    graph = model.graph
    items: list[Any] = [model, graph, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    nodes = [*graph.node, *(node for function in model.functions for node in function.node)]
    for item in items + nodes:
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
