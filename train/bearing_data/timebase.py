"""The sample rate from a time column, and the check that its rows are evenly spaced."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearing_data.columns import words
from bearing_data.formats.cells import SECONDS_PER_DAY
from bearing_data.formats.table import Table
from bearing_edge.errors import BearingEdgeError

SECONDS_PER_UNIT = {
    1e-9: {"ns", "nanos", "nanoseconds"},
    1e-6: {"us", "µs", "μs", "usec", "micros", "microseconds"},
    1e-3: {"ms", "msec", "millis", "milliseconds"},
    60.0: {"min", "minutes"},
    1.0: {"s", "sec", "secs", "second", "seconds"},
}
# Read as seconds, a column of milliseconds gives a rate under this for any sensor below 100 kHz.
SLOWEST_UNLABELLED_HZ = 99.0
UNIX_TIME_S = (1e9, 4e9)
FEWEST_TICKS = 50
GAP_RATIO = 1.6
CATCH_UP_ROWS = 32
OVERLAP_ROWS = 1000


class Timebase:
    def __init__(self, table: Table, column: int) -> None:
        self._table, self._name, self._is_clock = table, table.names[column], column in table.clocks
        self._label = repr(self._name) if self._name else str(column + 1)
        self._previous: NDArray[Any] = np.empty(0)
        self._rows = 0

    def rate_hz(self, times: NDArray[Any]) -> float:
        """From the column's first values. A rate that the file states is more exact, unless they contradict it."""
        stated_hz = self._table.rate_hz
        try:
            rate_hz = self._measured_hz(times)
        except BearingEdgeError:
            if stated_hz is None:
                raise
            return stated_hz
        if stated_hz and abs(rate_hz / stated_hz - 1) > 0.02:
            raise self._error(0, f"gives {rate_hz:g} Hz, but the file states {stated_hz:g} Hz")
        return stated_hz or rate_hz

    def _measured_hz(self, times: NDArray[Any]) -> float:
        steps = self._even_steps(times)
        elapsed = np.concatenate(([0.0], np.cumsum(steps)))
        if np.count_nonzero(steps) < FEWEST_TICKS:
            raise self._error(0, "is too coarse or too short to give the sample rate")
        rows = np.arange(len(elapsed)) - (len(elapsed) - 1) / 2
        period = float(rows @ elapsed / (rows @ rows))
        scatter = float(np.ptp(elapsed - period * rows) / elapsed[-1])
        if scatter > 0.05:
            raise self._error(0, "is too uneven to give the sample rate")
        unit_s = 1.0 if self._is_clock else self._unit_s(float(times[0]), period)
        return _roundest(1 / (period * unit_s), scatter / 2 + 1e-8)

    def check(self, times: NDArray[Any]) -> None:
        """Call with each block in turn: no snapshot may span a gap."""
        self._even_steps(times := np.concatenate((self._previous, times)))
        # The overlap gives a short last block enough steps to tell what is usual.
        self._previous = times[-OVERLAP_ROWS:]
        self._rows += len(times) - len(self._previous)

    def _even_steps(self, times: NDArray[Any]) -> NDArray[Any]:
        steps = np.diff(times)
        if self._is_clock:
            steps[steps < 1 - SECONDS_PER_DAY] += SECONDS_PER_DAY
        if len(backwards := np.flatnonzero(~(steps >= 0))):
            raise self._error(
                backwards[0] + 1, "goes backwards or is no number. Sort the rows oldest first, or split the file there"
            )
        if len(ticks := steps[steps > 0]) and ticks.max() > GAP_RATIO * ticks.min():
            usual = np.quantile(ticks, 0.98, method="lower")
            # Rounded times repeat and then catch up, which is no gap.
            beside_repeat = np.convolve(steps == 0, (1, 1, 1))[1:-1] > 0
            period = np.mean(steps[steps <= usual])
            for late in np.flatnonzero(steps > usual * np.where(beside_repeat, 10 * GAP_RATIO, GAP_RATIO)):
                # Nor is a stamp that was taken late, if the next ones make up for it.
                if np.sum(steps[late : late + CATCH_UP_ROWS] - period) > (GAP_RATIO - 1) * period:
                    jump = f"jumps by {steps[late] / period:.0f} samples, so rows are missing. Split the file there"
                    raise self._error(late + 1, jump)
        return steps

    def _unit_s(self, first: float, period: float) -> float:
        name_words = words(self._name.replace("\ufffd", "u"))
        for unit_s, spellings in SECONDS_PER_UNIT.items():
            if name_words & spellings:
                return unit_s
        for unit_s in (1.0, 1e-3, 1e-6, 1e-9):
            if UNIX_TIME_S[0] < first * unit_s < UNIX_TIME_S[1] and period * unit_s < 1:
                return unit_s
        if not SLOWEST_UNLABELLED_HZ <= 1 / period <= 2e6:
            raise self._error(
                0, f"steps by {period:.4g} in no stated unit. Put the unit in its name, as in 'time (ms)'"
            )
        return 1.0

    def _error(self, row: int | np.integer[Any], problem: str) -> BearingEdgeError:
        place = self._table.place(self._rows + int(row))
        return BearingEdgeError(
            f"{self._table.path}, {place}: time column {self._label} {problem}. "
            "To read the rows as evenly spaced, give --rate."
        )


def _roundest(rate_hz: float, tolerance: float) -> float:
    """Printed times are rounded, so 25600.02 Hz is 25600 Hz if they cannot tell the two apart."""
    candidates = (float(f"{rate_hz:.{digits}g}") for digits in range(1, 10))
    return next((rounded for rounded in candidates if abs(rounded / rate_hz - 1) <= tolerance), rate_hz)
