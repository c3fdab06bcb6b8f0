"""ISO 20816-3 severity zones."""

from bisect import bisect_right

# Boundaries A/B, B/C and C/D. Medium is 15 to 300 kW; large is above that.
BOUNDARIES_MM_S = {
    "medium-rigid": (1.4, 2.8, 4.5),
    "medium-flexible": (2.3, 4.5, 7.1),
    "large-rigid": (2.3, 4.5, 7.1),
    "large-flexible": (3.5, 7.1, 11.0),
}
SHORTEST_SNAPSHOT_S = 0.5


def iso_zone(velocity_mm_s: float, iso_class: str | None, duration_s: float) -> str | None:
    """The zone, A to D; None without a machine class, or from a snapshot too short to resolve 10 Hz."""
    if iso_class is None or duration_s < SHORTEST_SNAPSHOT_S:
        return None
    return "ABCD"[bisect_right(BOUNDARIES_MM_S[iso_class], velocity_mm_s)]
