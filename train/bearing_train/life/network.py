"""Quantile regression on the history's inputs.

With a few dozen bearings to learn from, hidden layers and forests both scored worse than one linear layer.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from bearing_edge.life.history import INPUTS, LEVEL_INPUTS, RELATIVE_INPUTS
from bearing_train.life.scores import QUANTILES

SATURATION = 1.5
"""Levels pass through tanh(level / this), so that a louder failure than any in training is no surprise."""


class LifeNetwork(nn.Module):
    centre: Tensor
    spread: Tensor
    offset: Tensor
    widening: Tensor

    def __init__(self, absolute: bool, noise: float = 0.0) -> None:
        """`absolute` lets it read seconds and g, which only hold for one type of machine."""
        super().__init__()
        self.absolute, self.noise = absolute, noise
        self.used = INPUTS if absolute else RELATIVE_INPUTS
        self.linear = nn.Linear(self.used, 3)
        nn.init.zeros_(self.linear.weight)
        self.register_buffer("centre", torch.zeros(self.used))
        self.register_buffer("spread", torch.ones(self.used))
        self.register_buffer("offset", torch.zeros(1))
        self.register_buffer("widening", torch.ones(1))

    def standardize(self, inputs: Tensor, targets: Tensor) -> "LifeNetwork":
        features = self._features(inputs)
        self.centre, self.spread = features.mean(0), features.std(0).clamp(min=0.05)
        self.offset = targets.median().reshape(1)
        return self

    def _features(self, inputs: Tensor) -> Tensor:
        return torch.cat([torch.tanh(inputs[:, :LEVEL_INPUTS] / SATURATION), inputs[:, LEVEL_INPUTS : self.used]], 1)

    def forward(self, inputs: Tensor) -> Tensor:
        """(batch, INPUTS) to (batch, 3): logarithms of p10, p50 and p90 over the history's time scale."""
        features = (self._features(inputs) - self.centre) / self.spread
        if self.training:
            features = features + self.noise * torch.randn_like(features)
        outputs = self.linear(features)
        median = outputs[:, 1:2] + self.offset
        if self.absolute:  # start halfway between "life grows with age" and "life is the same at any age"
            median = median - 0.5 * (inputs[:, RELATIVE_INPUTS : RELATIVE_INPUTS + 1] - self.centre[RELATIVE_INPUTS])
        widths = functional.softplus(outputs + 1) * self.widening
        return torch.cat([median - widths[:, :1], median, median + widths[:, 2:]], 1)


def censored_pinball(outputs: Tensor, targets: Tensor, failed: Tensor) -> Tensor:
    """A run that was stopped would have lasted longer, so an answer beyond its end is no error."""
    errors, levels = targets[:, None] - outputs, outputs.new_tensor(QUANTILES)
    return torch.maximum(levels * errors, (levels - 1) * errors * failed[:, None]).mean()
