"""Fits a life model. Everything that is chosen is chosen on inner folds of the bearings given."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from bearing_edge.errors import BearingEdgeError
from bearing_edge.life.history import RELATIVE_INPUTS
from bearing_edge.life.model import DangerRule
from bearing_train.life import scores
from bearing_train.life.danger import choose_danger_rule
from bearing_train.life.examples import Answers, Bearing, Examples
from bearing_train.life.network import LifeNetwork, censored_pinball
from bearing_train.life.scores import Doubles
from bearing_train.life.settings import LifeSettings
from bearing_train.loop import fit, predict

WIDENINGS = np.linspace(0.8, 2.0, 25)


@dataclass(frozen=True)
class Fitted:
    network: LifeNetwork
    danger: DangerRule
    held_out: Answers


@dataclass(frozen=True)
class Fitter:
    settings: LifeSettings
    absolute: bool
    simulated: Sequence[Examples]
    seed: int = 0
    work: Path | None = None

    def fit(self, bearings: Sequence[Bearing]) -> Fitted:
        failures = [bearing for bearing in bearings if bearing.run.scorable]
        if len(failures) < 2:
            raise BearingEdgeError(
                f"Training needs two or more runs to failure whose vibration rises, and has {len(failures)}. "
                f"A run needs {scores.HEALTHY_SNAPSHOTS} healthy snapshots first. Until then, use `general`."
            )
        # Failures come first, so that every fold has some.
        ordered = failures + [bearing for bearing in bearings if bearing not in failures]
        count = min(self.settings.inner_folds, len(failures))
        folds = [ordered[start::count] for start in range(count)]
        trials = {noise: self._held_out(folds, noise) for noise in self.settings.noises}
        noise = min(trials, key=lambda noise: min(_summary(trials[noise], each)["pinball"] for each in WIDENINGS[::4]))
        widening = min(WIDENINGS, key=lambda each: abs(_summary(trials[noise], each)["coverage"] - 0.8))
        network = self._network(bearings, noise)
        network.widening.fill_(widening)
        held_out = [(examples, _widened(outputs, widening)) for examples, outputs in trials[noise]]
        return Fitted(network, choose_danger_rule(held_out, self.settings.missed_cost), held_out)

    def _held_out(self, folds: list[list[Bearing]], noise: float) -> Answers:
        answers = []
        for fold in folds:
            network = self._network([bearing for other in folds if other is not fold for bearing in other], noise)
            answers += [(bearing.recorded, answer(network, bearing.recorded)) for bearing in fold]
        return answers

    def _network(self, bearings: Sequence[Bearing], noise: float) -> LifeNetwork:
        tensors = self._draw(bearings)
        return fit(
            lambda: LifeNetwork(self.absolute, noise).standardize(*tensors[:2]),
            tensors,
            censored_pinball,
            self.settings.training,
            seed=self.seed,
            work=self.work,
            label="life",
        ).network

    def _draw(self, bearings: Sequence[Bearing]) -> list[torch.Tensor]:
        """Inputs, targets and whether the run failed, drawn so that long and short runs weigh the same."""
        shares = [(each, 1 / (1 + len(one.copies))) for one in bearings for each in (one.recorded, *one.copies)]
        recorded = sum(len(each.inputs) for each, _ in shares)
        shares += [(each, self.settings.simulated_weight / len(self.simulated)) for each in self.simulated]
        weights = np.concatenate([each.weights * share for each, share in shares])
        inputs = np.concatenate([each.inputs for each, _ in shares])
        # A simulated run's seconds and g say nothing of this machine.
        inputs[recorded:, RELATIVE_INPUTS:] = np.average(inputs[:recorded, RELATIVE_INPUTS:], 0, weights[:recorded])
        targets = np.concatenate([each.targets for each, _ in shares])
        failed = np.concatenate([np.full(len(each.inputs), each.run.failed) for each, _ in shares])
        size = self.settings.training.samples_per_epoch or len(weights)
        rows = np.searchsorted(np.cumsum(weights), (np.arange(size) + 0.5) * weights.sum() / size)
        return [torch.tensor(column[rows], dtype=torch.float32) for column in (inputs, targets, failed)]


def answer(network: LifeNetwork, examples: Examples) -> Doubles:
    return predict(network, torch.from_numpy(examples.inputs), 1 << 16).double().numpy()


def _widened(outputs: Doubles, widening: float) -> Doubles:
    return outputs[:, 1:2] + widening * (outputs - outputs[:, 1:2])


def _summary(answers: Answers, widening: float) -> dict[str, float]:
    return summary([(each, _widened(outputs, widening)) for each, outputs in answers])


def summary(answers: Answers) -> dict[str, float]:
    failures = [(each, outputs) for each, outputs in answers if each.run.scorable]
    return scores.life_summary(
        [scores.life_scores(out[each.scored], each.targets[each.scored]) for each, out in failures]
    )
