"""What the monitor asks of a paper's model, which runs beside the life model and never changes the state."""

from typing import Any, Protocol

from bearing_edge.snapshot import Snapshot


class Companion(Protocol):
    def update(self, snapshot: Snapshot, age_s: float) -> dict[str, float | None]:
        """Take one snapshot of a running machine and return the model's fields for the verdict."""

    def dump(self) -> dict[str, Any]:
        """All that must survive a restart, as JSON values."""

    def load(self, saved: dict[str, Any]) -> None: ...
