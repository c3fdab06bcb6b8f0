"""Units as headers spell them, and the factor that turns a column into g."""

import re

from bearing_data.formats.table import Table
from bearing_data.options import G_PER_UNIT, MILLIVOLTS_PER_UNIT, ReadOptions
from bearing_edge.errors import BearingEdgeError

# U+FFFD stands where a file that is not UTF-8 had a ² or a µ.
SQUARED = r"(?:\^?2|²|\ufffd|[/_]s)"
UNIT_SPELLINGS = {
    "mm/s2": rf"mm ?[/_] ?s(?:ec)?{SQUARED}|mmps2",
    "m/s2": rf"m ?[/_] ?s(?:ec)?{SQUARED}|m[ .·*]?s(?:\^?[-−]2|⁻²)|mps2|ms2|mss",
    "velocity or displacement": r"(?:mm|m|in|[uµμ]m) ?[/_] ?s(?:ec)?|ips|[uµμ\ufffd]m|mm|mils?|velocity|displacement",
    "another unit": r"(?:cm|ft|in)/s\S+|[uµμ\ufffd]g",
    "mg": r"mg|milli-?g",
    "g": r"g|g's|gs",
    "mV": r"mv|millivolts?",
    "V": r"v|volts?",
    "counts": r"counts|lsb",
}
UNIT = re.compile(
    r"(?<![^\W_])(?<!/)(?:" + "|".join(f"({pattern})" for pattern in UNIT_SPELLINGS.values()) + r")(?![^\W_]|/)", re.I
)
UNITS_TITLE = re.compile(r"\b(?:y[ _]?)?units?(?:_label)?\b.*|\bm/s.*", re.I)


def unit_in(text: str) -> str | None:
    """The last unit in a name, such as m/s2 in `Acc V (m/s²)`."""
    found = [list(UNIT_SPELLINGS)[(match.lastindex or 1) - 1] for match in UNIT.finditer(text)]
    if found == ["V"] and not re.search(r"[(\[]V[)\]]|[Vv]olt", text):
        return None  # A bare V is as often "vertical".
    return found[-1] if found else None


def g_per_unit(table: Table, column: int, options: ReadOptions) -> tuple[float, str]:
    if options.g_per_unit:
        return options.g_per_unit, f"times {options.g_per_unit:g} g"
    name = table.names[column]
    titled = {unit_in(line) for line in UNITS_TITLE.findall(table.titles)} - {None}
    unit = options.units or unit_in(name) or (titled.pop() if len(titled) == 1 else None)
    where = f"{table.path}: column {name or column + 1!r}"
    if options.sensitivity_mv_g and unit in (None, *MILLIVOLTS_PER_UNIT):
        sensitivity = options.sensitivity_mv_g
        return MILLIVOLTS_PER_UNIT[unit or "V"] / sensitivity, f"in {unit or 'V'} at {sensitivity:g} mV/g"
    if unit in G_PER_UNIT:
        if options.sensitivity_mv_g:
            raise BearingEdgeError(f"{where} is already in {unit}. Leave out --sensitivity, or give --units V.")
        return G_PER_UNIT[unit], f"in {unit}"
    if unit in MILLIVOLTS_PER_UNIT:
        raise BearingEdgeError(f"{where} is in {unit}. Give the accelerometer's mV/g, such as --sensitivity 100.")
    if unit == "counts":
        raise BearingEdgeError(f"{where} is in counts. Give --scale, in g per count.")
    if unit:
        raise BearingEdgeError(f"{where} holds {unit}, not g or m/s². Export acceleration, or give --units or --scale.")
    taken = "with full scale taken as 1 g" if table.audio else "taken as g"
    return 1.0, f"{taken} (else give --units, --sensitivity or --scale)"
