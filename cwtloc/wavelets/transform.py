"""The continuous wavelet transform along the AP axis."""

from contextlib import nullcontext

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cwtloc.wavelets import cpu
from cwtloc.wavelets.bank import Padding, filter_spectra, padded_samples
from cwtloc.wavelets.families import Wavelet

DENSE_UP_TO = 128  # samples; past it a CPU's matrix product loses to the FFT
TABLE_BYTES = 128 * 2**20
SPARSE_BELOW = 0.12  # share of non-zero samples


class CWT(nn.Module):
    """A batched CWT of signals of one length.

    The transform is linear, so four routes give the same numbers, and the quickest is taken:
    one matrix product for short signals, and on a GPU for long ones too; a sum over the heard APs' rows of that
    matrix for long, sparse ones on a CPU; an FFT otherwise; and a convolution in ONNX, which has no complex FFT.

    Args:
        frequencies: (rows,) each filter's centre, in radians per sample.
        padding: What lies beyond the ends. A reflection hides the signal's level from every filter; zeros show it.
    """

    padding: Tensor
    spectra: Tensor
    kernels: Tensor
    table: Tensor | None

    def __init__(self, wavelet: Wavelet, length: int, frequencies: np.ndarray, padding: Padding = "reflect") -> None:
        super().__init__()
        self.wavelet, self.length, self.rows = wavelet, length, len(frequencies)
        samples, self.start = padded_samples(length, padding)
        spectra = filter_spectra(wavelet, frequencies, len(samples))
        impulse = np.fft.ifft(spectra)
        kernels = torch.tensor(np.concatenate([impulse.real, impulse.imag]), dtype=torch.float32)
        self.register_buffer("padding", torch.tensor(samples), persistent=False)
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
        table = torch.zeros(self.rows, self.length + 1, self.length, 2)  # row, sample in, sample out, part
        for row, block in enumerate(table):
            block.index_add_(0, self.padding, self.kernels[row :: self.rows].T[lags])
        table = table[:, : self.length]  # the last sample is the padding's zero
        if self.length > DENSE_UP_TO:
            return table.flatten(2)
        return table.permute(0, 2, 3, 1).flatten(0, 2).contiguous()

    def forward(self, signal: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, length) to the real and the imaginary part, each (batch, rows, length)."""
        if self.length <= DENSE_UP_TO:
            pairs = self._by_product(signal)
            return pairs[..., 0], pairs[..., 1]
        if torch.compiler.is_exporting():
            return self._by_convolution(signal)
        coefficients = self._by_fft(signal)
        return coefficients.real, coefficients.imag

    def magnitude(self, signal: Tensor) -> Tensor:
        """(batch, length) to (batch, rows, length)."""
        plain = signal.is_cpu and signal.dtype == torch.float32 and not signal.requires_grad
        if not (signal.is_cpu or torch.compiler.is_exporting()) and self.table is not None:
            # Half precision uses a card's matrix units. Its error is about 0.1 dB, and readings come in whole dB.
            with (
                torch.autocast("cuda", torch.float16) if signal.is_cuda and self.length > DENSE_UP_TO else nullcontext()
            ):
                pairs = self._by_product(signal)
            if signal.requires_grad:  # hypot has no gradient at 0
                return torch.view_as_complex(pairs.to(signal.dtype)).abs()
            return torch.hypot(pairs[..., 0], pairs[..., 1]).to(signal.dtype)
        if torch.compiler.is_exporting() or not plain:
            real, imaginary = self(signal)
            return (real * real + imaginary * imaginary).sqrt()
        if self.length <= DENSE_UP_TO:
            return cpu.magnitudes(signal, self.rows, lambda part: torch.view_as_complex(self._by_product(part)))
        if self.table is not None and signal.count_nonzero() < SPARSE_BELOW * signal.numel():
            return cpu.magnitudes_from_heard(signal, self.table)
        return cpu.magnitudes(signal, self.rows, self._by_fft)

    def _by_product(self, signal: Tensor) -> Tensor:
        """(batch, rows, length, 2) real and imaginary parts."""
        assert self.table is not None
        if self.length > DENSE_UP_TO:
            return (signal @ self.table).unflatten(2, (self.length, 2)).transpose(0, 1)
        return functional.linear(signal, self.table).unflatten(1, (self.rows, self.length, 2))

    def _by_fft(self, signal: Tensor) -> Tensor:
        samples = functional.pad(signal, (0, 1))[:, self.padding]
        spectrum = torch.fft.fft(samples)[:, None] * torch.view_as_complex(self.spectra)
        return torch.fft.ifft(spectrum)[..., self.start : self.start + self.length]

    def _by_convolution(self, signal: Tensor) -> tuple[Tensor, Tensor]:
        padded = len(self.padding)
        wrapped = (torch.arange(self.length + padded - 1, device=signal.device) + self.start + 1) % padded
        samples = functional.pad(signal, (0, 1))[:, None, self.padding[wrapped]]
        parts = functional.conv1d(samples, self.kernels.flip(1)[:, None])
        return parts[:, : self.rows], parts[:, self.rows :]
