"""A line on stderr about trouble that does not stop the monitor. Any thread may call it."""

import sys
from contextlib import suppress


def warn(message: str) -> None:
    # The log may be on the very disk that is full.
    with suppress(OSError):
        sys.stderr.write(f"{message}\n")
