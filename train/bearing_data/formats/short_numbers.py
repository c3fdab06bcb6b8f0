"""A fast reader for rigs' files, whose samples are ADC steps printed in at most eight characters.

Such a field fits in one 64-bit word, and a run holds only some thousands of different ones. So each is parsed
once, by numpy, and afterwards looked up: the result is exactly what parsing every field would give.
"""

from collections.abc import Sequence

import numpy as np

from bearing_edge.snapshot import Floats

WORD_BYTES = 8
TABLE_BITS = 17
GOLDEN_RATIO_64 = np.uint64(0x9E3779B97F4A7C15)
NEWLINE = ord("\n")
KEEP_BYTES = np.array([(1 << 8 * length) - 1 for length in range(WORD_BYTES + 1)], np.uint64)


class ShortNumbers:
    def __init__(self) -> None:
        self._words = np.full(1 << TABLE_BITS, int.from_bytes(b"0", "little"), "<u8")
        self._values = np.zeros(1 << TABLE_BITS, np.float32)

    def parse(self, text: bytes, separator: bytes, width: int, columns: Sequence[int]) -> Floats | None:
        """(columns, rows) of a table that is `width` fields wide; None unless it is perfectly regular."""
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n")
        if not text.endswith(b"\n"):
            return None
        padded = b"\n" + text + bytes(WORD_BYTES)
        characters = np.frombuffer(padded, np.uint8)
        newlines = characters == NEWLINE
        marks = np.flatnonzero(newlines | (characters == separator[0]))
        rows = np.count_nonzero(newlines) - 1
        if len(marks) != rows * width + 1 or not newlines[marks[::width]].all():
            return None
        starts = np.stack([marks[column:-1:width] for column in columns]) + 1
        lengths = np.stack([marks[column + 1 :: width] for column in columns]) - starts
        if lengths.max() > WORD_BYTES:
            return None
        word_at = np.ndarray(len(padded) - WORD_BYTES, "<u8", padded, strides=(1,))
        words = word_at[starts] & KEEP_BYTES.take(lengths)
        slots = ((words * GOLDEN_RATIO_64) >> np.uint64(64 - TABLE_BITS)).view(np.int64)
        values = self._values.take(slots)
        new = self._words.take(slots) != words
        if new.any():
            try:
                values[new] = words[new].view(f"S{WORD_BYTES}").astype(np.float64)
            except ValueError:
                return None
            self._words[slots[new]] = words[new]
            self._values[slots[new]] = values[new]
        return values
