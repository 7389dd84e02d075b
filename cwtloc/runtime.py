"""Running ONNX graphs. It is apart from `graphs.py` because writing them needs a library that is slow to import."""

import os
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

Arrays: TypeAlias = dict[str, np.ndarray]
Session: TypeAlias = onnxruntime.InferenceSession


def joined(batches: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def open_session(content: bytes, threads: int = 1) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return Session(content, options, providers=["CPUExecutionProvider"])
