"""From one file's table to its snapshots."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bearing_data.columns import find_columns, refuse_slow_clocks
from bearing_data.formats.table import Table
from bearing_data.options import ReadOptions
from bearing_data.timebase import Timebase
from bearing_edge.errors import BearingEdgeError
from bearing_edge.link.assembly import INTERVAL_S, WINDOW_S, Assembly, Layout, Windows, length_trouble
from bearing_edge.link.wire import FLOAT32, MAX_RATE_HZ, MIN_RATE_HZ
from bearing_edge.snapshot import MAX_SAMPLES, Floats, Snapshot

LONGEST_WHOLE_S = 60.0


@dataclass(frozen=True, slots=True)
class Rate:
    hz: float
    source: str


def choose_rate(options: ReadOptions, stated_hz: float | None, source: str) -> Rate | None:
    if not options.rate_hz:
        return Rate(stated_hz, f"from {source}") if stated_hz else None
    overruled = f", though {source} gives {stated_hz:g} Hz" if stated_hz not in (None, options.rate_hz) else ""
    return Rate(options.rate_hz, f"from --rate{overruled}")


class FileSamples:
    """Opening it finds the columns, units and rate, or says why not. Iterate over it once."""

    def __init__(self, table: Table, options: ReadOptions, rate_source: str = "the file") -> None:
        self._table, self._options = table, options
        self._columns = columns = find_columns(table, options)
        self._timebase: Timebase | None = None
        rate = choose_rate(options, table.rate_hz, rate_source)
        wanted = [*columns.vibration, *([] if columns.speed is None else [columns.speed])]
        if not options.rate_hz and columns.time is not None:
            blocks = table.read([*wanted, columns.time])
            first = next(blocks, np.empty((0, 1)))
            self._timebase = Timebase(table, columns.time)
            measured = Rate(self._timebase.rate_hz(first[:, -1]), "from the time column")
            rate = rate or measured
            self._blocks: Iterator[NDArray[Any]] = chain([first], blocks)
        else:
            self._blocks = table.read(wanted)
        if rate is None:
            raise BearingEdgeError(f"{table.path} has no sample rate and no time column. Give it, as in --rate 25600.")
        if not MIN_RATE_HZ <= rate.hz <= MAX_RATE_HZ:
            raise BearingEdgeError(
                f"{table.path}: the rate {rate.source} is {rate.hz:g} Hz. "
                f"Give a --rate from {MIN_RATE_HZ:g} to {MAX_RATE_HZ:.0f}."
            )
        self.rate_hz = rate.hz
        self.note = f"{rate.hz:.10g} Hz {rate.source}; {columns.note}"

    def __iter__(self) -> Iterator[Snapshot]:
        blocks, held, rows = self._scaled(), [], 0
        longest = 0 if self._options.window_s else min(MAX_SAMPLES, LONGEST_WHOLE_S * self.rate_hz)
        for block in blocks:
            held.append(block)
            if (rows := rows + len(block)) > longest:
                yield from self._cut(chain(iter(held), blocks))
                return
        if trouble := length_trouble(rows):
            raise BearingEdgeError(f"{self._table.path} is too short. {trouble} Record for longer.")
        yield self._snapshot(np.concatenate(held).T, 0.0)

    def _scaled(self) -> Iterator[Floats]:
        """Blocks of vibration in g, with the speed as a last column if there is one."""
        scales = [*self._columns.g_per_unit, *([] if self._columns.speed is None else [1.0])]
        for number, block in enumerate(self._blocks):
            if number == 0 and not self._options.channels:
                refuse_slow_clocks(self._table, self._columns.vibration, block)
            if self._timebase:
                self._timebase.check(block[:, -1])
            wanted = block[:, : len(scales)]
            with np.errstate(all="ignore"):  # The monitor reports what is not a number as a sensor fault.
                scaled = np.ascontiguousarray(wanted if set(scales) == {1.0} else wanted * scales, np.float32)
            yield scaled

    def _cut(self, blocks: Iterable[Floats]) -> Iterator[Snapshot]:
        window_s, interval_s = self._options.window_s or WINDOW_S, self._options.interval_s or INTERVAL_S
        windows = Windows(Assembly(), self.rate_hz, window_s, interval_s)
        if trouble := length_trouble(windows.length):
            raise BearingEdgeError(f"{self._table.path}: {trouble} Change --window.")
        clock = 0
        for block in blocks:
            layout = Layout(FLOAT32, block.shape[1], self.rate_hz, 1.0)
            for window in windows.cut(layout, block.data.cast("B"), clock):
                yield self._snapshot(window.samples_g, window.time_s)
            clock += len(block)
        if clock < windows.length:
            raise BearingEdgeError(f"{self._table.path} lasts only {clock / self.rate_hz:.3g} s. Shorten --window.")

    def _snapshot(self, columns: Floats, time_s: float) -> Snapshot:
        rpm = self._table.rpm or 0.0
        if self._columns.speed is not None:
            columns, rpm = columns[:-1], abs(float(columns[-1].mean(dtype=np.float64)))
        return Snapshot(columns.copy(), self.rate_hz, time_s, rpm if rpm < np.inf else 0.0)
