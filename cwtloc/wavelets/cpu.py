"""CWT magnitudes on a CPU, in blocks that stay in the processor's cache.

Coefficients are computed as (real, imaginary) pairs, whose modulus NumPy takes in one vectorised
pass; torch's own takes ten times as long. NumPy also allocates the results, since it asks for huge
pages, and with torch's allocator page faults take a third of the time.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

BLOCK_BYTES = 2**21
PAIR_BYTES = 8


def magnitudes(signal: Tensor, rows: int, coefficients: Callable[[Tensor], Tensor]) -> Tensor:
    """(batch, length) to (batch, rows, length), from a function that gives a block's complex coefficients."""
    result = np.empty((len(signal), rows, signal.shape[1]), np.float32)
    scans = max(8, BLOCK_BYTES // (PAIR_BYTES * rows * signal.shape[1]))
    for start in range(0, len(signal), scans):
        np.abs(coefficients(signal[start : start + scans]).numpy(), out=result[start : start + scans])
    return torch.from_numpy(result)


def magnitudes_from_heard(signal: Tensor, table: Tensor) -> Tensor:
    """The same, summing only the heard APs' parts of a (rows, length, 2 * length) table."""
    result = np.empty((len(signal), len(table), signal.shape[1]), np.float32)
    scans = BLOCK_BYTES // (PAIR_BYTES * signal.shape[1])
    for start in range(0, len(signal), scans):
        part = signal[start : start + scans]
        heard = part != 0
        columns, strengths = heard.nonzero()[:, 1].contiguous(), part[heard]
        counts = heard.sum(dim=1)
        starts = counts.cumsum(dim=0) - counts
        # One row at a time, so that its block of the table is reused across scans.
        for row, block in enumerate(table):
            pairs = functional.embedding_bag(columns, block, starts, mode="sum", per_sample_weights=strengths)
            np.abs(pairs.numpy().view(np.complex64), out=result[start : start + scans, row])
    return torch.from_numpy(result)
