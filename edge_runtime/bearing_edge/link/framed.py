"""The decoder of the wire format: it follows the sensor's clock and counter, and joins frames into snapshots."""

import math
from collections.abc import Iterator

from bearing_edge.link.assembly import INTERVAL_S, WINDOW_S, Layout, Windows, length_trouble
from bearing_edge.link.decoder import Decoder
from bearing_edge.link.scanner import Frame, Scanner
from bearing_edge.link.wire import FIRST, FLOAT32, LAST, MAX_PAYLOAD, OVERRUN, RAIL
from bearing_edge.snapshot import MAX_SAMPLES, Snapshot

_OVERRUN_TROUBLE = "The sensor reports ADC overruns: lower its sample rate, or raise the baud rate."


class FrameDecoder(Decoder):
    advice = "Check --baud, or use --format text."

    def __init__(self, window_s: float = WINDOW_S, interval_s: float = INTERVAL_S) -> None:
        super().__init__()
        self._window_s, self._interval_s = window_s, interval_s
        self._scanner = Scanner()
        self._layout = Layout(FLOAT32, 0, 0.0, 1.0)
        self._boot = -1
        """The boot id in the low byte, and above it a count of reboots, since the id need not change."""
        self._next_clock = self._next_counter = 0
        self._began = self._last_began = 0
        """The clocks of the frames in which this snapshot and the one before it began."""
        self._in_burst = False
        self._unflagged = 0
        """Samples in the present unbroken run of frames that belong to no whole burst."""
        self._longest_burst = 0
        self._windows: Windows | None = None

    def feed(self, data: bytes) -> Iterator[Snapshot]:
        return self._join(self._scanner.scan(data))

    def flush(self) -> Iterator[Snapshot]:
        return self._join(self._scanner.flush())

    def rejoin(self, midway: bool) -> None:
        """Nothing to do: the frames themselves tell what was missed."""

    def _join(self, frames: Iterator[Frame]) -> Iterator[Snapshot]:
        assembly = self._assembly
        for (_, sample_type, channels, samples, rate_hz, scale, clock, rpm, flags, boot_id, counter), payload in frames:
            layout = self._layout
            if rate_hz != layout.rate_hz or boot_id != self._boot & 0xFF or clock < self._last_began:
                self._reboot(boot_id, clock, counter)
            elif clock < self._next_clock:
                continue  # A repeat.
            if channels != layout.channels:
                assembly.drop()
                self._windows = None
            if layout != (sample_type, channels, rate_hz, scale):
                self._layout = layout = Layout(sample_type, channels, rate_hz, scale)
                self.g_per_count = scale
            if counter != self._next_counter or (clock != self._next_clock and not flags & FIRST):
                self._gap((counter - self._next_counter) & 0xFFFF, clock - self._next_clock, flags)
            self._next_clock, self._next_counter = clock + samples, (counter + 1) & 0xFFFF
            self._scanner.damaged = 0
            self.frames += 1
            if not 0.0 < rpm < math.inf:
                rpm = 0.0

            if flags & FIRST:
                assembly.drop()
                self._in_burst, self._began, self._unflagged, self._windows = True, clock, 0, None
            elif not (self._in_burst and assembly.samples):
                yield from self._outside_burst(payload, samples, clock, rpm, flags)
                continue
            assembly.add(layout, payload, samples)
            if flags & RAIL:
                assembly.clipped = True
            if flags & OVERRUN or assembly.samples > MAX_SAMPLES:
                self._refuse(
                    _OVERRUN_TROUBLE if flags & OVERRUN else f"{length_trouble(assembly.samples)} Shorten the bursts."
                )
            if flags & LAST:
                self._in_burst, self._last_began = False, self._began
                self._longest_burst = max(self._longest_burst, clock + samples - self._began)
                if not (trouble := length_trouble(assembly.samples)):
                    yield assembly.finish(self._began, rpm, self._boot)
                elif assembly.samples:
                    self._refuse(f"{trouble} Lengthen the bursts.")

    def _refuse(self, trouble: str) -> None:
        self.trouble = trouble
        self._longest_burst = max(self._longest_burst, self._assembly.samples)
        self._assembly.drop()

    def _reboot(self, boot_id: int, clock: int, counter: int) -> None:
        self._assembly.drop()
        self.lost_frames += self._scanner.damaged  # No counter spans a reboot, so only those that were seen count.
        self._boot = (self._boot | 0xFF) + 1 + boot_id
        self._next_clock, self._next_counter = clock, counter
        self._began = self._last_began = clock
        self._in_burst, self._unflagged, self._windows = False, 0, None

    def _gap(self, missing: int, skipped_samples: int, flags: int) -> None:
        self.lost_frames += missing
        self._unflagged = 0
        if self._in_burst:
            self._assembly.drop()
            if missing > 1 and skipped_samples > missing * (MAX_PAYLOAD // self._layout.stride):
                self._in_burst = False  # The missing frames cannot fill the gap, so this is a later burst.
        elif flags & FIRST and self._windows is None:
            self._assembly.lost += 1  # At least one burst vanished whole.

    def _outside_burst(
        self, payload: memoryview, samples: int, clock: int, rpm: float, flags: int
    ) -> Iterator[Snapshot]:
        """A frame of a continuous stream, or what is left of a damaged burst."""
        assembly = self._assembly
        self._unflagged += samples
        # A sensor that has sent bursts is taken to stream only once it runs on for much longer than they did.
        if (
            self._windows is None
            and not self._in_burst
            and not flags & LAST
            and self._unflagged > 2 * self._longest_burst
        ):
            self._windows = Windows(assembly, self._layout.rate_hz, self._window_s, self._interval_s, clock)
        if self._windows is None or flags & LAST:
            if not self._in_burst:
                assembly.clear()
                assembly.lost += 1
                self._began = clock
            self._in_burst, self._windows = not flags & LAST, None
            if flags & LAST:
                self._last_began, self._unflagged = self._began, 0
            elif self._unflagged > 2 * self._longest_burst > 0:
                self._in_burst = False
        elif trouble := length_trouble(self._windows.length):
            self.trouble = f"{trouble} Change --window."
        elif flags & OVERRUN:
            self.trouble = _OVERRUN_TROUBLE  # Left out, so that it shows as a gap.
        else:
            if not assembly.samples:
                self._began = clock
            for snapshot in self._windows.cut(self._layout, payload, clock, rpm, self._boot, bool(flags & RAIL)):
                self._last_began, self._began = self._began, clock
                yield snapshot
