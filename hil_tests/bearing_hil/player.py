"""Sends at the pace of the sensor's clock and of its UART. A pty ignores the baud rate, so the pace is kept here."""

import time
from collections.abc import Callable, Iterable

from bearing_hil.lines import Line
from bearing_hil.sending import Sending

_BITS_PER_BYTE = 10
"""Eight of data, one to start and one to stop."""
_CLUMP_S = 0.002
"""A USB adapter hands over what it has gathered every few milliseconds."""
_CATCH_UP_S = 0.05


def play(
    sendings: Iterable[Sending],
    line: Line,
    baud: int,
    speed: float = 1.0,
    clock: Callable[[], float] = time.monotonic,
    sleep: Callable[[float], None] = time.sleep,
) -> None:
    """`speed` hastens the clock and the UART alike; at 0, only the reader sets the pace."""
    scale = 1 / speed if speed else 0.0
    byte_s = scale * _BITS_PER_BYTE / baud
    began_s = free_s = clock()
    last_s: float | None = None
    for sending in sendings:
        if sending.time_s is not None:
            if last_s is not None:
                began_s += scale * max(sending.time_s - last_s, 0.0)
            last_s = sending.time_s
        # A reader that held things up is not then flooded faster than the UART could.
        free_s = max(free_s, began_s, clock() - _CATCH_UP_S)
        step = max(1, int(_CLUMP_S / byte_s) if byte_s else len(sending.data))
        for start in range(0, len(sending.data), step):
            clump = sending.data[start : start + step]
            free_s += len(clump) * byte_s
            if (early_s := free_s - clock()) > 0:
                sleep(early_s)
            line.write(clump)
        if sending.unplug:
            line.replug(scale * sending.stall_s)
        elif sending.stall_s:
            sleep(max(scale * sending.stall_s, 0.001))
    line.drain()
