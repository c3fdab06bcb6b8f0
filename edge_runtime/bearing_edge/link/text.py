"""Text lines of one sample each, as sketches print them for the Arduino plotter or the Edge Impulse forwarder."""

import io
import re
from collections.abc import Iterator

import numpy as np

from bearing_edge.link import INTERVAL_S, WINDOW_S
from bearing_edge.link.assembly import Layout
from bearing_edge.link.pcm import UnframedDecoder
from bearing_edge.link.wire import FLOAT32
from bearing_edge.snapshot import MAX_CHANNELS, Floats, Snapshot

_PLAIN = bytes.maketrans(b",\t\r", b"  \n")
_NUMERIC = b"0123456789+-.eE \n"
_LABEL = re.compile(rb"(?<![^ \n])[A-Za-z_]\w*:")
_MAX_LINE = 4096
_AGREEING_LINES = 16
"""So many lines running must have a new number of values before it is believed: boot text has numbers too."""


class TextDecoder(UnframedDecoder):
    """A line that cannot be read counts as a lost frame, and costs the snapshot that it falls in."""

    units = "lines"
    advice = (
        "Check --baud, and that each line holds 1 to 8 numbers. For a sensor that sends frames, leave out --format."
    )

    def __init__(
        self, rate_hz: float, g_per_count: float = 1.0, window_s: float = WINDOW_S, interval_s: float = INTERVAL_S
    ) -> None:
        super().__init__(Layout(FLOAT32, 0, rate_hz, g_per_count), window_s, interval_s)
        self._doubtful: list[list[float]] = []
        self._half_line = False
        self._started = False

    def rejoin(self, midway: bool) -> None:
        super().rejoin(midway)
        self._doubtful = []
        self._half_line, self._started = midway, False

    def feed(self, data: bytes) -> Iterator[Snapshot]:
        block, newline, rest = (self._pending + data.translate(_PLAIN)).rpartition(b"\n")
        self._pending = rest if len(rest) <= _MAX_LINE else b"?"
        if self._half_line and newline:
            block, self._half_line = block.partition(b"\n")[2], False
        if b":" in block:
            block = _LABEL.sub(b"", block)
        if (rows := self._read_at_once(block)) is not None:
            return self._cut(rows.data.cast("B"))
        return self._read_by_line(block)

    def _read_at_once(self, block: bytes) -> Floats | None:
        """All the lines, unless one of them needs a closer look."""
        if self._doubtful or not self._started or not block.strip() or block.translate(None, _NUMERIC):
            return None
        try:
            rows = np.loadtxt(io.StringIO(block.decode()), np.float32, comments=None, ndmin=2)
        except ValueError:
            return None
        return rows if rows.shape[1] == self._layout.channels else None

    def _read_by_line(self, block: bytes) -> Iterator[Snapshot]:
        good: list[list[float]] = []
        for line in block.split(b"\n"):
            fields = line.split()
            if not fields or fields[0].startswith(b"#"):
                continue
            row = _numbers(fields) if b"_" not in line else []  # Python would read 1_0 as ten.
            if self._doubtful and len(row) != len(self._doubtful[0]):
                self._lose(len(self._doubtful))
                self._doubtful = []
            if self._started and len(row) == self._layout.channels:
                good.append(row)
                continue
            yield from self._take(good)
            good = []
            if not row:
                self._lose(1)
                continue
            self._doubtful.append(row)
            if len(self._doubtful) == _AGREEING_LINES:
                if self._started:
                    self._lose(int(self._assembly.samples > 0))
                self._layout = self._layout._replace(channels=len(row))
                good, self._doubtful, self._started = self._doubtful, [], True
        yield from self._take(good)

    def _take(self, rows: list[list[float]]) -> Iterator[Snapshot]:
        if rows:
            with np.errstate(over="ignore"):
                values = np.array(rows, np.float32)
            yield from self._cut(values.data.cast("B"))

    def _lose(self, lines: int) -> None:
        if self._started:  # What comes before the first samples is boot text.
            self.lost_frames += lines
            self._clock += lines


def _numbers(fields: list[bytes]) -> list[float]:
    try:
        return [float(field) for field in fields] if len(fields) <= MAX_CHANNELS else []
    except ValueError:
        return []
