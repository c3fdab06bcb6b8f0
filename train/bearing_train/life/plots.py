"""One row of plots a bearing: its indicator and states, and its true life in the predicted band."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bearing_train.life.outcome import Outcome

STATE_COLOURS = {"learning": "#c9d6e3", "healthy": "#bfe3c0", "warning": "#ffe08a", "danger": "#f4a09a"}


def draw(path: Path, outcomes: Sequence[Outcome]) -> None:
    figure = Figure(figsize=(12, 2 * len(outcomes)), layout="constrained")
    for outcome, (trend, life) in zip(outcomes, figure.subplots(len(outcomes), 2, squeeze=False), strict=True):
        run, hours = outcome.run, outcome.run.age_s / 3600
        for state, colour in STATE_COLOURS.items():
            shown = outcome.states == state
            trend.fill_between(hours, 0, 1, shown, color=colour, label=state, transform=trend.get_xaxis_transform())
        trend.semilogy(hours, outcome.indicator, color="black", linewidth=0.6)
        trend.set_title(run.label, parse_math=False, loc="left", fontsize="medium")
        trend.set(ylabel="× baseline")
        low, median, high = outcome.life_s.T / 3600
        life.fill_between(hours, low, high, alpha=0.3, linewidth=0, label="p10 to p90")
        life.semilogy(hours, median, linewidth=0.8, label="p50")
        life.semilogy(hours, run.left_s / 3600, color="black", linewidth=1, label="true")
        life.set(ylabel="hours left")
    for axes in figure.axes[:2]:
        axes.legend(fontsize="x-small", ncols=4)
    for axes in figure.axes[-2:]:
        axes.set(xlabel="hours of running")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=70)
