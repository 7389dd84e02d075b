"""The continuous wavelet transform along the AP axis."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cwtloc.wavelets.bank import filter_spectra, reflect_padding
from cwtloc.wavelets.families import Wavelet

DENSE_UP_TO = 128  # samples; past it a matrix product loses to the FFT
TABLE_BYTES = 128 * 2**20
SPARSE_BELOW = 0.12  # share of non-zero samples
CACHE_BYTES = 2**19  # a block of results that stays in the processor's cache


class CWT(nn.Module):
    """A batched CWT of signals of one length.

    The transform is linear, so four routes give the same numbers, and the quickest is taken:
    one matrix product for short signals; a sum over the heard APs' rows of that matrix for long,
    sparse ones on a CPU; an FFT otherwise; and a convolution in ONNX, which has no complex FFT.

    Args:
        frequencies: (rows,) each filter's centre, in radians per sample.
    """

    padding: Tensor
    spectra: Tensor
    kernels: Tensor
    table: Tensor | None

    def __init__(self, wavelet: Wavelet, length: int, frequencies: np.ndarray) -> None:
        super().__init__()
        self.wavelet, self.length, self.rows = wavelet, length, len(frequencies)
        padding, self.start = reflect_padding(length)
        spectra = filter_spectra(wavelet, frequencies, len(padding))
        impulse = np.fft.ifft(spectra)
        kernels = torch.tensor(np.concatenate([impulse.real, impulse.imag]), dtype=torch.float32)
        self.register_buffer("padding", torch.tensor(padding), persistent=False)
        # (rows, padded, 2) real and imaginary parts; complex buffers do not survive `.to(dtype)`.
        spectra_parts = torch.view_as_real(torch.tensor(spectra, dtype=torch.complex64))
        self.register_buffer("spectra", spectra_parts, persistent=False)
        self.register_buffer("kernels", kernels, persistent=False)  # (2 * rows, padded)
        fits = length <= DENSE_UP_TO or 8 * self.rows * length**2 <= TABLE_BYTES
        self.register_buffer("table", self._impulse_table() if fits else None, persistent=False)

    def _impulse_table(self) -> Tensor:
        """Each sample's contribution to each coefficient, laid out for the route that reads it."""
        padded = len(self.padding)
        lags = (torch.arange(self.length) + self.start - torch.arange(padded)[:, None]) % padded
        table = torch.zeros(2 * self.rows, self.length, self.length)
        for kernel, block in zip(self.kernels, table, strict=True):
            block.index_add_(0, self.padding, kernel[lags])
        if self.length > DENSE_UP_TO:
            return table  # (2 * rows, samples in, samples out)
        return table.unflatten(0, (2, self.rows)).transpose(1, 2).flatten(2)  # (2, samples in, rows * out)

    def forward(self, signal: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, length) to the real and the imaginary part, each (batch, rows, length)."""
        if self.length <= DENSE_UP_TO:
            assert self.table is not None
            shape = (self.rows, self.length)
            return (signal @ self.table[0]).unflatten(1, shape), (signal @ self.table[1]).unflatten(1, shape)
        if torch.compiler.is_exporting():
            return self._by_convolution(signal)
        spectrum = torch.fft.fft(signal[:, self.padding])[:, None] * torch.view_as_complex(self.spectra)
        coefficients = torch.fft.ifft(spectrum)[..., self.start : self.start + self.length]
        return coefficients.real, coefficients.imag

    def magnitude(self, signal: Tensor) -> Tensor:
        """(batch, length) to (batch, rows, length)."""
        plain = signal.is_cpu and signal.dtype == torch.float32 and not signal.requires_grad
        if torch.compiler.is_exporting() or not plain:
            real, imaginary = self(signal)
            return (real * real + imaginary * imaginary).sqrt()
        # NumPy asks for huge pages; with torch's allocator, page faults take a third of the time.
        result = torch.from_numpy(np.empty((len(signal), self.rows, self.length), np.float32))
        is_long = self.length > DENSE_UP_TO
        if is_long and self.table is not None and signal.count_nonzero() < SPARSE_BELOW * signal.numel():
            self._magnitude_from_heard(signal, self.table, result)
        else:
            scans = max(8, CACHE_BYTES // (4 * self.rows * self.length))
            for part, out in zip(signal.split(scans), result.split(scans), strict=True):
                real, imaginary = self(part)
                _modulus(real, imaginary, out)
        return result

    def _magnitude_from_heard(self, signal: Tensor, table: Tensor, result: Tensor) -> None:
        scans = CACHE_BYTES // (4 * self.length)
        for part, out in zip(signal.split(scans), result.split(scans), strict=True):
            heard = part != 0
            columns, levels = heard.nonzero()[:, 1].contiguous(), part[heard]
            counts = heard.sum(dim=1)
            starts = counts.cumsum(dim=0) - counts
            # One row at a time, so that its block of the table stays in the cache across scans.
            for row in range(self.rows):
                real, imaginary = (
                    functional.embedding_bag(columns, block, starts, mode="sum", per_sample_weights=levels)
                    for block in (table[row], table[self.rows + row])
                )
                _modulus(real, imaginary, out[:, row])

    def _by_convolution(self, signal: Tensor) -> tuple[Tensor, Tensor]:
        padded = len(self.padding)
        wrapped = (torch.arange(self.length + padded - 1, device=signal.device) + self.start + 1) % padded
        parts = functional.conv1d(signal[:, None, self.padding[wrapped]], self.kernels.flip(1)[:, None])
        return parts[:, : self.rows], parts[:, self.rows :]


def _modulus(real: Tensor, imaginary: Tensor, out: Tensor) -> None:
    """Overwrites `real`. Several times quicker than `torch.hypot`, which guards against overflow."""
    torch.sqrt(real.square_().addcmul_(imaginary, imaginary), out=out)
