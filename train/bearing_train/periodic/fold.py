"""Finding periods, and convolving a sequence as if it were folded by one, all with static shapes."""

import math

import torch
from torch import Tensor, nn


class PeriodFinder(nn.Module):
    """Eq. 9 as a matrix product: the strongest frequencies of each sample, and their softmax weights."""

    dft: Tensor

    def __init__(self, length: int, periods: int) -> None:
        super().__init__()
        self.periods = periods
        cycles = torch.arange(1, length // 2 + 1, dtype=torch.float64)
        phase = 2 * math.pi * cycles[:, None] * torch.arange(length) / length
        self.register_buffer("dft", torch.cat([phase.cos(), phase.sin()]).float(), persistent=False)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, length, width) to cycles per window less one, and weights, both (batch, periods)."""
        real, imaginary = (self.dft @ x).chunk(2, dim=1)
        amplitudes, frequencies = (real * real + imaginary * imaginary + 1e-12).sqrt().mean(2).topk(self.periods)
        return frequencies, amplitudes.softmax(1)


class FoldedConvolution(nn.Module):
    """Fold by a period, pad with zeros (Eq. 10), convolve in 2-D, unfold, and keep every `stride`-th position.

    A real fold's shape depends on the period. Here each position's 2-D neighbours are looked up in a table by
    frequency instead, which ONNX and TFLite can hold.
    """

    taps: Tensor

    def __init__(self, length: int, frequencies: int, width: int, kernel: int, stride: int, groups: int = 1) -> None:
        super().__init__()
        self.groups, self.depthwise = groups, groups == width
        period = (length // torch.arange(1, frequencies + 1)).clamp(min=1)[:, None, None]
        position = torch.arange((length - 1) % stride, length, stride)[:, None]
        down, across = (torch.cartesian_prod(*[torch.arange(kernel)] * 2) - kernel // 2).T
        tap, column = position + down * period + across, position % period + across
        inside = (column >= 0) & (column < period) & (tap >= 0) & (tap < length)
        # Position `length` is a row of zeros that `forward` appends.
        self.register_buffer("taps", tap.where(inside, length).int(), persistent=False)
        self.kernel = nn.Linear(kernel * kernel * width // groups, width)

    def forward(self, x: Tensor, frequency: Tensor) -> Tensor:
        """(batch, length, width) and (batch,) to (batch, length / stride, width)."""
        batch, length, width = x.shape
        starts = torch.arange(batch, dtype=torch.int32, device=x.device)[:, None, None] * (length + 1)
        taps = self.taps.index_select(0, frequency) + starts
        rows = nn.functional.pad(x, (0, 0, 0, 1)).flatten(0, 1)
        patches = rows.index_select(0, taps.flatten()).view(*taps.shape, width)
        if self.groups == 1:
            return self.kernel(patches.flatten(2))
        if self.depthwise:
            return (patches * self.kernel.weight.T.contiguous()).sum(2) + self.kernel.bias
        weight = self.kernel.weight.view(self.groups, width // self.groups, -1)
        grouped = patches.flatten(0, 1).unflatten(2, (self.groups, -1)).permute(2, 0, 1, 3).flatten(2)
        return (grouped @ weight.mT).transpose(0, 1).reshape(batch, -1, width) + self.kernel.bias
