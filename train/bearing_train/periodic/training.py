"""Fitting the network, and learning its errors from bearings that it was not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import huber_loss

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.periodic import logit
from bearing_edge.snapshot import Floats
from bearing_train.loop import fit, predict
from bearing_train.periodic.network import Network
from bearing_train.periodic.runs import Stretch
from bearing_train.periodic.settings import Preset

Fractions = NDArray[np.float64]
HeldOut = list[tuple[Stretch, Fractions]]
"""Bearings, each with the predictions of a network that was not trained on it."""

INTERVAL = (0.025, 0.975)
KNOTS = 5


def fractions(network: Network, windows: Floats) -> Fractions:
    return predict(network, torch.from_numpy(windows)).double().numpy()[:, 0]


@dataclass(frozen=True)
class Trainer:
    """With `training.patience`, one group of bearings is kept for early stopping; otherwise all are trained on."""

    preset: Preset
    seed: int = 0
    work: Path | None = None

    def network(self, stretches: Sequence[Stretch]) -> Network:
        if self.preset.training.patience:
            return self._fit(*self._folds(stretches)[-1])
        return self._fit(stretches)

    def with_held_out(self, stretches: Sequence[Stretch]) -> tuple[Network, HeldOut]:
        if not self.preset.training.patience:
            held_out = self.cross_validate(stretches)
            return self.network(stretches), held_out
        network = self.network(stretches)
        return network, [(each, fractions(network, each.inputs)) for each in self._folds(stretches)[-1][1]]

    def validate(self, stretches: Sequence[Stretch]) -> HeldOut:
        return self.with_held_out(stretches)[1] if self.preset.training.patience else self.cross_validate(stretches)

    def cross_validate(self, stretches: Sequence[Stretch]) -> HeldOut:
        held_out = []
        for kept, left in self._folds(stretches):
            network = self.network(kept)
            held_out += [(each, fractions(network, each.inputs)) for each in left]
        return held_out

    def _folds(self, stretches: Sequence[Stretch]) -> list[tuple[list[Stretch], list[Stretch]]]:
        """Whole bearings: the paper's randomly drawn validation windows overlap its training windows."""
        if len(stretches) < 2:
            raise BearingEdgeError("Too few runs to failure to hold a bearing out. Give at least three.")
        count = min(self.preset.folds, len(stretches))
        return [
            ([each for index, each in enumerate(stretches) if index % count != fold], list(stretches[fold::count]))
            for fold in range(count)
        ]

    def _fit(self, stretches: Sequence[Stretch], validation: Sequence[Stretch] = ()) -> Network:
        tensors = self._tensors(stretches)
        return fit(
            lambda: Network(tensors[0].shape[2] - 1, self.preset.network).measure(tensors[0]),
            tensors,
            self._loss,
            self.preset.training,
            validation=self._tensors(validation) if validation else None,
            seed=self.seed,
            work=self.work,
            label=f"periodic, {len(stretches)} bearings, seed {self.seed}",
        ).network

    def _tensors(self, stretches: Sequence[Stretch]) -> list[Tensor]:
        """Windows, and the fraction left at each of their steps."""
        lags = self.preset.pool * np.arange(self.preset.network.window)[::-1]
        targets = [each.fraction_left[(np.arange(len(each.inputs))[:, None] - lags).clip(0)] for each in stretches]
        arrays = np.concatenate([each.inputs for each in stretches]), np.concatenate(targets)
        return [torch.from_numpy(array).float() for array in arrays]

    def _loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Eq. 11, over the whole window in training and over its last position in validation."""
        return huber_loss(outputs, targets[:, -outputs.shape[1] :], delta=self.preset.huber_delta)


def error_quantiles(held_out: HeldOut, levels: Sequence[float] = INTERVAL) -> dict[str, list[float]]:
    """What `bounds` takes: the logit's error by range of the prediction, with every bearing counting the same."""
    rows = [(each, values, np.linspace(0, len(values) - 1, 500).round().astype(int)) for each, values in held_out]
    predicted = np.concatenate([logit(values[index]) for _, values, index in rows])
    errors = np.concatenate([logit(each.fraction_left[index]) for each, _, index in rows]) - predicted
    ranges = np.array_split(predicted.argsort(), KNOTS)
    return {
        "knots": [float(np.median(predicted[members])) for members in ranges],
        "errors": np.transpose([np.quantile(errors[members], levels) for members in ranges]).tolist(),
    }
