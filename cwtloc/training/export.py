"""Writing a trained model as one ONNX file."""

import copy
import json
import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

import cwtloc
from cwtloc.errors import UserError
from cwtloc.evaluation.predictions import hits
from cwtloc.evaluation.scores import most_confused, per_class, score
from cwtloc.files import atomic_path
from cwtloc.inference import model_file
from cwtloc.inference.familiarity import Familiarity, relied_on
from cwtloc.training.learn import Learnt
from cwtloc.training.parts import TrainingSide
from cwtloc.training.pipeline import Pipeline

OPSET = 18
VERIFIED_SCANS = 7


class _Graph(nn.Module):
    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__()
        self.pipeline = pipeline

    def forward(self, rssi: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.pipeline(rssi).values())


def export_model(learnt: Learnt, side: TrainingSide, path: Path, bluetooth: bool = False) -> dict[str, Any]:
    """Write the model atomically, and return its metadata."""
    metadata = _metadata(learnt, side) | {"bluetooth": bluetooth}
    pipeline = copy.deepcopy(learnt.model.pipeline).cpu().eval()
    graph = _trace(pipeline, len(learnt.model.access_points))
    _name_cast_types(graph)
    _strip_provenance(graph)
    entries = {
        model_file.METADATA_KEY: json.dumps(metadata, allow_nan=False),
        model_file.CHECKSUM_KEY: model_file.BLANK_CHECKSUM,
    }
    onnx.helper.set_model_props(graph, entries)
    with atomic_path(path) as scratch:
        scratch.write_bytes(model_file.seal(graph.SerializeToString()))
        _verify(scratch, pipeline, learnt.survey.readings(learnt.model.access_points, slice(VERIFIED_SCANS)))
    return metadata


@torch.no_grad()
def _verify(path: Path, pipeline: Pipeline, rssi: np.ndarray) -> None:
    """No file is better than one that quietly answers differently."""
    rssi = np.concatenate([rssi, np.full_like(rssi[:1], np.nan)])
    names = ["probabilities", "position", "radius_m"]
    outputs = model_file.open_model(path).session.run(names, {model_file.INPUT: rssi})
    expected = pipeline(torch.from_numpy(rssi))["probabilities"].numpy()
    if not (np.allclose(outputs[0], expected, atol=0.02) and all(np.isfinite(output).all() for output in outputs)):
        raise UserError("The exported model disagrees with the trained one: try another model or feature.")


def _trace(pipeline: Pipeline, num_access_points: int) -> onnx.ModelProto:
    example = torch.full((3, num_access_points), -60.0)
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        try:
            program = torch.onnx.export(
                _Graph(pipeline).eval(),
                (example,),
                input_names=[model_file.INPUT],
                output_names=list(pipeline(example)),
                dynamic_shapes=({0: "scans"},),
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
    return program.model_proto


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


def _metadata(learnt: Learnt, side: TrainingSide) -> dict[str, Any]:
    model, validation = learnt.model, learnt.validation
    rssi = learnt.survey.readings(model.access_points)
    return {
        "format_version": model_file.FORMAT_VERSION,
        "cwtloc_version": cwtloc.__version__,
        "task": model.task,
        "access_points": model.access_points,
        **model.places.to_json(),
        "degrees": learnt.survey.degrees,
        "simulated": learnt.survey.simulated,
        "scans": int((~learnt.survey.labels["is_copy"]).sum()),
        "familiarity": asdict(Familiarity.of(rssi, learnt.validation_distances)),
        "relied_on": relied_on(rssi, learnt.place_of_scan),
        "estimate": None if validation is None else _estimate(learnt, side),
    }


def _estimate(learnt: Learnt, side: TrainingSide) -> dict[str, Any]:
    table = learnt.validation
    assert table is not None
    recall = {}
    if not np.isnan(hits(table, "room")).all():
        rooms = per_class(table, "room").query("scans > 0")
        recall = dict(zip(rooms["room"], rooms["recall"], strict=True))
    return {
        "how": side.holdout.how,
        "optimistic": side.holdout.optimistic,
        "scans": len(table),
        "metrics": score(table),
        "room_recall": recall,
        "confusions": most_confused(table),
    }
