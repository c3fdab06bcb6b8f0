"""Seeded faults of a sensor and its link, with a ledger of what each one cost."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from bearing_edge.link.wire import MAGIC, Encoder
from bearing_edge.snapshot import MIN_SAMPLES, Snapshot
from bearing_hil.sending import Sending

_BOOT_TEXT = b"\xff\x00ets Jun  8 2016 00:22:57\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\nBRG1 sensor, 2 channels\r\n"
_RESTARTS = ("reboot", "rate", "wrap")


class Saboteur:
    """Gives each snapshot one fault, by chance. A kind that is listed twice comes twice as often."""

    def __init__(
        self, encoder: Encoder, kinds: Sequence[str], chance: float, seed: int = 0, g_per_count: float | None = None
    ) -> None:
        self.injected: Counter[str] = Counter()
        self.lost_frames = self.lost_snapshots = 0
        self.whole: Snapshot | None = None
        """The snapshot in hand as a receiver should get it; None if it was damaged."""
        self._encoder, self._kinds, self._chance, self._g_per_count = encoder, kinds, chance, g_per_count
        self._random = random.Random(seed)
        self._boots = 0
        self._boot_s = 0.0
        self._half_rate = self._other_channels = False

    def sendings(self, snapshots: Iterable[Snapshot]) -> Iterator[Sending]:
        for snapshot in snapshots:
            yield from self.send(snapshot)

    def send(self, snapshot: Snapshot) -> list[Sending]:
        kind = self._random.choice(self._kinds) if self._random.random() < self._chance else ""
        # No receiver can count what vanished before it first heard the sensor, or just before a restart.
        if not self._encoder.counter or (kind in _RESTARTS and self.whole is None):
            kind = ""
        self.injected.update([kind] if kind else [])
        before = self._change_sensor(kind, snapshot)
        self.whole = self._as_sensed(snapshot)
        frames = self._encoder.frames(self.whole, self._g_per_count)
        at = self._random.randrange(len(frames))
        head, frame, tail = before + b"".join(frames[:at]), frames[at], b"".join(frames[at + 1 :])
        if kind in ("stall", "unplug"):
            cut, away_s = self._random.randrange(1, len(frame) - len(MAGIC)), self._random.uniform(0.02, 2.0)
            first = Sending(head + frame[:cut], snapshot.time_s, away_s, unplug=kind == "unplug")
            if kind == "stall":
                return [first, Sending(frame[cut:] + tail, None)]
            self._lose(len(frames) - at)
            return [first]
        return [Sending(head + self._spoil(kind, frame) + tail, snapshot.time_s)]

    def _change_sensor(self, kind: str, snapshot: Snapshot) -> bytes:
        """Returns what the sensor still sends before the change."""
        last_words = b""
        if kind == "reboot":
            frames = self._encoder.frames(self._as_sensed(snapshot), self._g_per_count)
            at = self._random.randrange(len(frames))
            last_words = (
                b"".join(frames[:at]) + frames[at][: -self._random.randrange(4, len(frames[at]) - 32)] + _BOOT_TEXT
            )
            self.lost_frames += 1
            self.lost_snapshots += at > 0
        if kind in _RESTARTS:
            self._boots += 1
            self._boot_s = snapshot.time_s
            # The counter cannot jump without a restart, so that is how it gets to the brink of wrapping.
            self._encoder.counter = 0x10000 - self._random.randint(1, 8) if kind == "wrap" else 0
        self._half_rate ^= kind == "rate"
        self._other_channels ^= kind == "channels"
        return last_words

    def _as_sensed(self, snapshot: Snapshot) -> Snapshot:
        samples_g, rate_hz = snapshot.samples_g, snapshot.rate_hz
        if self._half_rate:
            samples_g, rate_hz = samples_g[:, :: 2 if samples_g.shape[1] >= 2 * MIN_SAMPLES else 1], rate_hz / 2
        if self._other_channels:
            samples_g = samples_g[:-1] if len(samples_g) > 1 else samples_g[[0, 0]]
        time_s, boot = snapshot.time_s - self._boot_s, snapshot.boot + self._boots
        return replace(snapshot, samples_g=np.ascontiguousarray(samples_g), rate_hz=rate_hz, time_s=time_s, boot=boot)

    def _spoil(self, kind: str, frame: bytes) -> bytes:
        """What arrives in place of a frame."""
        if kind == "repeat-frame":
            return frame + frame
        if kind == "boot-text":
            return _BOOT_TEXT + frame
        if kind == "garbage":  # Some of it begins like a frame.
            lure = frame[: self._random.choice((0, 4, 32))]
            return lure + self._random.randbytes(self._random.randint(1, 2000)) + frame
        if kind not in ("flip", "lose-bytes", "repeat-bytes", "lose-frame"):
            return frame
        self._lose(1)
        spoiled = b"" if kind == "lose-frame" else frame
        while frame in spoiled + MAGIC:  # Some repeats leave the frame whole.
            # The header is a small part of a frame, and the part that is hardest to recover from.
            start = self._random.randrange(self._random.choice((32, len(frame) - 1)))
            end = min(start + self._random.randint(1, 300), len(frame) - 1)
            if kind == "flip":
                spoiled = frame[:start] + bytes([frame[start] ^ 1 << self._random.randrange(8)]) + frame[start + 1 :]
            else:
                spoiled = frame[:start] + frame[end:] if kind == "lose-bytes" else frame[:end] + frame[start:]
        return spoiled

    def _lose(self, frames: int) -> None:
        self.whole = None
        self.lost_frames += frames
        self.lost_snapshots += 1
