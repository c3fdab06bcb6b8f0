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
    1.0: {"s", "sec", "secs", "seconds"},
}
# Read as seconds, a column of milliseconds gives a rate under this for any sensor below 100 kHz.
SLOWEST_UNLABELLED_HZ = 99.0
UNIX_TIME_S = (1e9, 4e9)
FEWEST_TICKS = 50
CATCH_UP_ROWS = 32


class Timebase:
    def __init__(self, table: Table, column: int, times: NDArray[Any]) -> None:
        """`times` are the column's first values."""
        self._table, self._is_clock = table, column in table.clocks
        self._label = repr(table.names[column]) if table.names[column] else str(column + 1)
        self._previous: NDArray[Any] = times[:0]
        self._rows = 0
        steps = self._even_steps(times)
        elapsed = np.concatenate(([0.0], np.cumsum(steps)))
        if np.count_nonzero(steps) < FEWEST_TICKS:
            raise self._error(0, "is too coarse or too short to give the sample rate")
        rows = np.arange(len(elapsed)) - (len(elapsed) - 1) / 2
        period = float(rows @ elapsed / (rows @ rows))
        scatter = float(np.ptp(elapsed - period * rows) / elapsed[-1])
        if scatter > 0.05:
            raise self._error(0, "is too uneven to give the sample rate")
        unit_s = 1.0 if self._is_clock else self._unit_s(table.names[column], float(times[0]), period)
        self.rate_hz = _roundest(1 / (period * unit_s), scatter / 2 + 1e-8)

    def check(self, times: NDArray[Any]) -> None:
        """Call with each block in turn: no snapshot may span a gap."""
        self._even_steps(np.concatenate((self._previous, times)))
        # The overlap gives a short last block enough steps to tell what is usual.
        kept = np.concatenate((self._previous, times[-1000:]))[-1000:]
        self._rows += len(self._previous) + len(times) - len(kept)
        self._previous = kept

    def _even_steps(self, times: NDArray[Any]) -> NDArray[Any]:
        steps = np.diff(times)
        if self._is_clock:
            steps[steps < 1 - SECONDS_PER_DAY] += SECONDS_PER_DAY
        if len(backwards := np.flatnonzero(~(steps >= 0))):
            raise self._error(
                backwards[0] + 1, "goes backwards or is no number. Sort the rows oldest first, or split the file there"
            )
        if len(ticks := steps[steps > 0]):
            usual = np.quantile(ticks, 0.98, method="lower")
            # Rounded times repeat and then catch up, which is no gap.
            beside_repeat = np.convolve(steps == 0, (1, 1, 1))[1:-1] > 0
            period = np.mean(steps[steps <= usual])
            for late in np.flatnonzero(steps > usual * np.where(beside_repeat, 15, 1.6)):
                # Nor is a stamp that was taken late, if the next ones make up for it.
                if np.sum(steps[late : late + CATCH_UP_ROWS] - period) > 0.6 * period:
                    jump = f"jumps by {steps[late] / period:.0f} samples, so rows are missing. Split the file there"
                    raise self._error(late + 1, jump)
        return steps

    def _unit_s(self, name: str, first: float, period: float) -> float:
        name_words = words(name.replace("\ufffd", "u"))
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
