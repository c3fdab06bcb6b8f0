"""`informer` on the device: how far the end of each snapshot strays from its forecast."""

from typing import Any

import numpy as np

from bearing_edge.errors import BearingEdgeError
from bearing_edge.models.bundle import Bundle
from bearing_edge.snapshot import Snapshot


class Model:
    """Keeps no state: the context and the samples that it foretells come from one snapshot."""

    def __init__(self, bundle: Bundle) -> None:
        self._infer = bundle.infer
        self._context, self._horizon = bundle.runtime["context"], bundle.runtime["horizon"]
        self._usual_g = bundle.runtime["usual_residual_g"]

    def update(self, snapshot: Snapshot, age_s: float) -> dict[str, float | None]:
        needed, sent = self._context + self._horizon, snapshot.samples_g.shape[1]
        if sent < needed:
            raise BearingEdgeError(
                f"The informer bundle needs {needed} samples a snapshot, but the sensor sends {sent}. "
                "Take longer snapshots, or train it with a shorter context."
            )
        window_g = snapshot.samples_g[None, :, -needed:]
        forecast_g = self._infer(np.ascontiguousarray(window_g[..., : self._context]))
        residual_g = float(np.sqrt(np.square(forecast_g - window_g[..., self._context :], dtype=float).mean()))
        if not np.isfinite(residual_g):
            return {"residual_g": None, "residual_ratio": None}
        return {"residual_g": float(f"{residual_g:.4g}"), "residual_ratio": round(residual_g / self._usual_g, 3)}

    def dump(self) -> dict[str, Any]:
        return {}

    def load(self, saved: dict[str, Any]) -> None:
        pass
