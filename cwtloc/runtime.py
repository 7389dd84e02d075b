"""Running ONNX graphs. It is apart from `graphs.py` because writing them needs a library that is slow to import."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeAlias, TypeVar

import numpy as np

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

MOST_THREADS = 8  # each holds working memory, and a container may report far more cores than it can use
Arrays: TypeAlias = dict[str, np.ndarray]
Session: TypeAlias = onnxruntime.InferenceSession
Item = TypeVar("Item")
Result = TypeVar("Result")


def joined(batches: Sequence[Arrays]) -> Arrays:
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on several cores, or as many as OMP_NUM_THREADS allows. onnxruntime lets go of Python's lock."""
    threads = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or 0) or min(
        MOST_THREADS, os.cpu_count() or 1
    )
    with ThreadPoolExecutor(threads) as pool:
        started = deque[Future[Result]]()
        for item in items:  # `pool.map` would hold every result at once
            started.append(pool.submit(work, item))
            if len(started) > 2 * threads:
                yield started.popleft().result()
        yield from (each.result() for each in started)


def open_session(content: bytes, threads: int = 1) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    return Session(content, options, providers=["CPUExecutionProvider"])
