"""Ridge autoregression: a baseline, and in reduced rank the forecaster's linear path."""

import torch
from torch import Tensor

from bearing_edge.errors import BearingEdgeError
from bearing_train.informer.windows import Split, Windows

MAX_INPUTS = 8192
PENALTIES = (1e-3, 0.1, 1.0, 10.0, 1e3)
"""In units of the mean energy of one input."""


def flatten(waves: Tensor, level: Tensor) -> Tensor:
    """(windows, channels, samples) less their level, as rows in which the channels alternate."""
    return (waves - level).transpose(1, 2).flatten(1)


def ridge(train: tuple[Tensor, Tensor], validation: tuple[Tensor, Tensor]) -> Tensor:
    """Weights from inputs to targets. Each target has its own penalty: the further ahead, the more it needs."""
    inputs, targets = train
    if inputs.shape[1] > MAX_INPUTS:
        raise BearingEdgeError(
            f"The context times the channels is {inputs.shape[1]}, and the linear path takes at most {MAX_INPUTS}. "
            "Choose fewer --channels, or shorten the context with --set context=N."
        )
    gram, moments = inputs.T @ inputs, inputs.T @ targets
    energy = gram.diagonal().clone()
    best, least = torch.zeros_like(moments), validation[1].square().sum(0)
    for penalty in PENALTIES:
        gram.diagonal().copy_(energy + penalty * energy.mean())
        factor, failed = torch.linalg.cholesky_ex(gram)
        if failed:  # pure tones leave the matrix singular to float32 under a light penalty
            continue
        weights = torch.cholesky_solve(moments, factor)
        errors = (validation[0] @ weights - validation[1]).square().sum(0)
        best, least = torch.where(errors < least, weights, best), torch.minimum(errors, least)
    return best


def autoregression(split: Split, lags: int) -> Tensor:
    """The test forecasts of ridge regression on the last `lags` samples of every channel."""

    def rows(windows: Windows) -> tuple[Tensor, Tensor]:
        return flatten(windows.context_g[..., -lags:], split.mean_g), flatten(windows.future_g, split.mean_g)

    forecast = rows(split.test)[0] @ ridge(rows(split.train), rows(split.validation))
    return forecast.unflatten(1, (-1, len(split.mean_g))).transpose(1, 2) + split.mean_g


def linear_path(split: Split, exact: int, rank: int) -> dict[str, Tensor]:
    """Ridge as the weights of two thin layers: its first `exact` outputs whole, the rest projected to `rank`.

    Far ahead only the machine's tones can be foretold, and a few dozen directions hold them.
    """

    def rows(windows: Windows) -> tuple[Tensor, Tensor]:
        level = windows.context_g.mean(-1, keepdim=True)
        return flatten(windows.context_g, level), flatten(windows.future_g, level)

    train = rows(split.train)
    near, far = ridge(train, rows(split.validation)).tensor_split([exact], 1)
    fitted = (train[0][::4] @ far).double()
    basis = torch.linalg.eigh(fitted.T @ fitted).eigenvectors.flip(1)[:, :rank].float()
    return {"0.weight": torch.cat([near, far @ basis], 1).T, "1.weight": torch.block_diag(torch.eye(exact), basis)}
