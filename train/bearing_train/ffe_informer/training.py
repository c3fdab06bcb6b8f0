"""Fitting one FFE-Informer, and asking it about a run."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from bearing_train.ffe_informer.network import FfeInformer
from bearing_train.ffe_informer.runs import Part, Run, Split
from bearing_train.ffe_informer.settings import Preset
from bearing_train.loop import Fit, fit, predict


class Windowed(nn.Module):
    """Takes (run, last row) pairs in place of windows, which would hold every row `history` times over."""

    def __init__(self, network: FfeInformer, runs: Sequence[Run]) -> None:
        super().__init__()
        self.network, self._runs = network, runs

    def extra_repr(self) -> str:
        """Saved progress is found by this text. Places alone would not tell two designs or two runs apart."""
        return repr((self.network.design, [float(run.rows[::16].double().sum()) for run in self._runs]))

    def forward(self, places: Tensor) -> Tensor:
        history = self.network.design.history
        batch = [windows(self._runs[run], torch.tensor([end]), history) for run, end in places.tolist()]
        return self.network(torch.cat(batch).to(places.device))


def windows(run: Run, ends: Tensor, history: int) -> Tensor:
    """(ends, history, row). As on the device, the first row stands in for those before it."""
    return run.rows[(ends[:, None] + torch.arange(1 - history, 1)).clamp(min=0)].float()


def masked_mse(outputs: Tensor, targets: Tensor) -> Tensor:
    known = ~targets.isnan()
    return ((outputs - targets.nan_to_num()) * known).square().sum() / known.sum()


def fit_split(split: Split, preset: Preset, seed: int, work: Path | None) -> Fit[Windowed]:
    runs = [part.run for part in (*split.train, *split.validation)]

    def examples(parts: Sequence[Part], count: int) -> tuple[Tensor, Tensor]:
        places = [torch.stack([torch.full((count,), runs.index(part.run)), part.evenly(count)], 1) for part in parts]
        targets = [part.ahead(part.run.shares, part.evenly(count), preset.horizon) for part in parts]
        return torch.cat(places), torch.cat(targets)

    def untrained() -> Windowed:
        network = FfeInformer(preset.design())
        rows = torch.cat([part.run.rows[part.evenly(512)] for part in split.train]).float()
        network.centre.copy_(rows.mean(0))
        # A column that never moves in training, such as the hour of a short run, keeps its own scale.
        network.spread.copy_(torch.where(rows.std(0) > 1e-4, rows.std(0), 1.0))
        return Windowed(network, runs)

    return fit(
        untrained,
        examples(split.train, preset.data.windows),
        masked_mse,
        preset.training,
        validation=examples(split.validation, preset.data.validation_windows),
        seed=seed,
        work=work,
        label=f"{preset.network.kind}, seed {seed}",
    )


def shares_left(network: FfeInformer, run: Run, ends: Tensor) -> Tensor:
    """(ends, 1 + horizon), limited to 0 to 1 as on the device."""
    batches = (windows(run, batch, network.design.history) for batch in ends.split(64))
    return torch.cat([predict(network, batch) for batch in batches]).clamp(0, 1)
