"""Figures as people read them."""

UNITS = ((365.25 * 86400, "years"), (86400, "days"), (3600, "h"), (60, "min"))


def duration(seconds: float) -> str:
    size, unit = next(((size, unit) for size, unit in UNITS if seconds >= 2 * size), (1, "s"))
    count = seconds / size
    return f"{count:.1f} {unit}" if count < 10 and size > 1 else f"{count:.0f} {unit}"
