"""What the tables share: the paper's bearings and models, and errors set beside its figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from bearing_train.results import cells

PAPER_BEARINGS = ("XJTU 1_1", "XJTU 2_2", "XJTU 3_5", "PHM 1_6", "PHM 2_3", "PHM 2_7")

Rows = Mapping[str, Mapping[str, Any]]
"""For each row of a table, its changes to the preset."""

INFORMERS: Rows = {
    "FFE-Informer": {},
    "FFE-Informer stack": {"network.kind": "informer-stack"},
    "Informer": {"convolutions": 0},
    "Informer stack": {"convolutions": 0, "network.kind": "informer-stack"},
}
MODELS: Rows = {
    **INFORMERS,
    **{kind.upper(): {"network.kind": kind} for kind in ("lstm", "gru", "tcn")},
    "FFE-Informer without time encoding": {"time_encoding": False},
}
CLOCK = "Clock (reads no vibration)"


def error_cells(row: str, bearing: str, errors: Sequence[Tensor], printed: Sequence[float] = ()) -> dict[str, float]:
    """The means over seeds, of errors that are NaN where there is no label; then the paper's MAE and MSE."""
    maes = torch.stack([each.abs().nanmean() for each in errors])
    mses = torch.stack([each.square().nanmean() for each in errors])
    metrics: dict[str, float] = {}
    for number, (table, values) in enumerate({"MAE": maes, "MSE": mses}.items()):
        paper = {f"{bearing} paper": printed[number]} if number < len(printed) else {}
        metrics |= cells(table, {row: {bearing: float(values.mean()), **paper}})
    if len(errors) > 1:
        metrics |= cells("SD of MAE over seeds", {row: {bearing: float(maes.std())}})
    return metrics
