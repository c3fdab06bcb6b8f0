"""The outcome of one check."""

from typing import Literal, NamedTuple


class Check(NamedTuple):
    level: Literal["ok", "warning", "problem"]
    """A problem stops the monitor from working, or from being believed. A warning may."""
    subject: str
    text: str
    """What was found and, unless all is well, what to do about it."""
