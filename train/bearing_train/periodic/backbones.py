"""One block of each 2-D backbone in Table 4, on a folded sequence."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from bearing_train.periodic.fold import FoldedConvolution

Convolution = Callable[..., FoldedConvolution]
"""Makes a convolution for the block's length and width, from `kernel`, `groups` and its stride."""


class Inception(nn.Module):
    """TimesNet's: the mean of kernels of several sizes."""

    def __init__(self, convolution: Convolution) -> None:
        super().__init__()
        self.branches = nn.ModuleList(convolution(kernel=kernel) for kernel in (1, 3, 5))

    def forward(self, x: Tensor, frequency: Tensor) -> Tensor:
        return sum(branch(x, frequency) for branch in self.branches) / len(self.branches)  # type: ignore[return-value]


class Block(nn.Module):
    """A spatial convolution, then the backbone's channel mixing, with a shortcut where the backbone has one."""

    def __init__(self, backbone: str, length: int, frequencies: int, widths: tuple[int, int], stride: int) -> None:
        super().__init__()
        before, width = widths
        self.widen = nn.Identity() if before == width else nn.Linear(before, width)
        convolution = partial(FoldedConvolution, length, frequencies, width, stride=stride)
        groups = {"convnext": width, "resnext": 2}.get(backbone, 1)
        self.spatial = Inception(convolution) if backbone == "inception" else convolution(kernel=3, groups=groups)
        if backbone == "convnext":
            mixing = [nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)]
        elif backbone in ("resnet", "resnext"):
            mixing = [nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width)]
        else:
            mixing = [nn.GELU() if backbone == "inception" else nn.ReLU(), nn.Linear(width, width)]
        self.mixing = nn.Sequential(*mixing)
        self.shortcut = None if backbone in ("inception", "alexnet") else slice((length - 1) % stride, None, stride)

    def forward(self, x: Tensor, frequency: Tensor) -> Tensor:
        x = self.widen(x)
        mixed = self.mixing(self.spatial(x, frequency))
        return mixed + x[:, self.shortcut] if self.shortcut else mixed
