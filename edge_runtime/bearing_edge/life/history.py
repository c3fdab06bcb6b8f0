"""What the life model remembers of a bearing, in fixed memory."""

from typing import Any

from bearing_edge.health.reading import Reading
from bearing_edge.snapshot import Floats


class History:
    def __init__(self) -> None:
        self.count = 0
        self.span_s = 0.0

    def add(self, excess: Floats, reading: Reading, step_s: float) -> None:
        self.count += 1
        self.span_s += step_s

    def dump(self) -> dict[str, Any]:
        return {"count": self.count, "span_s": self.span_s}

    def load(self, saved: dict[str, Any]) -> None:
        self.count, self.span_s = saved["count"], saved["span_s"]
