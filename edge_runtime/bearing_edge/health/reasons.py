"""The words of a verdict's reason."""

import math

from bearing_edge.diagnosis.finding import Finding
from bearing_edge.health.regime import LEARNING_SNAPSHOTS, Regime
from bearing_edge.signal.levels import BAND_EDGES, BANDS, COLUMNS, RMS

STOPPED = "The machine is standing: there is next to no vibration. If it is running, check the sensor's mounting."
RESTING = " It is so low that the machine may be standing: a sudden large rise will be taken for its start."
UNCONFIRMED = (
    "The cause is not confirmed: unbalance, misalignment or cavitation can do this too, "
    "and the life estimate assumes the bearing."
)
_ADVICE = {"warning": "Plan an inspection and a replacement.", "danger": "Replace the bearing now."}
_ADVICE_UNCONFIRMED = {"warning": "Plan an inspection.", "danger": "Inspect now, and be ready to replace the bearing."}


def detached(channel: int) -> str:
    return f"Channel {channel} has gone quiet while the others vibrate. Check its cable and mounting."


def learning(regime: Regime, finding: Finding) -> str:
    speed = f" at {regime.rpm:.0f} rpm" if regime.rpm else ""
    return f"Learning the baseline{speed}: snapshot {regime.seen} of {LEARNING_SNAPSHOTS}. {finding.evidence}".rstrip()


def healthy(regime: Regime, finding: Finding) -> str:
    load = f" for this load ({math.exp(regime.load):.1f} times the first level)" if regime.load else ""
    provisional = ", which is still provisional" if regime.provisional else ""
    resting = RESTING if regime.resting else ""
    return f"Vibration is unchanged since the baseline{load}{provisional}.{resting} {finding.evidence}".rstrip()


def rise(cell: int, excess: float, rate_hz: float) -> str:
    """Describes one cell of a flattened table of levels."""
    channel, column = divmod(cell, COLUMNS)
    if column == RMS:
        what = "Overall vibration"
    else:
        low, high = BAND_EDGES[column - BANDS.start : column - BANDS.start + 2]
        what = f"Vibration at {low * rate_hz / 2:.0f} to {high * rate_hz / 2:.0f} Hz"
    return f"{what} on channel {channel + 1} is {math.exp(excess):.1f} times its baseline."


def trendless(span_s: float) -> str:
    if not span_s:
        return "One snapshot shows no trend, so the life range is a generic one."
    return "It was damaged when monitoring began and has barely changed, so the life estimate is only a lower bound."


def damaged(level: str, risen: str, finding: Finding, caveat: str) -> str:
    if finding.impacts:
        parts = [_ADVICE[level], finding.evidence, risen, caveat]
    else:
        parts = [_ADVICE_UNCONFIRMED[level], risen, UNCONFIRMED, finding.evidence]
    return " ".join(filter(None, parts))
