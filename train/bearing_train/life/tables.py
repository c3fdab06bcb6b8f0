"""The rows of the life and alarm tables."""

from collections.abc import Sequence

import numpy as np

from bearing_train.life import scores
from bearing_train.life.outcome import Outcome, challenge_snapshot
from bearing_train.life.rivals import ALARM_RIVALS
from bearing_train.life.runs import Run
from bearing_train.life.scores import Doubles, Mask

Row = dict[str, float]


def _per_bearing(answers: Sequence[tuple[Run, Doubles]]) -> Doubles:
    return np.array([scores.life_scores(quantiles, np.log(run.left_s[run.scored])) for run, quantiles in answers])


def life_row(answers: Sequence[tuple[Run, Doubles]]) -> Row:
    """From runs, each with the logarithms of its quantiles at the scored snapshots."""
    medians = [(np.exp(quantiles[:, 1]), run.left_s[run.scored], run.left_s[0]) for run, quantiles in answers]
    return {
        **scores.life_summary(_per_bearing(answers)),
        "alpha_lambda": float(np.mean([scores.alpha_lambda(*each[:2]) for each in medians])),
        "horizon": float(np.mean([scores.prognostic_horizon(*each) for each in medians])),
    }


def life_interval(answers: Sequence[tuple[Run, Doubles]]) -> dict[str, Row]:
    low, high = scores.bootstrap(_per_bearing(answers))
    return {"95% interval, from": scores.life_summary([low]), "95% interval, to": scores.life_summary([high])}


def alarm_row(runs: Sequence[Run], alarms: Sequence[Mask]) -> Row:
    notices = np.array([scores.notice(alarm) for alarm in alarms])
    discarded = notices / [len(alarm) for alarm in alarms]
    leads_s = [run.age_s[-1] - run.age_s[-1 - notice] for run, notice in zip(runs, notices, strict=True)]
    low, high = scores.bootstrap(discarded)
    return {
        "caught": int((notices >= scores.NOTICE).sum()),
        "of": len(runs),
        "life_discarded": float(discarded.mean()),
        "95% from": float(low),
        "95% to": float(high),
        "least_lead_s": round(min(leads_s)),
        "median_lead_s": round(np.median(leads_s)),
    }


def alarm_rows(model: str, outcomes: Sequence[Outcome]) -> dict[str, Row]:
    runs = [outcome.run for outcome in outcomes]
    return {
        **{name: alarm_row(runs, [rule(run) for run in runs]) for name, rule in ALARM_RIVALS.items()},
        "`warning` or worse": alarm_row(runs, [np.isin(each.states, ["warning", "danger"]) for each in outcomes]),
        f"`danger` of `{model}`": alarm_row(runs, [each.states == "danger" for each in outcomes]),
    }


def challenge_rows(model: str, outcomes: Sequence[Outcome]) -> dict[str, Row]:
    """Empty unless the outcomes include PHM2012's test bearings."""
    cuts = [(each, cut) for each in outcomes if (cut := challenge_snapshot(each.run)) is not None]
    actual_s = [each.run.left_s[cut + 1] for each, cut in cuts]
    answers_s = {
        "Always 1290 s": [1290.0] * len(cuts),
        f"`{model}`, p50": [each.life_s[cut, 1] for each, cut in cuts],
        f"`{model}`, p10": [each.life_s[cut, 0] for each, cut in cuts],
    }
    return {
        name: {"score": float(np.mean(list(map(scores.challenge_score, answers, actual_s))))}
        for name, answers in answers_s.items()
        if cuts
    }
