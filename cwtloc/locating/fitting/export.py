"""Writing a model as one ONNX file."""

import json
from pathlib import Path

import numpy as np
import onnx

import cwtloc
from cwtloc.errors import UserError
from cwtloc.files import atomic_path
from cwtloc.graphs import Graph
from cwtloc.locating.fitting.fit import Fit
from cwtloc.locating.inference import model_file
from cwtloc.locating.inference.familiarity import relied_on
from cwtloc.locating.inference.metadata import Metadata
from cwtloc.runtime import Arrays
from cwtloc.survey.overlap import smallest_hashes

VERIFIED_SCANS = 7


def export_model(fit: Fit, path: Path) -> None:
    content = model_file_of(fit).content
    with atomic_path(path, private=True) as scratch:
        scratch.write_bytes(content)


def model_file_of(fit: Fit) -> model_file.ModelFile:
    site = fit.model.site
    rssi = fit.examples.survey.readings(site.access_points, slice(VERIFIED_SCANS))
    rssi = np.concatenate([rssi, np.full_like(rssi[:1], np.nan)])
    expected = fit.model.run(rssi)
    graph = Graph()
    proto = graph.model(fit.model.add_to(graph, graph.input(model_file.INPUT, rssi.dtype, ["scans", rssi.shape[1]])))
    for output in proto.graph.output:
        example = expected[output.name]
        kind = onnx.helper.np_dtype_to_tensor_dtype(example.dtype)
        output.type.CopyFrom(onnx.helper.make_tensor_type_proto(kind, ["scans", *example.shape[1:]]))
    entries = {
        model_file.METADATA_KEY: json.dumps(_metadata(fit).model_dump(), allow_nan=False),
        model_file.CHECKSUM_KEY: model_file.BLANK_CHECKSUM,
    }
    onnx.helper.set_model_props(proto, entries)
    opened = model_file.read_model(model_file.seal(proto.SerializeToString()), "The new model")
    _verify(opened, rssi, expected)
    return opened


def _verify(opened: model_file.ModelFile, rssi: np.ndarray, expected: Arrays) -> None:
    """No file is better than one that quietly answers differently."""
    outputs = opened.session.run(["probabilities", "position", "radius_m"], {model_file.INPUT: rssi})
    agrees = np.allclose(outputs[0], expected["probabilities"], atol=0.02)
    if not (agrees and all(np.isfinite(output).all() for output in outputs)):
        raise UserError("The exported model disagrees with the trained one: try another model or feature.")


def _metadata(fit: Fit) -> Metadata:
    site, survey = fit.model.site, fit.examples.survey
    assert fit.model.familiarity is not None
    return Metadata(
        format_version=model_file.FORMAT_VERSION,
        cwtloc_version=cwtloc.__version__,
        task=site.task,
        access_points=site.access_points,
        **site.places.to_json(),
        degrees=survey.degrees,
        simulated=survey.simulated,
        scans=int((~survey.labels["is_copy"]).sum()),
        familiarity=fit.model.familiarity,
        relied_on=relied_on(survey.heard_of(site.access_points), fit.examples.place_of_scan),
        estimate=fit.held_out.estimate(site.places) if fit.held_out else None,
        bluetooth=survey.bluetooth,
        estimators={name: weight for name, weight in fit.model.fusion.weights.items() if weight},
        skipped=fit.skipped,
        max_age_s=fit.model.max_age_s,
        motion=fit.model.motion,
        reading=survey.reading,
        walkable=list(survey.walkable),
        scan_hashes=smallest_hashes(fit.survey, site.access_points),
    )
