"""Fitting the network, and learning its errors from bearings that it was not fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.periodic import logit
from bearing_edge.snapshot import Floats
from bearing_train.loop import fit, predict
from bearing_train.periodic.network import Network
from bearing_train.periodic.runs import Fractions, Stretch
from bearing_train.periodic.settings import Preset

HeldOut = dict[Stretch, Network]
"""Bearings, each with a network that was not trained on it."""

INTERVAL = (0.025, 0.975)
KNOTS = 5
JUDGED_WINDOWS = 300


def fractions(network: Network, windows: Floats) -> Fractions:
    return predict(network, torch.from_numpy(windows)).double().numpy()[:, 0]


@dataclass(frozen=True)
class Trainer:
    """With `training.patience`, one group of bearings is kept for early stopping; otherwise all are trained on."""

    preset: Preset
    seed: int = 0
    work: Path | None = None

    def network(self, stretches: Sequence[Stretch]) -> Network:
        return self._fit(*self._folds(stretches)[-1]) if self.preset.training.patience else self._fit(stretches)

    def cross_validate(self, stretches: Sequence[Stretch]) -> HeldOut:
        held_out: HeldOut = {}
        for kept, left in self._folds(stretches):
            held_out |= dict.fromkeys(left, self.network(kept))
        return held_out

    def validate(self, stretches: Sequence[Stretch]) -> HeldOut:
        """The group that early stopping kept back, or else every group in turn."""
        if self.preset.training.patience:
            return dict.fromkeys(self._folds(stretches)[-1][1], self.network(stretches))
        return self.cross_validate(stretches)

    def with_held_out(self, stretches: Sequence[Stretch]) -> tuple[Network, HeldOut]:
        held_out = self.validate(stretches)
        return next(iter(held_out.values())) if self.preset.training.patience else self.network(stretches), held_out

    def _folds(self, stretches: Sequence[Stretch]) -> list[tuple[list[Stretch], list[Stretch]]]:
        """Whole bearings: the paper's randomly drawn validation windows overlap its training windows."""
        if len(stretches) < 2:
            raise BearingEdgeError("There are too few runs to failure to hold a bearing out. Give more of them.")
        count = min(self.preset.folds, len(stretches))
        groups = [list(stretches[fold::count]) for fold in range(count)]
        return [([each for each in stretches if each not in group], group) for group in groups]

    def _fit(self, stretches: Sequence[Stretch], validation: Sequence[Stretch] = ()) -> Network:
        tensors = _tensors(stretches)
        return fit(
            lambda: Network(tensors[0].shape[2] - 1, self.preset.network).measure(tensors[0]),
            tensors,
            self._loss,
            self.preset.training,
            validation=_tensors(validation) if validation else None,
            seed=self.seed,
            work=self.work,
            label=f"periodic, {len(stretches)} bearings, seed {self.seed}",
        ).network

    def _loss(self, outputs: Tensor, targets: Tensor) -> Tensor:
        """Eq. 11, over the whole window in training and over its last position in validation."""
        return huber_loss(outputs, targets[:, -outputs.shape[1] :], delta=self.preset.huber_delta)


def _tensors(stretches: Sequence[Stretch]) -> list[Tensor]:
    parts = zip(*(each.examples for each in stretches), strict=True)
    return [torch.from_numpy(np.concatenate(arrays)).float() for arrays in parts]


def judged(held_out: HeldOut) -> list[tuple[Fractions, Fractions]]:
    """Predictions and truth at equally many windows of each bearing, over all its starts."""
    pairs = []
    for each, network in held_out.items():
        inputs, targets = each.examples
        rows = np.linspace(0, len(inputs) - 1, JUDGED_WINDOWS).round().astype(np.intp)
        pairs.append((fractions(network, inputs[rows]), targets[rows, -1]))
    return pairs


def error_quantiles(held_out: HeldOut, levels: Sequence[float] = INTERVAL) -> dict[str, Any]:
    """What `bounds` takes: quantiles of the logit's error, in each of several ranges of the prediction."""
    predicted, truth = logit(np.concatenate(judged(held_out), axis=1))
    ranges = np.array_split(predicted.argsort(), KNOTS)
    return {
        "knots": [float(np.median(predicted[rows])) for rows in ranges],
        "errors": np.transpose([np.quantile((truth - predicted)[rows], levels) for rows in ranges]).tolist(),
    }
