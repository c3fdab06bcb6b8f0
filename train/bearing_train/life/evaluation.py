"""Scores a life model on bearings and rigs that it has not seen, through the device's code and the int8 file."""

from collections.abc import Sequence

import numpy as np
from tqdm import tqdm

from bearing_edge.errors import needs_extra
from bearing_edge.life.model import LifeModel
from bearing_train.life import tables
from bearing_train.life.examples import Bearing
from bearing_train.life.fitting import Fitter
from bearing_train.life.outcome import Outcome, outcome_of
from bearing_train.life.rivals import LIFE_RIVALS
from bearing_train.life.runs import Run
from bearing_train.results import cells


def evaluate(model: str, fitter: Fitter, bearings: Sequence[Bearing]) -> tuple[dict[str, float], list[Outcome]]:
    """The flat metrics are those of the rig with the most bearings."""
    failures = [bearing for bearing in bearings if bearing.run.failed]
    outcomes = [
        outcome_of(bearing.run, _deployed(fitter, [other for other in bearings if other is not bearing]))
        for bearing in tqdm(failures, desc="bearings left out", disable=None)
    ]
    names = [bearing.run.rig for bearing in failures]
    rigs = sorted(dict.fromkeys(names), key=names.count, reverse=True)
    metrics: dict[str, float] = {}
    for rig in rigs:
        own = [outcome for outcome in outcomes if outcome.run.rig == rig]
        life = _life_rows(model, own, [bearing.run for bearing in failures])
        alarm = tables.alarm_rows(model, own)
        others = [bearing for bearing in bearings if bearing.run.rig != rig]
        if sum(bearing.run.scorable for bearing in others) >= 2:
            foreign = _deployed(fitter, others)
            unseen = [outcome_of(outcome.run, foreign) for outcome in own]
            answers = [(each.run, each.log_quantiles) for each in unseen if each.run.scorable]
            life |= {f"`{model}`, this rig left out": tables.life_row(answers)} if answers else {}
            alarm["`danger`, this rig left out"] = tables.alarm_rows(model, unseen)[f"`danger` of `{model}`"]
        if rig == rigs[0]:
            headline = life.get(f"`{model}`", {}) | alarm[f"`danger` of `{model}`"]
            wanted = ("pinball", "error_factor", "coverage", "caught", "life_discarded")
            metrics |= {key: value for key, value in headline.items() if key in wanted}
        metrics |= cells(f"Life on {rig}", life) | cells(f"Alarm on {rig}", alarm)
    return metrics | cells("Challenge", tables.challenge_rows(model, outcomes)), outcomes


def _life_rows(model: str, outcomes: Sequence[Outcome], runs: Sequence[Run]) -> dict[str, tables.Row]:
    """The rivals learn from the scored bearing's own rig where it has other runs, which flatters them."""
    answers = [(outcome.run, outcome.log_quantiles) for outcome in outcomes if outcome.run.scorable]
    if not answers:
        return {}
    peers = [run for run, _ in answers] if len(answers) > 2 else [run for run in runs if run.scorable]
    rows = {
        name: tables.life_row([(run, rival([peer for peer in peers if peer is not run], run)) for run, _ in answers])
        for name, rival in LIFE_RIVALS.items()
    }
    return rows | {f"`{model}`": tables.life_row(answers)} | tables.life_interval(answers)


def _deployed(fitter: Fitter, bearings: Sequence[Bearing]) -> LifeModel:
    with needs_extra("export"):
        from bearing_export.bundle.quantize import int8_onnx

    fitted = fitter.fit(bearings)
    calibration = np.concatenate([bearing.recorded.inputs for bearing in bearings])
    return LifeModel(int8_onnx(fitted.network, calibration[:: len(calibration) // 200 + 1]), fitted.danger)
