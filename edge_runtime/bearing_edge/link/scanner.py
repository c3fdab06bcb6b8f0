"""Finds the undamaged frames in a stream of bytes."""

import zlib
from collections.abc import Iterator
from typing import Any

from bearing_edge.link.wire import CRC, DTYPES, HEADER, MAGIC, MAX_PAYLOAD, MAX_RATE_HZ, MIN_RATE_HZ
from bearing_edge.snapshot import MAX_CHANNELS

Frame = tuple[tuple[Any, ...], memoryview]
"""The fields of `wire.HEADER`, and the payload."""

_STRIDES = {(code, n): n * dtype.itemsize for code, dtype in DTYPES.items() for n in range(1, MAX_CHANNELS + 1)}
_CRC_RESIDUE = 0x2144DF1C
"""The CRC-32 of any bytes followed by their own CRC-32."""


class Scanner:
    def __init__(self) -> None:
        self.damaged = 0
        """Frames with a sound header and a wrong CRC."""
        self.pending = b""
        self._needed = 0

    def scan(self, data: bytes) -> Iterator[Frame]:
        self.pending = data = self.pending + data
        size = len(data)
        if size < self._needed:
            return
        view = memoryview(data)
        searched = 0
        needed = HEADER.size
        while (start := data.find(MAGIC, searched)) >= 0 and start + HEADER.size <= size:
            header = HEADER.unpack_from(data, start)
            payload_size = _STRIDES.get(header[1:3], 0) * header[3]
            searched = start + 1
            if 0 < payload_size <= MAX_PAYLOAD and MIN_RATE_HZ <= header[4] <= MAX_RATE_HZ:
                end = start + HEADER.size + payload_size + CRC.size
                if end > size:
                    needed = end - start
                    break
                if zlib.crc32(view[start:end]) == _CRC_RESIDUE:
                    searched = end
                    yield header, view[start + HEADER.size : end - CRC.size]
                else:
                    self.damaged += 1
        self.pending = data[start if start >= 0 else max(searched, size - len(MAGIC) + 1) :]
        self._needed = needed

    def flush(self) -> Iterator[Frame]:
        """Stop waiting for the rest of a frame if a whole one follows it: it was cut short, or its length is wrong."""
        while self._whole_frame_follows():
            self.damaged += 1
            self.pending, self._needed = self.pending[1:], 0
            yield from self.scan(b"")

    def _whole_frame_follows(self) -> bool:
        rest = self.pending
        while len(rest) > HEADER.size:
            ahead = Scanner()
            if any(ahead.scan(rest[1:])):
                return True
            rest = ahead.pending
        return False
